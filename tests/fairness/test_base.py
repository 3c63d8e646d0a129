"""What a student's own classifier gets from the base class."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import fairlearnkit as flk
from fairlearnkit.fairness.base import FairClassifier

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(4000, 2)), columns=["age", "pay"])
y, z = np.where(X["pay"] + rng.normal(size=4000) > 0, "hired", "not"), rng.integers(2, size=4000)


class Lottery(FairClassifier):
    def __init__(self, chance=0.9, pos_label="hired", random_state=None, failure=None):
        self.chance, self.pos_label = chance, pos_label
        self.random_state, self.failure = random_state, failure

    def fit(self, X, y, *, sensitive_features):
        self.read_training(X, y, sensitive_features)
        if self.failure:
            raise self.failure
        self.chance_ = self.chance
        return self

    def decision_probability(self, X, *, sensitive_features=None):
        return np.full(len(X), self.chance_)


def fitted(**options):
    return Lottery(**options).fit(X, y, sensitive_features=z)


@pytest.mark.parametrize("chance", [0, 0.1, 0.9, 1])
def test_decisions_are_drawn_with_the_rules_chance(chance):
    four_standard_errors = 4 * np.sqrt(chance * (1 - chance) / len(X))
    share = np.mean(fitted(chance=chance, random_state=0).predict(X) == "hired")
    assert abs(share - chance) <= four_standard_errors


def test_draws_are_fresh_on_each_call_and_follow_a_seed():
    model = fitted(random_state=0)
    first, second = model.predict(X), model.predict(X)
    assert (first != second).any()
    assert (model.fit(X, y, sensitive_features=z).predict(X) == first).all()
    assert (model.predict(X, random_state=5) == fitted().predict(X, random_state=5)).all()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(X[["pay", "age"]], "same order"), (X[["pay"]], "age"), (X.assign(age=np.nan), "NaN")],
)
def test_other_columns_are_refused_by_every_way_of_deciding(rows, cause):
    model = fitted()
    for decide in model.decision_probability, model.predict, lambda X: model.score(X, y):
        with pytest.raises(ValueError, match=cause):
            decide(rows)


@pytest.mark.parametrize("parent", [Lottery, flk.PrejudiceRemover])
def test_a_further_subclass_keeps_the_checks(parent):
    class ByPay(parent):
        def decision_probability(self, X, **by_row):
            return np.asarray(X)[:, 1]

    model = ByPay(pos_label="hired").fit(X, y, sensitive_features=z)
    with pytest.raises(ValueError, match="same order"):
        model.score(X[["pay", "age"]], y)
    with pytest.raises(ValueError, match="chances from 0 to 1"):
        model.score(X, y)


@pytest.mark.parametrize(("rows", "column"), [(X.assign(z=z), "z"), (np.c_[X, z], 2)])
def test_a_further_subclass_can_pass_a_group_column_on_to_its_parent(rows, column):
    class Halved(flk.PrejudiceRemover):
        def decision_probability(self, X, **by_row):
            return super().decision_probability(X, **by_row) / 2

    whole, half = (
        kind(pos_label="hired", group_column=column).fit(rows, y).decision_probability(rows)
        for kind in (flk.PrejudiceRemover, Halved)
    )
    assert np.array_equal(whole, 2 * half)


def test_a_fit_that_skips_read_training_is_told_so():
    class Hasty(Lottery):
        def fit(self, X, y):
            self.chance_ = 1
            return self

    with pytest.raises(ValueError, match="Hasty.fit must start by calling read_training"):
        Hasty().fit(X, y).predict(X)


def test_a_subclass_may_make_its_own_features_for_its_parent():
    class Squared(flk.PrejudiceRemover):
        def fit(self, X, y, **by_row):
            return super().fit(np.hstack([X, X**2]), y, **by_row)

        def decision_probability(self, X, **by_row):
            return super().decision_probability(np.hstack([X, X**2]), **by_row)

    model = Squared(pos_label="hired").fit(X, y, sensitive_features=z)
    assert model.score(X, y, sensitive_features=z) > 0.7


@pytest.mark.parametrize("failure", [flk.InfeasibleError, KeyboardInterrupt])
def test_a_failed_refit_leaves_no_model(failure):
    model = fitted().set_params(failure=failure)
    with pytest.raises(failure):
        model.fit(X, y, sensitive_features=z)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_a_warning_from_a_fit_points_at_the_users_line():
    bound = flk.Bound("selection_rate", lower=0.3, upper=0.3)
    model = flk.MetaFairClassifier(bound, solver="subgradient", pos_label="hired", random_state=0)
    places = flk.datasets.load_communities(n_people=50)
    with pytest.warns(ConvergenceWarning) as caught:
        model.fit(X.round(), y, sensitive_features=z).with_constraints(bound)
        game = flk.AverageIndividualFairness(alpha=0.001, solver="game", rounds=2)
        game.fit(places.X, places.Y)
    assert [warning.filename for warning in caught] == [__file__] * 3


def test_a_chance_that_rounding_took_past_one_can_go_into_a_report():
    assert fitted(chance=1 + 1e-15).decision_probability(X).max() == 1


@pytest.mark.parametrize(
    ("result", "words"),
    [([0.5, 2.5], "gave 2.5"), ([np.nan, 1], "gave nan"), ([[0, 1], [1, 0]], r"shape \(2, 2\)")],
)
def test_a_subclass_that_returns_no_chances_is_told_so(result, words):
    class Careless(flk.FairClassifier):
        def fit(self, X, y, *, sensitive_features=None):
            self.read_training(X, y, sensitive_features)
            return self

        def decision_probability(self, X, *, sensitive_features=None):
            return result

    model = Careless().fit([[0], [1]], [0, 1], sensitive_features=["a", "b"])
    with pytest.raises(ValueError, match=words):
        model.predict([[0], [1]])
