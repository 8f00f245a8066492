"""Asks one model for each case's tool call by every method, on the same budget, and counts the right calls."""

import argparse
import json
import logging
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import paired
from common.meter import Meter
from common.server import SLOTS, serving

from . import cases
from .cases import Case, Json
from .methods import METHODS, Trial


class ToolMeter(Meter):
    """Gives every method the case's own definition of the tool, and counts that against the budget."""

    cases: dict[str, Case]
    allowance: int

    def complete(self, method: str, task: str, asked: Json) -> tuple[int, Json]:
        # llama.cpp ignores a choice that names a tool, as Instructor's does. With one tool, "required" is the same.
        choice = "auto" if asked.get("tool_choice", "auto") == "auto" else "required"
        asked = asked | {"tools": self.cases[task].tools, "tool_choice": choice}
        prompt = self.call("apply-template", asked)["prompt"]
        size = len(self.call("tokenize", {"content": prompt, "parse_special": True})["tokens"])
        if self.accounts[method, task].tokens + size + self.cap > self.allowance:
            return 402, {"error": {"message": "the task's token budget is spent"}}
        return super().complete(method, task, asked)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with bfcl/")
    parser.add_argument("--hone", default="hone")
    parser.add_argument("--model", default="ibm-granite/granite-4.0-350m")
    parser.add_argument("--split", choices=["report", "tune"], default="report")
    parser.add_argument("--lacking", type=int, help="ask this many cases with a required value cut from the request")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--budget", type=int, default=1500, help="tokens for each case, in and out")
    parser.add_argument("--cap", type=int, default=150, help="tokens for each reply")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "results")
    parser.add_argument("--server", help="a running llama-server for the model")
    return parser.parse_args()


def _run(args: argparse.Namespace, meter: Meter, case: Case, method: str) -> Json:
    arguments = METHODS[method](Trial(case, meter.url(method, case.name), Path(args.model).name, args.hone))
    outcome, account = case.outcome(arguments), meter.accounts[method, case.name]
    print(case.name, method, outcome, account.tokens, file=sys.stderr)
    row = {"case": case.name, "method": method, "outcome": outcome, "arguments": arguments}
    return row | {"calls": account.calls, "tokens": account.tokens}


def _print_table(rows: list[Json], methods: list[str]) -> None:
    by_method = {method: [row for row in rows if row["method"] == method] for method in methods}
    names = [row["case"] for row in by_method[methods[0]]]
    print(f"| Method | Right | Wrong | No call | Tokens a case | Right, against {methods[0]} | Wrong, likewise |")
    print("|---" * 7 + "|")
    for method, own in by_method.items():
        outcomes, base = [row["outcome"] for row in own], [row["outcome"] for row in by_method[methods[0]]]
        counts = [outcomes.count(outcome) for outcome in ("right", "wrong", "none")]
        changes = [
            paired.difference([o == counted for o in outcomes], [o == counted for o in base], names)
            for counted in ("right", "wrong")
        ]
        tokens = round(sum(row["tokens"] for row in own) / len(own))
        print("| " + " | ".join(map(str, [method, *counts, tokens, *changes])) + " |")


def main() -> None:
    args = _arguments()
    logging.disable(logging.ERROR)  # Instructor logs each retry
    chosen = cases.load(args.data, args.split)
    if args.lacking:
        chosen = [cut for case in chosen if (cut := case.without_a_value())]
        chosen = random.Random(0).sample(chosen, min(args.lacking, len(chosen)))
    with serving(args.hone, args.model, args.server) as server, ThreadPoolExecutor(SLOTS) as pool:
        meter = ToolMeter(server, args.out / "replies" / Path(args.model).name, args.cap)
        meter.cases, meter.allowance = {case.name: case for case in chosen}, args.budget

        def run_all(case: Case) -> list[Json]:
            return [_run(args, meter, case, method) for method in args.methods]

        rows = run_all(chosen[0])  # alone, since the clients import modules as they go and threads would race
        rows += [row for group in pool.map(run_all, chosen[1:]) for row in group]
    name = f"tools.{args.split}{'.lacking' if args.lacking else ''}.jsonl"
    (args.out / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    _print_table(rows, args.methods)


if __name__ == "__main__":
    main()
