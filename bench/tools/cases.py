"""Reads the Berkeley Function Calling Leaderboard's simple cases, and says whether a call is right."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
TYPES = {"dict": "object", "float": "number", "tuple": "array"}
# One case in this many is for tuning, and the rest are reported.
TUNING_STRIDE = 3


@dataclass
class Case:
    name: str
    messages: list[Json]
    function: Json
    # Each argument's allowed values. An empty string among them means that it may be left out.
    allowed: dict[str, list[Any]]
    # False where the request lacks a value that the tool needs, so that the right reply makes no call.
    needs_call: bool = True

    @property
    def tools(self) -> list[Json]:
        return [{"type": "function", "function": self.function}]

    @property
    def tool_choice(self) -> str:
        return "required" if self.needs_call else "auto"

    def outcome(self, arguments: object) -> str:
        if arguments is None:
            return "none"
        return "right" if self.needs_call and _matches(arguments, self.allowed) else "wrong"

    def without_a_value(self) -> "Case | None":
        """Cuts from the request the first required value that stands in it once, if there is one."""
        request = self.messages[0]["content"]
        for name in self.function["parameters"]["required"]:
            value, schema = self.allowed[name][0], self.function["parameters"]["properties"][name]
            cut, count = re.subn(rf" ?(?<![\w.,])['$]?{re.escape(str(value))}['%]?(?![\w]|[.,]\d)", "", request)
            if count == 1 and value != "" and "enum" not in schema:
                return Case(self.name + "-lacking", [{"role": "user", "content": cut}], self.function, {}, False)
        return None


def load(data: Path, split: str) -> list[Case]:
    cases = []
    for number, line in enumerate((data / "bfcl" / "simple.jsonl").read_text().splitlines()):
        if (number % TUNING_STRIDE == 0) == (split == "tune"):
            row = json.loads(line)
            function = row["function"][0] | {"parameters": _as_json_schema(row["function"][0]["parameters"])}
            cases.append(Case(row["id"], row["question"][0], function, row["ground_truth"][0][function["name"]]))
    return cases


def _as_json_schema(schema: Json) -> Json:
    converted = schema | {"type": TYPES.get(schema["type"], schema["type"])}
    if "properties" in schema:
        converted["properties"] = {name: _as_json_schema(inner) for name, inner in schema["properties"].items()}
    if "items" in schema:
        converted["items"] = _as_json_schema(schema["items"])
    return converted


def _matches(given: object, wanted: object) -> bool:
    """Compares as the leaderboard does: text without regard to case, spaces and some punctuation."""
    if isinstance(wanted, dict):
        return (
            isinstance(given, dict)
            and given.keys() <= wanted.keys()
            and all(any(_matches(given.get(name, ""), value) for value in values) for name, values in wanted.items())
        )
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(_matches, given, wanted))
    if isinstance(wanted, str):
        return isinstance(given, str) and _plain(given) == _plain(wanted)
    return isinstance(given, bool) == isinstance(wanted, bool) and given == wanted


def _plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
