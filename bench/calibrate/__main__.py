"""Tunes or trains a judge on replies of MRBench, and measures its kappa on the replies of other dialogues."""

import argparse
import json
import random
import shutil
from pathlib import Path

from . import loop, trained
from .replies import CRITERIA, Folder, agreement, dialogues, verdicts

HERE = Path(__file__).parent
REPLIES_PER_DIALOGUE = 2


def _tune(args: argparse.Namespace, folder: Folder) -> None:
    chance = random.Random(0)
    rows = [row for replies in dialogues(args.data, chance) for row in chance.sample(replies, REPLIES_PER_DIALOGUE)]
    folder.write("labels", rows[: len(rows) // 2])
    folder.write("unseen", rows[len(rows) // 2 :][: args.unseen])
    flags = ["--tune", "--try", args.kinds, "-o", "tuned.yaml", "--json", "--cache"]
    tuning = json.loads(folder.hone("calibrate", "tutor.yaml", "labels.jsonl", *flags))
    print(f"{tuning['conclusion']}\n")
    print("| Criterion | Replies | Judge | Kappa | False passes | False fails |\n|---|---|---|---|---|---|")
    for each in tuning["criteria"]:
        for judge, score in (("untuned", each["before"]), (each["change"], each["after"])):
            print(
                f"| {each['id']} | sealed | {judge} | {score['kappa'] or 0:.2f} "
                f"| {score['false_passes']} of {score['labelled_fail']} "
                f"| {score['false_fails']} of {score['labelled_pass']} |"
            )
    for judge, spec in (("untuned", "tutor.yaml"), ("tuned", tuning["learned"])):
        if args.unseen and spec:
            printed = folder.hone("batch", spec, "unseen.jsonl", "--check", "--cache")
            results = [json.loads(line) for line in printed.splitlines()]
            for name in CRITERIA:
                print(f"| {name} | further | {judge} | {agreement(name, verdicts(name, results))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", required=True)
    parser.add_argument("data", type=Path, help="the folder that holds mrbench/replies.jsonl")
    parser.add_argument("--model", default="local/HuggingFaceTB/SmolLM3-3B", help="judges, and rewords the criteria")
    parser.add_argument("--folder", type=Path, default=HERE.parent / "results/calibrate", help="keeps every reply")
    parser.add_argument("--try", dest="kinds", default="threshold,examples,wording", help="as for hone calibrate")
    parser.add_argument("--unseen", type=int, default=100, help="how many replies of further dialogues to judge")
    parser.add_argument("--adapter", action="store_true", help="train a small judge instead")
    parser.add_argument("--loop", action="store_true", help="train one on the verdicts of a real loop instead")
    args = parser.parse_args()
    name = "loop" if args.loop else "trained" if args.adapter else "tuned"
    folder = Folder(args.folder / name, args.hone, args.model)
    folder.path.mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "tutor.yaml", folder.path)
    if args.loop:
        loop.run(args.data, folder)
    elif args.adapter:
        trained.run(args.data, folder)
    else:
        _tune(args, folder)


if __name__ == "__main__":
    main()
