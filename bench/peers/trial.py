"""One method's go at one task, and the checks that all methods share."""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import usable
from .meter import Account
from .tasks import Task

MOST_DRAFTS = 12


@dataclass
class Trial:
    task: Task
    url: str
    model: str
    cap: int
    hone: str
    account: Account
    folder: Path
    # The first draft that met every check. A method keeps it even if it then runs out of budget.
    passed: str | None = None
    _seen: dict[str, list[str | None]] = field(default_factory=dict)

    @property
    def requirements(self) -> list[str]:
        return [criterion["text"] for criterion in self.task.rubric]

    def spec(self) -> str:
        """Writes the task as a hone spec, with the shared rule last."""
        rule = {
            "id": "usable",
            "command": f"'{sys.executable}' -IS '{usable.__file__}'",
            "hidden": True,
            "feedback": usable.FEEDBACK,
        }
        spec = {"prompt": "{{task}}", "vars": {"task": self.task.prompt}, "rubric": [*self.task.rubric, rule]}
        path = self.folder / "spec.yaml"
        path.write_text(json.dumps(spec, ensure_ascii=False))
        return str(path)

    def run_hone(self, *args: str, stdin: str = "") -> dict[str, Any]:
        done = subprocess.run([self.hone, *args, "--json"], input=stdin, capture_output=True, text=True, check=False)
        if not done.stdout:
            raise RuntimeError(f"hone failed on {self.task.name}: {done.stderr}")
        result: dict[str, Any] = json.loads(done.stdout)
        return result

    def feedback(self, draft: str) -> list[str | None]:
        """Returns hone's words on each requirement and then on the shared rule; None is a pass."""
        if draft not in self._seen:
            verdicts = self.run_hone("check", self.spec(), stdin=draft)["criteria"]
            said = [None if v["verdict"] == "pass" else f"{v['reason']}; {v['fix']}" for v in verdicts]
            said = said[: len(self.task.rubric) + 1]
            if self.account.was_cut_off(draft):
                said[-1] = "the draft was cut off at the token cap; write less, and finish it"
            elif said[-1]:
                said[-1] = usable.FEEDBACK
            self._seen[draft] = said
        if self.passed is None and not any(self._seen[draft]):
            self.passed = draft
        return self._seen[draft]

    def score(self, draft: str) -> float:
        said = self.feedback(draft)
        return said.count(None) / len(said)
