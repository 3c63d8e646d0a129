"""Which exercises a notebook is marked against."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from fairlearnkit.teaching.building.lesson import Lesson, check_calls, is_hidden, points_of
from fairlearnkit.teaching.course import (
    answer_name,
    exercises_by_lesson,
    lesson_folders,
    marked_exercises,
)
from fairlearnkit.teaching.grading.hidden import HiddenTest, hidden_tests
from fairlearnkit.teaching.grading.questions import Handout


class Assignment(NamedTuple):
    lesson: str
    exercises: Sequence[str]  # those with a check
    source: Path
    is_the_courses: bool = False  # and not an instructor's, which has all that follows
    checks: Sequence[str] = ()  # the code of an instructor's own, after their imports
    data: Sequence[Path] = ()
    given_data: Sequence[Path] = ()  # the part of it that is handed out
    is_homework: bool = False
    points: Mapping[str, float] = {}  # of each check and hidden test
    hidden: Sequence[HiddenTest] = ()
    handout: Handout = Handout()
    deadline: datetime | None = None

    @classmethod
    def of(cls, lesson: Lesson) -> Self:
        is_homework = lesson.is_homework
        hidden = hidden_tests(lesson) if is_homework else []
        handout = Handout.of(lesson) if is_homework else Handout()
        if not (lesson.exercises or hidden or handout.questions):
            raise ValueError(f"{lesson.path} never calls check, so there is nothing to grade.")
        words = set(re.findall(r"\w+", " ".join(handout.lines)))
        if unnamed := [answer for test in hidden for answer in test.answers if answer not in words]:
            raise ValueError(
                f"A hidden test reads {unnamed[0]}, which only a solution sets, so no student "
                "could know to define it. Name it in the stub, or work it out in the test."
            )
        cells = [cell for cell in lesson.cells if cell.cell_type == "code" and not is_hidden(cell)]
        points = {name: points_of(cell) for cell in cells for name in check_calls(cell.source)}
        return cls(
            lesson.name,
            lesson.exercises,
            lesson.path,
            checks=[*lesson.imports, *lesson.checks] if lesson.checks else [],
            data=lesson.data("solution"),
            given_data=lesson.data("stub"),
            is_homework=is_homework,
            points=points | {test.name: test.points for test in hidden},
            hidden=hidden,
            handout=handout,
            deadline=lesson.deadline,
        )

    @property
    def all_exercises(self) -> list[str]:
        """With those that have only hidden tests."""
        return list(dict.fromkeys([*self.exercises, *(test.exercise for test in self.hidden)]))

    def as_set_in(self, edition: int) -> Self:
        """With only the exercises that count in a notebook of that edition."""
        if not self.is_the_courses:
            return self
        return self._replace(exercises=marked_exercises(self.lesson, edition))


def of_the_course() -> list[Assignment]:
    lessons = exercises_by_lesson().items()
    sources = {lesson: folder / "lesson.py" for lesson, folder in lesson_folders().items()}
    return [Assignment(name, names, sources[name], is_the_courses=True) for name, names in lessons]


def mentioned(text: str, names: Sequence[str]) -> list[str]:
    """The exercises whose name, or whose answer's name, is a whole word of `text`."""
    words = set(re.findall(r"[\w-]+", text)) | set(re.findall(r"\w+", text))
    return [name for name in names if {name, answer_name(name)} & words]


def closest(text: str, claimed: str, among: Sequence[Assignment]) -> Assignment | None:
    """The assignment with the most exercises in `text`.

    Metadata outlive "Save as", so what they claim only settles a tie.
    """
    held = set(mentioned(text, [name for one in among for name in one.all_exercises]))

    def evidence(one: Assignment) -> tuple[int, bool]:
        count = len(held.intersection(one.all_exercises))
        return count, one.lesson == claimed

    best = max(among, key=evidence)
    return best if any(evidence(best)) else None
