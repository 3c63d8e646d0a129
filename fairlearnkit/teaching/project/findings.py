"""The numbers of a student's audit, and the tables and sentences that the report makes of them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from fairlearnkit.fairness.report import FairnessReport
from fairlearnkit.privacy.power import sample_size

RATES = {
    "selection_rate": "selection rate",
    "fpr": "false positive rate",
    "fnr": "false negative rate",
}


class FinalTest(NamedTuple):
    """The one look at the test rows."""

    before: FairnessReport
    after: FairnessReport
    accuracy_lost: float
    half_width: float  # of the 95% interval of the accuracy lost
    randomised: int  # how many people's decision is drawn at random


class Plan(NamedTuple):
    """A private study of two groups. It rests on guesses, and not on the file."""

    lower_rate: float
    sizes: tuple[int, int]
    epsilon: float
    gap_within_reach: float

    def people_needed(self, gap: float) -> int:
        rates, ratio = (self.lower_rate, self.lower_rate + gap), self.sizes[1] / self.sizes[0]
        return sum(sample_size(rates=rates, power=0.8, epsilon=self.epsilon, ratio=ratio))


def with_interval(estimate: float, low: float, high: float) -> str:
    ends = f"({low:.3f} to {high:.3f})".replace(" ", "\N{NO-BREAK SPACE}")
    return "undefined" if np.isnan(estimate) else f"{estimate:.3f} {ends}"


def rates_table(report: FairnessReport) -> pd.DataFrame:
    """Each group's people and three rates, then the ratios and the gaps, with their intervals."""
    intervals = report.intervals(metrics=list(RATES))
    table = pd.DataFrame(index=intervals.loc["fpr"].index.map(str))
    table["people"] = [*(f"{n:,.0f}" for n in report.counts.sum(axis=1)), "", ""]
    positives = report.counts["fn"] + report.counts["tp"]
    table["with the label"] = [*(f"{n:,.0f}" for n in positives), "", ""]
    for name, words in RATES.items():
        table[words] = [with_interval(*row) for row in intervals.loc[name].to_numpy()]
    return table


def gap_of(report: FairnessReport, metric: str) -> np.ndarray:
    """The gap, and the two ends of its interval."""
    return report.intervals(metrics=metric).to_numpy()[-1]


def against_the_limit(gap: np.ndarray, limit: float) -> str:
    estimate, low, high = gap
    if np.isnan(estimate):
        return "Some group has nobody behind this rate, so these rows cannot judge the limit."
    if high <= limit:
        return f"The whole interval lies within the limit of {limit:g}, so the limit is met."
    if low > limit:
        return f"The whole interval lies above the limit of {limit:g}, so the limit is broken."
    return (
        f"The interval reaches across the limit of {limit:g}, so these rows cannot show whether "
        "the limit is met."
    )


def cautions(report: FairnessReport) -> list[str]:
    """What could make a small gap or a high accuracy mean less than it seems."""
    accuracy, plain = report.overall["accuracy"], commoner_label(report)
    found = []
    if accuracy > 0.97 > plain:
        found.append("That is suspiciously good. Does a feature give the label away?")
    if report.overall["selection_rate"] in (0, 1):
        whom = "everybody" if report.overall["selection_rate"] else "nobody"
        found.append(f"The rule selects {whom}, so its gaps of 0 say nothing about fairness.")
    elif accuracy < plain + 0.01:
        found.append("The model has learnt little, so a small gap is no achievement.")
    return found


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Print each warning once, where every fold and bound would repeat it."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore", UndefinedMetricWarning)  # the tables say so
        yield
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"Note, from at least one fit: {message}")


def commoner_label(report: FairnessReport) -> float:
    """The accuracy of always giving the commoner label."""
    positive = report.counts[["fn", "tp"]].to_numpy().sum() / report.counts.to_numpy().sum()
    return max(positive, 1 - positive)
