"""Teaches a local coder the faults of a repository with `hone tasks` and `hone learn`, and scores it on others.

Each arm prints a row of a Markdown table. Everything is kept under --out, so a second run goes on.
"""

import argparse
from pathlib import Path

from common.meter import Json
from common.paired import difference
from learn.chart import Panel, draw

from coder.arms import Arms, tokens

# Each arm is compared with another.
AGAINST = {
    "first": "unlearned",
    "unlearned": "",
    "mistakes": "first",
    "solutions": "mistakes",
    "again": "mistakes",
    "loop": "again",
    "unlearned_again": "unlearned",
    "examples": "unlearned",
    "guidance": "unlearned",
    "other": "first",
}


def row(name: str, results: list[Json], others: list[Json] | None, groups: list[str]) -> str:
    passed = [bool(result["passed"]) for result in results]
    per_pass = f"{sum(map(tokens, results)) // sum(passed):,}" if any(passed) else "no pass"
    theirs = [bool(other["passed"]) for other in (others or [])[: len(passed)]]
    gain = difference(passed, theirs, groups[: len(passed)]) if theirs else ""
    return f"| {name} | {sum(passed)} of {len(passed)} | {gain} | {per_pass} |"


def chart(arms: Arms) -> None:
    generations = [arms.unlearned(), arms.first(), arms.mistakes()]
    passed = [sum(bool(result["passed"]) for result in results) for results in generations]
    rates = [100 * count / len(generations[0]) for count in passed]
    unchanged = [100 * sum(not result["output"] for result in results) / len(results) for results in generations]
    panels = [Panel("First tries that pass", rates, "{:.0f}%"), Panel("That change nothing", unchanged, "{:.0f}%")]
    (arms.out / "coder.svg").write_text(draw(panels, "generation"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", type=Path, required=True)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--test", required=True)
    parser.add_argument("--model", default="ibm-granite/granite-4.0-350m")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "results/coder")
    sizes = {"tasks": 500, "sealed": 100, "validation": 20, "first": 120, "second": 150, "controls": 40}
    for name, size in sizes.items():
        parser.add_argument("--" + name, type=int, default=size, help="a number of tasks")
    parser.add_argument("--guidance", type=Path, help="notes that `hone learn` wrote, for the arm of that name")
    parser.add_argument("--other", type=Path, help="another repository, for the arm of that name")
    parser.add_argument("--other-test")
    parser.add_argument("--data", type=Path, help="a folder that holds humaneval/python.jsonl, for that arm")
    parser.add_argument("--python", default="python3", help="what runs HumanEval's tests")
    parser.add_argument("--generation", type=int, default=1, help="whose adapter gets the history and HumanEval")
    parser.add_argument("--arms", nargs="+", choices=[*AGAINST, "history", "humaneval", "chart"])
    args = parser.parse_args()
    needs = {"guidance": args.guidance, "other": args.other, "humaneval": args.data}
    arms = Arms(args)
    groups = [task["group"] for task in arms.parts["test"]]
    print("| Arm | Passed | Points gained (95% interval) | Tokens per pass |\n|---|---|---|---|")
    for name in args.arms or [n for n in (*AGAINST, "history", "humaneval", "chart") if needs.get(n, True)]:
        if name == "chart":
            chart(arms)
        elif name in AGAINST:
            results = getattr(arms, name)()
            others = getattr(arms, AGAINST[name])() if AGAINST[name] else None
            print(row(f"{name}, against {AGAINST[name] or 'nothing'}", results, others, groups), flush=True)
        else:
            adapter = (arms.first_week if args.generation == 1 else arms.second_week("mistakes"))["kept"]
            if name == "history":
                before = arms.history("history-before", arms.coder())
                after = arms.history("history-after", arms.coder("history-after", adapter=adapter))
            else:
                before, after = arms.humaneval("humaneval-before"), arms.humaneval("humaneval-after", adapter=adapter)
            alone = [str(n) for n in range(len(before))]
            print(row(f"{name}, unlearned", before, None, alone), row(name, after, before, alone), sep="\n", flush=True)


if __name__ == "__main__":
    main()
