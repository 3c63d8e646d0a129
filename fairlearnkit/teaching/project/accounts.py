"""What became of each row and column of a student's file, in a form that shows no person's row."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from fairlearnkit.datasets.cells import respell
from fairlearnkit.datasets.dataset import Dataset
from fairlearnkit.teaching.project.rare_values import FEWEST_QUOTED, withheld
from fairlearnkit.validation import listed

MOST_NAMED = 12  # groups; any others share a line, as do the rare ones
LEFT_OUT = re.compile(r"Column (?P<name>.+?) was left out: (?P<reason>[^.]+)\..*")
SMALL_GROUPS = re.compile(r"(?<=^Left out: )a group needs (.+?), but .*", re.DOTALL)
ADVICE = re.compile(r"\. (If|To use|Pass) .*")


def rows_by_group(
    typed: pd.Series, regrouped: pd.Series, data: Dataset, filled: pd.Index
) -> pd.DataFrame:
    """How many rows of each group were read, dropped, kept, and kept with a cell filled in.

    `typed` is the group's column in the file, and `regrouped` what the student made of it. Every
    index holds the file's line numbers.
    """
    groups = respell(regrouped.reindex(typed.index).where(typed.index.isin(regrouped.index), typed))
    kept = data.z[~data.z.index.duplicated()].map(str)  # a line may count many people
    as_cleaned = dict(zip(groups[kept.index], kept))  # such as 2 for 2.0
    groups = groups.map(lambda group: as_cleaned.get(group, group)).fillna("(no group)")
    commonest = groups.value_counts().head(MOST_NAMED)
    named = {*kept, "(no group)", *commonest.index[commonest >= FEWEST_QUOTED]}
    groups = groups.where(groups.isin(named), "(other groups)")

    is_kept = typed.index.isin(kept.index)
    is_filled = is_kept & typed.index.isin(filled)
    fates = {"read": 1, "dropped": ~is_kept, "kept": is_kept, "of those, filled": is_filled}
    return pd.DataFrame(fates, typed.index).groupby(groups.rename("group")).sum()


def note_on_repeats(cells: pd.DataFrame) -> list[str]:
    """Two people can be alike in every feature, but not in a column that tells all others apart."""
    distinct = cells.drop_duplicates()
    repeats = len(cells) - len(distinct)
    if not repeats:
        return []
    identifier = next((name for name in cells if distinct[name].is_unique), None)
    if identifier is None:
        return []
    return [
        f"{repeats:,} row(s) repeat another exactly, even in {identifier!r}, and were kept. The "
        "intervals take each row for a new person. If they are copies, delete them from the file."
    ]


def gathered(notes: Sequence[str]) -> list[str]:
    """The notes, with one for all the columns that were left out for the same reason."""
    alike: dict[str, list[re.Match[str]]] = {}
    for left_out in filter(None, map(LEFT_OUT.fullmatch, notes)):
        alike.setdefault(left_out["reason"], []).append(left_out)
    replaced: dict[str, str] = {}
    for reason, found in alike.items():
        if len(found) > 1:
            names = ", ".join(left_out["name"] for left_out in found)
            advice = " If one is a feature, name it in keep=." * ("keep=" in found[0].string)
            replaced |= {
                left_out.string: f"Left out {names}: each{reason.removeprefix('it')}.{advice}"
                for left_out in found
            }
    return list(dict.fromkeys(replaced.get(note, note) for note in notes))


def notes_to_share(
    notes: Sequence[str], columns: Sequence[Any], rare: Collection[str]
) -> list[str]:
    """The notes without their advice, the `rare` values, or any cell of these `columns`."""
    shared = []
    tidied: dict[Any, None] = {}
    for note in notes:
        about = [name for name in columns if note.startswith(f"Column {name!r}")]
        if about and not LEFT_OUT.fullmatch(note) and "stands twice" not in note:
            tidied[about[0]] = None
        else:
            # The count behind a small group's error rate can give all its labels away.
            note = SMALL_GROUPS.sub(r"each group with under \1. Nothing speaks for them.", note)
            shared.append(withheld(note, rare))
    if tidied:
        names = listed(tidied, most=30)
        shared.append(f"The notebook has notes on the spellings or the codes in {names}.")
    return [ADVICE.sub(".", note) for note in gathered(shared)]
