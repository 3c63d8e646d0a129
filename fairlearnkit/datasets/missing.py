"""Refuse, fill or drop the rows that have an empty cell."""

from typing import Any

from pandas.api.types import is_numeric_dtype

from fairlearnkit.datasets.draft import Draft


def leave_out_mostly_empty(draft: Draft) -> None:
    """Such a column would cost most of the people, and leave the few who are unusual."""
    for name in list(draft.features):
        empty = draft.table[name].isna()
        if empty.mean() > 0.5 and name not in draft.keep:
            advice = "To use it, pass missing='fill'"
            draft.leave_out(name, f"it is empty in {draft.by_group(empty)}. {advice}")


def handle_missing(draft: Draft, names: list[Any], *, fill: bool) -> None:
    empty = draft.table[names].isna()
    rows = empty.any(axis=1)
    if not rows.any():
        return
    columns = ", ".join(f"{n} in {name!r}" for name, n in empty.sum().items() if n)
    found = f"{draft.by_group(rows)} with missing values ({columns})"
    if draft.missing == "refuse":
        raise ValueError(
            f"The table has {found}: see {draft.where(rows)}. Pass missing='drop' or "
            "missing='fill', correct them, or name a feature in ignore=; delete any row of "
            "totals, units or remarks."
        )
    if fill:
        draft.notes.append(f"Filled {found}.")
        draft.filled = draft.index[rows.index[rows]]
        for name, column in draft.table[names].items():
            value = column.median() if is_numeric_dtype(column) else "(missing)"
            draft.table[name] = column.where(column.notna(), value)
        return
    unasked = empty[[name for name in names if name in draft.features and name not in draft.keep]]
    if unasked.any(axis=1).mean() > 0.5:
        raise ValueError(
            f"The table has {found}, so dropping them would lose most of its people. Pass "
            f"missing='fill', or leave one out with ignore=[{unasked.sum().idxmax()!r}]."
        )
    draft.note_loss(f"Dropped {found}.")
    draft.drop(empty)
