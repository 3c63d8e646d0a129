"""The grader's tables: a row for each file, and a row for each student."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fairlearnkit.teaching.grading.downloads import Student
from fairlearnkit.teaching.grading.marks import Grade, Result, best_attempts, by_student

FORMULA_SIGNS = ("=", "+", "-", "@")


def _as_text(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    return f"'{value}" if value.lstrip().startswith(FORMULA_SIGNS) else value


def as_typed(cell: str) -> str:
    """A cell's text without that apostrophe."""
    return (
        cell[1:] if cell.startswith("'") and cell[1:].lstrip().startswith(FORMULA_SIGNS) else cell
    )


def as_table(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in rows)
    # The byte-order mark makes Excel read accented names rightly.
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def separator_of(text: str, *headings: str) -> str | None:
    """The mark between a CSV file's cells, by which its first line holds these headings."""
    first_line = re.split("[\r\n]", text.removeprefix("\ufeff"), maxsplit=1)[0]
    for separator in ",;\t":
        if set(headings) <= set(next(csv.reader([first_line], delimiter=separator), [])):
            return separator
    return None


def as_number(cell: str) -> float:
    """With either mark before its decimals. NaN if it is no number."""
    return float(pd.to_numeric(cell.strip().replace(",", "."), errors="coerce"))


def _row(result: Result, tasks: Sequence[str]) -> list[Any]:
    origin, marks = result
    unmarked = [f"{question}: not marked yet" for question in marks.unmarked]
    reason = "; ".join(filter(None, [origin.doubt, marks.grade.reason, *unmarked]))
    total = [marks.earned, marks.out_of] if marks.grade.lesson else [None, None]
    by_task = [marks.points[task].earned if task in marks.points else None for task in tasks]
    points = ["" if number is None else f"{number:g}" for number in [*total, *by_task]]
    late = "late" * origin.is_late
    row = [*marks.grade._replace(reason=reason), origin.student.name, late, *points]
    return [re.sub("[\r\n]", " ", cell) if isinstance(cell, str) else cell for cell in row]


def grades(results: Sequence[Result], waiting: Iterable[tuple[Student, str]] = ()) -> bytes:
    """A file that is still `waiting` has no score, so that it cannot pass for a 0."""
    tasks = list(dict.fromkeys(task for result in results for task in result.marks.points))
    header = [*Grade._fields, "student", "late", "points", "out of", *tasks]
    rows = [_row(result, tasks) for result in results]
    stopped = "not graded: the run stopped first"
    rows += [[file, "", "", "", "", stopped, student.name] for student, file in waiting]
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    return as_table([header, *sorted(rows, key=lambda row: row[0])])


def lessons_gradebook(path: Path, lesson: str) -> Path:
    return path.with_stem(f"{path.stem}-{lesson}")


def _shares(results: Sequence[Result]) -> dict[str, dict[Student, float]]:
    """By lesson, each student's best share of the points, once it has all been marked."""
    return {
        lesson: {
            student: round(marks.share, 3)
            for student, (_, marks) in best.items()
            if not marks.unmarked
        }
        for lesson, best in best_attempts(results).items()
    }


def gradebooks(path: Path, results: Sequence[Result], due: Sequence[str]) -> dict[Path, bytes]:
    """Each student's best score in each lesson, with no blank: on import, one erases a grade.

    `path` gets the lesson with the most scores, and any that has the same students. Every other
    lesson gets a file of its own. Canvas needs the first three columns.
    """
    best = _shares(results) or {lesson: {} for lesson in due}
    lessons = sorted(best)
    most = max((best[lesson].keys() for lesson in lessons), key=len, default={}.keys())
    files = {path: [lesson for lesson in lessons if best[lesson].keys() == most]}
    files |= {lessons_gradebook(path, one): [one] for one in lessons if one not in files[path]}

    def table(columns: list[str]) -> bytes:
        students = best[columns[0]] if columns else {}
        rows = [[*student, "", *(best[one][student] for one in columns)] for student in students]
        return as_table([["Student", "ID", "Section", *columns], *rows])

    return {file: table(columns) for file, columns in files.items()}


def without_a_score(results: Sequence[Result]) -> list[str]:
    """The students who handed in nothing that could be run, or whose marks are not complete."""
    scored = {student for shares in _shares(results).values() for student in shares}
    return [student.name for student in by_student(results) if student not in scored]
