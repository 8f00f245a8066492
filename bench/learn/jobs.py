"""The three jobs: a spec and its cases, already split, so that every method has the same ones."""

import csv
import json
import random
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import arguments

Case = dict[str, str]
SEALED = 100


@dataclass
class Job:
    name: str
    system: str
    prompt: str
    rubric: list[dict[str, Any]]
    cases: list[Case]
    # Whether cases have a right answer, which is then under `output`. If not, every method has a teacher.
    labelled: bool

    def part(self, name: str) -> list[Case]:
        return [case for case in self.cases if case["split"] == name]

    def request(self, case: Case) -> str:
        return re.sub(r"{{(\w+)}}", lambda match: case[match[1]], self.prompt)

    @property
    def requirements(self) -> list[str]:
        return [criterion["text"] for criterion in self.rubric if not criterion.get("hidden")]

    def spec(self) -> dict[str, Any]:
        """Steering is off, since the peers have none and it is learning that is compared."""
        return {"system": self.system, "prompt": self.prompt, "rubric": self.rubric, "steer": False}


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _split(cases: list[Case], text: str, validation: int, train: int) -> list[Case]:
    """Shuffles the cases, drops any that shares most of its words with an earlier one, and deals them."""
    random.Random(0).shuffle(cases)
    parts = ["test"] * SEALED + ["validation"] * validation + ["train"] * train
    kept: list[Case] = []
    seen: list[set[str]] = []
    for case in cases:
        own = set(words(case[text]))
        if len(kept) < len(parts) and all(2 * len(own & other) < 0.75 * (len(own) + len(other)) for other in seen):
            seen.append(own)
            kept.append({"id": str(len(kept) + 1), "split": parts[len(kept)], **case})
    return kept


def _messages(data: Path) -> list[Case]:
    with (data / "banking77" / "messages.csv").open(newline="", encoding="utf-8") as file:
        return [{"message": row["text"].strip(), "output": row["category"]} for row in csv.DictReader(file)]


def style(data: Path, train: int = 40) -> Job:
    messages = _messages(data)
    tickets = random.Random(1).sample(range(10000, 100000), len(messages))
    cases = [{"ticket": str(n), "message": row["message"]} for n, row in zip(tickets, messages, strict=True)]
    rubric: list[dict[str, Any]] = [
        {"id": "ticket", "contains": "{{ticket}}", "text": "Mention the ticket number."},
        {"id": "length", "words": {"min": 15, "max": 45}, "text": "Write 15 to 45 words."},
        {"id": "question", "regex": r"\?\s*$", "text": "End with a question."},
        {"id": "plain", "not_contains": ["!", "["], "text": "Use no exclamation marks or square brackets."},
    ]
    prompt = "Reply to this customer, whose ticket number is {{ticket}}.\n\nCustomer: {{message}}"
    return Job("style", "You work in a bank's support.", prompt, rubric, _split(cases, "message", 24, train), False)


def _routing(data: Path) -> Job:
    messages = _messages(data)
    categories = sorted(random.Random(0).sample(sorted({row["output"] for row in messages}), 10))
    cases = [row for row in messages if row["output"] in categories]
    rubric: list[dict[str, Any]] = [
        {"id": "known", "one_of": categories, "text": "Answer with one category."},
        {"id": "right", "equals": "{{output}}", "hidden": True},
    ]
    system = f"Sort a bank customer's message into one of these categories: {', '.join(categories)}."
    return Job("routing", system, "{{message}}", rubric, _split(cases, "message", 32, len(cases)), True)


def _describe(function: dict[str, Any]) -> str:
    kinds = {"dict": "object", "float": "number", "tuple": "array"}
    lines = [f"{function['name']}: {function['description']}"]
    for name, argument in function["parameters"]["properties"].items():
        notes = [kinds.get(argument["type"], argument["type"])]
        if "enum" in argument:
            notes.append("one of " + json.dumps(argument["enum"]))
        if name not in function["parameters"]["required"]:
            notes.append("optional")
        lines.append(f"- {name} ({', '.join(notes)}): {argument.get('description', '')}")
    return "\n".join(lines)


def _arguments(data: Path) -> Job:
    cases = []
    for line in (data / "bfcl" / "simple.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        (allowed,) = row["ground_truth"][0].values()
        if "{" in json.dumps(list(allowed.values())):  # The check does not read nested objects.
            continue
        output = {name: values[0] for name, values in allowed.items() if "" not in values}
        cases.append(
            {
                "function": _describe(row["function"][0]),
                "request": row["question"][0][0]["content"],
                "allowed": json.dumps(allowed),
                "output": json.dumps(output),
            }
        )
    command = f"'{sys.executable}' -IS '{arguments.__file__}' \"$HONE_VAR_ALLOWED\""
    rubric: list[dict[str, Any]] = [
        {"id": "json", "json": True, "text": "Answer with one JSON object, from argument name to value."},
        {"id": "right", "command": command, "hidden": True},
    ]
    system = "Give the arguments with which to call the function, so as to meet the request."
    prompt = "Function {{function}}\n\nRequest: {{request}}"
    return Job("arguments", system, prompt, rubric, _split(cases, "request", 24, len(cases)), True)


JOBS: dict[str, Callable[[Path], Job]] = {"style": style, "routing": _routing, "arguments": _arguments}
