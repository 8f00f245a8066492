"""Measures `grounded: claims` on RAGTruth, or on support replies, beside a baseline that needs no model."""

import argparse
import hashlib
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from . import scoring

CRITERION = {"id": "claims", "grounded": "claims", "from": "{{source}}"}
Row = dict[str, Any]
# The responses to one source, which are judged together so that a server reads the source once.
Group = list[Row]


def _read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _ragtruth(data: Path, sources: int) -> dict[str, list[Group]]:
    """Takes each task's shortest sources, a rule that does not look at any response or label."""
    tasks: dict[str, dict[int, Group]] = defaultdict(lambda: defaultdict(list))
    for row in _read(data / "ragtruth/responses.jsonl"):
        tasks[row["task"]][row["source_id"]].append(row)
    return {
        task: sorted(groups.values(), key=lambda group: (len(group[0]["source"]), group[0]["source_id"]))[:sources]
        for task, groups in tasks.items()
    }


def _support() -> dict[str, list[Group]]:
    splits = defaultdict(list)
    for row in _read(Path(__file__).with_name("support.jsonl")):
        labelled = [(s, "pass") for s in row["supported"]] + [(s, "fail") for s in row["unsupported"]]
        splits[f"support, {row['split']}"].append([row | {"draft": s, "label": label} for s, label in labelled])
    return splits


def _verdicts(args: argparse.Namespace, group: Group) -> list[Row]:
    """Has hone judge one source's responses, unless an earlier run has saved them."""
    cases = "".join(json.dumps({"source": row["source"], "draft": row["draft"]}) + "\n" for row in group)
    saved = args.out / (hashlib.sha256((args.judge + cases).encode()).hexdigest()[:16] + ".jsonl")
    if not saved.exists():
        (args.out / "cases.jsonl").write_text(cases)
        (args.out / "claims.yaml").write_text(json.dumps({"rubric": [CRITERION]}))
        command = [args.hone, "batch", "claims.yaml", "cases.jsonl", "--check", "--no-save", "-q", "-j", "1"]
        command += ["--min-pass", "0", "--judge", args.judge, "-o", "results.jsonl"]
        subprocess.run(command, cwd=args.out, check=True)
        for result in _read(args.out / "results.jsonl"):
            if result.get("error"):
                sys.exit(f"source {group[0]['source_id']}: {result['error']}")
        (args.out / "results.jsonl").rename(saved)
        print(f"judged source {group[0]['source_id']}", file=sys.stderr)
    return [result["criteria"][0] for result in _read(saved)]


def _report(task: str, rows: list[Row], verdicts: list[Row]) -> None:
    judged, counted, by_default = [], [], []
    for row, verdict in zip(rows, verdicts, strict=True):
        source, faithful, passed = str(row["source_id"]), row["label"] == "pass", verdict["verdict"] == "pass"
        judged.append(scoring.Scored(source, faithful, verdict.get("confidence", float(passed))))
        counted.append(scoring.Scored(source, faithful, scoring.baseline(row["source"], row["draft"])))
        by_default.append(scoring.Decision(source, faithful, passed))
    control = scoring.cross_validated(counted)
    size = f"{task}: {len(rows)}, {sum(not row.faithful for row in judged)} unfaithful"
    for method, scores, decisions in (
        ("baseline", counted, control),
        ("judge", judged, scoring.cross_validated(judged)),
        ("judge, at its default threshold", judged, by_default),
    ):
        draws = scoring.resampled(decisions)
        low, high = scoring.interval(draws)
        least, most = scoring.interval([a - b for a, b in zip(draws, scoring.resampled(control), strict=True)])
        caught, alarms = scoring.rates(decisions)
        lead = "" if decisions is control else f"{100 * least:+.0f} to {100 * most:+.0f}"
        print(
            f"| {size} | {method} | {scoring.balanced_accuracy(decisions):.0%} ({low:.0%} to {high:.0%}) | {lead} "
            f"| {caught:.0%} | {alarms:.0%} | {scoring.auc(scores):.2f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="holds ragtruth/responses.jsonl; without it, support.jsonl")
    parser.add_argument("--hone", required=True)
    parser.add_argument("--judge", default="", help="by default, the one that hone would use")
    parser.add_argument("--sources", type=int, default=17, help="for each task; a source has up to six responses")
    parser.add_argument("--out", type=Path, default="bench/results/grounding", help="empty it to start over")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    print("| Texts | Method | Balanced accuracy (95% interval) | Over the baseline | Caught | False alarms | AUC |")
    print("|---|---|---|---|---|---|---|")
    for task, groups in (_ragtruth(args.data, args.sources) if args.data else _support()).items():
        verdicts = [verdict for group in groups for verdict in _verdicts(args, group)]
        _report(task, [row for group in groups for row in group], verdicts)


if __name__ == "__main__":
    main()
