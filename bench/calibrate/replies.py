"""MRBench's replies as labelled rows, and a judge's agreement with them."""

import json
import os
import random
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Each criterion's column in MRBench, and the one value there that passes.
CRITERIA = {"actionable": ("Actionability", "Yes"), "withholds": ("Revealing_of_the_Answer", "No")}
Row = dict[str, str]
# A label and a verdict, each true for a pass.
Pair = tuple[bool, bool]


@dataclass
class Folder:
    """Where hone runs, with a store of its own."""

    path: Path
    binary: str
    model: str

    def write(self, name: str, rows: list[Row]) -> None:
        (self.path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def hone(self, *words: str) -> str:
        models = {"HONE_HOME": "home", "HONE_JUDGE": self.model, "HONE_WRITER": self.model}
        command = [str(Path(self.binary).resolve()), *words, "-j", "1"]
        done = subprocess.run(
            command, cwd=self.path, env=os.environ | models, stdout=subprocess.PIPE, text=True, check=False
        )
        if done.returncode > 1:
            raise SystemExit(done.returncode)
        return done.stdout

    def once(self, name: str, *words: str) -> list[Any]:
        """Returns the JSON that hone prints, which is kept under the name."""
        kept = self.path / f"{name}.out"
        if not kept.exists():
            kept.write_text(self.hone(*words))
        text = kept.read_text()
        return [json.loads(text)] if "--json" in words else [json.loads(line) for line in text.splitlines()]


def dialogues(data: Path, chance: random.Random) -> list[list[Row]]:
    """Returns the replies of each dialogue, with the dialogues shuffled."""
    found: dict[str, list[Row]] = defaultdict(list)
    for number, line in enumerate((data / "mrbench/replies.jsonl").read_text().splitlines()):
        reply = json.loads(line)
        row = {"id": str(number), "group": str(reply["dialogue"]), "draft": reply["draft"]}
        for name, (column, passing) in CRITERIA.items():
            row[name] = "pass" if reply["labels"][column] == passing else "fail"
        found[row["group"]].append(row)
    return chance.sample(list(found.values()), len(found))


def _kappa(pairs: list[Pair]) -> float:
    labelled, judged = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    by_chance = labelled * judged + (1 - labelled) * (1 - judged)
    agreed = sum(label == verdict for label, verdict in pairs) / len(pairs)
    return (agreed - by_chance) / (1 - by_chance) if by_chance < 1 else 0.0


def _interval(groups: list[list[Pair]]) -> str:
    """Returns the middle 95% of kappa over resampled dialogues."""
    chance = random.Random(0)
    resamples = (chance.choices(groups, k=len(groups)) for _ in range(2000))
    kappas = sorted(_kappa([pair for pairs in sample for pair in pairs]) for sample in resamples)
    return f"{kappas[50]:.2f} to {kappas[-51]:.2f}"


def agreement(name: str, decided: list[tuple[Row, bool]]) -> str:
    """Returns a table's cells for kappa, false passes and false fails."""
    groups: dict[str, list[Pair]] = defaultdict(list)
    for row, passed in decided:
        groups[row["group"]].append((row[name] == "pass", passed))
    pairs = [pair for each in groups.values() for pair in each]
    passes = sum(label for label, _ in pairs)
    return (
        f"{_kappa(pairs):.2f} ({_interval(list(groups.values()))}) "
        f"| {pairs.count((False, True))} of {len(pairs) - passes} | {pairs.count((True, False))} of {passes}"
    )


def verdicts(name: str, results: list[Any]) -> list[tuple[Row, bool]]:
    """A criterion that was split passes if all of its parts do."""
    found = []
    for result in results:
        outcomes = {each["verdict"] for each in result["criteria"] if each["id"].startswith(name)}
        if outcomes and outcomes <= {"pass", "fail"}:
            found.append((result["vars"], outcomes == {"pass"}))
    return found
