"""Tunes the judge on 100 replies of MRBench, and measures its kappa on the replies of other dialogues."""

import argparse
import json
import os
import random
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent
REPLIES_PER_DIALOGUE = 2
# Each criterion's column in MRBench, and the one value there that passes.
CRITERIA = {"actionable": ("Actionability", "Yes"), "withholds": ("Revealing_of_the_Answer", "No")}
Row = dict[str, str]
# A label and a verdict, each true for a pass.
Pair = tuple[bool, bool]


def _split(data: Path) -> tuple[list[Row], list[Row]]:
    """Returns the rows to tune on and the unseen ones, from half of the dialogues each."""
    dialogues: dict[str, list[Row]] = defaultdict(list)
    for number, line in enumerate((data / "mrbench/replies.jsonl").read_text().splitlines()):
        reply = json.loads(line)
        row = {"id": str(number), "group": str(reply["dialogue"]), "draft": reply["draft"]}
        for name, (column, passing) in CRITERIA.items():
            row[name] = "pass" if reply["labels"][column] == passing else "fail"
        dialogues[row["group"]].append(row)
    chance = random.Random(0)
    shuffled = chance.sample(list(dialogues.values()), len(dialogues))
    rows = [row for replies in shuffled for row in chance.sample(replies, REPLIES_PER_DIALOGUE)]
    return rows[: len(rows) // 2], rows[len(rows) // 2 :]


def _kappa(pairs: list[Pair]) -> float:
    labelled, judged = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    by_chance = labelled * judged + (1 - labelled) * (1 - judged)
    agreed = sum(label == verdict for label, verdict in pairs) / len(pairs)
    return (agreed - by_chance) / (1 - by_chance) if by_chance < 1 else 0.0


def _interval(dialogues: list[list[Pair]]) -> str:
    """Returns the middle 95% of kappa over resampled dialogues."""
    chance = random.Random(0)
    resamples = (chance.choices(dialogues, k=len(dialogues)) for _ in range(2000))
    kappas = sorted(_kappa([pair for pairs in sample for pair in pairs]) for sample in resamples)
    return f"{kappas[50]:.2f} to {kappas[-51]:.2f}"


def _report(judge: str, results: str) -> None:
    rows = [json.loads(line) for line in results.splitlines()]
    for name in CRITERIA:
        dialogues: dict[str, list[Pair]] = defaultdict(list)
        for row in rows:
            # A criterion that was split passes if all of its parts do.
            outcomes = {each["verdict"] for each in row["criteria"] if each["id"].startswith(name)}
            if outcomes and outcomes <= {"pass", "fail"}:
                dialogues[row["vars"]["group"]].append((row["vars"][name] == "pass", outcomes == {"pass"}))
        pairs = [pair for each in dialogues.values() for pair in each]
        passes = sum(label for label, _ in pairs)
        print(
            f"| {name} | further | {judge} | {_kappa(pairs):.2f} ({_interval(list(dialogues.values()))}) "
            f"| {pairs.count((False, True))} of {len(pairs) - passes} | {pairs.count((True, False))} of {passes} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", required=True)
    parser.add_argument("data", type=Path, help="the folder that holds mrbench/replies.jsonl")
    parser.add_argument("--model", default="local/HuggingFaceTB/SmolLM3-3B", help="judges, and rewords the criteria")
    parser.add_argument("--folder", type=Path, default=HERE.parent / "results/calibrate", help="keeps every reply")
    parser.add_argument("--try", dest="kinds", default="threshold,examples,wording", help="as for hone calibrate")
    parser.add_argument("--unseen", type=int, default=100, help="how many replies of further dialogues to judge")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "tutor.yaml", args.folder)
    labelled, unseen = _split(args.data)
    for name, rows in (("labels", labelled), ("unseen", unseen[: args.unseen])):
        (args.folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def hone(*words: str) -> str:
        models = {"HONE_HOME": "home", "HONE_JUDGE": args.model, "HONE_WRITER": args.model}
        command = [str(Path(args.hone).resolve()), *words, "--cache", "-j", "1"]
        done = subprocess.run(
            command, cwd=args.folder, env=os.environ | models, stdout=subprocess.PIPE, text=True, check=False
        )
        if done.returncode > 1:
            raise SystemExit(done.returncode)
        return done.stdout

    flags = ["--tune", "--try", args.kinds, "-o", "tuned.yaml", "--json"]
    tuning = json.loads(hone("calibrate", "tutor.yaml", "labels.jsonl", *flags))
    print(f"{tuning['conclusion']}\n")
    print("| Criterion | Replies | Judge | Kappa | False passes | False fails |\n|---|---|---|---|---|---|")
    for each in tuning["criteria"]:
        for judge, score in (("untuned", each["before"]), (each["change"], each["after"])):
            print(
                f"| {each['id']} | sealed | {judge} | {score['kappa'] or 0:.2f} "
                f"| {score['false_passes']} of {score['labelled_fail']} "
                f"| {score['false_fails']} of {score['labelled_pass']} |"
            )
    if args.unseen:
        _report("untuned", hone("batch", "tutor.yaml", "unseen.jsonl", "--check"))
    if args.unseen and tuning["learned"]:
        _report("tuned", hone("batch", "tuned.yaml", "unseen.jsonl", "--check"))


if __name__ == "__main__":
    main()
