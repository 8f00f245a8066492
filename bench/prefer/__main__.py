"""Puts LLMBar's pairs to `hone compare --prefer`, and counts the choices that agree with its authors'."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

# A writer that gives a column of the row whose instruction it is shown.
WRITER = """import json, sys
asked, rows = sys.stdin.read(), map(json.loads, open("pairs.jsonl"))
print(max((row for row in rows if row["input"].strip() in asked), key=lambda row: len(row["input"]))[sys.argv[1]])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds llmbar/natural.jsonl")
    parser.add_argument("--hone", required=True)
    parser.add_argument("--judge", default="local/HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--shortest", type=int, default=100, help="take only so many pairs")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "results/prefer")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    lines = sorted((args.data / "llmbar/natural.jsonl").read_text().splitlines(), key=len)[: args.shortest]
    rows = {f"pair-{i}": json.loads(line) for i, line in enumerate(lines)}
    pairs = [{"id": n, "input": row["input"], "a": row["output_1"], "b": row["output_2"]} for n, row in rows.items()]
    (args.out / "pairs.jsonl").write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    (args.out / "writer.py").write_text(WRITER)
    spec = {"prompt": "{{input}}", "rubric": [{"chars": {"min": 1}, "hidden": True}], "clean": False}
    (args.out / "any.yaml").write_text(json.dumps(spec | {"allow_repeats": True}))
    command = [args.hone, "compare", "any.yaml", "pairs.jsonl", "--prefer", "--json", "--cache", "-j", "1"]
    for side in "ab":
        command += ["--writer", json.dumps({"command": f"'{sys.executable}' -IS writer.py {side}"})]
    command += ["--judge", args.judge, "--time", "2h"]
    done = subprocess.run(command, cwd=args.out, stdout=subprocess.PIPE, check=False)
    found = json.loads(done.stdout)["preference"]
    agrees = [choice["better"] == "ab"[int(rows[choice["case"]]["label"]) - 1] for choice in found.get("choices", [])]
    print(f"Of {len(pairs)} pairs: {sum(agrees)} right, {agrees.count(False)} wrong and {found['ties']} ties.")
    if found.get("unscored"):
        sys.exit(f"{found['unscored']} got no choice: {found['error']}")


if __name__ == "__main__":
    main()
