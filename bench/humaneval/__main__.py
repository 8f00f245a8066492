"""Runs `hone code` on HumanEval: once plainly, and once with the lessons of the other half of the tasks."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

TEST = """
import unittest

class Solution(unittest.TestCase):
    def test_solution(self):
        check({entry_point})
"""


def _repository(path: Path, tasks: list[dict[str, str]]) -> None:
    """Gives each task a folder. The tests lie outside it, so the writer sees only how they fail."""
    (path / "tests").mkdir(parents=True)
    for n, task in enumerate(tasks):
        (path / f"task{n}").mkdir()
        (path / f"task{n}/solution.py").write_text(task["prompt"].lstrip())
        (path / f"tests/test_{n}.py").write_text("from solution import *\n" + task["test"] + TEST.format(**task))
    for command in ("init -q", "add .", "-c user.name=bench -c user.email=bench@localhost commit -qm Start"):
        subprocess.run(["git", *command.split()], cwd=path, check=True)


def _solve(args: argparse.Namespace, lessons: str, n: int, task: dict[str, str]) -> dict[str, Any]:
    saved = args.out / f"{lessons}-{n}.json"
    if not saved.exists():
        half = (n + (lessons == "recall")) % 2
        command = [args.hone, "code", f"Implement {task['entry_point']} in solution.py.", "--json", "-q"]
        command += ["--test", f"python3 -m unittest discover -s ../tests -p test_{n}.py", "--test-timeout", "20s"]
        command += ["--writer", args.writer, "--judge", "none", "--rounds", str(args.rounds), "--lessons", lessons]
        env = os.environ | {"HONE_HOME": str(args.out / f"home{half}")}
        done = subprocess.run(command, cwd=args.out / f"repo/task{n}", env=env, capture_output=True, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"{task['task_id']}: {done.stderr.decode()}")
        saved.write_bytes(done.stdout)
    result: dict[str, Any] = json.loads(saved.read_text())
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds humaneval/python.jsonl")
    parser.add_argument("--hone", required=True)
    parser.add_argument("--writer", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="more than one suits a writer on a shared server")
    parser.add_argument("--out", type=lambda path: Path(path).resolve(), default="bench/results/humaneval")
    args = parser.parse_args()
    tasks = [json.loads(line) for line in (args.data / "humaneval/python.jsonl").read_text().splitlines()]
    if not (args.out / "repo").exists():
        _repository(args.out / "repo", tasks)
    print("| Run | Tasks | First try | After the loop | Tokens |\n|---|---|---|---|---|")
    for lessons, name in (("learn", "without lessons"), ("recall", "with the other half's lessons")):
        with ThreadPoolExecutor(args.jobs) as pool:
            results = list(pool.map(partial(_solve, args, lessons), range(len(tasks)), tasks))
        passed = [result["best_round"] for result in results if result["passed"]]
        tokens = sum(result["usage"]["input_tokens"] + result["usage"]["output_tokens"] for result in results)
        print(f"| {name} | {len(tasks)} | {passed.count(1)} | {len(passed)} | {tokens:,} |", flush=True)


if __name__ == "__main__":
    main()
