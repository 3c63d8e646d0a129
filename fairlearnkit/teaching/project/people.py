"""From a file's cells to the people who can be audited, or to the reason why nobody can."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from fairlearnkit.datasets.cells import Numbers, blanks_in, fold, respell, spelt_as
from fairlearnkit.datasets.columns import find_column, one_or_more
from fairlearnkit.datasets.dataset import Dataset
from fairlearnkit.datasets.draft import Draft
from fairlearnkit.datasets.encoding import encode
from fairlearnkit.teaching.project import categories
from fairlearnkit.validation import listed

FEWEST = 30  # people behind a rate: its 95% interval can still reach ±0.17
MOST_GROUPS = 10  # that one picture can show
COUNTED = {"selection_rate": [0, 1], "fpr": [0], "fnr": [1]}  # the labels in a rate's denominator
ENCODING = ("ignore", "keep", "count", "decimal")
NEARLY_ALL = 0.9  # of one label's cells: if so many are empty, the emptiness tells the label
MERGING = "regroup={'old name': 'new name'}"


class Refusal(ValueError):
    """A fault with its cure, and apart from them any notes on the rows that were lost."""

    def __init__(self, problem: str, notes: list[str]) -> None:
        super().__init__(problem)
        self.notes = notes


def regrouped(cells: pd.DataFrame, group: Any, regroup: Any) -> tuple[pd.DataFrame, list[str]]:
    """The table with its groups renamed, and a note on each change."""
    if regroup is None:
        return cells, []
    if not isinstance(regroup, Mapping) or any(map(is_list_like, regroup.values())):
        raise ValueError(f"regroup must be a dict, as in {MERGING}; got {regroup!r}.")
    if not regroup:
        return cells, []
    name = find_column("group", group, cells)
    typed = respell(cells[name])
    groups = cells[name].astype(object)  # not respelt: the encoder does that, and notes it
    kept, notes = pd.Series(True, cells.index), []
    for old, new in regroup.items():
        rows = spelt_as(cells[name], old)
        if not rows.any():
            held = listed(typed.dropna().unique())
            raise ValueError(f"regroup names {old!r}, but {name!r} holds {held}.")
        if new is None:
            kept &= ~rows
            notes.append(f"Dropped the group {old!r}, in {rows.sum():,} of the table's rows.")
        else:
            groups = groups.mask(rows, str(new))
            notes.append(f"Regrouped {old!r} as {new!r}, in {rows.sum():,} of the table's rows.")
    if not kept.any():
        raise ValueError("regroup drops every row. Give None only to the groups to leave out.")
    merged = cells.copy()
    merged[name] = groups
    return merged[kept], notes


def people_to_audit(
    read: Callable[[str], Dataset], cells: pd.DataFrame, metric: str, options: dict[str, Any]
) -> Dataset:
    """The people to audit. All are seen before any is dropped, which could hide a whole label."""
    missing, everyone = options["missing"], read("fill")
    has_empty_cells = any(note.startswith("Filled") for note in everyone.notes)
    if has_empty_cells:
        _refuse_telling_blanks(everyone, cells, options)
    enough = _with_enough_people(everyone, metric)
    if missing not in ("drop", "fill"):
        return _with_enough_people(read(missing), metric)
    if not has_empty_cells:
        return enough
    if missing == "fill":
        filling = "An empty cell was given its column's median, or '(missing)' if that holds text."
        return replace(enough, notes=(*enough.notes, filling))
    try:
        return _with_enough_people(read(missing), metric)
    except Refusal as refusal:
        fault = str(refusal).partition(". ")[0].rstrip(".")  # without its cure, which is not ours
        raise Refusal(
            "The file has enough people, but not once the rows with an empty cell are dropped. "
            'Pass missing="fill", or put the emptiest column in ignore=.',
            [*refusal.notes, f"{fault}."],
        ) from None


class Reader:
    """Gives what `load_table` does, but each row keeps its line. `draft` is the latest reading."""

    def __init__(
        self, cells: pd.DataFrame, separator: str, notes: list[str], given: dict[str, Any]
    ) -> None:
        named = [given.get(option) for option in ("label", "group", "count")]
        named += [name for key in ("ignore", "keep") for name in one_or_more(given.get(key, []))]
        left_out = categories.too_varied(cells, named)
        self.cells, self.notes = cells.drop(columns=list(left_out)), [*notes, *left_out.values()]
        self.separator, self.given = separator, given

    def __call__(self, missing: str) -> Dataset:
        given = self.given
        options = {name: given[name] for name in ENCODING if name in given}
        label, group = given["label"], given["group"]
        draft = Draft(
            self.cells, label, group, missing=missing, separator=self.separator, **options
        )
        draft.notes += self.notes
        self.draft = draft
        try:
            return encode(draft, given["pos_label"], relabel=given.get("relabel"))
        except ValueError as error:
            raise _refusal(str(error), draft) from None


def _refusal(message: str, draft: Draft) -> Refusal:
    """The reader's message, with its fault first and a cure that the project lesson has."""
    problem = message.removeprefix(" ".join(draft.losses)).lstrip()
    if problem.startswith("relabel names"):
        problem += f" relabel is for the label only. To merge groups, pass {MERGING}."
    if problem.startswith("group=") and "looks continuous" in problem:
        cure = "To compare bands of it, add a column of bands: edit the file and upload it again."
        problem = f"{problem.partition(' rows. ')[0]} rows. {cure}"
        problem += _or_shorten(draft.z)
    return Refusal(problem, draft.losses)


def _or_shorten(groups: pd.Series) -> str:
    """Further advice for too many groups, unless they are measurements."""
    is_code = not Numbers(groups).marks or categories.POSTCODE.search(fold(groups.name))
    advice = categories.advice_to_shorten(groups, MOST_GROUPS) if is_code else ""
    return advice and f" {advice}"


def _label(data: Dataset, code: int) -> Any:
    """The label 0 or 1, as the file spells it."""
    return data.frame[data.y.name][data.y == code].tolist()[0]


def _refuse_telling_blanks(data: Dataset, cells: pd.DataFrame, options: dict[str, Any]) -> None:
    """Refuse a feature that is filled in for one label only, unless it is named in `keep`."""
    ignored, kept = (one_or_more(options.get(key, [])) for key in ("ignore", "keep"))
    telling = {}
    for name in cells:
        is_feature = any(each == name or each.startswith(f"{name}=") for each in data.X)
        if not is_feature or fold(name) in map(fold, kept):
            continue
        text = respell(cells.loc[data.y.index, name])
        empty = (text.isna() | text.isin(blanks_in(text))).groupby(data.y)
        shares, counts, sizes = empty.mean(), empty.sum(), empty.size()
        if shares.max() >= NEARLY_ALL and shares.min() < 0.5:
            code = int(shares.idxmax())
            telling[name] = (
                f"{name!r} gives the label away: it is empty for {counts[code]:,} of the "
                f"{sizes[code]:,} people with the label {_label(data, code)!r}, and for "
                f"{counts[1 - code]:,} of the other {sizes[1 - code]:,}."
            )
    if telling:
        first, *others = telling
        likewise = f" The same goes for {listed(others, most=30)}." * bool(others)
        raise ValueError(
            f"{telling[first]}{likewise} Pass ignore={[*ignored, *telling]}, unless it is known "
            f'before the outcome: then pass keep={[*kept, first]} and missing="fill".'
        )


def _with_enough_people(data: Dataset, metric: str) -> Dataset:
    """The data without any group whose rate would be mostly noise, and so would decide the gap."""
    behind = data.y.isin(COUNTED[metric]).groupby(data.z).sum()
    large, small = behind[behind >= FEWEST], behind[behind < FEWEST]
    if len(behind) > MOST_GROUPS and not 2 <= len(large) <= MOST_GROUPS:
        raise ValueError(
            f"The column {data.z.name!r} makes {len(behind):,} groups. Name another, or merge its "
            f"values into at most {MOST_GROUPS}, such as bands of age, with {MERGING}."
            + _or_shorten(data.z)
        )
    who = {"fpr": " with the negative label", "fnr": " with the positive label"}.get(metric, "")
    sizes = ", ".join(f"{name!r} has {n}" for name, n in small.head(MOST_GROUPS).items())
    sizes += f", and {len(small) - MOST_GROUPS} more" * (len(small) > MOST_GROUPS)
    lacking = f"a group needs {FEWEST} people{who}, but {sizes}"
    kept = data.z.isin(large.index)
    rarer, code = min((int((data.y[kept] == code).sum()), code) for code in (0, 1))
    if len(large) < 2:
        reason = f"Too few people to compare: {lacking}. With so few, a rate is mostly noise."
        step = "Add rows, or name another group column."
        if len(behind) > 2:  # merging two would leave nothing to compare
            step = f"Merge small groups with {MERGING}, name another group column, or add rows."
    elif rarer < FEWEST:
        reason = f"Too few people to learn from: each label needs {FEWEST}, but "
        reason += f"{_label(data, code)!r} has {rarer}."
        step = "Add rows, such as another year's, and report only counts until then."
    else:
        merge = f"If one is another spelling of a larger group, pass {MERGING}."
        note = f"Left out: {lacking}. Nothing below speaks for them. {merge}"
        left_out = [] if small.empty else [note]
        parts = {name: getattr(data, name)[kept] for name in ("X", "y", "z", "frame")}
        return replace(data, **parts, notes=(*data.notes, *left_out))
    plan = 'Meanwhile you can plan a larger study under "Going further", which needs no data.'
    losses = [note for note in data.notes if note.startswith("Dropped")]  # they may be the cause
    raise Refusal(f"{reason} {step} {plan}", losses)
