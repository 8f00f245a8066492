"""`hone learn --adapter`, scored by whole runs on sealed cases that nothing was learned from.

The style job learns from its saved runs, week after week. A job with labels learns once, from its file of cases.
Each step's output is kept, so the benchmark can be resumed.
"""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from common.meter import Json, Meter

from .chart import Panel, draw
from .jobs import Case, Job
from .trial import CAP

WEEKS = 3
RUNS_A_WEEK = 100


class TeacherMeter(Meter):
    """Seeds a call by its messages, so that a kept reply serves every student."""

    def complete(self, method: str, task: str, asked: Json) -> tuple[int, Json]:
        return super().complete(method, json.dumps(asked["messages"]), asked)


@dataclass
class Score:
    name: str
    cases: int
    first_drafts: int
    passed: int
    copies: int
    rounds: float
    tokens_per_pass: float


@dataclass
class Study:
    job: Job
    hone: str
    model: str
    teacher: Json | None
    folder: Path
    is_copy: Callable[[str, str], bool]

    def _write(self, name: str, *lines: Json | Case) -> str:
        (self.folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
        return name

    def _hone(self, step: str, *args: str) -> list[Json]:
        kept = self.folder / f"{step}.out.jsonl"
        if not kept.exists():
            env = os.environ | {"HONE_HOME": str(self.folder.resolve() / "home")}
            command = [self.hone, *args, "--time=2h", "--jobs=8"]
            done = subprocess.run(command, cwd=self.folder, env=env, stdout=subprocess.PIPE, text=True, check=False)
            if done.returncode > 1:
                raise RuntimeError(f"hone failed on {self.job.name}, {step}")
            kept.write_text(json.dumps(json.loads(done.stdout)) if "--json" in args else done.stdout)
        return [json.loads(line) for line in kept.read_text().splitlines()]

    def _trained(self, report: Json) -> list[Json]:
        lines = (self.folder / report["adapter"]["path"]).with_name("cases.jsonl").read_text().splitlines()
        return [case for case in map(json.loads, lines) if "output" in case]

    def _score(self, name: str, spec: str, originals: list[Json]) -> Score:
        sealed = self._write("sealed.jsonl", *self.job.part("test"))
        runs = self._hone(name, "batch", spec, sealed, "--no-save", "--format=jsonl")
        met = [run for run in runs if run["passed"]]
        passes = [
            run
            for run in met
            if self.job.labelled or not any(self.is_copy(run["output"], each["output"]) for each in originals)
        ]
        tokens = sum(run["usage"]["input_tokens"] + run["usage"]["output_tokens"] for run in runs)
        first = sum(len(run["rounds"]) == 1 for run in passes)
        rounds = sum(len(run["rounds"]) for run in runs) / len(runs)
        return Score(name, len(runs), first, len(passes), len(met) - len(passes), rounds, tokens / max(1, len(passes)))

    def _learn(self, step: str, *cases: str) -> Json:
        teacher = ["--teacher", json.dumps(self.teacher)] if self.teacher else []
        (report,) = self._hone(step, "learn", "spec.yaml", *cases, "--adapter", "--json", *teacher)
        base, rounds = report["adapter"]["base_retention"], report["adapter"]["rounds"]
        kept = ", ".join(str(each["retention"]["correct"]) for each in rounds)
        print(f"{step}: {report['conclusion']}" + (f" Retention {kept}, against {base['correct']}." if base else ""))
        return report

    def _generations(self) -> Iterator[Json]:
        if self.job.labelled:
            yield self._learn("learning", self._write("cases.jsonl", *self.job.cases))
            return
        spec, cases = "spec.yaml", [case for case in self.job.cases if case["split"] != "test"]
        for week in range(WEEKS):
            file = self._write("week.jsonl", *cases[week * RUNS_A_WEEK : (week + 1) * RUNS_A_WEEK])
            self._hone(f"week {week + 1}", "batch", spec, file, "--format=jsonl")
            report = self._learn(f"learning {week + 1}")
            spec = report["learned"] or spec
            yield report

    def _with_examples(self, trained: list[Json]) -> Score:
        """The examples are the adapter's own answers: the nearest three if there are labels, and else the first."""
        shown = trained if self.job.labelled else trained[:3]
        file = self._write("examples.jsonl", *({"vars": each["vars"], "output": each["output"]} for each in shown))
        examples = {"file": file} | ({"nearest": 3, "outputs_only": True} if self.job.labelled else {})
        spec = self._write("examples.yaml", {"extends": "spec.yaml", "examples": examples})
        return self._score("3 examples", spec, shown)

    def run(self) -> str:
        self.folder.mkdir(parents=True, exist_ok=True)
        writer = {"model": f"local/{self.model}", "max_tokens": CAP, "timeout": "30m"}
        self._write("spec.yaml", self.job.spec() | {"writer": writer})
        scores, trained = [self._score("unlearned", "spec.yaml", [])], []
        for n, report in enumerate(self._generations(), 1):
            if report["learned"]:
                trained = self._trained(report)
                scores.append(self._score(f"generation {n}", report["learned"], trained))
            else:  # The spec stays as it was.
                scores.append(replace(scores[-1], name=f"generation {n}"))
        panels = [
            Panel("First drafts that pass", [100 * each.first_drafts / each.cases for each in scores], "{:.0f}%"),
            Panel("Rounds a run", [each.rounds for each in scores], "{:.2f}"),
            Panel("Tokens per pass", [each.tokens_per_pass for each in scores], "{:,.0f}"),
        ]
        (self.folder / "generations.svg").write_text(draw(panels, "generation"))
        return _table(self.job.name, scores + ([self._with_examples(trained)] if trained else []))


def _table(job: str, scores: list[Score]) -> str:
    lines = [f"| {job} | First drafts | Whole runs | Copies | Rounds | Tokens per pass |", "|---|---|---|---|---|---|"]
    for s in scores:
        tokens = f"{s.tokens_per_pass:,.0f}" if s.passed else "none"
        lines.append(f"| {s.name} | {s.first_drafts} | {s.passed} | {s.copies} | {s.rounds:.2f} | {tokens} |")
    return "\n".join(lines) + "\n"
