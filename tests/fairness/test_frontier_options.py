"""A splitter of scikit-learn's, and several metrics in one pass."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_score

import fairlearnkit as flk
from fairlearnkit.teaching.frontier import plot_frontier

RNG = np.random.default_rng(0)
Z, HOUSEHOLDS = RNG.integers(2, size=300), RNG.integers(40, size=300)
X = RNG.normal(Z[:, None], size=(300, 2))
Y = (X[:, 0] + RNG.normal(size=300) > 0.5).astype(int)


def traced(make_model=lambda c: LogisticRegression(C=c), **options):
    return flk.frontier(make_model, [1], X, Y, sensitive_features=Z, **options)


@pytest.mark.parametrize(
    "split",
    [
        {"cv": GroupKFold(4), "groups": HOUSEHOLDS},
        {"cv": TimeSeriesSplit(3)},
        {"cv": list(KFold(2).split(X))},
    ],
)
def test_the_folds_are_the_splitters_own(split):
    wanted = cross_val_score(LogisticRegression(), X, Y, **split)
    assert traced(**split)["test_accuracy"].tolist() == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("split", "words"),
    [
        ({"groups": HOUSEHOLDS}, "this cv would ignore it"),
        ({"cv": TimeSeriesSplit(), "groups": HOUSEHOLDS}, "this cv would ignore it"),
        ({"cv": GroupKFold()}, "'groups' parameter should not be None"),
        ({"cv": GroupKFold(), "groups": HOUSEHOLDS[1:]}, "groups has 299"),
        ({"cv": "5"}, "cv must be"),
        ({"cv": []}, "no fold"),
    ],
)
def test_a_split_that_cannot_be_meant_is_refused(split, words):
    with pytest.raises(ValueError, match=words):
        traced(**split)


def test_several_metrics_share_each_fit_and_give_what_each_gives_alone():
    f1, made = flk.Metric("f1", {"tp": 2}, {"tp": 2, "fp": 1, "fn": 1}), []
    table = traced(lambda c: made.append(c) or LogisticRegression(), metric=["fpr", f1])
    assert len(made) == len(table) == 5
    for name, metric in ("fpr", "fpr"), ("f1", f1):
        alone = traced(metric=metric)
        for part in "train", "test":
            assert table[f"{part}_gap_{name}"].equals(alone[f"{part}_gap"])

    ax = Figure().subplots()
    for named in "f1", f1:
        plot_frontier(ax, table, metric=named)
        drawn = ax.containers[-1].lines[0].get_xdata()
        assert drawn == pytest.approx(table["test_gap_f1"].mean())
    with pytest.raises(ValueError, match="Pass metric="):
        plot_frontier(ax, table)
