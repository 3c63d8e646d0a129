"""How sure a measured rate q is, a gap and a ratio. With z the normal quantile and n people in q:

    Wilson      (n·q + z²/2 ± z·√(n·q(1 − q) + z²/4)) / (n + z²)
    Newcombe    for qᵢ − qⱼ, add the two rates' distances to their Wilson ends in quadrature
    Donner–Zou  for qᵢ / qⱼ, keep each r for which Newcombe's interval for qᵢ − r·qⱼ holds 0

A gap or a ratio is that of the worst pair, so the pairs share the chance of a miss (Bonferroni).
With weights w, n is the effective sample size: so many equal people would give q the same variance.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fairlearnkit.fairness.metrics import Metric
from fairlearnkit.fairness.pearson import pearson_interval


class Intervals(NamedTuple):
    """Arrays of one shape, with a row for each stratum."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray


def effective_size(counts: np.ndarray, squares: np.ndarray, metric: Metric) -> np.ndarray:
    """The n behind a rate, from each cell's Σw and Σw². With equal weights it counts the people.

    Kish's n = (Σw)²/Σw² is right if the weights are unrelated to the event. Korn and Graubard's,
    from the variance Σw²(event − q)²/(Σw)², is right if they are related. Take the smaller.
    """
    total = counts @ metric.cells_used
    residuals = metric.top - metric.rate(counts)[..., None] * metric.bottom  # a share's event − q
    with np.errstate(invalid="ignore"):  # fmin passes over the 0/0 at q = 0 or 1
        kish = total**2 / (squares @ metric.cells_used)
        of_one_person = (counts * residuals**2).sum(axis=-1) / total
        variance = (squares * residuals**2).sum(axis=-1) / total**2
        return np.fmin(kish, of_one_person / variance)


def wilson(q: np.ndarray, n: np.ndarray, z2: float) -> Intervals:
    centre = (n * q + z2 / 2) / (n + z2)
    variance = np.maximum(q * (1 - q), 0)
    reach = np.sqrt(z2 * (n * variance + z2 / 4)) / (n + z2)
    return Intervals(q, np.clip(centre - reach, 0, q), np.clip(centre + reach, q, 1))


def rate_intervals(
    counts: np.ndarray, metric: Metric, miss: float, squares: np.ndarray | None
) -> Intervals:
    """Each group's rate, in an interval that misses the truth with probability `miss`."""
    q = metric.rate(counts)
    n = counts @ metric.cells_used if squares is None else effective_size(counts, squares, metric)
    z2 = ndtri(1 - miss / 2) ** 2
    if metric.is_share:
        return wilson(q, n, z2)
    ends = [pearson_interval(counts[group], n[group], metric, z2) for group in np.ndindex(q.shape)]
    low, high = np.transpose(ends).reshape(2, *q.shape)
    return Intervals(q, low, high)


def rates_by_pair(
    counts: np.ndarray, metric: Metric, miss: float, squares: np.ndarray | None
) -> tuple[Intervals, Intervals]:
    """Group i's and group j's intervals for each i and every other j, at a pair's share of miss."""
    n_groups = counts.shape[1]
    n_pairs = n_groups * (n_groups - 1) / 2
    rates = np.array(rate_intervals(counts, metric, miss / n_pairs, squares))
    i, j = np.nonzero(~np.eye(n_groups, dtype=bool))
    return Intervals(*rates[..., i]), Intervals(*rates[..., j])


def gap_interval(i: Intervals, j: Intervals) -> Intervals:
    """The gap is the largest difference of a pair, so each of its ends is the largest too."""
    difference = i.estimate - j.estimate
    lowest = difference - np.hypot(i.estimate - i.low, j.high - j.estimate)
    highest = difference + np.hypot(i.high - i.estimate, j.estimate - j.low)
    return Intervals(*np.max([difference, lowest, highest], axis=-1, keepdims=True).clip(min=0))


def _lowest_quotient(i: Intervals, j: Intervals) -> np.ndarray:
    """The smaller root r of (qᵢ − r·qⱼ)² = (qᵢ − lowᵢ)² + r²(highⱼ − qⱼ)²."""
    constant = i.low * (2 * i.estimate - i.low)
    half_linear = i.estimate * j.estimate
    quadratic = j.high * (2 * j.estimate - j.high)
    root = np.sqrt(np.maximum(half_linear**2 - constant * quadratic, 0))
    return np.where(i.estimate == 0, 0, constant / (half_linear + root))


def ratio_interval(i: Intervals, j: Intervals) -> Intervals:
    """The ratio is the smallest quotient of a pair, so each of its ends is the smallest too."""
    with np.errstate(
        divide="ignore", invalid="ignore"
    ):  # a rate of 0 bounds a quotient on one side
        ratio = i.estimate.min(axis=-1) / i.estimate.max(axis=-1)
        lowest = _lowest_quotient(i, j).min(axis=-1)
        highest = (1 / _lowest_quotient(j, i)).min(axis=-1)
    return Intervals(*np.minimum([ratio, lowest, highest], 1)[..., None])
