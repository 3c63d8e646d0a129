"""A value that only a few rows hold can be a name or a remark, so a report must not quote it."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from fairlearnkit.datasets.cells import blanks_in, fold, respell
from fairlearnkit.datasets.dataset import Dataset

FEWEST_QUOTED = 10  # rows that must hold a value
WITHHELD = "‹rare›"
QUOTING_OPTIONS = ("relabel", "regroup", "na_values")


def _texts_in(option: Any) -> Iterator[str]:
    if isinstance(option, str):
        yield option
    elif is_list_like(option):
        for part in option.items() if isinstance(option, Mapping) else option:
            yield from _texts_in(part)


def rare_values(
    as_typed: pd.DataFrame, cells: pd.DataFrame, data: Dataset, options: Mapping[str, Any]
) -> set[str]:
    """The rare labels, groups and `na_values`, in each spelling that a note or an option has.

    `cells` is the table `as_typed`, once it has been shortened and its `na_values` emptied.
    """
    audited = [data.y.name, data.z.name]
    typed = [text for name in QUOTING_OPTIONS for text in _texts_in(options.get(name))]
    rare, spellings = set(), set(typed)
    for name in audited:
        column = respell(cells[name]).dropna()
        rows = column.value_counts()
        rare |= set(map(fold, rows.index[rows < FEWEST_QUOTED]))
        spellings |= {*rows.index, *map(str, cells[name].dropna().unique())}
    for marker in _texts_in(options.get("na_values")):
        if as_typed.isin([marker]).any(axis=1).sum() < FEWEST_QUOTED:
            rare.add(fold(marker))
    kept = [value for name in audited for value in data.frame[name].unique()]
    harmless = ["", *cells.columns, *kept, *blanks_in(pd.Series(list(spellings)))]
    rare -= set(map(fold, harmless))
    return {spelling for spelling in spellings if fold(spelling) in rare}


def withheld(text: str, rare: Collection[str]) -> str:
    """A note, or a setting's repr, without the values that it must not quote."""
    for value in rare:
        text = text.replace(repr(value), WITHHELD)
    return text
