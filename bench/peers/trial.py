"""One method's go at one task, and the checks that all methods share."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common.meter import Account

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
    # The judge in the loop, as a spec names it. Only a task with judged criteria has one.
    judge: dict[str, Any] | None = None
    # The first draft that met every criterion. A method keeps it even if it then runs out of budget.
    passed: str | None = None
    _seen: dict[str, list[str | None]] = field(default_factory=dict)

    def spec(self) -> str:
        """Writes the task as a hone spec."""
        spec = {"prompt": "{{task}}", "vars": {"task": self.task.prompt}, "rubric": self.task.rubric}
        path = self.folder / "spec.yaml"
        path.write_text(json.dumps(spec | ({"judge": self.judge} if self.judge else {}), ensure_ascii=False))
        return str(path)

    def run_hone(self, *args: str, stdin: str = "") -> dict[str, Any]:
        done = subprocess.run([self.hone, *args, "--json"], input=stdin, capture_output=True, text=True, check=False)
        if not done.stdout:
            raise RuntimeError(f"hone failed on {self.task.name}: {done.stderr}")
        result: dict[str, Any] = json.loads(done.stdout)
        return result

    def feedback(self, draft: str) -> list[str | None]:
        """Returns hone's words on each requirement and then on `complete`; None is no complaint."""
        if draft not in self._seen:
            self._seen[draft] = self._check(draft)
        if self.passed is None and not any(self._seen[draft]):
            self.passed = draft
        return self._seen[draft]

    def confirm(self, answer: str) -> None:
        """Takes an answer that hone passed. It is checked as a peer's is, but the judge is not paid twice."""
        if self.judge:
            self.passed = answer
        else:
            self.feedback(answer)

    def _check(self, draft: str) -> list[str | None]:
        unasked: list[str | None] = [None] * len(self.task.rubric)
        if self.account.was_cut_off(draft):
            return [*unasked, "the draft was cut off at the token cap; write less, and finish it"]
        if not draft.strip():
            return [*unasked, "the draft is empty; write a full answer"]
        verdicts = self.run_hone("check", self.spec(), "--time", "2h", stdin=draft)["criteria"]
        said = [None if v["verdict"] == "pass" else f"{v['reason']}; {v['fix']}" for v in verdicts]
        return [*unasked, said[-1]] if verdicts[-1]["id"] == "complete" else [*said, None]

    def score(self, draft: str) -> float:
        """Returns the share of the requirements that a complete draft meets."""
        *said, flaw = self.feedback(draft)
        return 0 if flaw else said.count(None) / len(said)
