"""What the three group-fair classifiers share: scikit-learn's rules, labels and groups."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fairlearnkit.validation import (
    as_column,
    check_same_rows,
    encode_as,
    encode_groups,
    encode_known_groups,
    encode_labels,
)


class InfeasibleError(ValueError):
    """No rule was found that meets the constraints."""


def read_features(model: BaseEstimator, X: Any, *, reset: bool) -> np.ndarray:
    """X as floats. `reset` makes the model remember the columns; otherwise they must match."""
    try:
        features = validate_data(model, X, reset=reset, dtype=float, ensure_all_finite=False)
    except ValueError as error:
        if "could not convert string" not in str(error):
            raise
        raise ValueError(f"X holds text ({error}). Encode it, as from_frame does.") from None
    if not (finite := np.isfinite(features)).all():
        row, column = np.argwhere(~finite)[0]
        name = getattr(model, "feature_names_in_", range(features.shape[1]))[column]
        raise ValueError(
            f"X holds NaN or infinity in {(~finite).sum()} place(s), the first in row {row} of "
            f"column {name!r}. Drop or fill those values."
        )
    return features


class FairClassifier(ClassifierMixin, BaseEstimator):
    """A subclass has a `pos_label`, and writes `fit` and `decision_probability`.

    Its `fit` starts with `read_training`, on which `predict` and `score` rely.
    """

    # Without these, a search would score a model that needs z as NaN and pick the first candidate.
    __metadata_request__fit = {"sensitive_features": True}
    __metadata_request__predict = {"sensitive_features": True}
    __metadata_request__score = {"sensitive_features": True}

    pos_label: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def read_training(self, X: Any, y: Any, z: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """X as floats, y as 0 or 1, and z as positions in `groups_`."""
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        features = read_features(self, X, reset=True)
        check_same_rows(X=X, y=y, sensitive_features=z)
        self._labels, y = encode_labels("y", y, self.pos_label)  # negative first
        self.classes_, self.pos_label_ = np.sort(self._labels), self._labels[1]
        self.groups_, z = encode_groups("sensitive_features", z)
        return features, y, z

    def _read_features(self, X: Any, z: Any) -> np.ndarray:
        check_is_fitted(self)
        features = read_features(self, X, reset=False)
        check_same_rows(X=X, sensitive_features=z)
        return features

    def read_groups(self, z: Any) -> np.ndarray:
        """New rows' z, as positions in `groups_`."""
        return encode_known_groups("sensitive_features", z, self.groups_)

    def _expected_accuracy(self, X: Any, y: Any, sample_weight: Any, **by_row: Any) -> float:
        selected = self.decision_probability(X, **by_row)
        check_same_rows(X=X, y=y, sample_weight=sample_weight, **by_row)
        right = np.where(encode_as("y", y, self._labels), selected, 1 - selected)
        weights = None if sample_weight is None else as_column("sample_weight", sample_weight)
        return float(np.average(right, weights=weights))

    def decision_probability(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """Each row's chance of a positive decision: 0 or 1 unless the rule is randomised."""
        raise NotImplementedError

    def predict(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """The decisions, spelt as the training labels were."""
        selected = self.decision_probability(X, sensitive_features=sensitive_features)
        return self._labels[selected.astype(int)]

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None
    ) -> float:
        """The expected accuracy."""
        return self._expected_accuracy(X, y, sample_weight, sensitive_features=sensitive_features)


class LinearFairClassifier(FairClassifier):
    """A classifier that selects where a linear score is at least 0. A subclass writes `_margin`.

    `coef_` points towards `pos_label`. `decision_function` and `predict_proba` follow `classes_`,
    which is sorted, as scikit-learn's scorers expect.
    """

    __metadata_request__decision_function = {"sensitive_features": True}
    __metadata_request__predict_proba = {"sensitive_features": True}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def read_training(self, X: Any, y: Any, z: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        self.__dict__.pop("coef_", None)  # a fit that fails must not leave the last one's weights
        return super().read_training(X, y, z)

    def _margin(self, X: np.ndarray, z: Any) -> np.ndarray:
        raise NotImplementedError

    def decision_probability(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """1 where the decision is positive, else 0."""
        X = self._read_features(X, sensitive_features)
        return (self._margin(X, sensitive_features) >= 0).astype(float)

    def decision_function(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """The linear score in favour of `classes_[1]`."""
        margin = self._margin(self._read_features(X, sensitive_features), sensitive_features)
        return margin if self.pos_label_ == self.classes_[1] else -margin

    def predict_proba(self, X: Any, *, sensitive_features: Any = None) -> np.ndarray:
        """The logistic model's probability of each class in `classes_`."""
        margin = self.decision_function(X, sensitive_features=sensitive_features)
        return np.column_stack([expit(-margin), expit(margin)])
