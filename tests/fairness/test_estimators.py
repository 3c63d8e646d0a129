"""What every group-fair classifier owes: scikit-learn's rules, and the shared handling of input."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

import fairlearnkit as flk

MODELS = {
    "prejudice": flk.PrejudiceRemover(eta=3),
    "impact": flk.CovarianceClassifier(c=0.05),
    "mistreatment": flk.CovarianceClassifier(constraints="error", c=0.8, relative=True),
    "blind": flk.MetaFairClassifier(random_state=0),
    "aware": flk.MetaFairClassifier(aware=True, random_state=0),
}
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)

rng = np.random.default_rng(0)
z = np.array(["a", "b"])[rng.integers(2, size=200)]
X = rng.normal(size=(200, 3)) + (z == "a")[:, None] * [1, 0, 0]
y = (X @ [1, 2, -1] + rng.logistic(size=200) > 0.5).astype(int)


class SuppliesGroups:
    """scikit-learn's checks pass no groups. These alternate in `fit`, and are all 0 afterwards."""

    def read_training(self, X, y, z):
        rows = np.asarray(y).shape or (0,)
        return super().read_training(X, y, np.arange(rows[0]) % 2)

    def read_groups(self, z):
        return 0


class Prejudice(SuppliesGroups, flk.PrejudiceRemover):
    pass


class Covariance(SuppliesGroups, flk.CovarianceClassifier):
    pass


class Meta(SuppliesGroups, flk.MetaFairClassifier):
    pass


CANNOT_APPLY = {
    "check_classifiers_classes": "it fits text labels without pos_label, which is refused",
    "check_supervised_y_2d": "it wants a warning for a column vector, which is valid input here",
}
RANDOMISED = dict.fromkeys(
    ["check_methods_sample_order_invariance", "check_methods_subset_invariance"],
    "a randomised predict draws afresh on each call",
)


@parametrize_with_checks(
    [Prejudice(), Covariance(), Meta(random_state=0)],
    expected_failed_checks=lambda model: CANNOT_APPLY | (RANDOMISED if type(model) is Meta else {}),
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def spoilt(values, at, value):
    values = np.array(values, dtype=object if value is None else float)
    values[at] = value
    return values


BAD_INPUT = {
    "Unequal lengths.*y has 199": (X, y[1:], z),
    "Unequal lengths.*sensitive_features has 199": (X, y, z[1:]),
    "indexes of .* disagree": (pd.DataFrame(X), pd.Series(y), pd.Series(z)[::-1]),
    "y.* has 1 missing.*row 7": (X, spoilt(y, 7, np.nan), z),
    "sensitive_features has 1 missing.*row 9": (X, y, spoilt(z, 9, None)),
    "one class only": (X, 0 * y, z),
    "more than two classes": (X, np.arange(200) % 3, z),
    "one group only": (X, y, ["a"] * 200),
    "looks continuous: it has 200": (X, y, X[:, 0]),
    "looks continuous: it has 150.*Merge them": (X, y, [f"g{i % 150}" for i in range(200)]),
    "looks continuous: it has 50": (X, y, 20 + np.arange(200) % 50),
    "pos_label": (X, np.where(y, "hired", "rejected"), z),
    "sensitive_features is missing": (X, y, None),
}


@pytest.mark.parametrize("cause", BAD_INPUT)
@pytest.mark.parametrize("entry", ["prejudice", "impact", "aware", "report", "frontier"])
def test_bad_input_is_refused_with_its_cause(entry, cause):
    X, y, z = BAD_INPUT[cause]
    with pytest.raises(ValueError, match=cause.replace("y has 199", "y.* has 199")):
        if entry == "report":
            flk.fairness_report(y, y, sensitive_features=z)
        elif entry == "frontier":
            flk.frontier(lambda eta: flk.PrejudiceRemover(eta=eta), [1], X, y, sensitive_features=z)
        else:
            clone(MODELS[entry]).fit(X, y, sensitive_features=z)


@every_model
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_features_must_be_finite(model, value):
    bad = pd.DataFrame(spoilt(X, (5, 1), value), columns=["age", "pay", "rank"])
    with pytest.raises(ValueError, match="X holds NaN or infinity.*row 5 of column 'pay'"):
        clone(model).fit(bad, y, sensitive_features=z)
    fitted = clone(model).fit(bad.drop(5), np.delete(y, 5), sensitive_features=np.delete(z, 5))
    with pytest.raises(ValueError, match="X holds NaN or infinity"):
        fitted.predict(bad, sensitive_features=z)


@pytest.mark.parametrize("name", ["prejudice", "aware"])
def test_an_aware_model_needs_a_group_that_it_knows(name):
    fitted = clone(MODELS[name]).fit(X, y, sensitive_features=z)
    with pytest.raises(ValueError, match="'c': a group not seen in fit"):
        fitted.predict(X[:1], sensitive_features=["c"])
    with pytest.raises(ValueError, match="sensitive_features is missing"):
        fitted.predict(X)


AWKWARD = {
    "column vectors": (X, y[:, None], z[:, None]),
    "lists": (X.tolist(), y.tolist(), z.tolist()),
    "a constant column": (np.c_[X, np.full(200, 0.1)], y, z),
    "a duplicate column": (np.c_[X, X[:, 0]], y, z),
    "wild scales": (X * [1e8, 1, 1e-6] + [1e9, 0, 0], y, z),
    "separable": (X, (X[:, 1] > 0).astype(int), z),
    "more columns than rows": (np.c_[X, rng.normal(size=(200, 60))][:40], y[:40], z[:40]),
    "a group of one class": (X, y * (z == "a"), z),
    "intersections": (X, y, np.c_[z, np.arange(200) % 2]),
}


@every_model
@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::sklearn.exceptions.ConvergenceWarning")
def test_awkward_input_works(model, case):
    X, y, z = AWKWARD[case]
    fitted = clone(model).fit(X, y, sensitive_features=z)
    assert fitted.score(X, y, sensitive_features=z) > 0.6


@every_model
@pytest.mark.parametrize("labels", [(-1, 1), (False, True), ("rejected", "hired")])
def test_order_names_and_spelling_change_nothing(model, labels):
    wanted = (
        clone(model).fit(X, y, sensitive_features=z).decision_probability(X, sensitive_features=z)
    )
    order, renamed = np.random.default_rng(1).permutation(200), np.where(z == "a", 9, 2)
    other = clone(model).set_params(pos_label=labels[1] if isinstance(labels[1], str) else None)
    other.fit(X[order], np.array(labels)[y[order]], sensitive_features=renamed[order])
    other = pickle.loads(pickle.dumps(other))
    assert other.decision_probability(X, sensitive_features=renamed) == pytest.approx(
        wanted, abs=1e-6
    )
    predicted = other.predict(X, sensitive_features=renamed)
    assert set(predicted[wanted == 1]) == {labels[1]} and set(predicted[wanted == 0]) == {labels[0]}


@every_model
def test_a_fit_that_fails_leaves_no_model(model):
    refitted = clone(model).fit(X, y, sensitive_features=z).set_params(pos_label=0)
    for failed in clone(model), refitted:
        with pytest.raises(ValueError, match="sensitive_features is missing"):
            failed.fit(X, y)
        with pytest.raises(NotFittedError):
            failed.predict(X, sensitive_features=z)


@every_model
def test_groups_may_be_dates_in_any_unit(model):
    days = np.where(z == "a", np.datetime64("2020-01-01"), np.datetime64("2021-01-01"))
    fitted = clone(model).fit(X, y, sensitive_features=days.astype("datetime64[ns]"))
    assert fitted.groups_.tolist() == [pd.Timestamp("2020-01-01"), pd.Timestamp("2021-01-01")]
    named = clone(model).fit(X, y, sensitive_features=z)
    assert fitted.score(X, y, sensitive_features=days) == named.score(X, y, sensitive_features=z)
