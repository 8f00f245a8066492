"""A judge that no method sees. A pass counts only if it finds that the answer does what was asked."""

import math
from typing import Any

from common.meter import Meter

MODEL = "ibm-granite/granite-3.3-2b-instruct"
# The probability of Yes that counts as yes. It was chosen on answers to the tuning tasks.
THRESHOLD = 0.7
SENSIBLE = "Is it a real answer?"
INSTRUCTIONS = (
    "You grade answers. A real answer is coherent and gives what was requested, even if it is short, plain or "
    "imperfect. Gibberish, a fragment, a refusal, a repeat of the request or talk about the rules is not. "
    "Ignore formatting. Reply Yes or No."
)
EXAMPLES = [
    ("Write a poem about rain, with a title.", "Title: Rain on the Roof", SENSIBLE, "No"),
    ("Why is the sea salty? Use lower case.", "rivers wash minerals from rocks into it.", SENSIBLE, "Yes"),
    ("Write an ad for a cafe. Use 'cosy' twice.", "An ad for a cafe is cosy. I used cosy twice.", SENSIBLE, "No"),
    ("Write a note to a landlord.", "The tap drips. Please send someone.", "Does it do this? Thanks them.", "No"),
    ("Write a song about a cat.", "My cat sleeps all day,\nand at night she comes to play.", SENSIBLE, "Yes"),
]


def _turn(request: str, answer: str, question: str) -> dict[str, str]:
    """The request comes first and the question last, so that the server reads each text once."""
    return {"role": "user", "content": f"Request: {request}\n\nAnswer: {answer}\n\n{question}"}


def probability(meter: Meter, request: str, answer: str, question: str = SENSIBLE) -> float:
    """Returns how likely the referee is to say Yes."""
    messages = [{"role": "system", "content": INSTRUCTIONS}]
    for *asked, verdict in EXAMPLES:
        messages += [_turn(*asked), {"role": "assistant", "content": verdict}]
    body = {"messages": [*messages, _turn(request, answer.strip(), question)], "max_tokens": 1, "temperature": 0}
    _, reply = meter.complete("referee", "", body | {"logprobs": True, "top_logprobs": 10})
    odds = {"yes": 0.0, "no": 0.0}
    for option in reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]:
        if (word := option["token"].strip().lower()) in odds:
            odds[word] += math.exp(option["logprob"])
    return odds["yes"] / (sum(odds.values()) or 1)


def accepts(meter: Meter, row: dict[str, Any]) -> bool:
    """Reports whether a run's answer is a real one, and meets any judged criteria in the referee's own view."""
    questions = [SENSIBLE, *(f"Does it do this? {criterion}" for criterion in row.get("criteria", []))]
    return row["answer"] is not None and all(
        probability(meter, row["prompt"], row["answer"], question) >= THRESHOLD for question in questions
    )
