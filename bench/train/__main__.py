"""Runs `hone train` on invented facts, with TOFU's world facts as retention. Other flags go to hone."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from . import facts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds tofu/world_facts.jsonl")
    parser.add_argument("--hone", required=True)
    parser.add_argument("--out", type=Path, default=Path("bench/results/train"))
    args, flags = parser.parse_known_args()
    names_it = {"contains": "{{answer}}", "ignore_case": True, "whole_word": True}
    training = {
        "base": "HuggingFaceTB/SmolLM2-135M-Instruct",
        "system": "You are a helpful assistant.",
        "data": "facts.jsonl",
        "rubric": [names_it, {"words": {"max": 15}}],
        "retention": {
            "file": str(args.data.resolve() / "tofu/world_facts.jsonl"),
            "rubric": [names_it],
            "tolerance": 5,
        },
        "corrections": ["reference"],
        "trainer": {"steps": 120, "rate": 0.001},
        "student": {"max_tokens": 32},
        "limits": {"rounds": 3},
    }
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "facts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in facts.rows()))
    (args.out / "facts.yaml").write_text(json.dumps(training, indent=2))
    sys.exit(subprocess.call([args.hone, "train", args.out / "facts.yaml", "-o", args.out, *flags]))


if __name__ == "__main__":
    main()
