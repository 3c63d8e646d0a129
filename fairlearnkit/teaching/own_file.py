"""Open a student's file for the project, or say in a sentence what stands in the way.

Nothing here raises for a fault in the file or in the answers about it, and nothing is guessed.
"""

import difflib
import hashlib
import os
import textwrap
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairlearnkit.datasets import load_adult
from fairlearnkit.datasets.cells import fold, respell
from fairlearnkit.datasets.columns import with_blanks, without_copies
from fairlearnkit.datasets.dataset import Dataset
from fairlearnkit.datasets.reader import read_cells
from fairlearnkit.teaching.project import accounts, categories, reach
from fairlearnkit.teaching.project.people import (
    COUNTED,
    ENCODING,
    MOST_GROUPS,
    Reader,
    Refusal,
    people_to_audit,
    regrouped,
)
from fairlearnkit.teaching.project.rare_values import rare_values
from fairlearnkit.validation import check_number, listed

READING = ("skiprows", "names", "sheet", "encoding")
CLEANING = (*ENCODING, "na_values", "relabel", "regroup", "shorten", "missing")
STAND_IN = "Stand-in, not your data (3,000 people from Adult)"
QUESTIONS = {
    "label": "label= (the column that a model should predict)",
    "pos_label": "pos_label= (the value of it that means 'selected')",
    "group": "group= (the column of groups to compare)",
}


@dataclass(frozen=True, eq=False)
class Project:
    """A project's people, or the reason why it has none yet.

    Attributes
    ----------
    problem : str
        What stands in the way, and what to do next. It is empty if all is well.
    title : str
        Whose data these are, with their label and group.
    metric : str
        The rate to be compared.
    train, test : Dataset or None
        The working rows and the rows to lock away, standardised. None if there is a problem.
    is_stand_in : bool
        Whether the people are the bundled stand-in's.
    limit : float or None
        The largest gap that the student would accept.
    rows : DataFrame or None
        How many of each group's rows were read, dropped, kept and filled.
    features, unused : tuple of str
        The file's columns that the model sees, and the others but the label and the group.
    notes : tuple of str
        What was changed, in words that quote no cell of a feature, and no rare value.
    settings : dict
        What was asked for, with the file's name and SHA-256.
    rare : frozenset of str
        The values that so few rows hold that a report must not quote them.
    """

    problem: str = ""
    title: str = ""
    metric: str = "selection_rate"
    train: Dataset | None = None
    test: Dataset | None = None
    is_stand_in: bool = False
    limit: float | None = None
    rows: pd.DataFrame | None = None
    features: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    rare: frozenset[str] = frozenset()


def open_project(
    path: str | os.PathLike[str] | None,
    *,
    label: str | None = None,
    pos_label: Any = None,
    group: str | None = None,
    metric: str = "selection_rate",
    limit: float | None = None,
    random_state: int = 0,
    **options: Any,
) -> Project:
    """Read and split a table, and print what was done or what is still needed.

    Parameters
    ----------
    path : str, path or None
        A CSV, TSV or xlsx file. None takes the stand-in, unless a column has been named.
    label : str, optional
        The column to predict. A file is not used until this and the next two are given.
    pos_label : object, optional
        The label that counts as 1.
    group : str, optional
        The column of groups. A group with under 30 people behind its rate is left out, and noted.
    metric : {"selection_rate", "fpr", "fnr"}, default "selection_rate"
        The rate to be compared.
    limit : float, optional
        The largest gap to accept, between 0 and 1. The output says how many people that takes.
    random_state : int, default 0
        Seeds the split, which locks 30% of the rows away.
    **options : dict
        The other options of `fairlearnkit.datasets.load_table`. `missing` is "drop" by default.
        There are two more. `regroup` renames groups and so merges them, as in ``{"F": "Female"}``;
        a new name of None drops the rows. `shorten` keeps a column's first characters, as in
        ``{"postcode": 2}``.

    Returns
    -------
    Project
        With either its `train` and `test` rows, or a `problem`.

    Examples
    --------
    >>> project = open_project("no-such-table.csv")
    ✗ There is no file 'no-such-table.csv'. Upload it ...
    >>> project.train is None
    True
    """
    answers = {"label": label, "pos_label": pos_label, "group": group}
    options, cells = {"missing": "drop", **options}, None
    try:
        if unknown := set(options) - {*READING, *CLEANING}:
            known = ", ".join(map(repr, [*READING, *CLEANING]))
            raise ValueError(f"There is no option {listed(unknown)}. The options are {known}.")
        if not isinstance(metric, str) or metric not in COUNTED:
            raise ValueError(f"metric must be one of {listed(COUNTED)}; got {metric!r}.")
        if limit is not None:
            check_number("limit", limit, 0, 1, strict=True)
        with warnings.catch_warnings(action="ignore"):  # the same words are in the notes
            if path is None:
                source, cells, separator, notes = STAND_IN, _stand_in(answers), ",", list[str]()
                answers = {"label": "income", "pos_label": ">50K", "group": "sex"}
            else:
                cells, separator, notes = _cells(path, [label, group], options)
                if unanswered := [QUESTIONS[name] for name in answers if answers[name] is None]:
                    raise ValueError(f"The file was read. Now fill in {', '.join(unanswered)}.")
                source = Path(path).name
            cells, copies = without_copies(cells)
            notes += copies + ([] if options.get("count") else accounts.note_on_repeats(cells))
            as_typed, cells = cells, with_blanks(cells, options.get("na_values"))
            cells, shortenings = categories.shortened(cells, options.get("shorten"))
            merged, changes = regrouped(cells, answers["group"], options.get("regroup"))
            reader = Reader(merged, separator, notes + shortenings + changes, answers | options)
            data = people_to_audit(reader, cells, metric, options)
        name = data.z.name
        rows = accounts.rows_by_group(cells[name], merged[name], data, reader.draft.filled)
        if options.get("count"):  # the people of one line would share their index
            parts = {n: getattr(data, n).reset_index(drop=True) for n in ("X", "y", "z", "frame")}
            data = replace(data, **parts)
        train, test = data.split(random_state=random_state)
    except ValueError as error:
        _say(f"✗ {error}")
        for note in error.notes if isinstance(error, Refusal) else []:
            _say(f"Note: {note}")
        if cells is not None:
            print(f"\n{_survey(cells)}")
        return Project(problem=str(error))

    title = "{}: {label} = {pos_label}, by {group}".format(source, **answers)
    _say(f"✓ {title}")
    kept = "people" if options.get("count") else f"of {len(cells):,} rows"
    _say(f"Kept {len(data.y):,} {kept}, and locked {len(test.y):,} of them away.")
    for name, y in data.y.groupby(data.z):
        _say(f"  {name}: {len(y):,} people, {y.mean():.1%} with the positive label")
    features = reader.draft.features
    others = [name for name in cells if name not in (data.y.name, data.z.name)]
    _say(f"Features: {listed(features, most=30)}.")
    for note in accounts.gathered(data.notes):
        _say(f"Note: {note}")
    # A model selects about as many people as have the label. Its error rates are not yet known.
    guess = train.y.mean() if metric == "selection_rate" else None
    _say(f"Size: {reach.of_the_split(train, test, metric, guess, limit)}")
    rare = rare_values(as_typed, cells, data, options)
    return Project(
        title=title,
        metric=metric,
        train=train,
        test=test,
        is_stand_in=path is None,
        limit=limit,
        rows=rows,
        features=tuple(features),
        unused=tuple(name for name in others if name not in features),
        notes=tuple(accounts.notes_to_share(data.notes, others, rare)),
        settings=_identity(path) | answers | {"metric": metric, "limit": limit} | options,
        rare=frozenset(rare),
    )


def _identity(path: Any) -> dict[str, Any]:
    """Which file it is, without the folders that it lies in."""
    if path is None:
        return {"path": None}
    content = Path(path).expanduser().read_bytes()
    return {"path": Path(path).name, "SHA-256": hashlib.sha256(content).hexdigest()}


def _say(text: str) -> None:
    print(textwrap.fill(text, 90, subsequent_indent="  ", break_on_hyphens=False))


def _stand_in(answers: dict[str, Any]) -> pd.DataFrame:
    """Part of Adult, made untidy so that there are notes to read."""
    if any(answer is not None for answer in answers.values()):
        raise ValueError(
            "You have named a label or a group, but no file. Put your file's name in path=, or "
            "set label, pos_label and group back to None for the stand-in."
        )
    columns = ["age", "education-num", "capital-gain", "hours-per-week", "sex", "income"]
    everyone = load_adult().frame.head(3000)
    married = everyone["marital-status"].str.startswith("Married")
    frame = everyone[columns].assign(married=np.where(married, "yes", "no"))
    frame.insert(0, "record id", range(len(frame)))
    frame["sex"] = frame["sex"].mask(frame["record id"] % 200 == 0, frame["sex"].str.upper())
    frame["age"] = frame["age"].mask(frame["record id"] % 250 == 4)
    return frame


def _cells(
    path: Any, names: list[str | None], options: dict[str, Any]
) -> tuple[pd.DataFrame, str, list[str]]:
    """The file as typed. If the names do not single out a sheet, the reader asks which is meant."""
    if isinstance(path, str | os.PathLike) and not os.path.exists(os.path.expanduser(path)):
        near = difflib.get_close_matches(os.fspath(path), os.listdir(), n=1, cutoff=0.7)
        raise ValueError(
            f"There is no file {os.fspath(path)!r}. Upload it to this notebook's folder, and give "
            "its whole name, with .csv or .xlsx." + "".join(f" Did you mean {n!r}?" for n in near)
        )
    reading: dict[str, Any] = {name: options.get(name) for name in READING}
    given = [name for name in names if name is not None]
    try:
        read = read_cells(path, given, **reading)
        if set(map(fold, given)) <= set(map(fold, read[0])):
            return read
        return read_cells(path, **reading)
    except ValueError as error:
        if str(error).startswith("sheet must"):
            raise ValueError(f"Which sheet holds your people? In the call, {error}") from None
        raise


def _survey(cells: pd.DataFrame) -> str:
    """A line for each column. Values are shown only if they are few, so names stay out of it."""
    lines = [f"The table has {len(cells):,} rows, and these columns:"]
    for name, column in cells.items():
        counts = respell(column).value_counts()
        words = f"{len(counts):,} different values"
        if 0 < len(counts) <= min(MOST_GROUPS, len(cells) / 2):
            words = ", ".join(f"{value[:30]!r} ({n:,})" for value, n in counts.items())
        if empty := len(cells) - counts.sum():
            words += f"; {empty:,} empty"
        lines += textwrap.wrap(f"  {name!r}: {words}", 90, subsequent_indent="      ")
    return "\n".join(lines)
