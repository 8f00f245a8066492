"""The baseline that needs no model, and balanced accuracy with thresholds chosen on other sources."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

FUNCTION_WORDS = re.compile(
    "a|about|also|an|and|are|as|at|be|been|but|by|can|could|do|for|from|had|has|have|he|her|his|i|if|in|into|is|it|"
    "its|may|not|of|on|or|s|she|should|so|such|than|that|the|their|them|then|there|these|they|this|to|was|we|were|"
    "when|which|while|who|will|with|would|you|your"
)


@dataclass(frozen=True)
class Scored:
    """One text. A higher score means that it is more likely to be faithful."""

    source: str
    faithful: bool
    score: float


@dataclass(frozen=True)
class Decision:
    source: str
    faithful: bool
    passed: bool


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w+", text.lower()) if not FUNCTION_WORDS.fullmatch(word)}


def baseline(source: str, draft: str) -> float:
    """Scores the worst sentence by its new word stems, over its content words plus four."""
    known = _stems(source)
    sentences = map(_stems, re.split(r"(?<=[.!?])\s+|\n+", draft))
    return -max(len(stems - known) / (len(stems) + 4) for stems in sentences)


def decide(rows: Sequence[Scored], threshold: float) -> list[Decision]:
    return [Decision(row.source, row.faithful, row.score >= threshold) for row in rows]


def rates(decisions: Sequence[Decision]) -> tuple[float, float]:
    """Returns the share of unfaithful texts that were caught, and of faithful ones that raised a false alarm."""
    caught = [not d.passed for d in decisions if not d.faithful]
    alarms = [not d.passed for d in decisions if d.faithful]
    return sum(caught) / max(1, len(caught)), sum(alarms) / max(1, len(alarms))


def balanced_accuracy(decisions: Sequence[Decision]) -> float:
    caught, alarms = rates(decisions)
    return (caught + 1 - alarms) / 2


def cross_validated(rows: Sequence[Scored]) -> list[Decision]:
    """Decides each source's texts at the threshold that does best on all the other sources."""
    decisions = []
    for source in sorted({row.source for row in rows}):
        others = [row for row in rows if row.source != source]
        scores = sorted({row.score for row in others})
        candidates = [(low + high) / 2 for low, high in pairwise(scores)] or scores
        _, best = max((balanced_accuracy(decide(others, threshold)), threshold) for threshold in candidates)
        decisions += decide([row for row in rows if row.source == source], best)
    return decisions


def auc(rows: Sequence[Scored]) -> float:
    good = [row.score for row in rows if row.faithful]
    bad = [row.score for row in rows if not row.faithful]
    return sum((g > b) + (g == b) / 2 for g in good for b in bad) / max(1, len(good) * len(bad))


def resampled(decisions: Sequence[Decision], draws: int = 2000) -> list[float]:
    """Returns balanced accuracies on sources drawn with replacement. The draws repeat, so two methods pair up."""
    by_source = defaultdict(list)
    for decision in decisions:
        by_source[decision.source].append(decision)
    groups = [by_source[source] for source in sorted(by_source)]
    generator = random.Random(0)
    samples = (generator.choices(groups, k=len(groups)) for _ in range(draws))
    return [balanced_accuracy([d for group in sample for d in group]) for sample in samples]


def interval(values: Sequence[float]) -> tuple[float, float]:
    """Returns the middle 95%."""
    ordered = sorted(values)
    tail = len(ordered) // 40
    return ordered[tail], ordered[-1 - tail]
