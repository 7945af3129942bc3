"""The statistics: pass@k for one task, and an interval for a mean over tasks."""

import math
import random
from collections.abc import Sequence
from statistics import quantiles

_RESAMPLES = 2000
_SEED = 0


def pass_at(k: int, trials: int, accepted: int) -> float:
    """The chance that k of these trials, drawn without replacement, hold an accepted one. Needs k <= trials."""
    draws = math.comb(trials, k)
    return (draws - math.comb(trials - accepted, k)) / draws


def mean(values: Sequence[float]) -> float | None:
    return math.fsum(values) / len(values) if values else None


def interval(values: Sequence[float]) -> tuple[float, float] | None:
    """The middle 95% of the means of resampled tasks.

    Where all tasks agree, so do all resamples, and an interval of no width would pass for certainty.
    """
    if len(set(values)) < 2:
        return None
    ordered, size, draw = sorted(values), len(values), random.Random(_SEED)
    means = [math.fsum(draw.choices(ordered, k=size)) / size for _ in range(_RESAMPLES)]
    low, *_, high = quantiles(means, n=40, method="inclusive")
    return low, high
