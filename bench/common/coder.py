"""Runs `hone code` on one task of a repository, through a meter, and keeps the result."""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from common.meter import Json, Meter
from common.paired import difference

# An endless loop ends after this much CPU time, however busy the machine is.
UNITTEST = f"prlimit --cpu=3 {sys.executable} -S -m unittest"


class CodeMeter(Meter):
    """Counts the call that states a lesson apart, since it comes after the task has passed."""

    def complete(self, method: str, task: str, asked: Json) -> tuple[int, Json]:
        is_lesson = "response_format" in asked or "json_schema" in asked
        return super().complete("lessons" if is_lesson else method, task, asked)


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--hone", required=True)
    parser.add_argument("--server", required=True, help="a llama-server, such as http://127.0.0.1:8080")
    parser.add_argument("--model", required=True, help="its model's name, which tells hone the size")
    parser.add_argument("--jobs", type=int, default=8)
    parser.add_argument("--every", type=int, default=1, help="take only every nth task")
    parser.add_argument("--out", type=lambda path: Path(path).resolve(), default=f"bench/results/{name}")


def git(repository: Path, *words: str) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@localhost"]
    subprocess.run(["git", *identity, *words], cwd=repository, check=True, stdout=subprocess.DEVNULL)


@dataclass
class Coder:
    args: argparse.Namespace
    meter: Meter

    def run(self, method: str, task: str, folder: Path, words: list[str], home: str, **settings: float) -> Json:
        """Returns the result, with `tokens` for all its calls."""
        writer = {"model": f"openai/{self.args.model}", "base_url": self.meter.url(method, task), "timeout": "30m"}
        command = [self.args.hone, "code", *words, "--json", "-q", "--judge", "none", "--test-timeout", "1m"]
        if "--agent-command" not in words:
            more = {"max_tokens": self.meter.cap, "body": {"stream": False}}
            command += ["--writer", json.dumps(writer | more | settings)]
        env = os.environ | {"HONE_HOME": str(self.args.out / home)}
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
        result: Json = json.loads(done.stdout or "{}")
        if not result or (result["stop"] == "writer_error" and "budget is spent" not in result["error"]):
            raise RuntimeError(f"{method} on {task}: {result.get('error')} {done.stderr}")
        result["tokens"] = self.meter.accounts[method, task].tokens
        return result

    def path(self, method: str, task: str) -> Path:
        path: Path = self.args.out / "results" / f"{method}-{task}.json"
        path.parent.mkdir(exist_ok=True)
        return path

    def kept(self, method: str, task: str) -> Json | None:
        path = self.path(method, task)
        return json.loads(path.read_text()) if path.exists() else None

    def keep(self, method: str, task: str, result: Json) -> Json:
        self.path(method, task).write_text(json.dumps(result))
        return result


def first_try(result: Json) -> bool:
    return bool(result["passed"] and result["best_round"] == 1)


def gain(ours: list[bool], theirs: list[bool]) -> str:
    return difference(ours, theirs, [str(n) for n in range(len(ours))])
