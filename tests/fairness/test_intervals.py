"""Intervals for ratios, and for metrics of one's own."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairlearnkit as flk
from fairlearnkit.fairness.report import FairnessReport

EVERYONE = dict.fromkeys(["tn", "fp", "fn", "tp"], 1)
F1 = flk.Metric("f1", {"tp": 2}, {"tp": 2, "fp": 1, "fn": 1})
COST = flk.Metric("cost", {"fn": 5, "fp": 1}, EVERYONE)
ODDS = flk.Metric("false alarms for each hit", {"fp": 1}, {"tp": 1})
PROFIT = flk.Metric("profit", {"tp": 1, "fp": -3}, EVERYONE)


def report_of(counts):
    return FairnessReport(np.array([counts]), np.arange(len(counts)), None)


def test_the_ratios_interval_is_the_published_one():
    """Fagerland, Lydersen and Laake's R package gives 1.1537 to 41.9763 for 7/34 over 1/34."""
    ratio = report_of([[27, 7, 1, 1], [33, 1, 1, 1]]).intervals().loc[("fpr", "ratio")]
    assert (1 / ratio).tolist() == pytest.approx([7, 41.9763, 1.1537], abs=1e-4)


@pytest.mark.parametrize("metric", ["selection_rate", "equalized_odds", F1, COST])
def test_the_estimates_are_the_reports_ratio_and_gap(metric):
    report = report_of([[40, 5, 3, 9], [7, 13, 4, 6], [20, 2, 9, 30]])
    *_, ratio, gap = report.intervals(metrics=metric).to_numpy()
    assert [ratio[0], gap[0]] == pytest.approx([report.ratio(metric), report.gap(metric)])
    assert 0 < ratio[1] < ratio[0] < ratio[2] <= 1 and gap[1] < gap[0] < gap[2]


def test_a_rate_of_zero_leaves_the_ratio_open_on_that_side_only():
    _, low, high = report_of([[200, 0, 1, 1], [100, 100, 1, 1]]).intervals().loc[("fpr", "ratio")]
    assert low == 0 < high < 0.05
    nobody = report_of([[20, 0, 1, 1], [10, 0, 1, 1]]).intervals().loc[("fpr", "ratio")]
    assert nobody.tolist() == pytest.approx([np.nan, 0, 1], nan_ok=True)


@pytest.mark.parametrize(
    ("sizes", "rates"),
    [((15, 15), (0.3, 0.5)), ((30, 300), (0.2, 0.25)), ((400, 400), (0.01, 0.02))],
)
def test_the_ratios_coverage_summed_over_every_table(sizes, rates):
    tables = np.indices((min(sizes[0], 40) + 1, min(sizes[1], 130) + 1)).reshape(2, -1).T
    counts = np.stack([sizes - tables, tables, 0 * tables, 0 * tables], axis=-1)
    report = FairnessReport(counts, np.arange(2), np.arange(len(tables)))
    _, low, high = report.intervals(metrics="fpr").xs("ratio", level="group").to_numpy().T
    truth = min(rates) / max(rates)
    covered = stats.binom.pmf(tables, sizes, rates).prod(axis=1) @ (
        (low <= truth) & (truth <= high)
    )
    assert 0.94 < covered < 0.99


def test_a_share_in_disguise_gets_scipys_wilson_interval():
    doubled = flk.Metric("fpr", {"fp": 2}, {"fp": 2, "tn": 2})
    found = report_of([[40, 0, 3, 9], [7, 13, 4, 6]]).intervals(0.9, doubled)
    for group, (hits, n) in enumerate([(0, 40), (13, 20)]):
        wanted = stats.binomtest(hits, n).proportion_ci(0.9, method="wilson")
        assert found.loc[("fpr", group), ["low", "high"]].tolist() == pytest.approx(wanted)


@pytest.mark.parametrize("metric", [F1, COST, ODDS, PROFIT], ids=lambda metric: metric.name)
@pytest.mark.parametrize("counts", [[30, 6, 4, 12], [25, 3, 0, 5]])
def test_the_ends_are_the_extreme_rates_that_pearsons_test_accepts(metric, counts):
    """cvxpy searches the chances p = x / Σx, with x scaled so that the denominator is 1."""
    used = metric.cells_used
    seen, a, b = np.array(counts)[used], metric.top[used], metric.bottom[used]
    x, n = cp.Variable(len(seen), nonneg=True), seen.sum()
    # Pearson's χ² is Σ seen² / (n·p) − n. Both sides are multiplied by Σx, to make it convex.
    scaled = sum(
        count**2 / n * cp.quad_over_lin(cp.sum(x), x[k]) for k, count in enumerate(seen) if count
    )
    accepted = [b @ x == 1, scaled <= (n + stats.chi2.isf(0.05, 1)) * cp.sum(x)]
    ends = [cp.Problem(aim(a @ x), accepted).solve() for aim in (cp.Minimize, cp.Maximize)]
    found = report_of([counts, counts]).intervals(metrics=metric).iloc[0]
    assert [found["low"], found["high"]] == pytest.approx(ends, abs=1e-4)


def test_a_cost_can_have_a_gap_above_one_and_a_profit_has_no_ratio():
    found = report_of([[1, 1, 50, 1], [50, 1, 1, 50]]).intervals(metrics=[COST, PROFIT])
    assert found.loc[("cost", "gap"), "low"] > 3
    assert (
        found.loc[("profit", "ratio")].isna().all() and found.loc[("profit", "gap")].notna().all()
    )


def test_equal_weights_change_no_interval_of_ones_own_metric():
    y, decisions, z = np.random.default_rng(0).integers(2, size=(3, 200))
    plain, weighted = (
        flk.fairness_report(y, decisions, sensitive_features=z, sample_weight=weights)
        for weights in (None, np.full(200, 40))
    )
    own = [F1, COST]
    pd.testing.assert_frame_equal(weighted.intervals(metrics=own), plain.intervals(metrics=own))


@pytest.mark.parametrize(
    ("metrics", "words"), [("fpt", "metric must be"), ([], "at least one"), ([F1, F1], "twice")]
)
def test_a_bad_list_of_metrics_is_named(metrics, words):
    with pytest.raises(ValueError, match=words):
        report_of([[1, 1, 1, 1]] * 2).intervals(metrics=metrics)
