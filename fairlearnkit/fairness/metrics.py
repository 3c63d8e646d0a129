"""Group performance functions.

Each is a ratio of two weighted sums of one group's confusion counts (tn, fp, fn, tp):

    q = numerator · counts / denominator · counts

The report, the meta-algorithm and the plots all read the one table below.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from fairlearnkit.validation import check_choice, listed

CELLS = ("tn", "fp", "fn", "tp")  # the cell of label y and decision ŷ has position 2·y + ŷ


@dataclass(frozen=True)
class Metric:
    """A rate, given by the weight of each confusion count above and below the fraction bar.

    Parameters
    ----------
    name : str
        What tables and messages call it.
    numerator : mapping of str to float
        Finite weights for one or more of "tn", "fp", "fn" and "tp". The others weigh 0.
    denominator : mapping of str to float
        The same, with no weight negative and at least one positive.

    Attributes
    ----------
    top, bottom : ndarray of shape (4,)
        The weights of the numerator and the denominator, in the order tn, fp, fn, tp.
    is_linear : bool
        Whether the denominator is the same whatever the classifier decides.
    cells_used : ndarray of shape (4,)
        Whether each count has a weight at all.
    is_share : bool
        Whether it is the share of some people who have some event, as every named metric is.

    Raises
    ------
    ValueError
        If the weights are not as described.

    References
    ----------
    L. E. Celis, L. Huang, V. Keswani and N. K. Vishnoi (2019). Classification with fairness
    constraints: a meta-algorithm with provable guarantees. FAT*, 319–328.

    Examples
    --------
    >>> fdr = Metric("fdr", numerator={"fp": 1}, denominator={"fp": 1, "tp": 1})
    >>> float(fdr.rate([50, 10, 10, 30]))
    0.25
    """

    name: str
    numerator: Mapping[str, float] = field(hash=False)
    denominator: Mapping[str, float] = field(hash=False)

    def __post_init__(self) -> None:
        for side, weights in ("numerator", self.numerator), ("denominator", self.denominator):
            if not isinstance(weights, Mapping) or not weights or set(weights) - set(CELLS):
                raise ValueError(
                    f"{side} must map some of {listed(CELLS)} to weights: {weights!r}."
                )
            if not all(isinstance(w, Real) and math.isfinite(w) for w in weights.values()):
                raise ValueError(f"The weights of {side} must be finite numbers: {weights!r}.")
        if self.bottom.min() < 0 or self.bottom.max() == 0:
            raise ValueError("denominator needs a positive weight, and can have no negative one.")

    @property
    def top(self) -> np.ndarray:
        """The numerator's weights in the order tn, fp, fn, tp."""
        return np.array([self.numerator.get(cell, 0) for cell in CELLS], dtype=float)

    @property
    def bottom(self) -> np.ndarray:
        """The denominator's weights in the order tn, fp, fn, tp."""
        return np.array([self.denominator.get(cell, 0) for cell in CELLS], dtype=float)

    @property
    def is_linear(self) -> bool:
        """Whether the denominator is the same whatever the classifier decides."""
        tn, fp, fn, tp = self.bottom
        return bool(tn == fp and fn == tp)

    @property
    def cells_used(self) -> np.ndarray:
        """Whether each of tn, fp, fn and tp has a weight at all."""
        return (self.top != 0) | (self.bottom != 0)

    @property
    def is_share(self) -> bool:
        """Whether it is the share of some people who have some event."""
        return {*self.top, *self.bottom} <= {0, 1} and bool(np.all(self.top <= self.bottom))

    def rate(self, counts: np.ndarray) -> np.ndarray:
        """Work out the rate from confusion counts.

        Parameters
        ----------
        counts : array-like of shape (..., 4)
            Counts in the order tn, fp, fn, tp.

        Returns
        -------
        ndarray of shape (...)
            The rates; NaN where the denominator is empty.
        """
        bottom = counts @ self.bottom
        return (counts @ self.top) / np.where(bottom > 0, bottom, np.nan)


def _share(name: str, event: str, among: str) -> Metric:
    return Metric(name, dict.fromkeys(event.split(), 1), dict.fromkeys(among.split(), 1))


METRICS = {
    metric.name: metric
    for metric in (
        _share("selection_rate", "fp tp", among="tn fp fn tp"),
        _share("fpr", "fp", among="tn fp"),
        _share("fnr", "fn", among="fn tp"),
        _share("tpr", "tp", among="fn tp"),
        _share("tnr", "tn", among="tn fp"),
        _share("accuracy", "tn tp", among="tn fp fn tp"),
        _share("error", "fp fn", among="tn fp fn tp"),
        _share("fdr", "fp", among="fp tp"),
        _share("for", "fn", among="tn fn"),
        _share("ppv", "tp", among="fp tp"),
        _share("npv", "tn", among="tn fn"),
    )
}
USUAL_NAMES = {"demographic_parity": "selection_rate", "equal_opportunity": "tpr"}


def as_metric(metric: str | Metric) -> Metric:
    if isinstance(metric, Metric):
        return metric
    check_choice("metric", metric, [*METRICS, *USUAL_NAMES])
    return METRICS[USUAL_NAMES.get(metric, metric)]


def as_metrics(criterion: str | Metric) -> list[Metric]:
    """The rates that a criterion compares: two for equalised odds, else one."""
    if criterion == "equalized_odds":
        return [METRICS["fpr"], METRICS["fnr"]]
    return [as_metric(criterion)]


def by_name(criteria: Any) -> dict[str, str | Metric]:
    """One criterion or several, each under the name that it was given."""
    is_one = isinstance(criteria, str | Metric) or not np.iterable(criteria)
    criteria = [criteria] if is_one else list(criteria)
    for criterion in criteria:
        as_metrics(criterion)  # refuses a misspelt name
    named = {getattr(criterion, "name", criterion): criterion for criterion in criteria}
    if not criteria or len(named) < len(criteria):
        raise ValueError(f"List at least one metric, and no name twice; got [{listed(named)}].")
    return named


def confusion_counts(
    y: np.ndarray, decisions: np.ndarray, group: np.ndarray, n_groups: int, weight: Any = 1
) -> np.ndarray:
    """Counts shaped (groups, 4). A decision between 0 and 1 counts in expectation."""
    cell = 2 * group + y
    size = 2 * n_groups
    refused = np.bincount(cell, weights=weight * (1.0 - decisions), minlength=size)
    selected = np.bincount(cell, weights=weight * decisions, minlength=size)
    return np.stack([refused, selected], axis=-1).reshape(n_groups, 4)


def largest_gap(counts: np.ndarray, criterion: str | Metric) -> float:
    """Max minus min over groups, for counts shaped (..., groups, 4); NaN if a rate is undefined."""
    gaps = [np.ptp(metric.rate(counts), axis=-1) for metric in as_metrics(criterion)]
    return float(np.max(gaps))
