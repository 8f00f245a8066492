"""Runs every method on every task, on one model, and prints the table."""

import argparse
import contextlib
import json
import logging
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from . import tasks
from .meter import Meter
from .methods import METHODS, TEMPERATURE
from .trial import Trial

SLOTS = 8


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with ifeval/ and commongen/")
    parser.add_argument("--hone", default="hone")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--server", action="append", help="use this running llama-server; may be repeated")
    parser.add_argument("--split", choices=["report", "tune"], default="report")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--budget", type=int, default=1000, help="tokens for each task, in and out")
    parser.add_argument("--cap", type=int, default=200, help="tokens for each reply")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "results")
    return parser.parse_args()


@contextlib.contextmanager
def _llama_server(engine: str, model: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = f"--port {port} --offline --threads 1 --parallel {SLOTS} --flash-attn off --ctx-size 16384"
    settings += f" --cache-ram 0 --temp {TEMPERATURE}"
    with subprocess.Popen([engine, "--model", model, *settings.split()], stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(urllib.error.URLError):
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def _run(args: argparse.Namespace, meter: Meter, task: tasks.Task, method: str) -> dict[str, Any]:
    folder = args.out / args.split / method / task.name
    folder.mkdir(parents=True, exist_ok=True)
    account = meter.accounts[method, task.name]
    trial = Trial(task, meter.url(method, task.name), Path(args.model).name, args.cap, args.hone, account, folder)
    error = None
    try:
        METHODS[method](trial)
    except Exception as failure:  # each library has its own way to report the meter's refusal
        error = None if "token budget is spent" in str(failure) else repr(failure)
    row = {"method": method, "task": task.name, "passed": trial.passed is not None, "tokens": account.tokens}
    row |= {"calls": account.calls, "answer": trial.passed, "prompt": task.prompt, "error": error}
    print(task.name, method, row["passed"], row["tokens"], error or "", file=sys.stderr)
    return row


def _print_table(rows: list[dict[str, Any]], methods: list[str]) -> None:
    print("| Method | Passed | Failed | Tokens | Tokens per pass | Errors |\n|---|---|---|---|---|---|")
    for method in methods:
        own = [row for row in rows if row["method"] == method]
        passed, tokens = sum(row["passed"] for row in own), sum(row["tokens"] for row in own)
        errors = sum(row["error"] is not None for row in own)
        each = f"{tokens / passed:,.0f}" if passed else "none"
        print(f"| {method} | {passed} | {len(own) - passed} | {tokens:,} | {each} | {errors} |")


def main() -> None:
    args = _arguments()
    logging.disable(logging.WARNING)
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))  # the peers print as they go
        servers = args.server
        if not servers:
            pulled = json.loads(subprocess.check_output([args.hone, "models", "pull", args.model, "--json"]))
            cores = range(os.cpu_count() or 1)
            servers = [stack.enter_context(_llama_server(pulled["engine"], pulled["path"])) for _ in cores]
        meter = Meter(servers, args.out / "replies" / Path(args.model).name, args.budget, args.cap)
        pool = stack.enter_context(ThreadPoolExecutor((SLOTS + 1) * len(servers)))
        by_task = pool.map(
            lambda task: [_run(args, meter, task, method) for method in args.methods], tasks.load(args.data, args.split)
        )
        rows = [row for own in by_task for row in own]
    (args.out / f"{args.split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    _print_table(rows, args.methods)


if __name__ == "__main__":
    main()
