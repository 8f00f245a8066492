"""Intervals for two methods that ran on the same cases."""

import random
import statistics
from collections.abc import Sequence

RESAMPLES = 4000


def difference(ours: Sequence[float], theirs: Sequence[float], groups: Sequence[str]) -> str:
    """Words the mean difference in points, with its 95% interval.

    The interval comes from resampling the groups, so that a task run on several models counts once.
    """
    by_group: dict[str, list[float]] = {}
    for our, their, group in zip(ours, theirs, groups, strict=True):
        by_group.setdefault(group, []).append(100 * (our - their))
    totals = [(sum(gains), len(gains)) for gains in by_group.values()]

    def mean(sample: list[tuple[float, int]]) -> float:
        return sum(gain for gain, _ in sample) / sum(count for _, count in sample)

    draws = random.Random(0)
    low, *_, high = statistics.quantiles((mean(draws.choices(totals, k=len(totals))) for _ in range(RESAMPLES)), n=40)
    return f"{mean(totals):+.0f} ({low:+.0f} to {high:+.0f})"
