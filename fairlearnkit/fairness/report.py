"""Measure fairness: each group's rates, the gaps between them, and how sure they are.

gap = max qᵢ − min qᵢ        ratio = min qᵢ / max qᵢ        over the groups i
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from fairlearnkit.fairness.intervals import (
    gap_interval,
    rate_intervals,
    rates_by_pair,
    ratio_interval,
)
from fairlearnkit.fairness.metrics import (
    CELLS,
    METRICS,
    Metric,
    as_metric,
    as_metrics,
    by_name,
    confusion_counts,
    largest_gap,
)
from fairlearnkit.plotting import plot_rates
from fairlearnkit.validation import (
    as_decisions,
    as_weights,
    check_flag,
    check_number,
    check_same_rows,
    encode_groups,
    encode_labels,
    listed,
)

INTERVAL = ["estimate", "low", "high"]
_EMPTY_BECAUSE = {
    ("fpr", "tnr"): "has no negative label",
    ("fnr", "tpr"): "has no positive label",
    ("fdr", "ppv"): "has no positive decision",
    ("for", "npv"): "has no negative decision",
}


class FairnessReport:
    """Each group's counts and rates, as `fairness_report` returns them.

    With strata the rows are by stratum and group, and a gap or ratio is the worst stratum's.
    A rate with an empty denominator is NaN, and so is every gap or ratio that needs it.

    Attributes
    ----------
    counts : DataFrame
        A row for each group, with the columns tn, fp, fn and tp: people, or their weights.
    rates : DataFrame
        A row for each group, with the columns selection_rate, fpr, fnr, tpr, tnr, accuracy, error,
        fdr, for, ppv and npv.
    overall : Series
        The same rates over everyone.
    """

    _squares: Any = None  # each cell's Σw², if the rows have weights w

    def __init__(
        self, counts: np.ndarray, groups: np.ndarray, strata: np.ndarray | None, squares: Any = None
    ) -> None:
        self._counts = counts  # strata × groups × cells; without strata, everyone is in one
        self._squares = squares
        self._groups = groups.tolist()
        self._strata = strata
        self.counts = pd.DataFrame(counts.reshape(-1, 4), self._rows(self._groups), list(CELLS))
        rates = {name: metric.rate(counts).ravel() for name, metric in METRICS.items()}
        self.rates = pd.DataFrame(rates, self.counts.index)

    def _rows(self, groups: list[Any]) -> pd.Index:
        rows = pd.Index(groups, name="group", tupleize_cols=False)
        if self._strata is None:
            return rows
        return pd.MultiIndex.from_product([self._strata, rows], names=["stratum", "group"])

    @property
    def overall(self) -> pd.Series:
        """Each of the named rates over everyone, whatever their group or stratum."""
        return pd.Series({name: self._over_everyone(name) for name in METRICS}, name="overall")

    def _over_everyone(self, metric: str | Metric) -> float:
        return float(as_metric(metric).rate(self._counts.sum(axis=(0, 1))))

    def rate(self, metric: str | Metric) -> pd.Series:
        """Give each group's value of a metric.

        Parameters
        ----------
        metric : str or Metric
            A column of `rates`, "demographic_parity" for the selection rate, "equal_opportunity"
            for the TPR, or a metric of one's own.

        Returns
        -------
        Series
            A value for each row of `counts`.
        """
        metric = as_metric(metric)
        return pd.Series(metric.rate(self._counts).ravel(), self.counts.index, name=metric.name)

    def gap(self, metric: str | Metric) -> float:
        """Give the largest rate of a group minus the smallest.

        Parameters
        ----------
        metric : str or Metric
            As for `rate`, or "equalized_odds", which takes the worse of FPR and FNR.

        Returns
        -------
        float
            The gap, which is 0 at parity.
        """
        return largest_gap(self._counts, metric)

    def ratio(self, metric: str | Metric) -> float:
        """Give the smallest rate of a group over the largest.

        Parameters
        ----------
        metric : str or Metric
            As for `rate`, or "equalized_odds", which takes the worse of FPR and FNR.

        Returns
        -------
        float
            The ratio, which is 1 at parity; NaN if all are 0, in any stratum or rate compared.
        """
        rates = np.array([m.rate(self._counts) for m in as_metrics(metric)])
        smallest = rates.min(axis=-1)
        largest = rates.max(axis=-1)
        return float(np.min(smallest / np.where(largest > 0, largest, np.nan)))

    def intervals(self, level: float = 0.95, metrics: Any = None) -> pd.DataFrame:
        """Give a confidence interval for every rate, ratio and gap.

        A share of people gets Wilson's interval, and any other `Metric` the rates that Pearson's χ²
        test would not reject. For each pair of groups, a gap gets Newcombe's interval and a ratio
        Donner and Zou's, widened by Bonferroni's rule so that all pairs hold at once. All assume a
        classifier that was not fitted to these rows, and err on the wide side for a randomised one.
        With weights they use the effective sample size, and assume independent people.

        Parameters
        ----------
        level : float, default 0.95
            The confidence level, strictly between 0 and 1.
        metrics : str, Metric or list of them, optional
            As for `gap`. The default is every column of `rates`, and "equalized_odds".

        Returns
        -------
        DataFrame
            Columns estimate, low and high, by metric, for each group, then their "ratio", and last
            their "gap". A metric that can be negative has no ratio, and gets NaN.

        Raises
        ------
        ValueError
            If `level` is out of range, or a metric is unknown.

        References
        ----------
        E. B. Wilson (1927). Probable inference, the law of succession, and statistical inference.
        Journal of the American Statistical Association 22(158), 209–212.

        R. G. Newcombe (1998). Interval estimation for the difference between independent
        proportions: comparison of eleven methods. Statistics in Medicine 17, 873–890.

        A. Donner and G. Y. Zou (2012). Closed-form confidence intervals for functions of the normal
        mean and standard deviation. Statistical Methods in Medical Research 21(4), 347–359.

        E. L. Korn and B. I. Graubard (1998). Confidence intervals for proportions with small
        expected number of positive counts estimated from survey data. Survey Methodology 24(2).
        """
        miss = 1 - check_number("level", level, 0, 1, strict=True)
        criteria = by_name([*METRICS, "equalized_odds"] if metrics is None else metrics)
        frames = {}
        for name, criterion in criteria.items():
            labels, parts = ["ratio", "gap"], self._comparisons(as_metrics(criterion), miss)
            if criterion != "equalized_odds":
                labels = [*map(_label, self._groups), *labels]
                parts = [self._rate_intervals(as_metric(criterion), miss), *parts]
            rows = np.concatenate(parts, axis=-1).reshape(3, -1).T
            frames[name] = pd.DataFrame(rows, self._rows(labels), INTERVAL)
        return pd.concat(frames, names=["metric"])

    def _rate_intervals(self, metric: Metric, miss: float) -> Any:
        return rate_intervals(self._counts, metric, miss, self._squares)

    def _comparisons(self, metrics: list[Metric], miss: float) -> list[Any]:
        """The ratio's interval and the gap's. Of two metrics, the worse one counts."""
        share = miss / len(metrics)
        pairs = [rates_by_pair(self._counts, metric, share, self._squares) for metric in metrics]
        ratio = np.min([ratio_interval(*pair) for pair in pairs], axis=0)
        gap = np.max([gap_interval(*pair) for pair in pairs], axis=0)
        if any(metric.top.min() < 0 for metric in metrics):
            ratio = np.full_like(ratio, np.nan)
        if all(metric.is_share for metric in metrics):
            gap = np.minimum(gap, 1)
        return [ratio, gap]

    def plot(self, metrics: Any = None, ax: Any = None) -> Any:
        """Draw each group's rates with their 95% intervals, beside the rates over everyone.

        Parameters
        ----------
        metrics : str, Metric or list of them, optional
            As for `gap`. The default is the selection rate, the FPR and the FNR.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure of pyplot's.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        criteria = by_name(["selection_rate", "fpr", "fnr"] if metrics is None else metrics)
        drawn = {m.name: m for criterion in criteria.values() for m in as_metrics(criterion)}
        labels = [str(_label(group)) for group in self._groups]
        if self._strata is not None:
            labels = [f"{_label(stratum)}: {label}" for stratum in self._strata for label in labels]
        rates = {
            name: pd.DataFrame(
                np.reshape(self._rate_intervals(m, 0.05), (3, -1)).T, labels, INTERVAL
            )
            for name, m in drawn.items()
        }
        return plot_rates(rates, {name: self._over_everyone(m) for name, m in drawn.items()}, ax)

    def _summary(self) -> pd.DataFrame:
        table = self.rates.T
        table.columns = [_label(group) for group in table]
        for name, measure in ("gap", self.gap), ("ratio", self.ratio):
            table.insert(table.shape[1], name, [measure(m) for m in METRICS], allow_duplicates=True)
        return table

    def __repr__(self) -> str:
        return self._summary().to_string(float_format="{:.3f}".format, na_rep="undefined")

    def _repr_html_(self) -> str:
        # The class keeps a group called "$x$" from being typeset as maths.
        return self._summary().to_html(
            float_format="{:.3f}".format, na_rep="undefined", classes="mathjax_ignore"
        )


def _label(group: Any) -> Any:
    """An intersection as text, "a / b": pandas cannot sort tuples beside the word "gap"."""
    return " / ".join(map(str, group)) if isinstance(group, tuple) else group


def _warn_of_undefined(report: FairnessReport) -> None:
    nobody = report.counts.sum(axis=1) == 0
    notes = []
    if nobody.any():
        notes.append(f"every rate, as group {listed(nobody.index[nobody])} has no rows")
    for (rate, complement), cause in _EMPTY_BECAUSE.items():
        empty = report.rates[rate].isna() & ~nobody
        if empty.any():
            notes.append(f"{rate} and {complement}, as group {listed(empty.index[empty])} {cause}")
    if notes:
        warnings.warn(f"Undefined (NaN): {'; '.join(notes)}.", UndefinedMetricWarning, stacklevel=3)


def fairness_report(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    pos_label: Any = None,
    randomized: bool = False,
    strata: Any = None,
    sample_weight: Any = None,
) -> FairnessReport:
    """Compare decisions with labels, group by group.

    Parameters
    ----------
    y_true : array-like of shape (people,)
        Labels of two classes.
    y_pred : array-like of shape (people,)
        Decisions, spelt as the labels are.
    sensitive_features : array-like of shape (people,) or (people, columns)
        Each person's group, of two or more. Several columns mean their intersections.
    pos_label : label, optional
        The positive label. Text labels need it; of two numbers, the default is the larger.
    randomized : bool, default False
        If true, `y_pred` is each person's chance of a positive decision, from 0 to 1, and the
        counts are expected counts.
    strata : array-like of shape (people,), optional
        Each person's stratum. Groups are then compared only within a stratum.
    sample_weight : array-like of shape (people,), optional
        How many people each row stands for, as in a survey: 0 or more. Whole weights give the
        rates of repeated rows, but not their intervals, since a row is still one observation.

    Returns
    -------
    FairnessReport
        The counts and rates, with methods for gaps, ratios and intervals.

    Raises
    ------
    ValueError
        If the rows do not line up, a value is missing, or `y_pred` holds scores for decisions.

    Warns
    -----
    UndefinedMetricWarning
        If a rate is NaN because a group has nobody in its denominator.

    References
    ----------
    M. B. Zafar, I. Valera, M. Gomez-Rodriguez and K. P. Gummadi (2019). Fairness constraints: a
    flexible approach for fair classification. JMLR 20(75), 1–42.

    L. E. Celis, L. Huang, V. Keswani and N. K. Vishnoi (2019). Classification with fairness
    constraints: a meta-algorithm with provable guarantees. FAT*, 319–328.

    Examples
    --------
    >>> y, decisions = [1, 1, 0, 0, 1, 1, 0, 0], [1, 1, 1, 0, 1, 0, 0, 0]
    >>> report = fairness_report(y, decisions, sensitive_features=list("aaaabbbb"))
    >>> report.rates["selection_rate"].to_dict(), report.gap("fpr")
    ({'a': 0.75, 'b': 0.25}, 0.5)
    """
    check_flag("randomized", randomized)
    by_row = {"sensitive_features": sensitive_features, "strata": strata}
    check_same_rows(y_true=y_true, y_pred=y_pred, **by_row, sample_weight=sample_weight)
    labels, y = encode_labels("y_true", y_true, pos_label)
    decisions = as_decisions(y_pred, labels, randomized)
    groups, z = encode_groups("sensitive_features", sensitive_features)
    n_groups = len(groups)
    if strata is not None:  # count each group of each stratum as a group of its own
        strata, stratum = encode_groups("strata", strata, fewest=1)
        z, n_groups = stratum * n_groups + z, len(strata) * n_groups

    def count(weight: Any) -> np.ndarray:
        return confusion_counts(y, decisions, z, n_groups, weight).reshape(-1, len(groups), 4)

    if sample_weight is None:
        report = FairnessReport(count(1).astype(float if randomized else int), groups, strata)
    else:
        weights = as_weights(sample_weight)
        report = FairnessReport(count(weights), groups, strata, squares=count(weights**2))
    _warn_of_undefined(report)
    return report
