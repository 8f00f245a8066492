"""The methods that are compared. Each has its drafts checked through the trial."""

import contextlib
import json
from collections.abc import Callable
from functools import partial
from typing import Any

import dspy
import openai
from mellea import MelleaSession
from mellea.backends import ModelOption
from mellea.backends.openai import OpenAIBackend
from mellea.stdlib.context import ChatContext, SimpleContext
from mellea.stdlib.requirements import Requirement, simple_validate
from mellea.stdlib.sampling import MultiTurnStrategy, RepairTemplateStrategy

from .trial import MOST_DRAFTS, Trial

TEMPERATURE = 0.7


def _chat(trial: Trial, keeps_history: bool, brief: bool = False) -> None:
    client = openai.OpenAI(base_url=trial.url, api_key="none", timeout=3600)
    messages: list[Any] = [{"role": "user", "content": trial.task.request}]
    if brief:  # the control for hone's own request for brevity
        messages.insert(0, {"role": "system", "content": f"Be brief. Use under {trial.cap // 4} words."})
    for _ in range(MOST_DRAFTS):
        reply = client.chat.completions.create(model=trial.model, messages=messages, temperature=TEMPERATURE)
        draft = reply.choices[0].message.content or ""
        said = zip([*trial.task.requirements, ""], trial.feedback(draft), strict=True)
        problems = [f"- {text} {problem}" for text, problem in said if problem]
        if not problems:
            return
        if keeps_history:
            messages.append({"role": "assistant", "content": draft})
            messages.append({"role": "user", "content": "\n".join(["Revise your answer. It fails these:", *problems])})


def _mellea(trial: Trial, strategy: Any, context: Any) -> None:
    def validate(index: int, draft: str) -> tuple[bool, str]:
        problem = trial.feedback(draft)[index]
        return problem is None, problem or ""

    # `complete` is kept out of the first prompt, as it is for every method.
    texts = [*trial.task.requirements, "Give a complete answer."]
    requirements = [
        Requirement(text, validation_fn=simple_validate(partial(validate, i)), check_only=i == len(texts) - 1)
        for i, text in enumerate(texts)
    ]
    options = {ModelOption.TEMPERATURE: TEMPERATURE}
    backend = OpenAIBackend(trial.model, base_url=trial.url, api_key="none", model_options=options, timeout=3600)
    session = MelleaSession(backend, context())
    session.instruct(trial.task.prompt, requirements=list(requirements), strategy=strategy(loop_budget=MOST_DRAFTS))


def _dspy(trial: Trial, module: Any) -> None:
    def reward(_inputs: dict[str, Any], prediction: Any) -> float:
        """The share of the request's rules that the answer meets."""
        return trial.score(str(prediction.answer))

    lm = dspy.LM(f"openai/{trial.model}", api_base=trial.url, api_key="none", cache=False, num_retries=0, timeout=3600)
    # DSPy raises when no reply can be parsed, which is a failed task and no fault of the benchmark.
    with dspy.context(lm=lm), contextlib.suppress(dspy.utils.exceptions.AdapterParseError):
        module(dspy.Predict("request -> answer"), N=MOST_DRAFTS, reward_fn=reward, threshold=1.0)(
            request=trial.task.request
        )


def _hone(trial: Trial, *flags: str) -> None:
    writer = {
        "model": f"openai/{trial.model}",
        "base_url": trial.url,
        "max_tokens": trial.cap,
        "body": {"stream": False},
    }
    options = ["--writer", json.dumps(writer), "--rounds", str(MOST_DRAFTS), "--time", "2h", "--no-save", *flags]
    result = trial.run_hone("run", trial.spec(), *options)
    (trial.folder / "result.json").write_text(json.dumps(result))
    if result["passed"]:
        trial.confirm(result["output"])


METHODS: dict[str, Callable[[Trial], None]] = {
    "hone": _hone,
    "hone-no-steer": lambda trial: _hone(trial, "--no-steer"),
    "resample": partial(_chat, keeps_history=False),
    "resample-brief": partial(_chat, keeps_history=False, brief=True),
    "textbook": partial(_chat, keeps_history=True),
    "mellea-repair": partial(_mellea, strategy=RepairTemplateStrategy, context=SimpleContext),
    "mellea-multi-turn": partial(_mellea, strategy=MultiTurnStrategy, context=ChatContext),
    "dspy-best-of-n": partial(_dspy, module=dspy.BestOfN),
    "dspy-refine": partial(_dspy, module=dspy.Refine),
}
