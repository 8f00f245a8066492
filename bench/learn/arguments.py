"""Checks the JSON on standard input against the allowed values of each argument, given as JSON.

As in the Berkeley Function Calling Leaderboard, an allowed "" means that the argument may be left
out, and texts are compared without case, spaces or punctuation.
"""

import json
import sys


def _plain(value: object) -> object:
    if isinstance(value, str):
        return "".join(letter for letter in value.lower() if letter not in " ,./-_*^'\"")
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value


def problems(draft: str, allowed: dict[str, list[object]]) -> list[str]:
    try:
        given = json.loads(draft)
    except ValueError:
        given = None
    if not isinstance(given, dict):
        return ["the answer is not a JSON object"]
    found = [f"the function has no argument {name}" for name in given if name not in allowed]
    for name, values in allowed.items():
        if name not in given and "" not in values:
            found.append(f"{name} is missing")
        elif name in given and _plain(given[name]) not in [_plain(value) for value in values]:
            wanted = " or ".join("left out" if value == "" else json.dumps(value) for value in values)
            found.append(f"{name} should be {wanted}")
    return found


if __name__ == "__main__":
    sys.exit("; ".join(problems(sys.stdin.read(), json.loads(sys.argv[1]))) or None)
