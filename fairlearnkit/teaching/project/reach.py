"""How small a gap so many test people can show, before any model is fitted.

With σ the standard deviation of the least sure pair's difference, an interval reaches z·σ each way.
A true gap of (z + 0.84)·σ is found four times in five. A model with no gap fits its whole interval
under a limit of (z + 1.28)·σ just as often. With more groups, the pairs share both chances.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fairlearnkit.datasets.dataset import Dataset
from fairlearnkit.teaching.project.people import COUNTED

MISS, POWER = 0.05, 0.8


class Reach(NamedTuple):
    half_width: float
    smallest_gap: float  # that will probably be found
    smallest_limit: float  # that a model with no gap will probably be shown to meet


def reach(sizes: np.ndarray, rate: float) -> Reach:
    """`sizes` are the people behind each group's rate, and `rate` is a guess at that rate."""
    pairs = len(sizes) * (len(sizes) - 1) / 2
    deviation = np.sqrt(rate * (1 - rate) * np.sum(1 / np.sort(sizes)[:2]))
    z = ndtri(1 - MISS / 2 / pairs)
    to_find, to_confirm = ndtri(POWER), ndtri(1 - (1 - POWER) / 2 / pairs)
    return Reach(z * deviation, (z + to_find) * deviation, (z + to_confirm) * deviation)


def of_the_split(
    train: Dataset, test: Dataset, metric: str, rate: float | None, limit: float | None
) -> str:
    """In words. With no guess at the `rate`, it takes ½, which needs the most people."""
    sizes = test.y.isin(COUNTED[metric]).groupby(test.z).sum().to_numpy()
    people = len(train.y) + len(test.y)
    if rate is None:
        found, supposing = reach(sizes, 0.5), "At worst, with rates near 0.5"
    else:
        two_people = 2 / sizes.min()  # an interval keeps its width even where nobody is counted
        found = reach(sizes, np.clip(rate, two_people, 1 - two_people))
        supposing = f"If the rates are near {rate:.2g}"
    half_width, gap, smallest_limit = (f"{min(value, 1):.2g}" for value in found)
    between, about = (
        (" between the two smallest groups", "up to") if len(sizes) > 2 else ("", "about")
    )
    words = (
        f"{supposing}, the test rows measure the gap{between} to about ±{half_width}. "
        f"They will probably find a true gap of {gap} or more, and can confirm a limit of "
        f"{smallest_limit} or more for a model that has no gap at all."
    )
    if limit is None:
        return words
    needed = people * (found.smallest_limit / limit) ** 2
    verdict = "so this one is large enough" if needed <= people else f"and this one has {people:,}"
    rounded = float(f"{needed:.2g}")
    words += f" A limit of {limit:g} then takes a file of {about} {rounded:,.0f} people, {verdict}."
    if rate is None and needed > people:
        words += " A rate near 0.1 takes about a third as many."
    return words
