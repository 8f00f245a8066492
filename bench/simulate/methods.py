"""The loops that are compared. Each returns the text that it ends with, for every task."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import dspy
from mellea import MelleaSession
from mellea.backends.openai import OpenAIBackend
from mellea.stdlib.context import ChatContext, SimpleContext
from mellea.stdlib.requirements import Requirement, simple_validate
from mellea.stdlib.sampling import MultiTurnStrategy, RepairTemplateStrategy

from .server import Simulation

ROUNDS = 4
CRITERION = "Is accurate in every word."


def _ask(sim: Simulation, model: str, prompt: str) -> str:
    return str(sim.answer({"model": model, "messages": [{"content": prompt}]})["choices"][0]["message"]["content"])


def _critique(sim: Simulation, task: str, draft: str) -> list[str]:
    """Returns the major faults, by the judge that all but hone share. Its prompt is about as short as can be."""
    prompt = (
        f"Task: {task}\nCriterion: {CRITERION}\n\nText:\n{draft}\n\nJudge the text. Give a reason, then a line for "
        "each fault with major or minor, a quote, the problem and the fix. End with PASS, or FAIL if any is major."
    )
    return [line for line in _ask(sim, "judge", prompt).splitlines() if line.startswith("major")]


def _textbook(sim: Simulation, task: str) -> str:
    """Revises the last draft on the last feedback."""
    draft = _ask(sim, "writer", f"{task}\n{CRITERION}")
    for n in range(1, ROUNDS + 1):
        if not (faults := _critique(sim, task, draft)) or n == ROUNDS:
            break
        feedback = "\n".join(faults)
        draft = _ask(sim, "writer", f"{task}\n{CRITERION}\n\nDraft:\n{draft}\n\nFeedback:\n{feedback}\n\nRevise it.")
    return draft


@cache
def _backend(url: str) -> Any:
    return OpenAIBackend("writer", base_url=url, api_key="none")


def _mellea(sim: Simulation, task: str, strategy: Any, context: Any) -> str:
    def validate(draft: str) -> tuple[bool, str]:
        faults = _critique(sim, task, draft)
        return not faults, "\n".join(faults)

    requirement = Requirement(CRITERION, validation_fn=simple_validate(validate))
    session = MelleaSession(_backend(sim.url), context())
    return str(session.instruct(task, requirements=[requirement], strategy=strategy(loop_budget=ROUNDS)))


def _refine(sim: Simulation, task: str) -> str:
    def reward(_inputs: dict[str, Any], prediction: Any) -> float:
        return 1 / (1 + len(_critique(sim, task, prediction.answer)))

    with dspy.context(lm=dspy.LM("openai/dspy", api_base=sim.url, api_key="none", cache=False)):
        refine = dspy.Refine(dspy.Predict("request -> answer"), N=ROUNDS, reward_fn=reward, threshold=1.0)
        return str(refine(request=f"{task}\n{CRITERION}").answer)


def hone(sim: Simulation, binary: str) -> list[str]:
    models = {
        role: {"model": f"openai/{role}", "base_url": sim.url, "body": {"stream": False}}
        for role in ("writer", "judge")
    }
    spec = {"prompt": "{{task}}", "rubric": [{"id": "accuracy", "judge": CRITERION}], "limits": {"rounds": ROUNDS}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "spec.yaml").write_text(json.dumps(spec | models))
        Path(folder, "cases.jsonl").write_text(
            "".join(json.dumps({"task": sim.task(n)}) + "\n" for n in range(len(sim.jobs)))
        )
        command = [binary, "batch", "spec.yaml", "cases.jsonl", "--no-save", "-q", "--min-pass", "0", "-o", "out.jsonl"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        results = [json.loads(line) for line in Path(folder, "out.jsonl").read_text().splitlines()]
    if errors := [result["error"] for result in results if result.get("error")]:
        raise RuntimeError(errors[0])
    return [result["output"] for result in results]


PEERS: dict[str, Callable[[Simulation, str], str]] = {
    "textbook": _textbook,
    "mellea-multi-turn": partial(_mellea, strategy=MultiTurnStrategy, context=ChatContext),
    "mellea-repair": partial(_mellea, strategy=RepairTemplateStrategy, context=SimpleContext),
    "dspy-refine": _refine,
}
