"""Runs HumanEval with the same tokens for each task: hone's loop, the loop with memory, asking again, and Aider."""

import argparse
import json
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common.coder import UNITTEST, CodeMeter, Coder, add_arguments, first_try, gain, git
from common.meter import Json

TEST = """
import unittest

class Solution(unittest.TestCase):
    def test_solution(self):
        check({entry_point})
"""
MOST_ROUNDS = "12"  # The tokens run out first.


def _repository(path: Path, tasks: list[dict[str, str]]) -> None:
    """Gives each task a folder. The tests lie outside it, so the writer sees only how they fail."""
    for n, task in enumerate(tasks):
        (path / f"task{n}").mkdir(parents=True)
        (path / "tests").mkdir(exist_ok=True)
        (path / f"task{n}/solution.py").write_text(task["prompt"].lstrip())
        (path / f"tests/test_{n}.py").write_text("from solution import *\n" + task["test"] + TEST.format(**task))
    git(path, "init", "-q")
    git(path, "add", ".")
    git(path, "commit", "-qm", "Start")


class Methods:
    def __init__(self, coder: Coder, tasks: list[dict[str, str]]) -> None:
        self.coder, self.tasks = coder, tasks

    def _job(self, n: int) -> Json:
        return {
            "task": f"Implement {self.tasks[n]['entry_point']} in solution.py.",
            "test": f"{UNITTEST} discover -s ../tests -p test_{n}.py",
            "folder": str(self.coder.args.out / f"repo/task{n}"),
        }

    def _hone(self, method: str, n: int, rounds: str, lessons: str, half: int, **settings: float) -> Json:
        job = self._job(n)
        words = [job["task"], "--test", job["test"], "--rounds", rounds, "--lessons", lessons]
        return self.coder.run(method, str(n), Path(job["folder"]), words, f"home{half % 2}", **settings)

    def loop(self, n: int) -> Json:
        return self._hone("loop", n, MOST_ROUNDS, "learn", n)

    def memory(self, n: int) -> Json:
        """Recalls what the other half of the tasks taught."""
        return self._hone("memory", n, MOST_ROUNDS, "recall", n + 1)

    def again(self, n: int) -> Json:
        """Takes the loop's first draft, and then samples its first prompt anew."""
        loop = self.coder.kept("loop", str(n))
        if loop and first_try(loop):
            usage = loop["rounds"][0]["usage"]
            return loop | {"tokens": usage["input_tokens"] + usage["output_tokens"]}
        result, tries = self._hone("again", n, "1", "off", 0), 1
        while not result["passed"] and result["stop"] != "writer_error":
            result, tries = self._hone("again", n, "1", "off", 0, temperature=0.8), tries + 1
        return result | {"best_round": tries}

    def aider(self, numbers: list[int]) -> None:
        """Runs all the tasks in one process, since Aider is slow to start."""
        coder = self.coder
        jobs = [self._job(n) | {"n": str(n), "url": coder.meter.url("aider", str(n))} for n in numbers]
        jobs = [job for job in jobs if not coder.kept("aider", job["n"])]
        script = Path(__file__).with_name("with_aider.py")
        command = [coder.args.aider, script, coder.args.model, coder.args.out / "aider", json.dumps(jobs)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or []:
                result = json.loads(line)
                account = coder.meter.accounts["aider", result["n"]]
                coder.keep("aider", result["n"], result | {"tokens": account.tokens, "best_round": account.calls})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds humaneval/python.jsonl")
    add_arguments(parser, "humaneval")
    parser.add_argument("--budget", type=int, default=2500, help="tokens for each task, read and written")
    parser.add_argument("--methods", default="loop,again,memory", help="add aider if you give --aider")
    parser.add_argument("--aider", help="a Python that has aider-chat installed; it needs bubblewrap too")
    args = parser.parse_args()
    tasks = [json.loads(line) for line in (args.data / "humaneval/python.jsonl").read_text().splitlines()]
    if not (args.out / "repo").exists():
        _repository(args.out / "repo", tasks)
    coder = Coder(args, CodeMeter(args.server, args.out / "replies", cap=512, budget=args.budget))
    methods, numbers = Methods(coder, tasks), list(range(0, len(tasks), args.every))

    def solver(name: str) -> Callable[[int], Json]:
        return lambda n: coder.kept(name, str(n)) or coder.keep(name, str(n), getattr(methods, name)(n))

    print(f"| Of {len(numbers)} tasks | First try | In the end | Points against the loop | Tokens |")
    print("|---|---|---|---|---|")
    passed: dict[str, list[bool]] = {}
    for name in args.methods.split(","):
        if name == "aider":
            methods.aider(numbers)
        with ThreadPoolExecutor(args.jobs) as pool:
            results = list(pool.map(solver(name), numbers))
        passed[name] = [result["passed"] for result in results]
        against = gain(passed[name], passed["loop"]) if name != "loop" and "loop" in passed else ""
        first, tokens = sum(map(first_try, results)), sum(result["tokens"] for result in results)
        print(f"| {name} | {first} | {sum(passed[name])} | {against} | {tokens:,} |", flush=True)


if __name__ == "__main__":
    main()
