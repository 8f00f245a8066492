"""Trains a small judge on the verdicts that a real loop has saved, and audits what it then decides alone."""

import csv
import json
import random
from pathlib import Path

from .replies import Folder

SPEC = {
    "prompt": "You work in a bank's support. Reply to this customer in one or two sentences.\n\nCustomer: {{message}}",
    "writer": {"model": "local/ibm-granite/granite-4.0-350m", "max_tokens": 100},
    "rubric": [
        {"id": "apologises", "judge": "Apologises to the customer."},
        {"id": "advises", "judge": "Tells the customer something to do."},
    ],
    "limits": {"rounds": 2},
}
FIRST, LATER = 122, 50


def run(data: Path, folder: Folder) -> None:
    with (data / "banking77/messages.csv").open(newline="", encoding="utf-8") as file:
        messages = sorted({row["text"].strip() for row in csv.DictReader(file)})
    cases = [{"message": message} for message in random.Random(0).sample(messages, FIRST + LATER)]
    (folder.path / "bank.yaml").write_text(json.dumps(SPEC))
    folder.write("first", cases[:FIRST])
    folder.write("later", cases[FIRST:])
    folder.once("first-runs", "batch", "bank.yaml", "first.jsonl")
    flags = ["--tune", "--adapter", "--false-passes", "5", "-o", "trained.yaml", "--json"]
    (training,) = folder.once("training", "calibrate", "bank.yaml", *flags)
    print(training["conclusion"])
    if not training["learned"]:
        return
    runs = folder.once("later-runs", "batch", "trained.yaml", "later.jsonl")
    rounds = [(each["vars"] | {"draft": one["output"]}, one["criteria"]) for each in runs for one in each["rounds"]]
    folder.write("drafts", [case for case, _ in rounds])
    audits = folder.once("audits", "batch", "bank.yaml", "drafts.jsonl", "--check", "--cache")
    print("| Criterion | Decided alone | False passes |\n|---|---|---|")
    for name in ("apologises", "advises"):
        judges = [
            (verdict["judge"], truth["verdict"])
            for (_, verdicts), audit in zip(rounds, audits, strict=True)
            for verdict in verdicts
            for truth in audit["criteria"]
            if verdict["id"] == truth["id"] == name and verdict.get("judge")
        ]
        own = [truth for judge, truth in judges if judge.endswith("(trained)")]
        print(f"| {name} | {len(own)} of {len(judges)} | {own.count('fail')} |")
