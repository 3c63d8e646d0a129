"""The trade between accuracy and fairness, traced over a parameter and cross-validated."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from pandas.api.types import is_list_like
from sklearn import clone, config_context
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.utils.metadata_routing import get_routing_for_object

from fairlearnkit.fairness.base import InfeasibleError
from fairlearnkit.fairness.cross_fitting import Fold, stratified_folds
from fairlearnkit.fairness.decisions import decision_probability, model_labels
from fairlearnkit.fairness.metrics import Metric, by_name, confusion_counts, largest_gap
from fairlearnkit.features import take
from fairlearnkit.progress_bar import with_bar
from fairlearnkit.validation import (
    as_column,
    check_same_rows,
    encode_as,
    encode_groups,
    encode_labels,
    join_columns,
)


def frontier(
    make_model: Callable[[Any], Any],
    values: Iterable[Any],
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    metric: str | Metric | Iterable[str | Metric] = "selection_rate",
    cv: Any = 5,
    groups: Any = None,
    n_jobs: int | None = None,
    pos_label: Any = None,
    progress: bool = True,
    random_state: int = 0,
) -> pd.DataFrame:
    """Cross-validate the accuracy and the gap of a model at each value of a parameter.

    Parameters
    ----------
    make_model : callable
        Gives a classifier or a pipeline for one of `values`.
    values : iterable
        The values to try, at least one.
    X : array-like of shape (people, features)
        The rows, as the model takes them.
    y : array-like of shape (people,)
        Labels of two classes.
    sensitive_features : array-like of shape (people,) or (people, columns)
        Each person's group, of two or more. Several columns mean their intersections.
    metric : str, Metric or list of them, default "selection_rate"
        The rate whose gap is measured, or "equalized_odds". Several share each fit.
    cv : int, splitter or list of (train, test) rows, default 5
        The folds, which all values share. A number runs from 2 to the size of the smallest group.
        Its folds are stratified on label and group, and keep the copies of a row together. A
        splitter of scikit-learn's, such as `GroupKFold` or `TimeSeriesSplit`, is used as it is.
    groups : array-like of shape (people,), optional
        What a splitter such as `GroupKFold` keeps in one fold: each row's household, say. This is
        scikit-learn's name for it, and has nothing to do with `sensitive_features`.
    n_jobs : int, optional
        How many fits joblib runs at once.
    pos_label : label, optional
        The positive label, for text labels and a model that has no `pos_label` itself.
    progress : bool, default True
        Whether to show a bar in a terminal or notebook. It leaves no trace.
    random_state : int, default 0
        Seeds the shuffle of the folds, if `cv` is a number.

    Returns
    -------
    DataFrame
        A row for each value and fold, with the columns value, fold, feasible, train_accuracy,
        train_gap, test_accuracy and test_gap. With a list of metrics, each has its own columns,
        such as test_gap_fpr. Random decisions count in expectation. Where a
        fit raises `InfeasibleError`, feasible is False and the scores are NaN.

    Raises
    ------
    ValueError
        If an argument is not as described, or the rows do not line up.

    Warns
    -----
    UndefinedMetricWarning
        If a gap is NaN because, in some fold, a group has nobody in the rate's denominator.

    Examples
    --------
    >>> import fairlearnkit as flk
    >>> data, _ = flk.datasets.load_compas().split()
    >>> table = frontier(
    ...     lambda eta: flk.PrejudiceRemover(eta=eta), [0, 30], data.X, data.y,
    ...     sensitive_features=data.z,
    ... )
    >>> plain, fair = table.groupby("value")["test_gap"].mean()
    >>> fair < plain / 2
    True
    """
    metrics = by_name(metric)
    if not callable(make_model):
        raise ValueError("make_model must be a function from a value to a model, not a model.")
    values = list(values) if np.iterable(values) and not isinstance(values, str) else []
    if not values:
        raise ValueError("values must list at least one value to try.")
    check_same_rows(X=X, y=y, sensitive_features=sensitive_features, groups=groups)
    sensitive_features = join_columns("sensitive_features", sensitive_features)
    y = as_column("y", y)
    _, label = encode_labels("y", y, pos_label=y[0])  # either label will do for the folds
    _, group = encode_groups("sensitive_features", sensitive_features)

    # 1. Split once, so that every value meets the same folds.
    folds = _folds(cv, X, label, group, groups, random_state)

    # 2. Fit and score a fresh model for each value and fold.
    jobs = [(value, fold) for value in values for fold in range(len(folds))]
    score = partial(_score, X, y, sensitive_features, group, metrics, pos_label)
    results = Parallel(n_jobs=n_jobs, return_as="generator")(
        delayed(score)(clone(make_model(value)), folds[fold]) for value, fold in jobs
    )
    scores = list(with_bar(results, len(jobs)) if progress else results)

    # 3. Tabulate, and say if a gap is missing for want of people.
    suffixes = [""] if isinstance(metric, str | Metric) else [f"_{name}" for name in metrics]
    measures = ["accuracy", *(f"gap{suffix}" for suffix in suffixes)]
    columns = [f"{part}_{measure}" for part in ("train", "test") for measure in measures]
    rows = [
        (value, fold, row is not None, *(row or [np.nan] * len(columns)))
        for (value, fold), row in zip(jobs, scores)
    ]
    table = pd.DataFrame(rows, columns=["value", "fold", "feasible", *columns])
    feasible = table[table["feasible"]]
    for name, suffix in zip(metrics, suffixes):
        gaps = feasible[[f"train_gap{suffix}", f"test_gap{suffix}"]]
        if undefined := gaps.isna().any(axis=1).sum():
            warnings.warn(
                f"A gap is undefined (NaN) in {undefined} of {len(table)} fits: in some group, "
                f"nobody is in the denominator of {name}.",
                UndefinedMetricWarning,
                stacklevel=2,
            )
    return table


def _folds(cv: Any, X: Any, label: Any, group: Any, groups: Any, random_state: int) -> list[Fold]:
    if isinstance(cv, type):
        raise ValueError(f"cv must be a splitter, and not its class: write cv={cv.__name__}().")
    if groups is not None:
        groups = as_column("groups", groups)
        if "groups" not in _wanted_by(cv):
            raise ValueError(
                "groups= is for a splitter that keeps rows together, such as cv=GroupKFold(), and "
                "this cv would ignore it. The groups to compare go in sensitive_features=."
            )
    if hasattr(cv, "split") and not isinstance(cv, str):
        folds = list(cv.split(X, label, groups))
    elif is_list_like(cv):
        folds = list(cv)
    else:
        return stratified_folds(X, label, group, cv, random_state)
    if not folds:
        raise ValueError("cv gives no fold. If it is a generator, it may have been used up.")
    if not all(is_list_like(fold) and len(fold) == 2 for fold in folds):
        raise ValueError(
            "cv must list a pair (train, test) of row numbers for each fold. If you have each "
            "row's fold, pass cv=PredefinedSplit(folds)."
        )
    return folds


def _wanted_by(cv: Any) -> set[str]:
    """What a splitter reads, beside X and y. One of the user's own may read anything."""
    if hasattr(cv, "get_metadata_routing"):
        return get_routing_for_object(cv).consumes("split", ["groups"])
    return {"groups"} if hasattr(cv, "split") else set()


def _score(
    X: Any, y: Any, z: Any, group: Any, metrics: Any, pos_label: Any, model: Any, fold: Fold
) -> list[float] | None:
    """The accuracy and the gaps on the training rows, then on the test rows; None if infeasible."""
    train, test = fold
    with config_context(enable_metadata_routing=True):  # takes z through a pipeline
        wanted = get_routing_for_object(model).consumes("fit", ["sensitive_features"])
        by_row = dict.fromkeys(wanted, take(z, train))  # empty for a model that takes no groups
        if _has_group_column(model):
            by_row = {}
        try:
            model.fit(take(X, train), y[train], **by_row)
        except InfeasibleError:
            return None
    labels = model_labels(model, pos_label)
    positive = encode_as("y", y, labels)
    row: list[float] = []
    for rows in train, test:
        selected = decision_probability(
            model, take(X, rows), sensitive_features=take(z, rows), pos_label=labels[1]
        )
        counts = confusion_counts(positive[rows], selected, group[rows], group.max() + 1)
        accuracy = 1 - np.abs(positive[rows] - selected).mean()
        row += [accuracy, *(largest_gap(counts, metric) for metric in metrics.values())]
    return row


def _has_group_column(model: Any) -> bool:
    """Whether the model, or a part of it, finds the groups in X."""
    options = model.get_params().items()
    return any(name.endswith("group_column") and value is not None for name, value in options)
