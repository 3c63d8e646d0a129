"""An interval for a rate that is no share of people, such as F1 or an average cost.

Wilson's interval holds each share that Pearson's χ² test would not reject. This one does the same
for any q = a·p / b·p, where p holds the chances of the four cells. The rate is q exactly when
d·p = 0 for d = a − q·b. By duality, the least χ² between the observed shares s and such a p is

    n·(max (Σ sₖ·√(1 − λ·dₖ))² − 1),    over the λ that leave every root real.
"""

from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from fairlearnkit.fairness.metrics import Metric

TOLERANCE = 1e-10
ROUGHLY = 1e-7  # for λ: near a maximum, the error in the value is about its square


def least_chi2(shares: np.ndarray, d: np.ndarray) -> float:
    """For each person. It is infinite unless d has both signs, which lets its cells cancel."""
    if not d.min() < 0 < d.max():
        return np.inf

    def minus_sum(multiplier: float) -> float:
        return -shares @ np.sqrt(np.maximum(1 - multiplier * d, 0))

    ends = 1 / d.min(), 1 / d.max()
    inside = minimize_scalar(
        minus_sum, bounds=ends, options={"xatol": ROUGHLY * (ends[1] - ends[0])}
    ).fun
    return min(inside, *map(minus_sum, ends)) ** 2 - 1


def pearson_interval(counts: np.ndarray, n: Any, metric: Metric, z2: float) -> list[float]:
    """The lowest and the highest rate whose least χ² is at most z², for one group of n people."""
    rate = float(metric.rate(counts))
    if np.isnan(rate):
        return [np.nan, np.nan]
    a, b = metric.top[metric.cells_used], metric.bottom[metric.cells_used]
    shares = counts[metric.cells_used] / counts[metric.cells_used].sum()

    def excess(q: float) -> float:
        return -z2 if q == rate else min(n * least_chi2(shares, a - q * b) - z2, z2)

    def end(step: float) -> float:
        if np.all(step * (a - rate * b) <= 0):  # no cell could move the rate any further
            return rate
        while excess(rate + step) < 0:
            step *= 2
        return brentq(excess, rate, rate + step, xtol=TOLERANCE * abs(step))

    scale = np.abs(a).max() / b.max() or 1
    return [end(-scale), end(scale)]
