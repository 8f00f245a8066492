"""Runs every method on every task with one writer, has the answers refereed, and prints the tables."""

import argparse
import contextlib
import json
import logging
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

from common.meter import Meter
from common.server import SLOTS, serving

from . import referee, report, tasks
from .methods import METHODS
from .trial import Trial

JUDGE = "HuggingFaceTB/SmolLM3-3B"


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with ifeval/, commongen/, banking77/ and ntrex/")
    parser.add_argument("--hone", default="hone")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct", help="the writer")
    parser.add_argument("--tasks", choices=["rules", "judged"], default="rules")
    parser.add_argument("--split", choices=["report", "tune"], default="report")
    parser.add_argument("--most", type=int, help="run only this many tasks: those with the shortest answers")
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--budget", type=int, default=1000, help="the writer's tokens for each task, in and out")
    parser.add_argument("--cap", type=int, default=200, help="tokens for each reply")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "results")
    parser.add_argument("--server", help="a running llama-server for the writer")
    parser.add_argument("--judge-server", help=f"one for {JUDGE}, the judge in the loop")
    parser.add_argument("--referee-server", help=f"one for {referee.MODEL}, which scores the answers")
    parser.add_argument("--no-referee", action="store_true", help="only run the methods")
    return parser.parse_args()


def _run(args: argparse.Namespace, writer: Meter, judge: Meter | None, task: tasks.Task, method: str) -> dict[str, Any]:
    model, key = Path(args.model).name, (method, task.name)
    folder = args.out / args.split / model / method / task.name
    folder.mkdir(parents=True, exist_ok=True)
    account = writer.accounts[key]
    trial = Trial(task, writer.url(*key), model, args.cap, args.hone, account, folder)
    if judge:
        name = f"openai/{Path(JUDGE).name}"
        trial.judge = {"model": name, "base_url": judge.url(*key), "method": "yes-no", "body": {"stream": False}}
    error = None
    try:
        METHODS[method](trial)
    except Exception as failure:  # each library has its own way to report the meter's refusal
        error = None if "token budget is spent" in str(failure) else repr(failure)
    row: dict[str, Any] = {"model": model, "method": method, "task": task.name}
    row |= {"prompt": task.prompt, "answer": trial.passed}
    row |= {"calls": account.calls, "tokens": account.tokens, "seconds": account.seconds, "error": error}
    if judge:
        row |= {"criteria": task.requirements, "judge_tokens": judge.accounts[key].tokens}
        row["seconds"] = account.seconds + judge.accounts[key].seconds
    print(task.name, method, trial.passed is not None, account.tokens, error or "", file=sys.stderr)
    return row


@contextlib.contextmanager
def _metered(args: argparse.Namespace, model: str, running: str | None, slots: int = 1) -> Iterator[Meter]:
    with serving(args.hone, model, running, slots) as server:
        yield Meter(server, args.out / "replies" / Path(model).name, args.cap)


def _run_methods(args: argparse.Namespace) -> None:
    """Saves each method's rows in a file of its own, so that methods and models can be run one at a time."""
    chosen = tasks.load(args.data, args.tasks, args.split)[: args.most]
    with contextlib.ExitStack() as stack:
        writer = stack.enter_context(_metered(args, args.model, args.server, SLOTS))
        writer.budget = args.budget
        judge = None
        if args.tasks == "judged":
            judge = stack.enter_context(_metered(args, JUDGE, args.judge_server, SLOTS))
        # With a slot for each run, the judge reads a draft once for all its criteria.
        pool = stack.enter_context(ThreadPoolExecutor(SLOTS if judge else 2 * SLOTS))
        rows = list(pool.map(lambda pair: _run(args, writer, judge, *pair), product(chosen, args.methods)))
    for method in args.methods:
        path = args.out / args.split / Path(args.model).name / f"{args.tasks}.{method}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows if row["method"] == method))


def _refereed(args: argparse.Namespace) -> list[dict[str, Any]]:
    """Returns every saved row of these tasks, of any writer, with whether it counts as a pass."""
    paths = (args.out / args.split).glob(f"*/{args.tasks}.*.jsonl")
    rows = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
    with _metered(args, referee.MODEL, args.referee_server) as meter:
        for row in sorted(rows, key=lambda row: row["task"]):  # so that the server reads a request once
            row["counts"] = referee.accepts(meter, row)
    (args.out / f"{args.split}.{args.tasks}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return rows


def main() -> None:
    args = _arguments()
    logging.disable(logging.WARNING)
    if args.methods:
        with contextlib.redirect_stdout(sys.stderr):  # the peers print as they go
            _run_methods(args)
    if not args.no_referee:
        print(*report.tables(_refereed(args)), sep="\n")


if __name__ == "__main__":
    main()
