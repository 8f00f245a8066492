"""Words refereed runs as tables."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from common.paired import difference

Row = dict[str, Any]
OURS = ["hone", "hone-no-steer"]


def _grouped(rows: list[Row], key: str) -> dict[str, list[Row]]:
    ordered = sorted(rows, key=lambda row: (row[key], row["model"], row["task"]))
    return {name: list(group) for name, group in groupby(ordered, lambda row: row[key])}


def _lead(ours: list[Row], theirs: list[Row]) -> str:
    """Words our lead on the runs that both have."""
    other = {(row["model"], row["task"]): row["counts"] for row in theirs}
    shared = [row for row in ours if (row["model"], row["task"]) in other]
    if not shared or ours is theirs:
        return ""
    against = [other[row["model"], row["task"]] for row in shared]
    return difference([row["counts"] for row in shared], against, [row["task"] for row in shared])


def _table(title: str, rows: list[Row]) -> Iterator[str]:
    methods = _grouped(rows, "method")
    ours = [name for name in OURS if name in methods]
    spending = {"tokens": "Tokens a pass", "judge_tokens": "Judge's tokens a pass", "seconds": "Seconds a pass"}
    spending = {key: heading for key, heading in spending.items() if key in rows[0]}
    headings = ["Method", "Tasks", "Met the rubric", "Passed", *spending.values(), "Errors"]
    headings += [f"Lead of {name}, in points" for name in ours]
    yield f"\n{title}\n\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|"
    for method, own in sorted(methods.items(), key=lambda item: -sum(row["counts"] for row in item[1])):
        passed = sum(row["counts"] for row in own)
        cells = [method, len(own), sum(row["answer"] is not None for row in own), passed]
        cells += [f"{sum(row[key] for row in own) / passed:,.0f}" if passed else "none" for key in spending]
        cells += [sum(row["error"] is not None for row in own), *(_lead(methods[name], own) for name in ours)]
        yield f"| {' | '.join(map(str, cells))} |"


def tables(rows: list[Row]) -> Iterator[str]:
    """Yields the lines of a table for each writer, and of one for the writers together."""
    by_model = _grouped(rows, "model")
    for model, own in by_model.items():
        yield from _table(model, own)
    if len(by_model) > 1:
        yield from _table("The writers together", rows)
