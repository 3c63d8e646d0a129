"""CSV, TSV and xlsx files as people really save them."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairlearnkit.datasets.cells import fold
from fairlearnkit.datasets.dataset import Dataset
from fairlearnkit.datasets.draft import Draft
from fairlearnkit.datasets.encoding import encode
from fairlearnkit.datasets.header import (
    ADVICE,
    as_frame,
    refuse_more_header_rows,
    row_numbers,
    skip_rule,
)
from fairlearnkit.datasets.rows import (
    MOST_BYTES,
    Row,
    filled_rows,
    refuse_large,
    text_rows,
    workbook_rows,
)

XLSX = b"PK\3\4"  # how a workbook begins, whatever the file's name
OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"  # an .xls file, or a workbook with a password


def load_table(
    path: str | os.PathLike[str],
    *,
    label: str,
    group: str,
    pos_label: Any = None,
    relabel: Mapping[Any, Any] | None = None,
    missing: str = "refuse",
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    count: str | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    skiprows: Any = None,
    names: Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a CSV, TSV or xlsx file, and encode it as `from_frame` does.

    Parameters
    ----------
    path : str or path
        A file of at most 50 MB, 200,000 rows and 500 columns.
    label, group : str
        The columns that become y and z. The header is the row that names them.
    pos_label : object, optional
        The label that counts as 1. Needed when the labels are text.
    relabel : dict, optional
        Labels to replace, as in ``{"Pending": "Rejected"}``. A new label of None drops the rows.
        The old label "" stands for an empty cell.
    missing : {"refuse", "drop", "fill"}, default "refuse"
        What to do with rows that have an empty cell. A label or a group is never filled.
    ignore : list of str, optional
        Columns to leave out of X, such as one that gives the label away.
    keep : list of str, optional
        Columns to have in X although they look like identifiers, free text or dates.
    count : str, optional
        The column that says how many people each row stands for, up to 200,000 in all.
    na_values : value, list or dict, optional
        Values that mean "not known", such as "?", as in pandas. A dict gives them by column.
    decimal : {".", ","}, optional
        The mark before decimals, if the file does not show which it uses.
    skiprows : int, list of int or callable, optional
        As in pandas: how many rows to pass over at the start, or which, counted from 0.
    names : list of str, optional
        The names of the columns, for a file that has no header.
    sheet : str, optional
        Which sheet of a workbook, if several have these columns.
    encoding : str, optional
        Needed only if the text is not UTF-8, UTF-16 or Western Windows (cp1252).

    Returns
    -------
    Dataset
        Its rows are numbered from 0. Its `notes`, also given as a warning, list every change.

    Raises
    ------
    ValueError
        If the file is past a limit or cannot be read with certainty, or as `from_frame` does.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder) / "hiring.csv"
    ...     _ = path.write_text("score;sex;hired\\n7,5;F;yes\\n6,25;M;no\\n", encoding="utf-16")
    ...     data = load_table(path, label="hired", group="sex", pos_label="yes")
    >>> data.X["score"].tolist(), data.y.tolist()
    ([7.5, 6.25], [1, 0])
    """
    table, separator, notes = read_cells(
        path, [label, group], skiprows=skiprows, names=names, sheet=sheet, encoding=encoding
    )
    draft = Draft(
        table,
        label,
        group,
        missing=missing,
        ignore=ignore,
        keep=keep,
        count=count,
        na_values=na_values,
        decimal=decimal,
        separator=separator,
    )
    draft.notes += notes
    data = encode(draft, pos_label, relabel=relabel)
    # Errors have named lines of the file; the result is the same wherever its rows stood.
    parts = {name: getattr(data, name).reset_index(drop=True) for name in ("X", "y", "z", "frame")}
    return replace(data, **parts)


def read_cells(
    path: str | os.PathLike[str],
    columns: Iterable[str] = (),
    *,
    skiprows: Any = None,
    names: Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> tuple[pd.DataFrame, str, list[str]]:
    """A file's cells as typed, by line and column name; its separator; and notes on the reading.

    `columns` are some that the header is known to hold.
    """
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"path={path!r} cannot be opened: {error}") from None
    refuse_large(len(content), MOST_BYTES, "bytes")
    if not content:
        raise ValueError("The file is empty.")
    if content.startswith(OLD_OR_LOCKED):
        raise ValueError("The file is neither xlsx nor text. Save it as xlsx, without a password.")

    wanted, is_skipped = set(map(fold, columns)), skip_rule(skiprows)
    row_of_line = {}

    def kept(rows: Iterable[Row], separator: str) -> Iterator[Row]:
        for number, (line, cells) in row_numbers(rows, cells_span_lines=bool(separator)):
            if not is_skipped(number):
                row_of_line[line] = number
                yield line, cells

    in_header = wanted if names is None else set()
    with warnings.catch_warnings(action="ignore"):  # openpyxl's, about styles that are not read
        if content.startswith(XLSX):
            separator, found, notes = "", workbook_rows(content, in_header, sheet), list[str]()
        else:
            text, notes = decoded_text(content, encoding)
            separator, found = text_rows(text, in_header)
        rows = list(filled_rows(kept(found, separator)))
    if not rows and skiprows is not None:
        raise ValueError(f"skiprows={skiprows!r} leaves no row of the file that holds a value.")
    if not rows:
        raise ValueError("The file is empty: none of its cells holds a value.")

    table, passed_over = as_frame(rows, wanted, names, separator)
    refuse_more_header_rows(table, wanted, row_of_line)
    return table, separator, notes + passed_over


def decoded_text(content: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding was a guess."""
    from bs4 import UnicodeDammit  # goes by the byte-order mark, then by the list, in order

    decoded = UnicodeDammit(content, user_encodings=[str(encoding or "utf-8"), "cp1252"])
    guessed = bool(decoded.unicode_markup) and len(decoded.tried_encodings) > 1
    if guessed and (marked := decoded.detector.sniffed_encoding):
        raise ValueError(
            f"The file is marked as {marked}, but part of it is in another encoding, as happens "
            "when two files are joined. Save each as 'CSV UTF-8', and join them again."
        )
    if guessed and encoding:
        raise ValueError(f"encoding={encoding!r} cannot read the file. {ADVICE}")
    used = decoded.original_encoding
    note = f"The text was read as {used}. If letters look wrong, pass encoding=."
    return decoded.unicode_markup or "", [note] if guessed else []
