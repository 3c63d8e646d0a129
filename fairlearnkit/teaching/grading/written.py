"""The sheet of written answers. The instructor fills in points and comments, which are never lost.

A row's key has a digest of its question and answer, and one of its student. So the rows may be
sorted at will, and an answer that has changed gets a new row, and not the old one's points.
"""

import csv
import hashlib
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fairlearnkit.datasets.reader import decoded_text
from fairlearnkit.teaching.grading.assignments import Assignment
from fairlearnkit.teaching.grading.marks import Points, Result
from fairlearnkit.teaching.grading.reports import as_number, as_table, as_typed, separator_of
from fairlearnkit.validation import listed

COLUMNS = ["question", "student", "answer", "points", "out of", "comment", "file", "key"]
MOST_CHARACTERS = 30_000  # a spreadsheet's cell holds little more
Row = dict[str, Any]


def _key(*parts: Any) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "k" + hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def _key_of(result: Result, question: str) -> str:
    origin, marks = result
    return f"{_key(marks.grade.lesson, question, marks.written[question])}-{_key(origin.student)}"


class Sheet:
    def __init__(self, path: Path, due: Sequence[Assignment]) -> None:
        self.path, self.due = path, due
        if not any(one.handout.questions for one in due):
            raise ValueError("--written needs an --assignment that has written questions.")
        self.rows = self._read()  # now, so that a slip in it is found before the marking

    def _read(self) -> dict[str, Row]:
        if not self.path.exists():
            return {}
        text, _ = decoded_text(self.path.read_bytes(), None)
        lines = io.StringIO(text, newline="")
        table = csv.DictReader(lines, delimiter=separator_of(text, "points") or ",", restval="")
        if lacking := [name for name in COLUMNS if name not in (table.fieldnames or ())]:
            raise ValueError(
                f"{self.path} is no sheet of written answers: it lacks {listed(lacking)}. Name "
                "another file with --written, or put those columns back."
            )
        rows: dict[str, Row] = {}
        for line, typed in enumerate(table, 2):
            row = {name: as_typed(str(cell)) for name, cell in typed.items()}
            points = row["points"] = row["points"].strip()
            if points and not 0 <= as_number(points) <= as_number(row["out of"]):
                raise ValueError(
                    f"{self.path}, row {line}: the points for {row['student']} must be a number "
                    f"from 0 to {row['out of']}, but are {points!r}."
                )
            if points and not row["key"] or row["key"] in rows:
                raise ValueError(f"{self.path}, row {line}: each answer needs its own key, once.")
            rows[row["key"] or f"line {line}"] = row
        return rows

    def _key_in_sheet(self, result: Result, question: str) -> str:
        """A roster can settle whose a file is. Its answers then keep the rows that they had."""
        key = _key_of(result, question)
        if key in self.rows:
            return key
        answer, _, _ = key.partition("-")
        for earlier, row in self.rows.items():
            if earlier.startswith(answer) and row.get("file") == result.marks.grade.file:
                return earlier
        return key

    def _rows_for(self, results: Sequence[Result]) -> Iterator[Row]:
        """For each question, its text and the model answer, and then every student's answer."""
        for assignment in self.due:
            for question in assignment.handout.questions:
                title = f"{assignment.lesson}: {question.name}"
                shared = {"question": title, "out of": f"{question.points:g}", "points": ""}
                guide = f"{question.prompt}\n\n{question.model_answer}"
                yield shared | {"student": "(model answer)", "answer": guide, "key": _key(title)}
                for result in results:
                    origin, marks = result
                    if marks.grade.lesson == assignment.lesson:
                        answer = marks.written[question.name][:MOST_CHARACTERS]
                        yield shared | {
                            "student": origin.student.name,
                            "answer": answer or "(blank)",
                            "points": "" if answer else "0",
                            "file": marks.grade.file,
                            "key": self._key_in_sheet(result, question.name),
                        }

    def take(self, results: Sequence[Result]) -> bytes | None:
        """Add a row for each new answer, and give the new file. None if there is nothing to add."""
        self.rows = self._read()  # it may have been filled in during the marking
        new = {row["key"]: row for row in self._rows_for(results) if row["key"] not in self.rows}
        if not new:
            return None
        self.rows |= new
        columns = list(
            dict.fromkeys([*COLUMNS, *(name for row in self.rows.values() for name in row)])
        )
        questions = list(dict.fromkeys(row["question"] for row in self.rows.values()))
        ordered = sorted(self.rows.values(), key=lambda row: questions.index(row["question"]))
        return as_table([columns, *([row.get(name, "") for name in columns] for row in ordered)])

    def merged(self, result: Result) -> Result:
        """The result with the points and the comments that have been filled in."""
        points = dict(result.marks.points)
        for question in result.marks.written:
            row, worth = self.rows[self._key_in_sheet(result, question)], points[question].worth
            earned = as_number(row["points"]) if row["points"] else None
            if earned is not None and earned > worth:
                raise ValueError(
                    f"{self.path}: {row['student']} has {earned:g} points for {question}, which "
                    f"is now worth {worth:g}."
                )
            points[question] = Points(earned, worth, row.get("comment", ""))
        return result._replace(marks=result.marks._replace(points=points))
