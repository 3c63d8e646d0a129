"""How often a weighted report's 95% intervals hold the truth, when the weights are unequal."""

from common import row, table  # isort: skip

from itertools import product

import numpy as np
from scipy.special import expit

import fairlearnkit as flk

SURVEYS, POPULATION = 1000, 2_000_000
WEIGHTS = {
    "Equal": lambda u: np.ones_like(u),
    "A tenth count twentyfold": lambda u: np.where(u > 1.28, 20.0, 1.0),
    "Log-normal, σ = 0.5": lambda u: np.exp(u / 2),
    "Log-normal, σ = 1": np.exp,
}
SIZES, LOG_ODDS, SLOPES = (100, 1000), (-2.5, 0), (-1, 0, 1)  # a slope ties selection to the weight


def coverage(weigh, n, log_odds, slope, rng):
    """Of one group's selection rate, and of the gap."""
    z, y = np.arange(2 * n) % 2, np.arange(2 * n) // n
    u = rng.normal(size=POPULATION)
    rates = [np.average(expit(log_odds + slope * u + g / 2), weights=weigh(u)) for g in (0, 1)]
    truth = np.array([rates[0], rates[1] - rates[0]])
    covered = []
    for _ in range(SURVEYS):
        u = rng.normal(size=2 * n)
        selected = rng.random(2 * n) < expit(log_odds + slope * u + z / 2)
        report = flk.fairness_report(y, selected, sensitive_features=z, sample_weight=weigh(u))
        _, low, high = report.intervals().loc["selection_rate"].to_numpy()[[0, -1]].T
        covered.append((low <= truth) & (truth <= high))
    return np.mean(covered, axis=0)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    table("Weights", "People in a group", "A rate: mean", "Lowest", "The gap: mean", "Lowest")
    for (name, weigh), n in product(WEIGHTS.items(), SIZES):
        shares = np.transpose([coverage(weigh, n, *c, rng) for c in product(LOG_ODDS, SLOPES)])
        row(name, f"{n:,}", *(f"{of(s):.1%}" for s in shares for of in (np.mean, np.min)))
