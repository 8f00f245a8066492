"""Times hone and its peers against a model that answers at once. Every run takes two drafts."""

import argparse
import json
import logging
import os
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dspy
from mellea import MelleaSession
from mellea.backends.openai import OpenAIBackend
from mellea.stdlib.requirements import Requirement, simple_validate
from mellea.stdlib.sampling import RepairTemplateStrategy

DRAFTS = 2
PEER_RUNS = 300
CACHED_RUNS = 10_000
Run = Callable[[str], bool]


def _tasks(count: int) -> list[str]:
    batch = uuid.uuid4().hex[:8]
    return [f"Greet task-{batch}-{n}." for n in range(count)]


def _row(method: str, runs: int, jobs: int, seconds: float, cpu: float, memory: str = "") -> None:
    print(f"| {method} | {runs:,} | {jobs:,} | {runs / seconds:,.0f} | {1000 * cpu / runs / DRAFTS:.2f} | {memory} |")


def _batch(method: str, binary: str, folder: str, runs: int, jobs: int, *flags: str) -> None:
    # A child of this process would count the peers' memory as its own, so GNU time is its parent.
    command = ["time", "-o", "peak", "-f", "%M %U %S", binary, "batch", "spec.yaml", "cases.jsonl", "-j", str(jobs)]
    started = time.perf_counter()
    summary = subprocess.run(
        [*command, "-q", "--json", "-o", os.devnull, *flags],
        cwd=folder,
        env=os.environ | {"HONE_HOME": folder},
        stdout=subprocess.PIPE,
        check=True,
    )
    seconds = time.perf_counter() - started
    if "--cache" in flags and json.loads(summary.stdout)["usage"]["calls"]:
        raise RuntimeError("a batch with a full cache called the model")
    kilobytes, user, system = map(float, Path(folder, "peak").read_text().split())
    _row(method, runs, jobs, seconds, user + system, f"{kilobytes / 1024:.0f}")


def _hone(binary: str, url: str, runs: int, jobs: int, model: str = "quick") -> None:
    with tempfile.TemporaryDirectory() as folder:
        spec = {"prompt": "{{task}}", "rubric": [{"contains": "Hello"}]}
        writer = {"model": f"openai/{model}", "base_url": url}
        Path(folder, "spec.yaml").write_text(json.dumps(spec | {"writer": writer}))
        Path(folder, "cases.jsonl").write_text("".join(json.dumps({"task": task}) + "\n" for task in _tasks(runs)))
        _batch("hone" if model == "quick" else "hone, 1 s a call", binary, folder, runs, jobs)
        if runs == CACHED_RUNS:
            _batch("hone, with a full cache", binary, folder, runs, jobs, "--cache")


def _mellea(url: str) -> Run:
    backend = OpenAIBackend("quick", base_url=url, api_key="none")
    greets = Requirement('Include "Hello".', validation_fn=simple_validate(lambda text: "Hello" in text))

    def run(task: str) -> bool:
        strategy = RepairTemplateStrategy(loop_budget=4)
        return "Hello" in str(MelleaSession(backend).instruct(task, requirements=[greets], strategy=strategy))

    return run


def _dspy(url: str) -> Run:
    dspy.configure(lm=dspy.LM("openai/quick", api_base=url, api_key="none", cache=False))
    best = dspy.BestOfN(dspy.Predict("request -> answer"), 4, lambda _, said: float("Hello" in said.answer), 1.0)
    return lambda task: "Hello" in best(request=task).answer


def _peer(name: str, run: Run, jobs: int) -> None:
    run(_tasks(1)[0])  # imports and start-up are not timed
    started, cpu = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(jobs) as pool:
        if not all(pool.map(run, _tasks(PEER_RUNS))):
            raise RuntimeError(f"{name} failed a task")
    _row(name, PEER_RUNS, jobs, time.perf_counter() - started, time.process_time() - cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", required=True)
    binary = os.path.abspath(parser.parse_args().hone)
    logging.disable(logging.INFO)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["go", "build", "-o", folder, "./mock"], cwd=Path(__file__).parent, check=True)
        with subprocess.Popen([Path(folder, "mock")], stdout=subprocess.PIPE, text=True) as mock:
            try:
                url = next(iter(mock.stdout or [])).strip()
                print(
                    "| Method | Runs | At once | Runs a second | CPU ms a round | Peak MB |\n|---|---|---|---|---|---|"
                )
                for name, run in {"Mellea repair": _mellea(url), "DSPy BestOfN": _dspy(url)}.items():
                    for jobs in (1, 16):
                        _peer(name, run, jobs)
                for runs, jobs in ((2_000, 1), (CACHED_RUNS, 16), (100_000, 16)):
                    _hone(binary, url, runs, jobs)
                _hone(binary, url, 5_000, 1_000, "slow")
            finally:
                mock.kill()


if __name__ == "__main__":
    main()
