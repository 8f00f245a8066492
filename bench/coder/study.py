"""Runs hone's commands in one folder, and keeps what each printed, so that the benchmark can be resumed."""

import argparse
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from common.meter import Json


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


class Study:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.out: Path = args.out.resolve()
        self.out.mkdir(parents=True, exist_ok=True)

    def hone(self, *words: str | Path, cwd: Path | None = None) -> bytes:
        """Returns what a command printed. The status 1 only says that something did not pass."""
        done = subprocess.run(
            [self.args.hone.resolve(), *words],
            cwd=cwd or self.out,
            env=os.environ | {"HONE_HOME": str(self.out / "home")},
            stdout=subprocess.PIPE,
            check=False,
        )
        if done.returncode > 1:
            raise SystemExit(f"hone {words[0]} ended with the status {done.returncode}")
        return done.stdout

    def write(self, name: str, rows: list[Json]) -> Path:
        """Writes JSON Lines. A file of one row is also a spec."""
        text, path = "".join(json.dumps(row) + "\n" for row in rows), self.out / name
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
        return path

    def spec(self, name: str, repository: Path, test: str, **writer: Any) -> Path:
        code = {"repo": str(repository.resolve()), "test": test}
        keys = {"code": code, "judge": "none", "limits": {"rounds": 2}}
        return self.write(name + ".yaml", [keys | {"writer": {"model": "local/" + self.args.model} | writer}])

    def tasks(self, name: str, repository: Path, test: str, source: str, count: int) -> list[Json]:
        path = self.out / f"{name}.jsonl"
        if not path.exists():
            self.hone("tasks", "--test", test, "--from", source, "-n", str(count), "-o", path, cwd=repository)
        return read_lines(path)

    def learn(self, name: str, spec: Path, tasks: list[Json], *flags: str | Path, steps: int) -> Json:
        """Trains an adapter, and returns the report with the adapter's path under `kept`."""
        path, kept = self.out / f"{name}.report.json", self.out / f"{name}.adapter"
        flags = (*flags, "--adapter", "--adapter-rounds", "1", "--trainer", json.dumps({"steps": steps}))
        flags = (*flags, "-o", f"{name}.learned.yaml")
        if not path.exists():
            file = self.write(f"{name}.tasks.jsonl", tasks)
            with ThreadPoolExecutor(1) as pool:
                learning = pool.submit(self.hone, "learn", spec, file, "--cache", "--json", *flags)
                while wait([learning], timeout=5).not_done:  # hone removes an adapter that does not pass the gate.
                    for adapter in self.out.glob("home/trainings/*/adapters/*/adapter.gguf"):
                        if not kept.exists():
                            shutil.copytree(adapter.parent, kept, ignore=shutil.ignore_patterns("cases.jsonl"))
            path.write_bytes(learning.result())
        report: Json = json.loads(path.read_bytes())
        return report | {"kept": str(kept / "adapter.gguf")}

    def batch(self, name: str, spec: Path, tasks: list[Json], *flags: str) -> list[Json]:
        path = self.out / f"{name}.results.jsonl"
        if not path.exists():
            file = self.write(f"{name}.scored.jsonl", tasks)
            self.hone("batch", spec, file, "--min-pass", "0", "-j", "4", "-o", path, *flags)
        return read_lines(path)
