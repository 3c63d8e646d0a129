"""How often the 95% intervals of a ratio, and of a metric of one's own, hold the truth."""

from common import row, table  # isort: skip

from itertools import product

import numpy as np

import fairlearnkit as flk
from fairlearnkit.fairness.report import FairnessReport

SIZES = [(10, 10), (30, 300), (100, 100), (1000, 1000), (20, 50, 200, 1000)]
OUTCOMES = {"Common": (0.2, 0.5), "Rare": (0.01, 0.03)}  # the highest selection rate
RATIOS = (0.3, 0.8, 1)
OWN = [
    flk.Metric("F1", {"tp": 2}, {"tp": 2, "fp": 1, "fn": 1}),
    flk.Metric("Cost, 5·FN + FP", {"fn": 5, "fp": 1}, dict.fromkeys(["tn", "fp", "fn", "tp"], 1)),
]


def chances(selection_rate):
    """Of tn, fp, fn and tp. A third of the selected are wrong, and as many people are missed."""
    fp = fn = selection_rate / 3
    return [1 - selection_rate - fn, fp, fn, selection_rate - fp]


def coverage(metric, sizes, highest, ratio, audits, rng):
    """Of the first group's rate, the ratio and the gap, in the audits where they are defined."""
    truth = np.array([chances(rate) for rate in np.linspace(ratio * highest, highest, len(sizes))])
    truth[0, 1:3] *= ratio  # so that the groups' F1 differs too
    truth[0, 0] = 1 - truth[0, 1:].sum()
    groups = np.arange(len(sizes))
    true = FairnessReport(truth[None], groups, None)
    wanted = {0: true.rate(metric)[0], "ratio": true.ratio(metric), "gap": true.gap(metric)}
    counts = rng.multinomial(sizes, truth, (audits, len(sizes)))
    found = FairnessReport(counts, groups, np.arange(audits)).intervals(metrics=metric)  # as strata
    ends = [found.xs(name, level="group")[["low", "high"]].dropna() for name in wanted]
    return [
        np.mean((end["low"] - 1e-9 <= value) & (value <= end["high"] + 1e-9))
        for end, value in zip(ends, wanted.values())
    ]


def summary(metric, all_sizes, rates, audits, rng):
    settings = product(all_sizes, rates, RATIOS)
    shares = np.transpose([coverage(metric, *setting, audits, rng) for setting in settings])
    return [f"{share.mean():.1%} ({share.min():.1%})" for share in shares]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    table("Metric", "Outcome", "People in each group", "A rate", "The ratio", "The gap")
    for (outcome, rates), sizes in product(OUTCOMES.items(), SIZES):
        people = ", ".join(map(str, sizes))
        row(
            "Selection rate",
            outcome,
            people,
            *summary("selection_rate", [sizes], rates, 10_000, rng),
        )
    for metric, (outcome, rates), sizes in product(OWN, OUTCOMES.items(), SIZES[1:3]):
        people = ", ".join(map(str, sizes))
        row(metric.name, outcome, people, *summary(metric, [sizes], rates, 500, rng))
