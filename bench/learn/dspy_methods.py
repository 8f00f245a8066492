"""DSPy's optimisers, on the same model, cases and checks as hone."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import dspy

from .jobs import Case
from .trial import CAP, REFLECTION_CAP, Trial


class PlainAdapter(dspy.Adapter):  # type: ignore[misc]
    """Sends plain chat turns and takes the whole reply as the answer.

    A small model cannot keep to the field markers of DSPy's own adapters.
    """

    def format(self, signature: Any, demos: list[Any], inputs: dict[str, Any]) -> list[dict[str, str]]:
        messages = [{"role": "system", "content": signature.instructions}]
        for demo in demos:
            messages.append({"role": "user", "content": demo["request"]})
            messages.append({"role": "assistant", "content": demo["answer"]})
        return [*messages, {"role": "user", "content": inputs["request"]}]

    def parse(self, signature: Any, completion: str) -> dict[str, str]:
        return {"answer": completion.strip()}


def _model(trial: Trial, account: str, teaches: bool = False, temperature: float = 0, cap: int = CAP) -> Any:
    model = trial.teacher if teaches and trial.teacher else trial.writer
    url = model.meter.url(account, trial.job.name)
    options = {"api_base": url, "api_key": "none", "cache": False, "num_retries": 0, "timeout": 3600}
    return dspy.LM(f"openai/{model.name}", temperature=temperature, max_tokens=cap, **options)


def _program(trial: Trial) -> Any:
    instructions = "\n- ".join([trial.job.system + "\n\nRequirements:", *trial.job.requirements])
    return dspy.Predict(dspy.Signature("request -> answer", instructions))


def _examples(trial: Trial, part: str) -> list[Any]:
    def example(case: Case) -> Any:
        answer = {"answer": case["output"]} if trial.job.labelled else {}
        return dspy.Example(request=trial.job.request(case), case=case, **answer).with_inputs("request")

    return [example(case) for case in trial.job.part(part)]


def _bootstrap(trial: Trial, account: str) -> Any:
    def passes(example: Any, prediction: Any, _trace: Any = None) -> bool:
        return bool(trial.check(example.case, prediction.answer)["passed"])

    class WithinBudget(dspy.BootstrapFewShot):  # type: ignore[misc]
        def _bootstrap_one_example(self, example: Any, round_idx: int = 0) -> bool:
            return trial.spent(account) < trial.budget and bool(super()._bootstrap_one_example(example, round_idx))

    # It has no use for validation cases, so it may learn from those too. Without labels it gets more tries.
    settings = {} if trial.job.labelled else {"max_labeled_demos": 0, "max_rounds": 4}
    cases = _examples(trial, "train") + _examples(trial, "validation")
    teacher = {"lm": _model(trial, account, teaches=True)}
    return WithinBudget(metric=passes, teacher_settings=teacher, **settings).compile(_program(trial), trainset=cases)


def _gepa(trial: Trial, account: str) -> Any:
    def metric(example: Any, prediction: Any, _trace: Any = None, _name: Any = None, _own_trace: Any = None) -> Any:
        result = trial.check(example.case, prediction.answer)
        failed = [f"{v['reason']}; {v['fix']}".strip("; ") for v in result["criteria"] if v["verdict"] == "fail"]
        return dspy.Prediction(score=result["score"] / 100, feedback="\n".join(failed) or "It meets every requirement.")

    optimiser = dspy.GEPA(
        metric,
        max_metric_calls=1_000_000,
        reflection_lm=_model(trial, account, teaches=True, temperature=1, cap=REFLECTION_CAP),
        num_threads=8,
        gepa_kwargs={"stop_callbacks": lambda _state: trial.spent(account) >= trial.budget},
    )
    return optimiser.compile(_program(trial), trainset=_examples(trial, "train"), valset=_examples(trial, "validation"))


OPTIMISERS: dict[str, Callable[[Trial, str], Any]] = {"bootstrap": _bootstrap, "gepa": _gepa}


def learn(trial: Trial, method: str) -> tuple[Any, int]:
    """Returns the optimised program, and the tokens that it took."""
    account = f"{method}-learning"
    with dspy.context(lm=_model(trial, account), adapter=PlainAdapter()):
        program = OPTIMISERS[method](trial, account)
    demos = [f"{demo['request']}\n=> {demo['answer']}" for demo in program.demos]
    (trial.folder / f"{method}.txt").write_text("\n\n".join([program.signature.instructions, *demos]))
    return program, trial.spent(account)


def answer(trial: Trial, account: str, program: Any) -> list[str]:
    """Returns an answer for each sealed case, paid for on the account."""
    model = _model(trial, account)

    def ask(case: Case) -> str:
        with dspy.context(lm=model, adapter=PlainAdapter()):
            return str(program(request=trial.job.request(case)).answer)

    # Each call in flight needs room on the server for its own copy of the examples.
    with ThreadPoolExecutor(2 if len(program.demos) > 8 else 8) as pool:
        return list(pool.map(ask, trial.job.part("test")))
