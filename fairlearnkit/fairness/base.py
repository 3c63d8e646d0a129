"""What the fair classifiers share, yours too: scikit-learn's rules, labels, groups and draws."""

import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fairlearnkit.fairness.estimator import FairEstimator
from fairlearnkit.features import read_features, split_off_groups
from fairlearnkit.validation import (
    as_column,
    check_same_rows,
    column_names,
    encode_as,
    encode_groups,
    encode_known_groups,
    encode_labels,
    in_fitted_order,
)


class InfeasibleError(ValueError):
    """No rule was found that meets the constraints.

    It is a `ValueError`. The search may be local, so this does not prove that no such rule exists.

    Examples
    --------
    No rule gives a group a true positive rate and a false negative rate that are both 0.9 or more:

    >>> import fairlearnkit as flk
    >>> X, y, z = [[0], [1], [2], [3]] * 2, [0, 0, 1, 1] * 2, list("aaaabbbb")
    >>> model = flk.MetaFairClassifier([flk.Bound("tpr", lower=0.9), flk.Bound("fnr", lower=0.9)])
    >>> try:
    ...     model.fit(X, y, sensitive_features=z)
    ... except InfeasibleError:
    ...     print("Loosen a bound.")
    Loosen a bound.
    """


def _as_chances(values: Any, people: int) -> np.ndarray:
    """A score or a NaN would otherwise be drawn from as if it were a chance."""
    chances = np.asarray(values, dtype=float)
    if chances.shape != (people,):
        raise ValueError(
            f"decision_probability must return one chance for each of the {people} people, but "
            f"its result has the shape {chances.shape}."
        )
    clipped = np.clip(chances, 0, 1)  # a mixture's chances can add up to 1 + 1e-16
    if (unfit := ~np.isclose(chances, clipped)).any():
        raise ValueError(
            f"decision_probability must return chances from 0 to 1, but gave {chances[unfit][0]}."
        )
    return clipped


def _on_checked_rows(decision_probability: Callable[..., Any]) -> Callable[..., Any]:
    """Columns in another order would otherwise give wrong decisions, and no error."""

    @wraps(decision_probability)
    def checked(self: Any, X: Any, *others: Any, **by_row: Any) -> Any:
        X, z = self._apart(X, by_row.get("sensitive_features"))
        features = self._read_features(X, z)
        if z is not None:
            by_row["sensitive_features"] = z
        chances = decision_probability(self, features if issparse(X) else X, *others, **by_row)
        return _as_chances(chances, people=np.shape(features)[0])

    return checked


def _with_checked_chances(decision_probability: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(decision_probability)
    def checked(self: Any, X: Any, *others: Any, **by_row: Any) -> Any:
        chances = decision_probability(self, X, *others, **by_row)
        return _as_chances(chances, people=X.shape[0] if issparse(X) else len(X))

    return checked


class FairClassifier(ClassifierMixin, FairEstimator):
    """The base of a fair classifier, yours too.

    A subclass writes `fit` and `decision_probability`. Its `fit` starts with `read_training`, on
    which `predict` and `score` rely. This class checks the columns of X before
    `decision_probability` gets it, as the caller gave it, and draws the decisions from the chances
    that it returns. It heeds three parameters, if the subclass has them: `pos_label` names the
    positive label, `random_state` seeds the draws, and `group_column` is taken out of X and stands
    in for `sensitive_features`. A further subclass that rewrites both methods may give its parent
    features of its own making, so its X is left to it, and only its chances are checked.

    Attributes
    ----------
    groups_, classes_ : ndarray
        The groups and the two labels, each sorted.
    pos_label_ : label
        The positive label.

    Examples
    --------
    A randomised classifier that selects everyone at the base rate:

    >>> class AtRandom(FairClassifier):
    ...     def __init__(self, pos_label=None):
    ...         self.pos_label = pos_label
    ...
    ...     def fit(self, X, y, *, sensitive_features=None):
    ...         X, y, z = self.read_training(X, y, sensitive_features)
    ...         self.base_rate_ = y.mean()
    ...         return self
    ...
    ...     def decision_probability(self, X, *, sensitive_features=None):
    ...         return np.full(len(X), self.base_rate_)
    >>> X, y = [[0], [1], [2], [3]], [0, 0, 0, 1]
    >>> AtRandom().fit(X, y, sensitive_features=list("abab")).score(X, y)
    0.625
    """

    # Without these, a search would score a model that needs z as NaN and pick the first candidate.
    __metadata_request__fit = {"sensitive_features": True}
    __metadata_request__predict = {"sensitive_features": True}
    __metadata_request__score = {"sensitive_features": True}

    pos_label: Any = None
    group_column: Any = None
    _group_names: list[Any] | None = None  # of the columns whose intersections are the groups
    _makes_own_features = False  # for its parent, so that `read_training` saw other columns

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if rule := vars(cls).get("decision_probability"):
            inherited = super(cls, cls).decision_probability  # type: ignore[misc]
            if "fit" in vars(cls) and inherited is not FairClassifier.decision_probability:
                cls._makes_own_features = True
            check = _with_checked_chances if cls._makes_own_features else _on_checked_rows
            cls.decision_probability = check(rule)  # type: ignore[method-assign]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def read_training(self, X: Any, y: Any, z: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Check the training data, and remember its columns, labels and groups.

        Parameters
        ----------
        X : array-like of shape (people, features)
            Finite numbers. A sparse matrix is made dense, up to 25 million cells and 2,000 columns.
        y : array-like of shape (people,)
            Labels of two classes.
        z : array-like of shape (people,) or (people, columns)
            Each person's group, of two or more. Several columns mean their intersections. None if
            the model has a `group_column`.

        Returns
        -------
        X : ndarray of shape (people, features)
            The features as floats.
        y : ndarray of shape (people,)
            The labels as 0 or 1, where 1 is positive.
        z : ndarray of shape (people,)
            Each person's position in `groups_`.

        Raises
        ------
        ValueError
            If the rows do not line up, or an argument is not as described.
        """
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        X, z = self._apart(X, z, reset=True)
        features = self._features(X, reset=True)
        if z is None:
            raise ValueError(
                "sensitive_features is missing: pass it to fit, with a value for each row, or name "
                "the column of X that holds the groups in group_column=."
            )
        check_same_rows(X=X, y=y, sensitive_features=z)
        self._labels, y = encode_labels("y", y, self.pos_label)  # negative first
        self.classes_ = np.sort(self._labels)
        self.pos_label_ = self._labels[1]
        self._group_names = column_names(z)
        self.groups_, z = encode_groups("sensitive_features", z)
        self._rng = None  # so that a refit replays the same draws
        return features, y, z

    def _apart(self, X: Any, z: Any, *, reset: bool = False) -> tuple[Any, Any]:
        """The features, and the groups wherever they were given."""
        if self.group_column is None:
            return X, z
        fitted_names = list(getattr(self, "feature_names_in_", []))
        if not reset and fitted_names and list(getattr(X, "columns", [])) == fitted_names:
            return X, z  # a blind model decides without the column
        fitted_width = getattr(self, "n_features_in_", None)
        if not reset and z is not None and np.shape(X)[1:] == (fitted_width,):
            return X, z  # a subclass passes on what has been taken apart for it
        if z is not None:
            raise ValueError(
                f"The model reads its groups from group_column={self.group_column!r} of X, so "
                "pass no sensitive_features."
            )
        return split_off_groups(X, self.group_column)

    def _features(self, X: Any, *, reset: bool) -> Any:
        return read_features(self, X, reset=reset)

    def _read_features(self, X: Any, z: Any) -> Any:
        check_is_fitted(self)
        if not hasattr(self, "_labels"):
            raise ValueError(f"{type(self).__name__}.fit must start by calling read_training.")
        features = self._features(X, reset=False)
        check_same_rows(X=X, sensitive_features=z)
        return features

    def read_groups(self, z: Any) -> np.ndarray:
        """Find new people's groups among those that `fit` saw.

        Parameters
        ----------
        z : array-like of shape (people,) or (people, columns)
            Each person's group, spelt as in `fit`. Named columns may come in any order.

        Returns
        -------
        ndarray of shape (people,)
            Each person's position in `groups_`.

        Raises
        ------
        ValueError
            If a group is missing, or was not seen in `fit`.
        """
        z = in_fitted_order("sensitive_features", z, self._group_names)
        return encode_known_groups("sensitive_features", z, self.groups_)

    def _warn_if_nobody_is_selected(self, selected: np.ndarray, stacklevel: int) -> None:
        """Such a rule meets most constraints, and its accuracy can look respectable."""
        if not np.any(selected):
            warnings.warn(
                "The fitted rule selects nobody, so its gaps of 0 say nothing about fairness.",
                stacklevel=stacklevel + 1,
            )

    def _expected_accuracy(self, X: Any, y: Any, sample_weight: Any, **by_row: Any) -> float:
        selected = self.decision_probability(X, **by_row)
        check_same_rows(X=X, y=y, sample_weight=sample_weight, **by_row)
        right = np.where(encode_as("y", y, self._labels), selected, 1 - selected)
        weights = None if sample_weight is None else as_column("sample_weight", sample_weight)
        return float(np.average(right, weights=weights))

    def decision_probability(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Give each person's chance of a positive decision. A subclass writes this.

        Parameters
        ----------
        X : array-like of shape (people, features)
            The same columns as in `fit`.
        sensitive_features : array-like of shape (people,), optional
            Each person's group, for a model that reads it to decide.

        Returns
        -------
        ndarray of shape (people,)
            Chances from 0 to 1: only 0 or 1, unless the rule is randomised.
        """
        raise NotImplementedError

    def predict(
        self, X: Any, *, sensitive_features: Any = None, random_state: Any = None
    ) -> np.ndarray:
        """Decide for each person, at random if the classifier is randomised.

        Parameters
        ----------
        X : array-like of shape (people, features)
            The same columns as in `fit`.
        sensitive_features : array-like of shape (people,), optional
            Each person's group, for a model that reads it to decide.
        random_state : int or numpy.random.Generator, optional
            Replays one draw. Without it, each call draws afresh.

        Returns
        -------
        ndarray of shape (people,)
            The decisions, spelt as the training labels were.
        """
        chance = self.decision_probability(X, sensitive_features=sensitive_features)
        return self._draw(np.asarray(chance, dtype=float), random_state)

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None
    ) -> float:
        """Give the expected accuracy.

        Parameters
        ----------
        X : array-like of shape (people, features)
            The same columns as in `fit`.
        y : array-like of shape (people,)
            The true labels, spelt as in `fit`.
        sample_weight : array-like of shape (people,), optional
            How much each person counts.
        sensitive_features : array-like of shape (people,), optional
            Each person's group, for a model that reads it to decide.

        Returns
        -------
        float
            From 0 to 1.
        """
        return self._expected_accuracy(X, y, sample_weight, sensitive_features=sensitive_features)


class LinearFairClassifier(FairClassifier):
    """A classifier that selects where a linear score is at least 0. A subclass writes `_margin`.

    `coef_` points towards `pos_label`. `decision_function` and `predict_proba` follow `classes_`,
    which is sorted, as scikit-learn's scorers expect.
    """

    __metadata_request__decision_function = {"sensitive_features": True}
    __metadata_request__predict_proba = {"sensitive_features": True}

    def _margin(self, X: np.ndarray, z: Any) -> np.ndarray:
        raise NotImplementedError

    def decision_probability(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Say who is selected: those whose score for the positive label is at least 0.

        Parameters
        ----------
        X : array-like of shape (people, features)
            The same columns as in `fit`.
        sensitive_features : array-like of shape (people,), optional
            Each person's group, for a model that reads it to decide.

        Returns
        -------
        ndarray of shape (people,)
            1 where the decision is positive, else 0.
        """
        score = self._margin(np.asarray(X, dtype=float), sensitive_features)
        return (score >= 0).astype(float)

    def decision_function(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Give each person's linear score.

        Parameters
        ----------
        X : array-like of shape (people, features)
            The same columns as in `fit`.
        sensitive_features : array-like of shape (people,), optional
            Each person's group, for a model that reads it to decide.

        Returns
        -------
        ndarray of shape (people,)
            The score in favour of `classes_[1]`.
        """
        X, z = self._apart(X, sensitive_features)
        score = self._margin(self._read_features(X, z), z)
        return score if self.pos_label_ == self.classes_[1] else -score

    def predict_proba(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Give the logistic model's probability of each label.

        Parameters
        ----------
        X : array-like of shape (people, features)
            The same columns as in `fit`.
        sensitive_features : array-like of shape (people,), optional
            Each person's group, for a model that reads it to decide.

        Returns
        -------
        ndarray of shape (people, 2)
            A column for each label, in the order of `classes_`.
        """
        score = self.decision_function(X, sensitive_features=sensitive_features)
        return np.column_stack([expit(-score), expit(score)])
