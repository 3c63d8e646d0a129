"""Fill in one column of Canvas's exported gradebook, or of Moodle's grading worksheet.

The export itself is not touched. In its copy, a cell that holds anything stays as it is.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from fairlearnkit.teaching.grading.downloads import Origin, Student
from fairlearnkit.teaching.grading.marks import Result
from fairlearnkit.teaching.grading.reports import as_number, separator_of
from fairlearnkit.validation import listed

BOM = "\ufeff"
AS_BYTES = "surrogateescape"  # whatever the encoding, each byte goes back as it came
NEITHER = (
    "{} is neither Canvas's export (Grades ▸ Export) nor Moodle's grading worksheet (on the "
    "assignment's page of submissions), as a CSV file with English headings."
)
Row = list[str]


def filled_copy(path: Path) -> Path:
    return path.with_stem(f"{path.stem}-filled")


def _letters(name: str) -> str:
    """A name without all that a platform drops when it makes a file's name of it."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name)).casefold()


class Roster:
    """What the two platforms' files share. `students` are the rows that can take a mark."""

    system: str
    students: list[Row]

    def __init__(self, path: Path, text: str, separator: str, column: str) -> None:
        self.path, self.text, self.separator = path, text, separator
        lines = io.StringIO(text.removeprefix(BOM), newline="")
        self.header, *self.rows = csv.reader(lines, delimiter=separator)
        for row in filter(None, self.rows):
            row += [""] * (len(self.header) - len(row))
        self.column = self._place_of(column)

    def _place_of(self, column: str) -> int:
        """Canvas puts a number after each assignment's name, which the instructor need not give."""
        for spelt in str.strip, lambda name: re.sub(r" \(\d+\)$", "", name.strip()).casefold():
            places = [n for n, name in enumerate(self.header) if spelt(name) == spelt(column)]
            if len(places) == 1:
                return places[0]
        raise ValueError(
            f"--column must name just one column of {self.path}; got {column!r}. It has "
            f"{listed(self.header, most=40)}."
        )

    def cell(self, row: Row, heading: str) -> str:
        cells = {name.casefold(): cell for name, cell in zip(self.header, row)}
        return cells.get(heading.casefold(), "").strip()

    def name(self, row: Row) -> str:
        raise NotImplementedError

    def worth(self, row: Row) -> str:
        raise NotImplementedError

    def rows_of(self, origin: Origin) -> list[Row]:
        raise NotImplementedError

    def ids(self) -> set[str]:
        return set()

    def is_late(self, origin: Origin) -> bool:
        return origin.is_late

    def _check_worth(self) -> None:
        if not all(as_number(self.worth(row)) > 0 for row in self.students) or not self.students:
            raise ValueError(
                f"{self.path} gives no points for the column {self.header[self.column]!r}, or has "
                "no students. Name an assignment that is marked in points."
            )

    def fill(
        self, best: Mapping[Student, Result], others: Mapping[Student, Origin]
    ) -> Iterator[str]:
        """Enter the `best` marks, and say who has none and why. The `others` have no score."""
        lists: dict[str, list[str]] = {}
        claims: dict[int, list[Student]] = {}
        origins = {**others, **{student: result.origin for student, result in best.items()}}
        for student, origin in origins.items():
            for row in (rows := self.rows_of(origin)):
                claims.setdefault(id(row), []).append(student)
            if not rows:
                lists.setdefault("Handed in, but not on the roster", []).append(student.name)
            elif (
                self.system == "Canvas"
                and origin.system
                and _letters(student.name) != _letters(self.name(rows[0]))
            ):
                about = "Named as a group, perhaps, whose other members Canvas does not list"
                lists.setdefault(about, []).append(f"{student.name} ({self.name(rows[0])})")

        for row in self.students:
            about, detail = self._enter(row, [best.get(one) for one in claims.get(id(row), [])])
            lists.setdefault(about, []).append(self.name(row) + detail)
        entered = len(lists.pop("", []))
        yield f"Import {filled_copy(self.path)}, which has {entered} mark(s) of this run."
        yield from (f"{about}: {'; '.join(names)}." for about, names in sorted(lists.items()))

    def _enter(self, row: Row, results: list[Result | None]) -> tuple[str, str]:
        """Enter a mark, or give the reason for entering none."""
        scored = list(filter(None, results))
        if not scored:
            return "Nothing that could be marked" if results else "No submission", ""
        if len(scored) > 1:
            return "Left blank, because several submissions fit", ""
        if scored[0].marks.unmarked:
            return "Left blank until their written answers are marked", ""
        worth, present = self.worth(row), row[self.column].strip()
        mark = f"{scored[0].marks.share * as_number(worth):.2f}"
        if present and as_number(present) != float(mark):
            return (
                "Kept what was there; to replace it, empty that cell",
                f" (has {present}, earned {mark})",
            )
        row[self.column] = (
            row[self.column] if present else mark.replace(".", "," if "," in worth else ".")
        )
        return "", ""

    def content(self) -> bytes:
        text = io.StringIO(BOM * self.text.startswith(BOM))
        text.seek(0, io.SEEK_END)
        ending = "\r\n" if "\r\n" in self.text else "\n"
        csv.writer(text, delimiter=self.separator, lineterminator=ending).writerows(
            [self.header, *self.rows]
        )
        return text.getvalue().encode(errors=AS_BYTES)


class CanvasRoster(Roster):
    system = "Canvas"

    def __init__(self, path: Path, text: str, separator: str, column: str) -> None:
        super().__init__(path, text, separator, column)
        self.students = [row for row in self.rows if self.cell(row, "ID").isdigit()]
        possible = [row for row in self.rows if row and row[0].strip() == "Points Possible"]
        self.possible = possible[0][self.column] if possible else ""
        self._check_worth()

    def name(self, row: Row) -> str:
        return (
            self.cell(row, "Student")
            or f"{self.cell(row, 'LastName')}, {self.cell(row, 'FirstName')}"
        )

    def worth(self, row: Row) -> str:
        return self.possible

    def ids(self) -> set[str]:
        return {self.cell(row, "ID") for row in self.students}

    def rows_of(self, origin: Origin) -> list[Row]:
        """By Canvas's ID. Work that came by another way may be named after a login or a number."""
        name, canvas_id = origin.student
        if origin.system == "Canvas":
            return [row for row in self.students if self.cell(row, "ID") == canvas_id]
        logins = "SIS User ID", "SIS Login ID"
        rows = [row for row in self.students if name in (self.cell(row, login) for login in logins)]
        return rows if len(rows) == 1 else []


class MoodleRoster(Roster):
    system = "Moodle"

    def __init__(self, path: Path, text: str, separator: str, column: str) -> None:
        super().__init__(path, text, separator, column)
        if self.header[self.column] != "Grade":
            raise ValueError("Moodle's worksheet is for one assignment, so pass --column Grade.")
        self.students = [row for row in self.rows if self.cell(row, "Identifier")]
        self._check_worth()

    def name(self, row: Row) -> str:
        return self.cell(row, "Full name") or self.cell(row, "Identifier")

    def worth(self, row: Row) -> str:
        return self.cell(row, "Maximum grade")

    def rows_of(self, origin: Origin) -> list[Row]:
        """A group's number can be some participant's too, so the name must agree as well."""
        if origin.system != "Moodle":
            return []
        name, participant = _letters(origin.student.name), f"Participant {origin.student.id}"
        own = [
            row
            for row in self.students
            if self.cell(row, "Identifier") == participant
            and name.endswith(("participant", _letters(self.name(row))))
        ]
        return own or [
            row for row in self.students if name and _letters(self.cell(row, "Group")) == name
        ]

    def is_late(self, origin: Origin) -> bool:
        return any(re.search(r"\blate\b", self.cell(row, "Status")) for row in self.rows_of(origin))


def read_roster(path: Path, column: str) -> Roster:
    text = path.read_bytes().decode(errors=AS_BYTES)
    if separator := separator_of(text, "ID", "Student") or separator_of(text, "ID", "LastName"):
        return CanvasRoster(path, text, separator, column)
    if separator := separator_of(text, "Identifier", "Grade"):
        return MoodleRoster(path, text, separator, column)
    raise ValueError(NEITHER.format(path))
