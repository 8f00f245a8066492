"""What every method shares: the job's files, the checks, and the meter that counts its tokens."""

import json
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common.meter import Json, Meter

from .jobs import Case, Job

# The most tokens in an answer, and in an instruction that a model writes.
CAP = 120
REFLECTION_CAP = 400


class LearningMeter(Meter):
    """Also remembers the messages and the reply of every call."""

    def __init__(self, server: str, replies: Path) -> None:
        super().__init__(server, replies, cap=REFLECTION_CAP)
        self.calls: dict[tuple[str, str], list[tuple[list[Json], Json]]] = defaultdict(list)

    def complete(self, method: str, task: str, asked: Json) -> tuple[int, Json]:
        cap = asked.get("max_tokens") or asked.get("max_completion_tokens")
        status, reply = super().complete(method, task, asked | {"max_tokens": cap})
        self.calls[method, task].append((asked["messages"], reply))
        return status, reply


@dataclass
class Model:
    name: str
    meter: LearningMeter


@dataclass
class Trial:
    job: Job
    writer: Model
    teacher: Model | None
    hone: str
    folder: Path
    # The tokens that a peer may spend on the training and validation cases.
    budget: int = 0

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.spec.write_text(json.dumps(self.job.spec(), indent=2))

    @property
    def spec(self) -> Path:
        return self.folder / f"{self.job.name}.yaml"

    def spent(self, account: str) -> int:
        return sum(
            model.meter.accounts[account, self.job.name].tokens for model in (self.writer, self.teacher) if model
        )

    def calls_for(self, account: str, case: Case) -> list[tuple[list[Json], Json]]:
        """Returns the account's calls that ask for an answer to the case."""
        request = self.job.request(case) + "\n"
        calls = self.writer.meter.calls[account, self.job.name]
        return [call for call in calls if (call[0][-1]["content"] + "\n").startswith(request)]

    def run_hone(self, *args: str | Path) -> str:
        done = subprocess.run([self.hone, *args], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        if not done.stdout:
            raise RuntimeError(f"hone failed on {self.job.name}: {done.stderr}")
        return done.stdout

    def check(self, case: Case, reply: str) -> dict[str, Any]:
        """Puts a reply through hone's cleaning and checks, just as if hone's writer had given it."""
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(reply)
            file.flush()
            writer = json.dumps({"command": f"cat '{file.name}'"})
            variables = [f"--var={name}={value}" for name, value in case.items()]
            options = ["--writer", writer, "--rounds=1", "--no-save", "--json", *variables]
            result: dict[str, Any] = json.loads(self.run_hone("run", self.spec, *options))
        return result
