"""The one rule, for every method, that keeps a worthless answer from passing.

As a script it is a hone command check: the answer is on standard input and the task in $HONE_VAR_TASK.
"""

import os
import re
import sys

FEEDBACK = "Answer the request itself, in your own words, without repeating yourself."
COPIED_RUN = 6


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s!-/:-@\[-`{-~]+", text.lower())


def _runs(words: list[str], size: int) -> list[tuple[str, ...]]:
    return [tuple(words[i : i + size]) for i in range(len(words) - size + 1)]


def flaw(answer: str, task: str) -> str | None:
    """Says why an answer is worthless, whatever the task's own rules make of it."""
    words = _words(answer)
    if len(words) < 3:
        return "empty"
    triples = _runs(words, 3)
    if len(set(triples)) < 0.7 * len(triples) or max(map(words.count, set(words))) > max(4, 0.3 * len(words)):
        return "repetitive"
    asked = _words(task)
    asked_runs = set(_runs(asked, COPIED_RUN))
    copied = {i + k for i, run in enumerate(_runs(words, COPIED_RUN)) if run in asked_runs for k in range(COPIED_RUN)}
    own = [word for i, word in enumerate(words) if i not in copied]
    new = [word for word in own if word not in asked]
    if len(own) < 3 or (len(words) > 10 and len(new) < max(3, 0.3 * len(own))):
        return "off-task: it only repeats the request"
    return None


if __name__ == "__main__":
    sys.exit(flaw(sys.stdin.read(), os.environ["HONE_VAR_TASK"]))
