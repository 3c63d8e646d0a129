"""From a table of your own to features, labels and groups, with a note of every change."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from fairlearnkit.datasets.cells import Numbers, respell, spelt_as, tidy
from fairlearnkit.datasets.dataset import Dataset, one_hot
from fairlearnkit.datasets.draft import Draft, refuse_wide
from fairlearnkit.datasets.features import expand_counts, read_features, refuse_counts
from fairlearnkit.datasets.labels import (
    apply_relabel,
    clean_groups,
    clean_labels,
    refuse_a_ticked_label,
    refuse_third_label,
)
from fairlearnkit.datasets.missing import handle_missing, leave_out_mostly_empty
from fairlearnkit.validation import encode_groups, encode_labels

LARGEST_WHOLE = 1e15  # up to here a float holds every whole number


def from_frame(
    frame: pd.DataFrame,
    *,
    label: Any,
    group: Any,
    pos_label: Any = None,
    relabel: Mapping[Any, Any] | None = None,
    missing: str = "refuse",
    ignore: Iterable[Any] = (),
    keep: Iterable[Any] = (),
    count: Any = None,
    na_values: Any = None,
    decimal: str | None = None,
) -> Dataset:
    """A data set whose y and z are the columns `label` and `group`, and whose X is the rest.

    Text columns become one-hot; identifiers and dates are left out; spellings that differ in case
    or spaces are merged.

    Parameters
    ----------
    frame : DataFrame
        A row for each person, and at most 500 columns. It is not changed.
    label, group : str or int
        The names of the columns that become y and z, in any case.
    pos_label : object, optional
        The label that counts as 1. Needed when the labels are text.
    relabel : dict, optional
        Labels to replace, as in ``{"Pending": "Rejected"}``. A new label of None drops the rows.
        The old label "" stands for an empty cell.
    missing : {"refuse", "drop", "fill"}, default "refuse"
        What to do with rows that have an empty cell. "fill" gives numbers their median and text
        "(missing)", but drops a row without a label or a group.
    ignore : list of str, optional
        Columns to leave out of X, such as one that gives the label away.
    keep : list of str, optional
        Columns to have in X although they look like identifiers, free text or dates.
    count : str, optional
        The column that says how many people each row stands for, up to 200,000 in all.
    na_values : value, list or dict, optional
        Values that mean "not known", such as "?", as in pandas. A dict gives them by column.
    decimal : {".", ","}, optional
        The mark before decimals in numbers held as text, if the table does not show which it uses.

    Returns
    -------
    Dataset
        Its rows keep their index. Its `notes`, also given as a warning, list every change.

    Raises
    ------
    ValueError
        If a column is not found, a value is missing or a number is unclear, or unless two labels,
        two or more groups and a feature are left.

    Examples
    --------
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
    draft = Draft(
        frame,
        label,
        group,
        missing=missing,
        ignore=ignore,
        keep=keep,
        count=count,
        na_values=na_values,
        decimal=decimal,
    )
    return encode(draft, pos_label, relabel=relabel)


def encode(draft: Draft, pos_label: Any, *, relabel: Mapping[Any, Any] | None = None) -> Dataset:
    """Clean the group, the label and the features, in that order, and encode what is left."""
    groups = respell(draft.table[draft.group])
    draft.z = groups.fillna("(no group)")
    if not is_numeric_dtype(draft.table[draft.group]):
        draft.table[draft.group] = clean_groups(draft, groups)
    if relabel is not None:
        apply_relabel(draft, relabel)
    if not is_numeric_dtype(draft.table[draft.label]):
        draft.table[draft.label] = clean_labels(draft)
    refuse_a_ticked_label(draft)
    handle_missing(draft, [draft.label, draft.group], fill=False)
    read_features(draft)
    if draft.count is None:
        refuse_counts(draft)
    else:
        expand_counts(draft)
    if draft.missing != "fill":
        leave_out_mostly_empty(draft)
    handle_missing(draft, draft.features, fill=draft.missing == "fill")
    try:
        frame, y = _remaining(draft, pos_label)
    except ValueError as error:
        raise ValueError(" ".join([*draft.losses, str(error)])) from None
    X = _one_hot(draft, frame[draft.features])
    if draft.notes:
        warnings.warn("\n".join(draft.notes), stacklevel=3)
    return Dataset(X, y, frame[draft.group].copy(), frame, notes=tuple(draft.notes))


def _remaining(draft: Draft, pos_label: Any) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that are left and their labels as 0 or 1, if an audit can use them."""
    if draft.table.empty:
        raise ValueError("The table has no complete row of data.")
    frame = draft.table.infer_objects()
    for name in draft.label, draft.group:  # the group 2, not 2.0
        if frame[name].dtype == float and frame[name].abs().max() < LARGEST_WHOLE:
            frame[name] = frame[name].astype(float if (frame[name] % 1).any() else int)
    encode_groups(f"group={draft.group!r}", frame[draft.group])
    positive = _as_in(frame[draft.label], pos_label)
    refuse_third_label(draft, frame[draft.label], positive)
    _, codes = encode_labels(f"label={draft.label!r}", frame[draft.label], positive)
    frame.index = draft.index[frame.index]
    return frame, pd.Series(codes, frame.index, name=draft.label)


def _one_hot(draft: Draft, features: pd.DataFrame) -> pd.DataFrame:
    widths = {n: 1 if is_numeric_dtype(c) else c.nunique() - 1 for n, c in features.items()}
    if not sum(widths.values()):
        raise ValueError(" ".join(["No column is left to be a feature.", *draft.notes]))
    widest = max(widths, key=widths.__getitem__)
    cure = f"Leave some out: add {widest!r} to ignore=, and take it out of any keep=."
    refuse_wide(sum(widths.values()), f"With {widths[widest]} from {widest!r}, X would have", cure)
    return one_hot(features)


def _as_in(y: pd.Series, pos_label: Any) -> Any:
    """`pos_label` as the cleaned labels spell it."""
    if pos_label is None:
        return None
    if is_numeric_dtype(y):
        typed = Numbers(pd.Series([tidy(pos_label)]))
        return typed.values({"."}).item() if typed.marks else pos_label
    return next(iter(y[spelt_as(y, pos_label)]), pos_label)
