"""From a table of your own to features, labels and groups, with a note of every change."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from fairlearnkit.datasets.cells import NO_NUMBER, Numbers, fold, respell, tidy
from fairlearnkit.datasets.dataset import Dataset, one_hot
from fairlearnkit.validation import check_choice, encode_groups, encode_labels, listed

MOST_COLUMNS = 500  # of the table, and of X once text is one-hot
MOST_BANDS = 20  # a column of 0, 1, 2 and "3+" holds bands; with more values, the text is a slip
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|no\.?|nr\.?|index)|id[\W_].*|unnamed.*|#)|.*[a-z]I[dD]")
_DATE = re.compile(r"(\d{1,4}([-/. ])(\d\d?|[^\W\d]{3,9})\2\d{1,4}|\w{3,9} \d\d?, \d{4})([ T].*)?")


def from_frame(
    frame: pd.DataFrame,
    *,
    label: Any,
    group: Any,
    pos_label: Any = None,
    missing: str = "refuse",
    ignore: Iterable[Any] = (),
    decimal: str | None = None,
) -> Dataset:
    """A data set whose y and z are the columns `label` and `group`, and whose X is the rest.

    pos_label: the label that counts as 1; needed when the labels are text.
    missing: "refuse"; "drop" rows with a missing value; or "fill" numbers with the median and
        text with "(missing)". A label or a group is never filled: such rows are dropped.
    ignore: columns to keep out of X, such as one that gives the label away.
    decimal: "." or ",", for numbers held as text where the table does not show which it uses.

    Text columns become one-hot; identifiers and dates are left out; spellings that differ in case
    or spaces are merged. Such changes are listed in `.notes`, and in one warning.

    >>> frame = pd.DataFrame(
    ...     {"years": [1, 7, 4, 4], "sex": ["F", "F", "M", "M"], "hired": ["no", "yes"] * 2}
    ... )
    >>> from_frame(frame, label="hired", group="sex", pos_label="yes")
    4 people, 1 feature, label 'hired'
      F: 2 people, 50.0% positive
      M: 2 people, 50.0% positive
    """
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"frame must be a pandas DataFrame; got a {type(frame).__name__}.")
    return Encoder(frame, label, group, missing, ignore, decimal).dataset(pos_label)


class Encoder:
    """The steps of `from_frame`, which share the table, its groups and the notes."""

    def __init__(
        self,
        frame: pd.DataFrame,
        label: Any,
        group: Any,
        missing: str,
        ignore: Iterable[Any],
        decimal: str | None,
        plain: bool = True,
    ) -> None:
        check_choice("missing", missing, ("refuse", "drop", "fill"))
        if decimal is not None:
            check_choice("decimal", decimal, (".", ","))
        _refuse_wide(frame.shape[1], "The table has")
        if twice := [name for name, n in Counter(map(fold, frame.columns)).items() if n > 1]:
            raise ValueError(f"More than one column is called {listed(twice)}: rename them.")
        self.label, self.group = _find("label", label, frame), _find("group", group, frame)
        if self.label == self.group:
            raise ValueError(f"label and group are the same column, {self.label!r}.")
        names = ignore if isinstance(ignore, Iterable) and not isinstance(ignore, str) else [ignore]
        unused = {self.label, self.group, *(_find("ignore", name, frame) for name in names)}
        self.features = [name for name in frame if name not in unused]
        # Rows are counted from 0 here, because the caller's index may repeat.
        self.index, self.table = frame.index, frame.reset_index(drop=True)
        self.missing, self.decimal, self.plain = missing, decimal, plain and decimal is None
        self.notes: list[str] = []

    def dataset(self, pos_label: Any) -> Dataset:
        groups = respell(self.table[self.group])
        self.z = groups.fillna("(no group)")
        if not is_numeric_dtype(self.table[self.group]):
            self.table[self.group] = self._groups(groups)
        if not is_numeric_dtype(self.table[self.label]):
            self.table[self.label] = self._labels()
        self._handle_missing([self.label, self.group], fill=False)
        self._read_features()
        self._handle_missing(self.features, fill=self.missing == "fill")

        frame = self.table.infer_objects().set_axis(self.index[self.table.index])
        for name in self.label, self.group:  # the group 2, not 2.0
            if frame[name].dtype == float and frame[name].abs().max() < 1e15:
                frame[name] = frame[name].astype(float if (frame[name] % 1).any() else int)
        y, z = frame[self.label], frame[self.group].copy()
        encode_groups(f"group={self.group!r}", z)
        _, codes = encode_labels(f"label={self.label!r}", y, _as_in(y, pos_label))
        features = frame[self.features]
        widths = {n: 1 if is_numeric_dtype(c) else c.nunique() - 1 for n, c in features.items()}
        if not sum(widths.values()):
            raise ValueError(" ".join(["No column is left to be a feature.", *self.notes]))
        widest = max(widths, key=widths.__getitem__)
        _refuse_wide(sum(widths.values()), f"With {widths[widest]} from {widest!r}, X would have")
        if self.notes:
            warnings.warn("\n".join(self.notes), stacklevel=3)
        y = pd.Series(codes, frame.index, name=self.label)
        return Dataset(one_hot(features), y, z, frame, notes=tuple(self.notes))

    def _by_group(self, rows: pd.Series) -> str:
        """How many of `rows` are true, in all and in each group."""
        counts = Counter(self.z[rows.index[rows]])
        parts = [f"{group!r}: {count}" for group, count in sorted(counts.items())]
        return f"{rows.sum()} row(s) ({', '.join(parts[:10])}{', ...' * (len(parts) > 10)})"

    def _note_spellings(self, name: Any, text: pd.Series) -> None:
        """Say which spellings of a column were merged when it was respelt as `text`."""
        typed = self.table[name]
        spellings = Counter(fold(cell) for cell in set(map(str, typed.dropna().tolist())))
        if several := {value for value, n in spellings.items() if value and n > 1}:
            merged = text.str.casefold().isin(several) & (typed.map(str) != text)
            self.notes.append(
                f"Column {name!r}: merged {listed(typed[merged].unique())} into "
                f"{listed(text[merged].unique())} in {self._by_group(merged)}."
            )

    def _groups(self, text: pd.Series) -> pd.Series:
        numbers = Numbers(self.table[self.group])
        if numbers.marks and not numbers.unit:
            z = numbers.values({numbers.marks[0]})
            if z.count() == text.count():  # else a group "NA" would be lost
                if (merged := text.groupby(z).transform("nunique") > 1).any():
                    self.notes.append(
                        f"Column {self.group!r}: merged {listed(text[merged].unique())}, which "
                        f"are equal as numbers, in {self._by_group(merged)}."
                    )
                return z
        self._note_spellings(self.group, text)
        names = text.dropna().unique()
        if blanks := [name for name in names if NO_NUMBER.fullmatch(name.casefold())]:
            self.notes.append(
                f"Column {self.group!r}: kept {listed(blanks)} as a group, in "
                f"{self._by_group(text.isin(blanks))}. If it means 'not known', empty those cells."
            )
        letters = Counter(map(_letters, names))
        if alike := [name for name in names if letters[_letters(name)] > 1]:
            self.notes.append(
                f"Column {self.group!r}: {listed(alike)} look alike but were kept apart, in "
                f"{self._by_group(text.isin(alike))}. If they are one group, spell them the same."
            )
        return text

    def _labels(self) -> pd.Series:
        numbers = Numbers(self.table[self.label])
        if numbers.marks and numbers.unit in ("", "truth"):
            return numbers.values({numbers.marks[0]})
        y = respell(self.table[self.label])
        self._note_spellings(self.label, y)
        # "None" is a label beside "Some", and a missing one beside "yes" and "no".
        blanks = [name for name in y.dropna().unique() if NO_NUMBER.fullmatch(name.casefold())]
        return y.mask(y.isin(blanks)) if y.nunique() - len(blanks) >= 2 else y

    def _read_features(self) -> None:
        typed = [name for name in self.features if not is_numeric_dtype(self.table[name])]
        numbers = {name: Numbers(self.table[name]) for name in typed}
        shown = {n.marks[0] for n in numbers.values() if len(n.marks) == 1}
        likely = {self.decimal} if self.decimal else shown
        for name in list(self.features):
            if name not in numbers:
                column = self.table[name].astype(float)
            elif numbers[name].marks:
                column = numbers[name].values(likely, plain=self.plain)
            else:
                column = respell(self.table[name])
            strays = numbers[name].strays if name in numbers else []
            banded = column.nunique() <= min(MOST_BANDS, len(column) / 2)
            if strays and not banded and not _ID_NAME.fullmatch(str(name)):
                raise ValueError(
                    f"Column {name!r} holds numbers, but also {listed(strays)} "
                    f"({self._where(self.table[name].isin(strays))}). Mend or empty those cells, "
                    f"or pass ignore=[{name!r}]."
                )
            if reason := _why_useless(column):
                self.features.remove(name)
                self.notes.append(f"Column {name!r} was left out: {reason}.")
            elif is_numeric_dtype(column):
                column = column.where(np.isfinite(column))
            else:
                self._note_spellings(name, column)
                if strays:
                    self.notes.append(f"Column {name!r} is read as text, for {listed(strays)}.")
            self.table[name] = column

    def _where(self, rows: pd.Series) -> str:
        return f"{self.index.name or 'row'} {listed(self.index[rows.index[rows]])}"

    def _handle_missing(self, names: list[Any], *, fill: bool) -> None:
        empty = self.table[names].isna()
        rows = empty.any(axis=1)
        if rows.any():
            columns = ", ".join(f"{n} in {name!r}" for name, n in empty.sum().items() if n)
            found = f"{self._by_group(rows)} with missing values ({columns})"
            if self.missing == "refuse":
                raise ValueError(
                    f"The table has {found}: see {self._where(rows)}. Pass missing='drop' or "
                    "missing='fill', or mend them; delete any row of totals, units or remarks."
                )
            self.notes.append(f"{'Filled' if fill else 'Dropped'} {found}.")
            if sparse := [n for n in self.features if n in names and empty[n].mean() > 0.5]:
                self.notes.append(f"Most cells are empty in {listed(sparse)}: consider ignore=.")
            if fill:
                for name, column in self.table[names].items():
                    value = column.median() if is_numeric_dtype(column) else "(missing)"
                    self.table[name] = column.where(column.notna(), value)
            else:
                self.table = self.table[~rows].copy()
        if self.table.empty:
            raise ValueError(" ".join(["The table has no complete row of data.", *self.notes]))


def _find(argument: str, name: Any, frame: pd.DataFrame) -> Any:
    """The column called `name`, whatever its case and spaces."""
    columns = {fold(column): column for column in frame}
    if fold(name) not in columns:
        raise ValueError(
            f"{argument}={name!r} is not a column; there are {listed(frame.columns, most=30)}."
        )
    return columns[fold(name)]


def _refuse_wide(width: int, subject: str) -> None:
    if width > MOST_COLUMNS:
        raise ValueError(
            f"{subject} {width:,} columns; the limit is {MOST_COLUMNS}. Leave some out."
        )


def _as_in(y: pd.Series, pos_label: Any) -> Any:
    """`pos_label` as the cleaned labels spell it."""
    if pos_label is None:
        return None
    if is_numeric_dtype(y):
        typed = Numbers(pd.Series([tidy(pos_label)]))
        return typed.values({"."}).item() if typed.marks else pos_label
    return {fold(value): value for value in y.unique()}.get(fold(pos_label), pos_label)


def _letters(name: str) -> str:
    """A name without its accents, spaces and full stops."""
    return re.sub(
        r"[\u0300-\u036f\s.,;_]|(?<=\w)-(?=\D)", "", unicodedata.normalize("NFKD", name).casefold()
    )


def _why_useless(column: pd.Series) -> str | None:
    values = column.dropna()
    if is_numeric_dtype(column):
        values = values[np.isfinite(values)]
    n, distinct = len(values), values.nunique()
    if n == 0:
        return "it is empty"
    varied = distinct > max(5, n / 2)
    if is_numeric_dtype(column):
        counts_rows = varied and distinct == n and values.max() < values.min() + 1.1 * n
        named = distinct > n / 2 and _ID_NAME.fullmatch(str(column.name))
        identifier = (counts_rows or named) and (values % 1 == 0).all()
        return "it looks like an identifier" if identifier else None
    if sum(bool(_DATE.fullmatch(value)) for value in values.unique()) > distinct / 2:
        return "it holds dates, which you could turn into a number such as an age"
    return "it looks like an identifier or free text, as few values repeat" if varied else None
