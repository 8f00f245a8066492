"""The benchmark's tasks: public prompts, each with its rules as a hone rubric."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Criterion = dict[str, Any]

IFEVAL_ROWS = 120
COMMONGEN_ROWS = 13
TUNE_EVERY = 4


@dataclass(frozen=True)
class Task:
    name: str
    prompt: str
    rubric: list[Criterion]


def _bounds(relation: str, n: int) -> tuple[dict[str, int], str]:
    if relation == "at least":
        return {"min": n}, f"at least {n}"
    return {"max": n - 1}, f"at most {n - 1}"


def _quoted(texts: list[str]) -> str:
    return ", ".join(f'"{text}"' for text in texts)


def _matches(regex: str, bounds: dict[str, int], text: str) -> list[Criterion]:
    return [{"count": {"regex": regex, **bounds}, "text": text}]


def _criteria(rule: str, k: dict[str, Any]) -> list[Criterion] | None:
    """Returns IFEval's rule as criteria, or None if hone's checks cannot say it."""
    blind = {"ignore_case": True}
    match rule.split(":")[1]:
        case "existence":
            return [{"contains": k["keywords"], **blind, "text": f"Include {_quoted(k['keywords'])}."}]
        case "forbidden_words":
            words = k["forbidden_words"]
            return [{"not_contains": words, **blind, "whole_word": True, "text": f"Do not use {_quoted(words)}."}]
        case "frequency" | "letter_frequency":
            text = k.get("keyword") or k["letter"]
            bounds, amount = _bounds(k.get("relation") or k["let_relation"], k.get("frequency") or k["let_frequency"])
            return [{"count": {"text": text.strip(), **bounds}, **blind, "text": f'Use "{text}" {amount} times.'}]
        case "number_words" | "number_sentences" as name:
            unit = name.removeprefix("number_")
            bounds, amount = _bounds(k["relation"], k[f"num_{unit}"])
            return [{unit: bounds, "text": f"Write {amount} {unit}."}]
        case "number_bullet_lists":
            return [{"bullets": k["num_bullets"], "text": f"Write exactly {k['num_bullets']} bullet points."}]
        case "number_paragraphs":
            n = k["num_paragraphs"]
            return _matches(r"\*\*\*", {"min": n - 1, "max": n - 1}, f"Write {n} paragraphs, with *** between them.")
        case "two_responses":
            return [
                *_matches(r"\*\*\*\*\*\*", {"min": 1, "max": 1}, "Give two answers, with ****** between them."),
                {"regex": r"(?s)\w.*\*{6}.*\w", "text": "Put an answer on each side of the ******."},
            ]
        case "number_placeholders":
            n = k["num_placeholders"]
            return _matches(r"\[[^\]\n]+\]", {"min": n}, f"Include at least {n} placeholders such as [name].")
        case "number_highlighted_sections":
            n = k["num_highlights"]
            return _matches(r"\*[^\s*][^\n*]*\*", {"min": n}, f"Highlight at least {n} phrases *like this*.")
        case "multiple_sections":
            word, n = k["section_spliter"], k["num_sections"]
            return _matches(word + r" ?\d+", {"min": n}, f"Write {n} sections, headed {word} 1, {word} 2 and so on.")
        case "capital_word_frequency":
            bounds, amount = _bounds(k["capital_relation"], k["capital_frequency"])
            return _matches(r"\b[A-Z]+\b", bounds, f"Write {amount} words in capital letters.")
        case "title":
            return [{"regex": r"<<[^\n<>]+>>", "text": "Include a title in double angle brackets, <<like this>>."}]
        case "postscript":
            marker = k["postscript_marker"]
            return [{"contains": marker, **blind, "text": f'Add a postscript that starts with "{marker}".'}]
        case "constrained_response":
            answers = ["My answer is yes.", "My answer is no.", "My answer is maybe."]
            return [{"contains_any": answers, "text": f"Include one of: {_quoted(answers)}."}]
        case "json_format":
            return [{"json": True, "text": "Reply with valid JSON and nothing else."}]
        case "repeat_prompt":
            return [{"starts_with": k["prompt_to_repeat"], **blind, "text": "Repeat the request, then answer it."}]
        case "end_checker":
            return [{"ends_with": k["end_phrase"], **blind, "text": f'End with "{k["end_phrase"]}".'}]
        case "quotation":
            return [
                {"starts_with": '"', "text": "Start with a double quotation mark."},
                {"ends_with": '"', "text": "End with a double quotation mark."},
            ]
        case "english_capital":
            return [{"case": "upper", "text": "Write only in CAPITAL LETTERS."}]
        case "english_lowercase":
            return [{"case": "lower", "text": "Write only in lowercase, with no capital letters."}]
        case "no_comma":
            return [{"not_contains": ",", "text": "Do not use commas."}]
        case "response_language":
            return [{"language": k["language"], "text": f"Write in the language with the code {k['language']}."}]
    return None


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def _ifeval(data: Path) -> list[Task]:
    """Returns the prompts with the shortest reference answers, so that a reply fits under the cap."""
    tasks = []
    for row in sorted(_rows(data / "ifeval/prompts.jsonl"), key=lambda row: len(row["response"].encode())):
        rules = [_criteria(*pair) for pair in zip(row["instruction_id_list"], row["kwargs"], strict=True)]
        if None not in rules and not re.search(r"\{\{", row["prompt"]):
            tasks.append(Task(f"ifeval-{row['key']}", row["prompt"], [c for rule in rules for c in rule or []]))
    return tasks[:IFEVAL_ROWS]


def _commongen(data: Path) -> list[Task]:
    return [
        Task(
            f"commongen-{n}",
            "Write a short story that uses all of these words: " + ", ".join(row["concepts"]) + ".",
            [{"contains": row["concepts"], "ignore_case": True, "text": "Use every one of the words."}],
        )
        for n, row in enumerate(_rows(data / "commongen/hard.jsonl")[:COMMONGEN_ROWS], 1)
    ]


def load(data: Path, split: str) -> list[Task]:
    """Returns the "tune" rows, which are every fourth, or the "report" rows, which are the rest."""
    return [
        task
        for tasks in (_ifeval(data), _commongen(data))
        for n, task in enumerate(tasks, 1)
        if (n % TUNE_EVERY == 0) == (split == "tune")
    ]
