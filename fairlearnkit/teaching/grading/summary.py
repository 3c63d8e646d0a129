"""One page on what the class found hard, from each student's best notebook."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.grading.assignments import Assignment, of_the_course
from fairlearnkit.teaching.grading.flags import Flags
from fairlearnkit.teaching.grading.marks import Marks, Result, best_attempts
from fairlearnkit.teaching.pages import rendered

MOST_SLIPS = 4


class Task(NamedTuple):
    name: str
    statuses: Counter[str]
    slips: list[tuple[str, int]]
    wrong_letters: list[tuple[str, int]]


def _gist(message: str) -> str:
    """A message without the student's own numbers and lines, which come after its first line."""
    return re.sub(r"\. A suggestion:$", ".", message.partition("\n")[0])


def _task(name: str, notebooks: Sequence[Marks]) -> Task:
    pairs = [(marks, dict(marks.verdicts).get(name)) for marks in notebooks]
    verdicts = [(marks, verdict) for marks, verdict in pairs if verdict]  # editions differ in tasks
    missed = [(marks, v) for marks, v in verdicts if v.status in ("wrong", "error")]
    slips = Counter(_gist(verdict.message) for _, verdict in missed)
    letters = Counter(letter for marks, _ in missed for letter in marks.letters.get(name, ()))
    statuses = Counter(verdict.status for _, verdict in verdicts)
    return Task(name, statuses, slips.most_common(MOST_SLIPS), sorted(letters.items()))


def _lesson(
    assignment: Assignment, best: Sequence[Result], everyone: Sequence[Result]
) -> dict[str, Any]:
    notebooks = [result.marks for result in best]
    names = dict.fromkeys(name for marks in notebooks for name, _ in marks.verdicts)
    questions = {
        question: [
            points
            for marks in notebooks
            if (points := marks.points[question.name].earned) is not None
        ]
        for question in assignment.handout.questions
    }
    flags = Flags(Lesson(assignment.source))
    flagged = [
        (origin.student.name, marks.grade.file, found)
        for origin, marks in everyone
        if marks.grade.lesson == assignment.lesson and (found := list(flags.of(marks)))
    ]
    tasks = [_task(name, notebooks) for name in names]
    return {
        "name": assignment.lesson,
        "students": len(best),
        "tasks": tasks,
        "questions": questions,
        "flagged": flagged,
    }


def summary(results: Sequence[Result], due: Sequence[Assignment]) -> bytes:
    assignments = {one.lesson: one for one in [*of_the_course(), *due]}
    best = best_attempts(results)
    lessons = [
        _lesson(one, list(best[name].values()), results)
        for name, one in assignments.items()
        if name in best
    ]
    return rendered("summary.html", lessons=lessons).encode(errors="backslashreplace")
