"""How sure a measured rate q is, and a gap. With z the normal quantile and n people in q:

    Wilson      (n·q + z²/2 ± z·√(n·q(1 − q) + z²/4)) / (n + z²)
    Newcombe    for qᵢ − qⱼ, add the two rates' distances to their Wilson ends in quadrature

A gap is the largest difference of a pair, so the pairs share the chance of a miss (Bonferroni).
"""

import numpy as np
from scipy.special import ndtri

from fairlearnkit.fairness.metrics import Metric


def wilson(counts: np.ndarray, metric: Metric, miss: float) -> tuple[np.ndarray, ...]:
    """Each rate, and the ends of an interval that misses the truth with probability `miss`."""
    q, n = metric.rate(counts), counts @ metric.bottom
    z2 = ndtri(1 - miss / 2) ** 2
    centre = (n * q + z2 / 2) / (n + z2)
    reach = np.sqrt(z2 * (n * np.maximum(q * (1 - q), 0) + z2 / 4)) / (n + z2)
    return q, np.clip(centre - reach, 0, q), np.clip(centre + reach, q, 1)


def gap_interval(counts: np.ndarray, metric: Metric, miss: float) -> np.ndarray:
    """The gap and its interval's ends, shaped (strata, 1, 3)."""
    n_groups = counts.shape[1]
    q, low, high = wilson(counts, metric, miss / (n_groups * (n_groups - 1) / 2))
    i, j = np.nonzero(~np.eye(n_groups, dtype=bool))
    difference = q[:, i] - q[:, j]
    lowest = difference - np.hypot((q - low)[:, i], (high - q)[:, j])
    highest = difference + np.hypot((high - q)[:, i], (q - low)[:, j])
    return np.stack([difference, lowest, highest], axis=-1).max(axis=1, keepdims=True).clip(0, 1)
