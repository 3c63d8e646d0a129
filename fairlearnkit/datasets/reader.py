"""CSV, TSV and xlsx files as people really save them."""

import csv
import io
import os
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from fairlearnkit.datasets.cells import fold, tidy
from fairlearnkit.datasets.dataset import Dataset
from fairlearnkit.datasets.encoding import MOST_COLUMNS, Encoder
from fairlearnkit.validation import listed

MOST_ROWS = 200_000
MOST_BYTES = 50_000_000  # of a file, and of a workbook once it is unpacked
HEAD = 100  # the header is looked for in this many rows

Row = tuple[int, list[Any]]  # a line number, and the cells


def load_table(
    path: str | os.PathLike[str],
    *,
    label: str,
    group: str,
    pos_label: Any = None,
    missing: str = "refuse",
    ignore: Iterable[str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a CSV, TSV or xlsx file, and encode it as `from_frame` does, with the same options.

    sheet: which sheet of a workbook, if several have these columns.
    encoding: needed only if the text is not UTF-8, UTF-16 or Western Windows (cp1252).

    The header is the row that names `label` and `group`. The limits are 50 MB, 200,000 rows and
    500 columns. Whatever cannot be read with certainty raises a ValueError that says why.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder) / "hiring.csv"
    ...     _ = path.write_text("score;sex;hired\\n7,5;F;yes\\n6,25;M;no\\n", encoding="utf-16")
    ...     data = load_table(path, label="hired", group="sex", pos_label="yes")
    >>> data.X["score"].tolist(), data.y.tolist()
    ([7.5, 6.25], [1, 0])
    """
    table, separator, notes = read_cells(path, [label, group], sheet=sheet, encoding=encoding)
    encoder = Encoder(table, label, group, missing, ignore, decimal, plain=separator == ",")
    encoder.notes += notes
    data = encoder.dataset(pos_label)
    # Errors have named lines of the file; the result is the same wherever its rows stood.
    parts = {name: getattr(data, name).reset_index(drop=True) for name in ("X", "y", "z", "frame")}
    return replace(data, **parts)


def read_cells(
    path: str | os.PathLike[str],
    names: Iterable[str] = (),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> tuple[pd.DataFrame, str, list[str]]:
    """A file's cells as typed, by line and column name; its separator; and notes on the reading.

    `names` are columns that the header is known to hold.
    """
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"path={path!r} cannot be opened: {error}") from None
    _refuse_large(len(content), MOST_BYTES, "bytes")
    wanted, notes = {fold(name) for name in names}, list[str]()
    if content.startswith(b"PK\3\4"):
        separator, rows = "", _sheet_rows(content, wanted, sheet)
    else:
        lines = io.StringIO(_decode(content, encoding, notes), newline="").readlines()
        separator = max("\t;,|", key=lambda separator: _fit(lines, separator, wanted))
        rows = _keep(_split(lines, separator))
    if not rows:
        raise ValueError("The file is empty.")
    start = max(range(min(HEAD, len(rows))), key=lambda i: _header_score(rows[i][1], wanted))
    (line, header), body = rows[start], rows[start + 1 :]
    _refuse_large(len(body), MOST_ROWS, "rows")
    if start:
        notes.append(f"The header is line {line}; what stands above it was passed over.")
    if not body:
        raise ValueError(f"The file has no rows of data below its header, line {line}.")
    return _as_frame(header, body), separator, notes


def _refuse_large(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ValueError(f"The file has more than {limit:,} {what}, which is the limit.")


def _filled(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())


def _header_score(cells: list[Any], wanted: set[str]) -> tuple[int, int]:
    # The first cell does not count, since a column of row numbers often has no name.
    return len(wanted & set(map(fold, cells))), sum(map(_filled, cells[1:]))


def _keep(rows: Iterable[Row], most: int = MOST_ROWS + HEAD + 1) -> list[Row]:
    """The first rows that are not empty, without the empty cells at their ends."""
    kept: list[Row] = []
    for line, cells in rows:
        while cells and not _filled(cells[-1]):
            cells.pop()
        if cells:
            kept.append((line, cells))
        if len(kept) == most:
            break
    return kept


def _as_frame(header: list[Any], body: list[Row]) -> pd.DataFrame:
    _refuse_large(max(len(header), *(len(cells) for _, cells in body)), MOST_COLUMNS, "columns")
    for line, cells in body:
        if len(cells) > len(header):
            raise ValueError(
                f"Line {line} has {len(cells)} cells, but the header has {len(header)}. Name every "
                "column, and put quotes round any value that holds the separator."
            )
    index = pd.Index([line for line, _ in body], name="line")
    padded = [cells + [None] * (len(header) - len(cells)) for _, cells in body]
    table = pd.DataFrame(padded, index, dtype=object)
    used = [i for i in table if _filled(header[i]) or any(map(_filled, table[i]))]
    names = [tidy(header[i]) if _filled(header[i]) else f"unnamed {i + 1}" for i in used]
    return table[used].set_axis(names, axis=1)


def _decode(content: bytes, encoding: str | None, notes: list[str]) -> str:
    from bs4 import UnicodeDammit  # goes by the byte-order mark, then by the list, in order

    if not content:
        return ""
    if encoding is None:
        found = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).original_encoding
        encoding = found or "utf-8"
        if not encoding.startswith("utf"):
            notes.append(f"The text was read as {encoding}. If letters look wrong, pass encoding=.")
    advice = "Pass its encoding, or save it as xlsx or 'CSV UTF-8', without a password."
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"encoding={encoding!r} cannot read the file: {error}. {advice}") from None
    if text.count("\0") > len(text) / 20:
        raise ValueError(f"The file is neither xlsx nor text in {encoding}. {advice}")
    return text


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for cells in reader:
            if reader.line_num > start + 1:  # a line break in a value, or a quote that ate rows
                record = lines[start : reader.line_num]
                list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            yield start + 1, cells
            start = reader.line_num
    except csv.Error as error:
        raise ValueError(f"Line {start + 1} has a quote that is not closed ({error}).") from None


def _fit(lines: list[str], separator: str, wanted: set[str]) -> tuple[int, int, int]:
    """The right separator shows the wanted names, and cuts most rows to one length."""
    rows: list[list[str]] = []
    with suppress(ValueError):
        rows.extend(cells for _, cells in islice(_split(lines, separator), 2 * HEAD))
    lengths = Counter(len(cells) for cells in rows if len(cells) > 1).most_common(1)
    length, count = lengths[0] if lengths else (0, 0)
    return max((_header_score(cells, wanted)[0] for cells in rows), default=0), count, length


def _measure_workbook(content: bytes) -> tuple[int, int]:
    """Its unpacked size, and the filled rows of its longest sheet. Parsing them would be slow."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    size = sum(part.file_size for part in archive.infolist())
    parts = archive.namelist() if size <= MOST_BYTES else []
    return size, max((archive.read(part).count(b"</c></row>") for part in parts), default=0)


def _sheet_rows(content: bytes, wanted: set[str], sheet: str | None) -> list[Row]:
    from openpyxl import load_workbook

    def rows(page: Any) -> Iterator[Row]:
        page.reset_dimensions()  # some programs record a wrong size
        return enumerate(map(list, page.iter_rows(values_only=True)), start=1)

    def fits(page: Any) -> bool:
        scores = [_header_score(cells, wanted) for _, cells in _keep(rows(page), HEAD)]
        return any(names == len(wanted) and others for names, others in scores)

    try:
        size, length = _measure_workbook(content)
        if size <= MOST_BYTES and length <= MOST_ROWS + HEAD:
            with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
                book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
                with closing(book):
                    pages = {page.title: page for page in book.worksheets}
                    if sheet is None:
                        chosen = [t for t, page in pages.items() if fits(page)] or list(pages)[:1]
                    else:
                        chosen = [title for title in pages if fold(title) == fold(sheet)]
                    if len(chosen) == 1:
                        return _keep(rows(pages[chosen[0]]))
    except Exception as error:  # openpyxl names no set of errors for a damaged file
        raise ValueError(
            f"The file is not an xlsx workbook that can be read ({error}). Save it as xlsx or CSV."
        ) from None
    _refuse_large(size, MOST_BYTES, "bytes once unpacked")
    _refuse_large(length - HEAD, MOST_ROWS, "rows")
    raise ValueError(f"sheet must name one of the sheets {listed(chosen or pages)}; got {sheet!r}.")
