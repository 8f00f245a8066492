"""The ways to make a coder better that the benchmark compares. Each returns its results on the sealed tasks."""

import hashlib
from functools import cached_property
from pathlib import Path

from common.coder import git
from common.meter import Json

from coder.study import Study, read_lines

TEST = "\n\nimport unittest\nclass Solution(unittest.TestCase):\n    def test_it(self):\n        check({})\n"


def _shuffled(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def deal(tasks: list[Json], sizes: dict[str, int]) -> dict[str, list[Json]]:
    """Fills each part in turn with whole functions, in an order that is fixed by their names."""
    groups: dict[str, list[Json]] = {}
    for task in tasks:
        groups.setdefault(task["group"], []).append(task)
    names, parts = sorted(groups, key=_shuffled), {}
    for part, size in sizes.items():
        chosen: list[Json] = []
        while len(chosen) < size and names:
            chosen += groups[names.pop()]
        parts[part] = [task | {"split": part if part in ("test", "validation") else "train"} for task in chosen]
    return parts


class Arms(Study):
    @cached_property
    def parts(self) -> dict[str, list[Json]]:
        a = self.args
        sizes = {"week 1": a.first, "week 2": a.second, "validation": a.validation, "test": a.sealed}
        return deal(self.tasks("faults", a.repository, a.test, "faults", a.tasks), sizes)

    def cases(self, week: str) -> list[Json]:
        return [task for part in (week, "validation", "test") for task in self.parts[part]]

    def coder(self, name: str = "coder", **writer: str | float) -> Path:
        return self.spec(name, self.args.repository, self.args.test, **writer)

    def score(self, name: str, spec: Path) -> list[Json]:
        return self.batch(name, spec, self.parts["test"], "--cache", "--rounds", "1")

    def control(self, name: str, **keys: str | Json) -> list[Json]:
        """Scores the unlearned coder, with more keys in its spec, on the first of the sealed tasks."""
        spec = self.write(name + ".yaml", [{"extends": str(self.coder())} | keys])
        return self.batch(name, spec, self.parts["test"][: self.args.controls], "--rounds", "1")

    def adapted(self, name: str, report: Json) -> Path:
        return self.coder(name + "-coder", adapter=report["kept"])

    @cached_property
    def first_week(self) -> Json:
        steps = len(self.parts["week 1"]) // 4
        return self.learn("first", self.coder(), self.cases("week 1"), "--teach", "solutions", steps=steps)

    def second_week(self, teach: str) -> Json:
        """Goes on from the first adapter, whether or not that passed the gate, with new tasks."""
        spec, steps = self.adapted("first", self.first_week), len(self.parts["week 2"]) // 5
        return self.learn(teach, spec, self.cases("week 2"), "--teach", teach, steps=steps)

    def unlearned(self) -> list[Json]:
        return self.score("unlearned", self.coder())

    def first(self) -> list[Json]:
        return self.score("first", self.adapted("first", self.first_week))

    def mistakes(self) -> list[Json]:
        return self.score("mistakes", self.adapted("mistakes", self.second_week("mistakes")))

    def solutions(self) -> list[Json]:
        return self.score("solutions", self.adapted("solutions", self.second_week("solutions")))

    def loop(self) -> list[Json]:
        spec = self.adapted("mistakes", self.second_week("mistakes"))
        return self.batch("loop", spec, self.parts["test"][: self.args.controls], "--cache", "--rounds", "2")

    def _again(self, name: str, results: list[Json], **writer: str) -> list[Json]:
        """Gives each task that failed one new sample of its first prompt."""
        results = results[: self.args.controls]
        tasks = [task for task, result in zip(self.parts["test"], results, strict=False) if not result["passed"]]
        later = iter(self.batch(name, self.coder(name, temperature=0.8, **writer), tasks, "--rounds", "1"))
        return [r if r["passed"] else (new := next(later)) | {"earlier": r, "passed": new["passed"]} for r in results]

    def again(self) -> list[Json]:
        return self._again("again", self.mistakes(), adapter=self.second_week("mistakes")["kept"])

    def unlearned_again(self) -> list[Json]:
        return self._again("unlearned-again", self.unlearned())

    def examples(self) -> list[Json]:
        rows = [{"task": task["problem_statement"], "output": task["patch"]} for task in self.parts["week 1"]]
        return self.control("examples", examples={"file": self.write("examples.jsonl", rows).name, "nearest": 2})

    def guidance(self) -> list[Json]:
        return self.control("guidance", guidance=self.args.guidance.read_text())

    def other(self) -> list[Json]:
        """Trains as the first week does, on the tasks of another repository."""
        a = self.args
        tasks = self.tasks("other", a.other, a.other_test, "faults", a.first + 15)
        parts = deal(tasks, {"test": 12, "validation": 3, "rest": a.first})
        spec, steps = self.spec("other", a.other, a.other_test), len(self.parts["week 1"]) // 4
        cases = [task for part in parts.values() for task in part]
        report = self.learn("other", spec, cases, "--teach", "solutions", steps=steps)
        return self.score("other-sealed", self.adapted("other", report))

    def history(self, name: str, spec: Path) -> list[Json]:
        a = self.args
        return self.batch(name, spec, self.tasks("history", a.repository, a.test, "history", 20), "--rounds", "1")

    def humaneval(self, name: str, **writer: str) -> list[Json]:
        """Makes a task of each problem, with its tests hidden."""
        repository, tasks = self.out / "humaneval", []
        if not repository.exists():
            repository.mkdir()
            git(repository, "init", "-q")
            git(repository, "commit", "-q", "--allow-empty", "-m", "Start")
        for problem in read_lines(self.args.data / "humaneval/python.jsonl"):
            test = "from solution import *\n" + problem["test"] + TEST.format(problem["entry_point"])
            tasks.append(
                {
                    "instance_id": problem["task_id"],
                    "problem_statement": f"Implement {problem['entry_point']} in solution.py.",
                    "fault_patch": _adding("solution.py", problem["prompt"].lstrip()),
                    "test_patch": _adding("test_solution.py", test),
                }
            )
        spec = self.spec(name, repository, self.args.python + " -m unittest", max_tokens=400, **writer)
        return self.batch(name, spec, tasks, "--rounds", "1")


def _adding(name: str, text: str) -> str:
    lines = text.splitlines()
    head = f"diff --git a/{name} b/{name}\nnew file mode 100644\n--- /dev/null\n+++ b/{name}\n"
    return f"{head}@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)


def tokens(result: Json) -> int:
    own: int = result["usage"]["input_tokens"] + result["usage"]["output_tokens"]
    return own + (tokens(result["earlier"]) if "earlier" in result else 0)
