"""Scores that a model gives to rows it has not seen.

A flexible model scores its own training rows far too well, so a threshold that is fair on those
scores is not fair to new people. Cross-fitting scores each fold with a model fitted to the others.

A new person is then judged by one of those same models, drawn at random. A model refitted to all
rows would not do: where many people are alike, it can move them all across a threshold at once.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from fairlearnkit.features import row_codes, take
from fairlearnkit.validation import check_count

Fold = tuple[np.ndarray, np.ndarray]  # the training rows and the test rows
CROWD = 0.05  # of all rows. So many in one fold would leave the other folds unlike it.


def originals(X: Any, y: np.ndarray, group: np.ndarray) -> np.ndarray:
    """A number for each row, from 0, which it shares with its copies.

    Identical rows count as copies only if their labels all agree, and if they are few. Otherwise
    they are different people who look alike, as new people will too.
    """
    alike = row_codes(X)
    size = np.bincount(alike)[alike]
    positives = np.bincount(alike, y)[alike]
    labels_agree = (positives == 0) | (positives == size)
    is_copy = labels_agree & (size <= CROWD * len(y))
    shared_number = alike * (group.max() + 1) + group
    own_number = -1 - np.arange(len(y))
    return pd.factorize(np.where(is_copy, shared_number, own_number))[0]


def stratified_folds(
    X: Any, y: np.ndarray, group: np.ndarray, cv: Any, seed: int = 0
) -> list[Fold]:
    """Folds that each hold about the same share of every group's two labels, 0 and 1.

    The copies of a row stay in one fold, or a model would be scored on rows that it has seen.
    """
    cv = check_count("cv", cv, low=2)
    original = originals(X, y, group)
    _, first_rows = np.unique(original, return_index=True)
    smallest = np.bincount(group[first_rows]).min()
    if smallest < cv:
        raise ValueError(
            f"cv={cv} folds each need a person of every group, but the smallest group of "
            f"sensitive_features has {smallest}, not counting copies of a row. Lower cv, or merge "
            "small groups."
        )
    cell = (2 * group + y)[first_rows]
    splitter = StratifiedKFold(cv, shuffle=True, random_state=seed)
    with warnings.catch_warnings():  # a rare cell matters only if it leaves a gap undefined
        warnings.filterwarnings("ignore", "The least populated class")
        held_out = [np.isin(original, test) for _, test in splitter.split(cell, cell)]
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in held_out]


def cross_fit(
    estimator: Any, X: Any, target: np.ndarray, folds: list[Fold], predict: Callable
) -> tuple[list[Any], np.ndarray]:
    """Each fold's model, and `predict(model, rows)` for the test rows, in the order of X."""
    models = [clone(estimator).fit(take(X, train), target[train]) for train, _ in folds]
    parts = [predict(model, take(X, test)) for model, (_, test) in zip(models, folds)]
    rows = np.concatenate([test for _, test in folds])
    return models, np.concatenate(parts)[np.argsort(rows)]
