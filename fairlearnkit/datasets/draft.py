"""A table on its way to becoming a data set, and the notes on what has been done to it."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd

from fairlearnkit.datasets.cells import blanks_in, garbled_twins
from fairlearnkit.datasets.columns import find_all, find_column, with_blanks, without_copies
from fairlearnkit.datasets.rows import MOST_COLUMNS
from fairlearnkit.validation import check_choice, listed

MOST_LISTED = 10  # groups or labels that a message counts one by one


class Draft:
    """The cells as they stand, the part that each column plays, and the notes so far."""

    z: pd.Series  # each row's group, for counting the rows that a change touches

    def __init__(
        self,
        frame: pd.DataFrame,
        label: Any,
        group: Any,
        *,
        missing: str,
        ignore: Iterable[Any] = (),
        keep: Iterable[Any] = (),
        count: Any = None,
        na_values: Any = None,
        decimal: str | None = None,
        separator: str = ",",
    ) -> None:
        check_choice("missing", missing, ("refuse", "drop", "fill"))
        if decimal is not None:
            check_choice("decimal", decimal, (".", ","))
        refuse_wide(frame.shape[1], "The table has")
        frame, self.notes = without_copies(frame)
        frame = with_blanks(frame, na_values)
        self.label = find_column("label", label, frame)
        self.group = find_column("group", group, frame)
        if self.label == self.group:
            raise ValueError(f"label and group are the same column, {self.label!r}.")
        self.count = None if count is None else find_column("count", count, frame)
        if self.count in (self.label, self.group):
            raise ValueError(f"count={count!r} names the label or the group.")
        self.ignore, self.keep = find_all("ignore", ignore, frame), find_all("keep", keep, frame)
        unused = {self.label, self.group, self.count, *self.ignore}
        if clash := unused & self.keep:
            raise ValueError(f"keep names {listed(clash)}, which is to be used in another way.")
        self.features = [name for name in frame if name not in unused]
        # Rows are counted from 0 here, because the caller's index may repeat.
        self.index, self.table = frame.index, frame.reset_index(drop=True)
        self.missing, self.decimal = missing, decimal
        self.plain = separator in (",", " ") and decimal is None  # 1.234 then shows decimals
        self.filled = self.index[:0]  # the rows in which an empty cell was given a value
        self.losses: list[str] = []  # the notes that can explain a later refusal

    def by_group(self, rows: pd.Series) -> str:
        """How many of `rows` are true, in all and in each group."""
        counts = Counter(self.z[rows.index[rows]])
        parts = [f"{group!r}: {count}" for group, count in sorted(counts.items())]
        more = ", ..." if len(parts) > MOST_LISTED else ""
        return f"{rows.sum()} row(s) ({', '.join(parts[:MOST_LISTED])}{more})"

    def where(self, rows: pd.Series) -> str:
        return f"{self.index.name or 'row'} {listed(self.index[rows.index[rows]])}"

    def note(self, name: Any, change: str, rows: pd.Series, advice: str = "") -> None:
        """Note a change to a column, if it touched any row."""
        if rows.any():
            note = f"Column {name!r}: {change} in {self.by_group(rows)}. {advice}"
            self.notes.append(note.strip())

    def note_loss(self, note: str) -> None:
        self.notes.append(note)
        self.losses.append(note)

    def note_spellings(self, name: Any, text: pd.Series) -> None:
        """Say which spellings of a column were merged when it was respelt as `text`."""
        if twins := garbled_twins(set(text.dropna())):
            raise ValueError(
                f"Column {name!r} holds both {twins[0]!r} and {twins[1]!r} "
                f"({self.where(text == twins[1])}), which is one value in two encodings, as when "
                "two files are joined. Save each as 'CSV UTF-8', and join them again."
            )
        typed = self.table[name].astype(object).map(str)
        merged = (typed != text) & (typed.groupby(text).transform("nunique") > 1)
        old, new = listed(typed[merged].unique()), listed(text[merged].unique())
        self.note(name, f"merged {old} into {new}", merged)

    def note_blanks(self, name: Any, text: pd.Series, kept_as: str) -> None:
        """NA can be Namibia, and None a level of schooling, so only the user can say."""
        blanks = blanks_in(text)
        advice = f"If that means 'not known', pass na_values={ {name: blanks} }."
        self.note(name, f"kept {listed(blanks)} as {kept_as},", text.isin(blanks), advice)

    def leave_out(self, name: Any, reason: str) -> None:
        self.features.remove(name)
        self.notes.append(f"Column {name!r} was left out: {reason}.")

    def drop(self, faults: pd.DataFrame) -> None:
        """Drop the rows with a fault in any column, and say if a whole label or group goes too."""
        kept = self.table[~faults.any(axis=1)].copy()
        for name in self.label, self.group:
            column = self.table[name]
            lost = column.notna() & ~column.isin(kept[name])
            if lost.any() and (cause := faults[lost].sum().idxmax()) != name:
                advice = f" Pass ignore=[{cause!r}] to keep them." if cause in self.features else ""
                self.note_loss(
                    f"No row is left whose {name!r} is {listed(column[lost].unique())}: column "
                    f"{cause!r} cost {faults[cause][lost].sum()} of the {lost.sum()}, at "
                    f"{self.where(lost & faults[cause])}.{advice}"
                )
        self.table = kept


def refuse_wide(width: int, subject: str, cure: str = "Leave some out.") -> None:
    if width > MOST_COLUMNS:
        raise ValueError(f"{subject} {width:,} columns; the limit is {MOST_COLUMNS}. {cure}")
