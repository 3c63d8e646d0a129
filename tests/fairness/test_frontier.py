import io
import sys
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairlearnkit as flk

rng = np.random.default_rng(0)
Z = rng.integers(2, size=300)
X = rng.normal(size=(300, 3)) + Z[:, None] * [1, 0, 0]
Y = (X[:, 0] + X[:, 1] + rng.normal(size=300) > 0.5).astype(int)


def remover(eta, **options):
    return flk.PrejudiceRemover(eta=eta, **options)


def trace(make_model=remover, values=(0, 20), X=X, y=Y, z=Z, **options):
    return flk.frontier(make_model, values, X, y, sensitive_features=z, **{"cv": 3, **options})


def test_it_equals_a_loop_written_by_hand():
    expected = []
    for C in 1, 0.01:
        folds = StratifiedKFold(3, shuffle=True, random_state=0).split(X, 2 * Z + Y)
        for fold, (train, test) in enumerate(folds):
            decisions = LogisticRegression(C=C).fit(X[train], Y[train]).predict(X)
            row = {"value": C, "fold": fold, "feasible": True}
            for part, rows in ("train", train), ("test", test):
                a, b = (decisions[rows][(Z[rows] == g) & (Y[rows] == 0)].mean() for g in (0, 1))
                row[f"{part}_accuracy"] = np.mean(decisions[rows] == Y[rows])
                row[f"{part}_gap"] = abs(a - b)
            expected.append(row)
    table = trace(lambda C: LogisticRegression(C=C), [1, 0.01], metric="fpr")
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("make_model", "values"),
    [
        (remover, [0, 30]),
        (lambda c: flk.CovarianceClassifier(c=c), [10, 0]),
        (lambda g: flk.MetaFairClassifier([flk.Parity("selection_rate", gap=g)]), [0.9, 0]),
    ],
)
def test_each_method_closes_the_gap_inside_a_pipeline(make_model, values):
    table = trace(lambda value: make_pipeline(StandardScaler(), make_model(value)), values)
    loose, tight = table.groupby("value", sort=False)["train_gap"].mean()
    assert tight < loose / 2
    assert not sklearn.get_config()["enable_metadata_routing"]


def test_a_randomised_rule_is_scored_in_expectation():
    def make_model(gap):
        return flk.MetaFairClassifier([flk.Parity("fpr", gap=gap)], aware=True)

    table = trace(make_model, [0.01], metric="fpr")
    # Sampled decisions would scatter round the bound, and never land on it.
    assert table["train_gap"].max() == pytest.approx(0.01, abs=1e-6)


def test_an_infeasible_value_is_a_row_and_any_other_error_is_raised():
    def make_model(upper):
        return flk.MetaFairClassifier([flk.Bound("error", upper=upper)])

    table = trace(make_model, [0.01, 0.6])
    assert table["feasible"].tolist() == [False] * 3 + [True] * 3
    assert table.iloc[:3, 3:].isna().all(axis=None) and table.iloc[3:].notna().all(axis=None)
    with pytest.raises(ValueError, match="eta"):
        trace(values=[-1])


def test_spelling_and_containers_change_nothing():
    index = rng.permutation(300)
    y = pd.Series(np.where(Y, "hired", "rejected"), index)
    z = pd.DataFrame({"sex": np.where(Z, "f", "m"), "site": "north"}, index)
    spelt = trace(
        lambda eta: make_pipeline(remover(eta, pos_label="hired")),
        X=pd.DataFrame(X, index),
        y=y,
        z=z,
        metric="fpr",
    )
    pd.testing.assert_frame_equal(spelt, trace(metric="fpr"))

    plain = {"make_model": lambda C: LogisticRegression(C=C), "values": [1], "metric": "fpr"}
    spelt = trace(X=X.tolist(), y=y.tolist(), z=Z.tolist(), pos_label="hired", **plain)
    pd.testing.assert_frame_equal(spelt, trace(**plain))
    with pytest.raises(ValueError, match="pos_label"):
        trace(y=y, **plain)


def test_undefined_gaps_are_nan_with_one_warning():
    with pytest.warns(UndefinedMetricWarning, match="6 of 6 fits.*fdr") as caught:
        table = trace(lambda _: DummyClassifier(strategy="constant", constant=0), metric="fdr")
    assert len(caught) == 1 and table["test_gap"].isna().all() and table["feasible"].all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"make_model": LogisticRegression()}, "make_model must"),
        ({"values": []}, "values must"),
        ({"values": 3}, "values must"),
        ({"metric": "frp"}, "metric must"),
        ({"cv": 1}, "cv must"),
        ({"cv": GroupKFold, "groups": Z}, r"write cv=GroupKFold\(\)"),
        ({"cv": np.arange(300) % 3}, "PredefinedSplit"),
        ({"cv": GroupKFold(2), "groups": np.where(Z, 1, np.nan)}, "groups has .* missing"),
        ({"y": Y[1:]}, "y has 299"),
        ({"y": 0 * Y}, "y holds one class"),
        ({"y": np.where(Z, Y, np.nan)}, "y has .* missing"),
        ({"y": pd.Series(Y), "z": pd.Series(Z)[::-1]}, "indexes"),
        ({"z": 0 * Z}, "sensitive_features holds one group"),
        ({"z": X[:, 0]}, "sensitive_features looks continuous"),
        ({"z": np.arange(300) < 2}, "smallest group of sensitive_features has 2"),
        ({"X": np.where(X > 3, np.nan, X)}, "X holds NaN"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        trace(**options)


@pytest.mark.parametrize("progress", [True, False])
def test_the_bar_in_a_terminal(monkeypatch, progress):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    trace(progress=progress)
    assert ("0/6" in terminal.getvalue()) == progress


def test_the_bar_in_a_notebook_counts_and_is_wiped_even_after_an_error(monkeypatch, capsys):
    shown = []
    line = SimpleNamespace(update=lambda data, raw: shown.append(data["text/plain"]))
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=object()))
    monkeypatch.setattr("IPython.display.display", lambda *args, **options: line)
    with pytest.raises(ValueError, match="eta"):
        trace(values=[0, -1])
    assert "3/6" in shown[-2] and shown[-1] == ""
    assert capsys.readouterr() == ("", "")


def test_two_processes_give_the_same_table():
    pd.testing.assert_frame_equal(trace(lambda eta: remover(eta), n_jobs=2), trace())


def test_it_runs_unchanged_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1}
    # Even with no dashboard the scheduler serves health checks, on a fixed port unless told.
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(**local, threads_per_worker=2) as cluster,
        distributed.Client(cluster) as client,
    ):
        with joblib.parallel_config(backend="dask"):
            table = trace(lambda eta: make_pipeline(remover(eta)))
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(done.values()) > 0
    pd.testing.assert_frame_equal(table, trace())
