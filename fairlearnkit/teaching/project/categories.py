"""A column with hundreds of categories, such as postcodes, slows every fit, and helps little."""

import re
from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

import pandas as pd

from fairlearnkit.datasets.cells import Numbers, fold, respell
from fairlearnkit.datasets.columns import find_column, why_useless

MOST_CATEGORIES = 100  # each becomes a column of X
FEW_CATEGORIES = 50  # what a shortened column should come to
# A heading under which digits are no measurement.
POSTCODE = re.compile(r"(zip|post(al)?)[\W_]?(code|cd)\b|(zip|plz)\d?$")


def _starts(column: pd.Series, length: int) -> pd.Series:
    """Each value's first characters. The dots keep digits from being read as a number."""
    return respell(column).map(lambda text: f"{text[:length].strip()}…", na_action="ignore")


def shortened(cells: pd.DataFrame, shorten: Any) -> tuple[pd.DataFrame, list[str]]:
    """The table with some columns cut to their first characters, and a note on each."""
    if shorten is None:
        return cells, []
    lengths = shorten.values() if isinstance(shorten, Mapping) else [None]
    if not all(isinstance(length, Integral) and int(length) > 0 for length in lengths):
        raise ValueError(
            "shorten must say how many characters of a column to keep, as in "
            f"shorten={{'postcode': 2}}; got {shorten!r}."
        )
    cells, notes = cells.copy(), []
    for given, length in shorten.items():
        name = find_column("shorten", given, cells)
        cells[name] = _starts(cells[name], length)
        notes.append(
            f"Shortened {name!r} to its first {length} character(s), which leaves "
            f"{cells[name].nunique():,} values."
        )
    return cells, notes


def advice_to_shorten(column: pd.Series, most: int) -> str:
    """The longest start that leaves from 2 to `most` values, as advice. Empty if there is none."""
    if respell(column).dropna().str.contains(r"\d").mean() < 0.5:  # names or phrases, and not codes
        return ""
    left = {length: _starts(column, length).nunique() for length in range(1, 6)}
    fitting = [length for length, values in left.items() if 2 <= values <= most]
    if not fitting:
        return ""
    length = max(fitting, key=left.__getitem__)
    return (
        f"If its first characters mean something, as a postcode's do, pass "
        f"shorten={ {column.name: length} }, which leaves {left[length]} values."
    )


def _has_too_many(column: pd.Series) -> bool:
    if column.nunique() <= MOST_CATEGORIES:
        return False
    if POSTCODE.search(fold(column.name)):
        return True
    numbers, text = Numbers(column), respell(column)
    is_for_the_reader = numbers.marks or numbers.strays or why_useless(text, kept=False)
    return not is_for_the_reader and text.nunique() > MOST_CATEGORIES


def too_varied(cells: pd.DataFrame, spoken_for: Collection[Any]) -> dict[Any, str]:
    """The columns to leave out of the features, each with its note."""
    named = set(map(fold, spoken_for))
    notes = {}
    for name, column in cells.items():
        if fold(name) not in named and _has_too_many(column):
            notes[name] = (
                f"Column {name!r} was left out: it has {respell(column).nunique():,} categories, "
                "too many to learn from, and such a column can stand in for the group. "
                + advice_to_shorten(column, FEW_CATEGORIES)
            ).strip()
    return notes
