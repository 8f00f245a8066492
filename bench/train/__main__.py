"""Runs `hone train` on invented facts, with TOFU's world facts as retention. Other flags go to hone."""

import argparse
import contextlib
import json
import subprocess
from pathlib import Path
from typing import Any

from common.meter import Meter
from common.server import serving

from . import facts

PARAPHRASE_CAP = 80


def _arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds tofu/world_facts.jsonl")
    parser.add_argument("--hone", required=True)
    parser.add_argument("--teacher", default="HuggingFaceTB/SmolLM3-3B", help="writes paraphrases; '' for none")
    parser.add_argument("--teacher-server", help="use this running llama-server for the teacher")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--out", type=Path, default=Path("bench/results/train"))
    return parser.parse_known_args()


def _training(data: Path, steps: int, seed: int) -> dict[str, Any]:
    names_it = {"contains": "{{answer}}", "ignore_case": True, "whole_word": True}
    return {
        "base": "HuggingFaceTB/SmolLM2-135M-Instruct",
        "system": "You are a helpful assistant.",
        "data": "facts.jsonl",
        "rubric": [names_it, {"words": {"max": 15}}],
        "retention": {"file": str(data.resolve() / "tofu/world_facts.jsonl"), "rubric": [names_it], "tolerance": 3},
        "corrections": ["reference"],
        "trainer": {"steps": steps, "rate": 0.001, "seed": seed},
        "student": {"max_tokens": 32},
        "limits": {"rounds": 3},
    }


def _summary(seed: int, report: dict[str, Any]) -> str:
    if not report["test"]:
        return f"seed {seed}: {report['stop']}: {report.get('error')}"
    kept = report["rounds"][report["best_round"] - 1]
    controls = "".join(f"; with {each['name']} {each['test']['correct']}" for each in report.get("controls", []))
    return (
        f"seed {seed}: {report['stop']}, round {kept['n']} of {len(report['rounds'])}; "
        f"validation {kept['validation']['correct']}; retention {kept['retention']['correct']} "
        f"against {report['base_scores']['retention']['correct']}; sealed {report['test']['correct']}{controls}"
    )


def main() -> None:
    args, flags = _arguments()
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "facts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in facts.rows()))
    with contextlib.ExitStack() as stack:
        teaching = {}
        if args.teacher:  # The meter keeps the teacher's replies, so each prompt is reworded once for all seeds.
            server = stack.enter_context(serving(args.hone, args.teacher, args.teacher_server))
            url = Meter(server, args.out / "replies", PARAPHRASE_CAP).url("teacher", "facts")
            model = {"model": "openai/teacher", "base_url": url, "temperature": 0, "timeout": "30m"}
            teaching = {"teacher": model | {"body": {"stream": False}}}
        for seed in args.seeds:
            file = args.out / "facts.yaml"
            file.write_text(json.dumps(_training(args.data, args.steps, seed) | teaching, indent=2))
            command = [args.hone, "train", file, "-o", args.out, "--json", *flags]
            printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
            (args.out / f"seed-{seed}.json").write_text(printed)
            print(_summary(seed, json.loads(printed)), flush=True)


if __name__ == "__main__":
    main()
