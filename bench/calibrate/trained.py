"""Trains a small judge on MRBench, beside a classifier on word counts, and lets it escalate to the labels."""

import json
import random
import shutil
import statistics
import sys
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from .replies import CRITERIA, Folder, Row, agreement, dialogues, verdicts

# The replies that each part is filled to, with whole dialogues. hone never sees the rest.
SIZES = {"train": 400, "validation": 45, "test": 200}
TIMED = 20


def _deal(data: Path) -> dict[str, list[Row]]:
    parts: dict[str, list[Row]] = {name: [] for name in (*SIZES, "further")}
    for replies in dialogues(data, random.Random(0)):
        part = next((name for name, size in SIZES.items() if len(parts[name]) < size), "further")
        parts[part] += [row | {"split": part} for row in replies]
    return parts


def _word_counts(name: str, learned: list[Row], unseen: list[Row]) -> list[tuple[Row, bool]]:
    model = make_pipeline(CountVectorizer(ngram_range=(1, 2)), LogisticRegression(class_weight="balanced"))
    model.fit([row["draft"] for row in learned], [row[name] == "pass" for row in learned])
    return list(zip(unseen, map(bool, model.predict([row["draft"] for row in unseen])), strict=True))


def run(data: Path, folder: Folder) -> None:
    parts = _deal(data)
    unseen = parts["test"] + parts["further"]
    folder.write("labels", parts["train"] + parts["validation"] + parts["test"])
    for name, rows in (("unseen", unseen), ("further", parts["further"]), ("timed", unseen[:TIMED])):
        folder.write(name, rows)
    shutil.copy(Path(__file__).with_name("labels_judge.py"), folder.path)
    labels = json.dumps({"command": f"'{sys.executable}' -IS labels_judge.py further.jsonl {' '.join(CRITERIA)}"})
    flags = ["--tune", "--adapter", "--escalate", labels, "-o", "trained.yaml", "--json"]
    (training,) = folder.once("training", "calibrate", "tutor.yaml", "labels.jsonl", *flags)
    print(f"{training['conclusion']} Training took {training['adapter']['seconds']:.0f} seconds.\n")
    if not training["learned"]:
        return
    small = json.dumps({"model": f"local/{training['adapter']['base']}", "adapter": "trained.judges/1/adapter.gguf"})
    alone = folder.once("alone", "batch", "tutor.yaml", "unseen.jsonl", "--check", "--judge", small)
    escalating = folder.once("escalating", "batch", "trained.yaml", "further.jsonl", "--check")
    print("| Criterion | Judge | Kappa | False passes | False fails |\n|---|---|---|---|---|")
    for name in CRITERIA:
        print(f"| {name} | trained | {agreement(name, verdicts(name, alone))} |")
        print(f"| {name} | word counts | {agreement(name, _word_counts(name, parts['train'], unseen))} |")
    print("\n| Criterion | Decided alone | False passes |\n|---|---|---|")
    for name in CRITERIA:
        own = [
            result["vars"][name]
            for result in escalating
            for verdict in result["criteria"]
            if verdict["id"] == name and verdict["judge"].endswith("(trained)")
        ]
        print(f"| {name} | {len(own)} of {len(escalating)} | {own.count('fail')} |")
    large = folder.once("large", "batch", "tutor.yaml", "timed.jsonl", "--check")
    ours, theirs = (statistics.median(row["usage"]["seconds"] for row in each[:TIMED]) for each in (alone, large))
    print(f"\nA reply takes {ours:.2f} seconds, and {theirs:.2f} with {folder.model}.")
