"""hone, as a user runs it: `hone learn` on a file of cases, and then the spec that it wrote."""

import json
from pathlib import Path
from typing import Any

from .jobs import Case
from .trial import CAP, Model, Trial


def _model(trial: Trial, model: Model, account: str) -> str:
    url = model.meter.url(account, trial.job.name)
    settings = {"model": f"openai/{model.name}", "base_url": url, "temperature": 0, "body": {"stream": False}}
    # hone tells a small model of its cap, which would be advice on length that the peers do not get.
    return json.dumps(settings | {"max_tokens": CAP} if trial.job.labelled else settings)


def _writer(trial: Trial, account: str) -> list[str]:
    return ["--writer", _model(trial, trial.writer, account), "--time=2h", "--jobs=8"]


def _write(path: Path, cases: list[Case]) -> Path:
    path.write_text("".join(json.dumps(case) + "\n" for case in cases))
    return path


def _first_drafts(trial: Trial, spec: Path, *options: str) -> list[str]:
    sealed = _write(trial.folder / "sealed.jsonl", trial.job.part("test"))
    printed = trial.run_hone("batch", spec, sealed, "--rounds=1", "--no-save", "--format=jsonl", *options)
    return [json.loads(line)["output"] for line in printed.splitlines()]


def answer(trial: Trial, account: str, spec: Path) -> list[str]:
    """Returns a first draft for each sealed case, paid for on the account."""
    return _first_drafts(trial, spec, *_writer(trial, account))


def nearest_answers(trial: Trial) -> list[str]:
    """Returns the answer of the nearest training case. The writer is a command that repeats the example."""
    examples = _write(trial.folder / "train.jsonl", trial.job.part("train"))
    spec = trial.folder / "nearest.yaml"
    spec.write_text(json.dumps({"extends": trial.spec.name, "examples": {"file": examples.name, "nearest": 1}}))
    return _first_drafts(trial, spec, "--writer", json.dumps({"command": "sed -n 's/^assistant: //p'"}))


def learn(trial: Trial) -> tuple[dict[str, Any], int]:
    """Returns hone's report, and the tokens that it spent on cases that are not sealed."""
    cases = _write(trial.folder / "cases.jsonl", trial.job.cases)
    options = _writer(trial, "hone-learning")
    if trial.teacher:
        options += ["--teacher", _model(trial, trial.teacher, "hone-learning")]
    if trial.job.labelled:  # No answer needs mending, and only first drafts are scored.
        options.append("--rounds=1")
    printed = trial.run_hone("learn", trial.spec, cases, "--json", "--fresh", *options)
    (trial.folder / "report.json").write_text(printed)
    sealed = [call for case in trial.job.part("test") for call in trial.calls_for("hone-learning", case)]
    return json.loads(printed), trial.spent("hone-learning") - sum(
        reply["usage"]["total_tokens"] for _, reply in sealed
    )
