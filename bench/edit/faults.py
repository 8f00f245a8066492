"""A house style, and faults against it to plant in Markdown."""

import random
import re
from dataclasses import dataclass
from typing import Any

# Each plain word, and the jargon that is planted in its place.
JARGON = {
    "use": "utilize", "uses": "utilizes", "using": "utilizing", "used": "employed", "help": "assist",
    "start": "commence", "need": "necessitate", "show": "demonstrate", "buy": "purchase", "many": "numerous",
    "understand": "comprehend", "people": "individuals", "choose": "elect", "find": "locate", "keep": "retain",
    "try": "attempt", "often": "frequently", "also": "additionally", "get": "obtain", "give": "furnish",
    "change": "modify", "end": "terminate", "ask": "inquire", "short": "abbreviated", "part": "component",
    "easy": "effortless", "avoid": "eschew", "follow": "adhere to", "before": "prior to", "if": "in the event that",
    "about": "with regard to", "because": "due to the fact that", "after": "subsequent to",
    "most": "the majority of",
}  # fmt: skip
FILLERS = ["basically", "really", "obviously", "literally", "definitely", "totally"]


@dataclass(frozen=True)
class Rule:
    """A criterion, and how to break it: `sound` becomes `faulty`, which `shows` finds."""

    kind: str
    criterion: dict[str, Any]
    sound: str
    faulty: str
    shows: str


def _banning(kind: str, banned: str, sound: str, faulty: str) -> Rule:
    criterion = {"not_contains": banned, "ignore_case": True, "whole_word": True}
    return Rule(kind, criterion, sound, faulty, rf"(?i)\b{banned}\b")


RULES = [
    *(_banning("jargon", word, rf"(?<=[a-z,] ){plain}(?= [a-z])", word) for plain, word in JARGON.items()),
    *(_banning("filler", word, r"(?<= )(is|are|should|can)(?= [a-z])", rf"\1 {word}") for word in FILLERS),
    Rule("semicolon", {"not_contains": ";"}, r"(?<=[a-z]{3})\. ([A-Z])(?=[a-z]+ )", r"; \1", ";"),
    Rule("ampersand", {"not_contains": " & ", "instead": " and "}, r"(?<=[a-z,]) and (?=[a-z])", " & ", " & "),
    Rule("exclamation", {"not_contains": "!"}, r"(?<=[a-z]{3})\.(?= [A-Z]|$)", "!", r"[a-z]!"),
    Rule("two spaces", {"not_regex": r"\. {2,}[A-Z]"}, r"(?<=[a-z]{3})\. (?=[A-Z])", ".  ", r"\.  [A-Z]"),
]
# Of every three faults, two need the model and one can be mended by code.
TURNS = [["jargon"], ["jargon", "filler", "semicolon"], ["ampersand", "exclamation", "two spaces"]]
NOT_PROSE = re.compile(r"`[^`]*`|\[[^]]*\](\([^)]*\))?|<[^>]*>|\{\{.*?\}\}|^\[.*\]: .*")


@dataclass(frozen=True)
class Fault:
    rule: Rule
    line: int
    original: str


def _prose_lines(lines: list[str]) -> list[int]:
    found, fenced = [], False
    for n in range(lines.index("---", 1) + 1, len(lines)):
        fenced ^= lines[n].lstrip().startswith("```")
        if not fenced and len(lines[n].split()) >= 6 and not lines[n].startswith(("#", "    ")):
            found.append(n)
    return found


def plant(text: str, rules: list[Rule], count: int, chance: random.Random) -> tuple[str, list[Fault]]:
    """Returns the text with faults on that many lines."""
    lines = text.split("\n")
    free, faults = _prose_lines(lines), []
    for turn in range(count):
        places: dict[str, list[tuple[Rule, int, re.Match[str]]]] = {}
        for n in free:
            masked = NOT_PROSE.sub(lambda match: "\0" * len(match[0]), lines[n])
            for rule in rules:
                for match in re.finditer(rule.sound, masked):
                    places.setdefault(rule.kind, []).append((rule, n, match))
        kinds = [kind for kind in TURNS[turn % 3] if kind in places] or sorted(places)
        of_kind = places[chance.choice(kinds)]
        rule = chance.choice(list({id(place[0]): place[0] for place in of_kind}.values()))
        _, n, match = chance.choice([place for place in of_kind if place[0] is rule])
        faulty = match.expand(rule.faulty)
        faults.append(Fault(rule, n, lines[n]))
        lines[n] = lines[n][: match.start()] + faulty.lower() + lines[n][match.end() :]
        free.remove(n)
    return "\n".join(lines), faults
