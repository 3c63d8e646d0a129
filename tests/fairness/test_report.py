import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.exceptions import UndefinedMetricWarning

import fairlearnkit as flk
from fairlearnkit.fairness.metrics import METRICS


def people(seed=0, n=600, groups="abc"):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return y, np.where(rng.random(n) < 0.7, y, 1 - y), rng.choice(list(groups), n)


def report_of(counts):
    """The report on groups with these (tn, fp, fn, tp)."""
    cells = np.repeat(np.arange(np.size(counts)), np.ravel(counts))
    return flk.fairness_report(cells // 2 % 2, cells % 2, sensitive_features=cells // 4)


def test_propublicas_table():
    compas = flk.datasets.load_compas(subset="all")
    high = compas.frame["decile_score"] >= 5
    report = flk.fairness_report(compas.y, high, sensitive_features=compas.z)
    pair = ["African-American", "Caucasian"]
    assert report.counts.loc[pair].to_numpy().tolist() == [
        [990, 805, 532, 1369],
        [1139, 349, 461, 505],
    ]
    published = [[44.85, 27.99], [23.45, 47.72]]
    assert (100 * report.rates.loc[pair, ["fpr", "fnr"]]).round(2).to_numpy().tolist() == published


def test_all_eleven_rates_match_scikit_learn():
    y, decisions, z = people()
    report = flk.fairness_report(y, decisions, sensitive_features=z)
    for group in "abc":
        pair = y[z == group], decisions[z == group]
        tnr, tpr = metrics.recall_score(*pair, average=None)
        npv, ppv = metrics.precision_score(*pair, average=None)
        accuracy = metrics.accuracy_score(*pair)
        assert report.rates.loc[group].to_dict() == pytest.approx(
            {"selection_rate": pair[1].mean(), "accuracy": accuracy, "error": 1 - accuracy}
            | {"tpr": tpr, "fnr": 1 - tpr, "tnr": tnr, "fpr": 1 - tnr}
            | {"ppv": ppv, "fdr": 1 - ppv, "npv": npv, "for": 1 - npv}
        )


def test_equalized_odds_does_not_let_opposite_gaps_cancel():
    report = report_of([[9, 1, 1, 9], [7, 3, 4, 6], [8, 2, 2, 8]])
    assert report.gap("fpr") == pytest.approx(0.2)
    assert report.gap("equalized_odds") == pytest.approx(0.3)
    assert report.ratio("fpr") == pytest.approx(1 / 3)


def test_a_metric_of_ones_own():
    f1 = flk.Metric("f1", numerator={"tp": 2}, denominator={"tp": 2, "fp": 1, "fn": 1})
    y, decisions, z = people()
    report = flk.fairness_report(y, decisions, sensitive_features=z)
    scores = [metrics.f1_score(y[z == group], decisions[z == group]) for group in "abc"]
    assert report.rate(f1).tolist() == pytest.approx(scores)
    assert report.gap(f1) == pytest.approx(np.ptp(scores))


@pytest.mark.parametrize("weights", [{}, {"ft": 1}, {"tp": np.nan}, {"tp": -1}, {"tp": 0}])
def test_a_malformed_metric_is_refused(weights):
    with pytest.raises(ValueError, match="denominator"):
        flk.Metric("m", numerator={"tp": 1}, denominator=weights)


def test_an_undefined_rate_is_nan_and_so_is_its_gap():
    with pytest.warns(
        UndefinedMetricWarning, match="fpr and tnr, as group 1 has no negative label"
    ):
        report = report_of([[5, 5, 5, 5], [0, 0, 3, 7]])
    assert np.isnan([report.gap("fpr"), report.ratio("fpr"), report.gap("equalized_odds")]).all()
    assert report.intervals().loc[("fpr", "gap")].isna().all()
    assert report.gap("fnr") == pytest.approx(0.2)
    assert "undefined" in repr(report)


def test_equal_decisions_give_one_warning():
    y, _, z = people()
    with pytest.warns(UndefinedMetricWarning) as caught:
        report = flk.fairness_report(y, 0 * y, sensitive_features=z)
        report.intervals(), repr(report), report._repr_html_(), report.gap("ppv")
    assert len(caught) == 1
    assert report.gap("selection_rate") == 0
    assert np.isnan(report.ratio("selection_rate"))


def test_rate_intervals_are_scipys_wilson_intervals():
    intervals = report_of([[40, 0, 3, 9], [7, 13, 4, 6]]).intervals(0.9)
    for group, (hits, n) in enumerate([(0, 40), (13, 20)]):
        wanted = binomtest(hits, n).proportion_ci(0.9, method="wilson")
        assert intervals.loc[("fpr", group), ["low", "high"]].tolist() == pytest.approx(wanted)


def test_gap_interval_is_newcombes_published_example():
    gap = report_of([[14, 56, 1, 1], [32, 48, 1, 1]]).intervals().loc[("fpr", "gap")]
    assert gap.tolist() == pytest.approx([0.2, 0.0524, 0.3339], abs=1e-4)


@pytest.mark.parametrize("rates", [(0.3, 0.3, 0.3, 0.3), (0.1, 0.2, 0.4, 0.4)])
def test_gap_intervals_cover_the_true_gap_of_several_groups(rates):
    rng, covered = np.random.default_rng(1), []
    for _ in range(150):
        report = report_of([[80 - fp, fp, 1, 1] for fp in rng.binomial(80, rates)])
        _, low, high = report.intervals(0.8).loc[("fpr", "gap")]
        covered.append(low <= np.ptp(rates) <= high)
    assert 0.8 <= np.mean(covered) < 1


def test_randomised_decisions_count_in_expectation():
    y, z = [0, 0, 1, 1] * 2, list("aaaabbbb")
    chances = [0.5, 0.1, 1, 0.6, 0, 0.2, 0.3, 0.3]
    report = flk.fairness_report(y, chances, sensitive_features=z, randomized=True)
    assert report.rates["fpr"].tolist() == pytest.approx([0.3, 0.1])
    with pytest.raises(ValueError, match="scores are not decisions"):
        flk.fairness_report(y, chances, sensitive_features=z)
    with pytest.raises(ValueError, match="from 0 to 1"):
        flk.fairness_report(y, np.multiply(chances, 2), sensitive_features=z, randomized=True)
    with pytest.raises(ValueError, match="randomized must be True or False"):
        flk.fairness_report(y, chances, sensitive_features=z, randomized="no")


def test_strata_give_conditional_statistical_parity():
    y, decisions, z = people(n=2000)
    strata = np.arange(2000) % 3
    report = flk.fairness_report(y, decisions, sensitive_features=z, strata=strata)
    wanted = pd.Series(decisions).groupby([strata, z]).mean()
    assert report.rates["selection_rate"].to_dict() == pytest.approx(wanted.to_dict())
    gaps = wanted.groupby(level=0).agg(np.ptp)
    assert report.gap("selection_rate") == pytest.approx(gaps.max())
    shown = report.intervals().loc["selection_rate"].xs("gap", level="group")
    assert shown["estimate"].tolist() == pytest.approx(gaps.tolist())


def test_several_columns_mean_their_intersections():
    y, decisions, z = people()
    both = pd.DataFrame({"z": z, "old": np.arange(len(z)) % 2 == 0})
    report = flk.fairness_report(y, decisions, sensitive_features=both)
    wanted = pd.Series(decisions).groupby([both["z"], both["old"]]).mean()
    assert report.rates["selection_rate"].to_dict() == pytest.approx(wanted.to_dict())
    assert report.intervals().loc["fpr"].index[-3:].tolist() == ["c / True", "ratio", "gap"]
    assert "a / True" in repr(report)


def test_group_names_stay_text_in_a_notebook():
    y, decisions, z = people(groups=["<b>", "$x$"])
    shown = flk.fairness_report(y, decisions, sensitive_features=z)._repr_html_()
    assert "&lt;b&gt;" in shown and "<b>" not in shown and "mathjax_ignore" in shown


@settings(derandomize=True, deadline=None, database=None, max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([(-1, 1), (False, True), ("rejected", "hired")]))
def test_order_names_and_spelling_change_nothing(seed, labels):
    y, decisions, z = people(seed)
    plain = flk.fairness_report(y, decisions, sensitive_features=z)
    order, spell = np.random.default_rng(seed).permutation(len(y)), np.array(labels)
    renamed = [{"a": 30, "b": 20, "c": 10}[group] for group in z[order]]
    other = flk.fairness_report(
        spell[y[order]],
        spell[decisions[order], None],
        sensitive_features=renamed,
        pos_label=labels[1],
    )
    assert other.rates.to_numpy()[::-1] == pytest.approx(plain.rates.to_numpy())
    assert [other.gap(m) for m in METRICS] == pytest.approx([plain.gap(m) for m in METRICS])


def test_the_usual_names_are_the_same_rates():
    y, decisions, z = people()
    report = flk.fairness_report(y, decisions, sensitive_features=z)
    for usual, ours in ("demographic_parity", "selection_rate"), ("equal_opportunity", "tpr"):
        assert report.rate(usual).equals(report.rates[ours])
        assert (report.gap(usual), report.ratio(usual)) == (report.gap(ours), report.ratio(ours))


def test_whole_weights_give_the_rates_of_repeated_rows():
    y, decisions, z = map(np.asarray, people(n=2000))
    strata, weights = np.arange(2000) % 2, np.arange(2000) % 7
    weighted = flk.fairness_report(
        y, decisions, sensitive_features=z, strata=strata, sample_weight=weights
    )
    y, decisions, z, strata = (column.repeat(weights) for column in (y, decisions, z, strata))
    repeated = flk.fairness_report(y, decisions, sensitive_features=z, strata=strata)
    pd.testing.assert_frame_equal(weighted.rates, repeated.rates)


@pytest.mark.parametrize("weight", [1e-6, 0.1, 5000])
@pytest.mark.parametrize("randomized", [False, True])
def test_equal_weights_of_any_size_change_no_interval(weight, randomized):
    y, decisions, z = map(np.asarray, people())
    decisions = np.where(z == z[0], y, decisions * (0.7 if randomized else 1))  # rates of 0 and 1
    given = {"sensitive_features": z, "randomized": randomized}
    weighted = flk.fairness_report(y, decisions, **given, sample_weight=np.full(len(y), weight))
    plain = flk.fairness_report(y, decisions, **given)
    pd.testing.assert_frame_equal(weighted.intervals(), plain.intervals())


# A tenth of the rows stand for 20 people each. Their rate, and the others'.
@pytest.mark.parametrize("heavy, light", [(0.3, 0.3), (0.5, 0.05), (0.05, 0.5), (0.3, 0.01)])
def test_intervals_keep_their_coverage_under_unequal_weights(heavy, light):
    rng, z, y = np.random.default_rng(0), np.arange(800) % 2, np.arange(800) // 400
    truth = (0.1 * 20 * heavy + 0.9 * light) / (0.1 * 20 + 0.9)
    covered = []
    for _ in range(300):
        is_heavy = rng.random(800) < 0.1
        decisions = rng.random(800) < np.where(is_heavy, heavy, light)
        weights = np.where(is_heavy, 20, 1)
        report = flk.fairness_report(y, decisions, sensitive_features=z, sample_weight=weights)
        _, low, high = (
            report.intervals(0.9, "selection_rate").loc["selection_rate"].drop("ratio").to_numpy().T
        )
        covered.append((low <= [truth, truth, 0]) & ([truth, truth, 0] <= high))
    assert np.mean(covered, axis=0).min() >= 0.9 - 2.5 * np.sqrt(0.9 * 0.1 / 300)
    assert heavy != light or np.mean(covered) < 0.94  # and are no wider than they must be


@pytest.mark.parametrize(
    "weights, message",
    [
        ([1, 1, 1, -1], "no negative"),
        ([0, 0, 0, 0], "needs a positive weight"),
        ([1, 1, 1, None], "sample_weight has 1 missing"),
        ([1, 1, 1], "sample_weight has 3"),
        ([*"abcd"], "sample_weight must hold numbers"),
    ],
)
def test_bad_weights_are_named(weights, message):
    y = [0, 1, 0, 1]
    with pytest.raises(ValueError, match=message):
        flk.fairness_report(y, y, sensitive_features=[*"aabb"], sample_weight=weights)


def test_the_overall_rates_are_scikit_learns_over_everyone():
    y, decisions, z = people()
    weights = np.arange(len(y)) % 5
    overall = flk.fairness_report(
        y, decisions, sensitive_features=z, strata=np.arange(len(y)) % 2, sample_weight=weights
    ).overall
    scores = {"accuracy": "accuracy", "tpr": "recall", "ppv": "precision"}
    for ours, theirs in scores.items():
        wanted = getattr(metrics, f"{theirs}_score")(y, decisions, sample_weight=weights)
        assert overall[ours] == pytest.approx(wanted)
    assert list(overall.index) == list(METRICS)
