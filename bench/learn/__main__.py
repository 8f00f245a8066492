"""Has hone and DSPy's optimisers learn three jobs, and scores their first drafts on sealed cases."""

import argparse
import contextlib
import functools
import json
import logging
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from common.meter import Json
from common.paired import difference
from common.server import serving

from . import adapters, dspy_methods, hone_method
from .jobs import JOBS, Case, style, words
from .trial import CAP, LearningMeter, Model, Trial

PEERS = {"bootstrap": "DSPy BootstrapFewShot", "gepa": "DSPy GEPA"}


@dataclass
class Answer:
    case: str
    request: str
    draft: str
    meets_checks: bool
    copied: bool

    @property
    def passed(self) -> bool:
        return self.meets_checks and not self.copied


@dataclass
class Row:
    method: str
    answers: list[Answer]
    tokens: int
    learning_tokens: int


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with banking77/ and bfcl/")
    parser.add_argument("--hone", default="hone")
    parser.add_argument("--model", default="ibm-granite/granite-4.0-350m")
    parser.add_argument("--server", help="use this running llama-server")
    parser.add_argument("--teacher", default="HuggingFaceTB/SmolLM3-3B", help="for the job without labels; '' for none")
    parser.add_argument("--teacher-server", help="use this running llama-server for the teacher")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--adapter", action="store_true", help="measure `hone learn --adapter`, without peers")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "results" / "learn")
    return parser.parse_args()


def _is_copy(draft: str, example: str) -> bool:
    """Whether over two thirds of a draft's words are in runs of four that the example has, numbers aside."""
    ours, theirs = (["0" if word.isdigit() else word for word in words(text)] for text in (draft, example))
    runs = {tuple(theirs[i : i + 4]) for i in range(len(theirs) - 3)}
    copied = {at for i in range(len(ours) - 3) if tuple(ours[i : i + 4]) in runs for at in range(i, i + 4)}
    return 3 * len(copied) > 2 * len(ours)


def _score(trial: Trial, account: str, case: Case, draft: str) -> Answer:
    calls = trial.calls_for(account, case)
    cut_off = bool(calls) and calls[-1][1]["choices"][0]["finish_reason"] == "length"
    shown = [turn["content"] for messages, _ in calls for turn in messages[:-1] if turn["role"] == "assistant"]
    # Where there is one right answer, it cannot be too like an example.
    copied = not trial.job.labelled and any(_is_copy(draft, example) for example in shown)
    return Answer(
        case["id"], trial.job.request(case), draft, not cut_off and trial.check(case, draft)["passed"], copied
    )


def _run(trial: Trial, peers: list[str]) -> list[Row]:
    def row(method: str, account: str, drafts: list[str], learning_tokens: int = 0) -> Row:
        pairs = zip(trial.job.part("test"), drafts, strict=True)
        return Row(method, [_score(trial, account, *pair) for pair in pairs], trial.spent(account), learning_tokens)

    report, trial.budget = hone_method.learn(trial)
    learned = Path(report["learned"] or trial.spec)
    rows = [
        row("hone learn", "hone", hone_method.answer(trial, "hone", learned), trial.budget),
        row("unlearned", "unlearned", hone_method.answer(trial, "unlearned", trial.spec)),
    ]
    for peer in peers:
        program, tokens = dspy_methods.learn(trial, peer)
        rows.append(row(PEERS[peer], peer, dspy_methods.answer(trial, peer, program), tokens))
    if trial.job.name == "routing":
        rows.append(row("nearest example, no model", "nobody", hone_method.nearest_answers(trial)))
    (trial.folder / "answers.json").write_text(json.dumps([asdict(row) for row in rows], indent=1))
    return rows


def _table(job: str, rows: list[Row]) -> str:
    lines = [
        f"| {job} | Passed | Copies that met the checks | hone's lead, points | Tokens per pass | Tokens to learn |",
        "|---|---|---|---|---|---|",
    ]
    ours = [answer.passed for answer in rows[0].answers]
    for row in rows:
        theirs = [answer.passed for answer in row.answers]
        copies = sum(answer.copied and answer.meets_checks for answer in row.answers)
        lead = "" if row is rows[0] else difference(ours, theirs, [answer.case for answer in row.answers])
        each = f"{row.tokens / sum(theirs):,.0f}" if any(theirs) else "none"
        lines.append(f"| {row.method} | {sum(theirs)} | {copies} | {lead} | {each} | {row.learning_tokens:,} |")
    return "\n".join(lines) + "\n"


def _adapters(args: argparse.Namespace) -> None:
    for name in args.jobs:
        job = style(args.data, adapters.WEEKS * adapters.RUNS_A_WEEK) if name == "style" else JOBS[name](args.data)
        with contextlib.ExitStack() as stack:
            teacher: Json | None = None
            if args.teacher and not job.labelled:
                server, model = serving(args.hone, args.teacher, args.teacher_server), Path(args.teacher).name
                meter = adapters.TeacherMeter(stack.enter_context(server), args.out / "replies" / model, CAP)
                teacher = {"model": f"openai/{model}", "base_url": meter.url("teacher", name), "timeout": "30m"}
                teacher["body"] = {"stream": False}
            folder = args.out / f"{name}-adapter-{Path(args.model).name}"
            study = adapters.Study(job, args.hone, args.model, teacher, folder, _is_copy)
            print(study.run(), flush=True)


def main() -> None:
    args = _arguments()
    if args.adapter:
        _adapters(args)
        return
    logging.disable(logging.WARNING)
    with contextlib.ExitStack() as stack:

        @functools.cache
        def start(model: str, running: str | None) -> Model:
            server = stack.enter_context(serving(args.hone, model, running))
            return Model(Path(model).name, LearningMeter(server, args.out / "replies" / Path(model).name))

        for name in args.jobs:
            job = JOBS[name](args.data)
            teacher = None if job.labelled or not args.teacher else start(args.teacher, args.teacher_server)
            trial = Trial(job, start(args.model, args.server), teacher, args.hone, args.out / name)
            with contextlib.redirect_stdout(sys.stderr):  # The peers print as they go.
                rows = _run(trial, args.peers)
            print(_table(name, rows), flush=True)


if __name__ == "__main__":
    main()
