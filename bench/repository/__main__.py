"""Measures memory in one repository that has an API and conventions of its own.

The early tasks are done with the loop, and teach. Each later task then gets one try with each kind of memory,
and with none. With `--taught-by solutions`, the tasks' own solutions stand in for a stronger coder's early work.
With --merged, the early work that passed is also in the repository's files.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from common.coder import UNITTEST, CodeMeter, Coder, add_arguments, first_try, gain, git
from common.meter import Json

from repository.tasks import EARLY, TASKS, Task

PROJECT = Path(__file__).with_name("project")
UNMARKED = "mark it with @rule from kit"
SOLUTIONS = "solutions"
ARMS = {"none": "off", "rules": "rules", "examples": "examples", "both": "recall"}


def _more_cases(task: Task, limit: int) -> dict[str, str]:
    """Varies the task's first call, so that a hard-coded answer fails. The solution gives the right results."""
    names: Json = {}
    exec(f"{(PROJECT / 'kit.py.txt').read_text()}\ndef {task.signature}: {task.solution}", names)
    names["setting"] = lambda _: limit
    arguments = next(iter(task.cases)).replace("600", str(120 * limit)).replace("250", "1000")
    if limit > 7:
        arguments = arguments.replace('("pen", 2), ', '("cup", 1), ("mat", 9), ').replace('"album", 1', '"zip", 1')
    else:
        arguments = arguments.replace('("ink", 5), ("album", 1)', '("box", 3)')
    try:
        result = eval(f"{task.name}({arguments})", names)
    except KeyError:
        return {}
    return {arguments: f"cents {result.cents}" if hasattr(result, "cents") else repr(result)}


def _test(task: Task) -> str:
    lines = []
    for limit, cases in ((7, task.cases), (3, _more_cases(task, 3)), (20, _more_cases(task, 20))):
        lines += [f"SETTINGS[{name!r}] = {limit}" for name in re.findall(r'setting\("(\w+)"\)', task.solution)]
        for arguments, right in cases.items():
            call = f"{task.name}({arguments})"
            if right == "refused":
                lines.append(f"self.assertRaises(Refused, lambda: {call})")
            elif right.startswith("cents "):
                lines.append(f"self.assertEqual({call}.cents, {right.removeprefix('cents ')})")
            else:
                lines.append(f"self.assertEqual({call}, {right})")
    lines.append(f'self.assertTrue(hasattr({task.name}, "is_rule"), "{UNMARKED}")')
    head = f"import unittest\nfrom kit import *\nfrom {task.name} import {task.name}\n\n\n"
    return head + "class Test(unittest.TestCase):\n    def test(self):\n" + "".join(f"        {x}\n" for x in lines)


def _code(task: Task, solved: bool) -> str:
    mark, body = ("@rule\n", f"    {task.solution}\n") if solved else ("", "")
    return f'from kit import *\n\n\n{mark}def {task.signature}:\n    """{task.does}"""\n{body}'


def _write(folder: Path, task: Task, solved: bool = False) -> None:
    (folder / "shop" / f"{task.name}.py").write_text(_code(task, solved))
    (folder / "tests").mkdir(exist_ok=True)
    (folder / "tests" / f"test_{task.name}.py").write_text(_test(task))


def _start(folder: Path) -> None:
    (folder / "shop").mkdir(parents=True)
    shutil.copy(PROJECT / "kit.py.txt", folder / "shop/kit.py")
    shutil.copy(PROJECT / "CONVENTIONS.md", folder / "shop")


def _check_solutions() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _start(Path(folder))
        for task in TASKS:
            _write(Path(folder), task, solved=True)
        command = f"{UNITTEST} discover -s ../tests"
        subprocess.run(command, shell=True, cwd=Path(folder) / "shop", check=True, capture_output=True)


def _branches(repository: Path, prefix: str, tasks: list[Task]) -> None:
    """Makes a branch for each task, with its stub and its test."""
    for task in tasks:
        if not (repository / ".git/refs/heads" / f"{prefix}-{task.name}").exists():
            git(repository, "checkout", "-qb", f"{prefix}-{task.name}")
            _write(repository, task)
            git(repository, "add", ".")
            git(repository, "commit", "-qm", f"Specify {task.name}")
            git(repository, "checkout", "-q", "main")


def _merge(repository: Path, teacher: str, passed: list[Task]) -> None:
    for task in passed:
        git(repository, "checkout", "-q", f"{teacher}.early-{task.name}", "--", f"shop/{task.name}.py")
    git(repository, "commit", "-qm", "Merge the early work", "--allow-empty")


def _solve(coder: Coder, method: str, teacher: str, start: str, lessons: str, rounds: int, task: Task) -> Json:
    if kept := coder.kept(method, task.name):
        return kept
    repository, branch = coder.args.out / "repo", f"{method}-{task.name}"
    git(repository, "branch", "-f", branch, f"{start}-{task.name}")
    words = [f"Implement {task.name} in {task.name}.py.", "--test", f"{UNITTEST} discover -s ../tests"]
    words += ["--branch", branch, "--lessons", lessons, "--rounds", str(rounds), "--protect", "kit.py"]
    words += ["--context-tokens", "600"]
    if method == f"{SOLUTIONS}.early":
        words += ["--agent-command", f"printf %s {shlex.quote(_code(task, solved=True))} >{task.name}.py"]
    return coder.keep(method, task.name, coder.run(method, task.name, repository / "shop", words, teacher))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser, "repository")
    parser.add_argument("--rounds", type=int, default=4, help="for the early tasks")
    parser.add_argument("--arms", default=",".join(ARMS))
    parser.add_argument("--merged", action="store_true", help="give this last, since it changes the repository")
    parser.add_argument("--taught-by", help=f"`{SOLUTIONS}`, or the --model of an earlier run in --out")
    parser.add_argument("--early", type=int, default=EARLY, help="do only this many of the early tasks")
    args = parser.parse_args()
    teacher = args.taught_by or args.model
    repository, early, later = args.out / "repo", TASKS[: min(args.early, EARLY)], TASKS[EARLY :: args.every]
    if not repository.exists():
        _check_solutions()
        _start(repository)
        git(repository, "init", "-qb", "main")
        git(repository, "add", ".")
        git(repository, "commit", "-qm", "Start")
    _branches(repository, "stub", early + later)
    coder = Coder(args, CodeMeter(args.server, args.out / f"replies-{args.model}", cap=300))
    with ThreadPoolExecutor(args.jobs) as pool:
        taught = list(
            pool.map(partial(_solve, coder, f"{teacher}.early", teacher, "stub", "learn", args.rounds), early)
        )
        passed = [task for task, result in zip(early, taught, strict=True) if result["passed"]]
        print(f"Of {len(early)} early tasks, {sum(map(first_try, taught))} passed at once and {len(passed)} in all.\n")
        start = "merged" if args.merged else "stub"
        if args.merged:
            _merge(repository, teacher, passed)
            _branches(repository, start, later)
        print(f"| Memory | Failed, of {len(later)} | Only for want of @rule | Points against none | Tokens |")
        print("|---|---|---|---|---|")
        passes: dict[str, list[bool]] = {}
        for arm in filter(None, args.arms.split(",")):
            method = f"{args.model}.{start}.{arm}" + ("" if arm == "none" and not args.merged else f".{teacher}")
            results = list(pool.map(partial(_solve, coder, method, teacher, start, ARMS[arm], 1), later))
            passes[arm] = [result["passed"] for result in results]
            against = gain(passes[arm], passes["none"]) if arm != "none" and "none" in passes else ""
            tokens = sum(result["tokens"] for result in results)
            unmarked = sum(UNMARKED in json.dumps(result["criteria"]) for result in results)
            print(f"| {arm} | {passes[arm].count(False)} | {unmarked} | {against} | {tokens:,} |", flush=True)


if __name__ == "__main__":
    main()
