"""Each student's feedback: as text files, or as the zip that Canvas or Moodle takes back."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from fairlearnkit.teaching.grading.downloads import NOTEBOOK
from fairlearnkit.teaching.grading.marks import Result, by_student


def _each_students(results: Sequence[Result]) -> Iterator[tuple[str, str, list[Result]]]:
    """A name for their file, their feedback, and what they handed in."""
    taken = set()
    for student, attempts in by_student(results).items():
        name = re.sub(r"[^\w-]+", "_", student.name)[:50]
        name += "_" + re.sub(r"[^\w-]+", "_", student.id)[:20] if student.id else ""
        while name.casefold() in taken:  # two names may differ only in case or in punctuation
            name += "_"
        taken.add(name.casefold())
        parts = [
            marks.feedback
            + "\n! It was handed in late." * (origin.is_late and bool(marks.grade.lesson))
            for origin, marks in attempts
        ]
        yield f"{name}.txt", "\n\n".join([student.name, *parts]) + "\n", attempts


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def as_files(results: Sequence[Result]) -> dict[str, bytes]:
    return {name: _encoded(text) for name, text, _ in _each_students(results)}


def _as_notebook(text: str) -> str:
    """A raw cell, in which nothing is taken for markup."""
    cell = {"cell_type": "raw", "metadata": {}, "source": text}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def as_zip(results: Sequence[Result]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text, attempts in _each_students(results):
            origin, marks = max(attempts, key=lambda result: result.marks.out_of)
            handed_in = PurePosixPath(marks.grade.file).name
            if origin.system == "Moodle":
                name = f"{origin.attempt}/feedback.txt"
            elif origin.system == "Canvas" and NOTEBOOK.search(handed_in):
                name, text = handed_in, _as_notebook(text)  # Canvas gives it back under that name
            elif origin.system == "Canvas" and origin.own_name:
                name = f"{handed_in}.txt"
            archive.writestr(name, _encoded(text))
    return content.getvalue()
