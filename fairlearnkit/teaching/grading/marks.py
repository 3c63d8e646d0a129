"""What one notebook earned, and whose it is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fairlearnkit.teaching.exercises.progress import SIGNS
from fairlearnkit.teaching.grading.downloads import Origin, Student
from fairlearnkit.teaching.session import Verdict


class Grade(NamedTuple):
    """The start of a notebook's row in the grade file."""

    file: str
    lesson: str = ""
    solved: int = 0
    exercises: int = 0
    score: float | None = 0.0  # None is no mark at all
    reason: str = ""


class Points(NamedTuple):
    earned: float | None  # None until a written answer has been marked
    worth: float
    comment: str = ""


class Marks(NamedTuple):
    grade: Grade
    faults: Sequence[str] = ()
    verdicts: Sequence[tuple[str, Verdict]] = ()  # of the checks and the hidden tests
    points: Mapping[str, Points] = {}  # by task, for an instructor's own assignment
    written: Mapping[str, str] = {}  # each question's answer
    letters: Mapping[str, Sequence[str]] = {}  # that were tried, by exercise
    code: Sequence[str] = ()

    @property
    def earned(self) -> float:
        tasks = self.points.values()
        return sum(task.earned or 0 for task in tasks) if tasks else self.grade.solved

    @property
    def out_of(self) -> float:
        tasks = self.points.values()
        return sum(task.worth for task in tasks) if tasks else self.grade.exercises

    @property
    def share(self) -> float:
        return self.earned / self.out_of if self.out_of else 0.0

    @property
    def unmarked(self) -> list[str]:
        return [name for name, task in self.points.items() if task.earned is None]

    @property
    def feedback(self) -> str:
        """The checks' own messages, and the marker's comments, for the student."""
        file, lesson, solved, exercises, _, reason = self.grade
        if not lesson:
            return f"{file}: {reason}"
        total = f"{solved} of {exercises} exercises of {lesson} solved"
        if self.points:
            total += f"; {self.earned:g} of {self.out_of:g} points" + " so far" * bool(
                self.unmarked
            )
        lines = [f"{file}: {total}", *(f"! {fault}" for fault in self.faults)]
        for name, (status, words) in self.verdicts:
            lines.append(f"{SIGNS.get(status, '○')} {name}{self._points_of(name)}: {words}")
        for name in self.written:
            lines.append(
                f"✎ {name}{self._points_of(name)}: {self.points[name].comment}".rstrip(": ")
            )
        return "\n".join(lines)

    def _points_of(self, name: str) -> str:
        if name not in self.points:
            return ""
        earned, worth, _ = self.points[name]
        return ", not marked yet" if earned is None else f", {earned:g} of {worth:g}"


class Result(NamedTuple):
    origin: Origin
    marks: Marks


def by_student(results: Sequence[Result]) -> dict[Student, list[Result]]:
    found = defaultdict(list)
    for result in sorted(results, key=lambda one: (one.origin.student, one.marks.grade.file)):
        if result.origin.student.name:
            found[result.origin.student].append(result)
    return found


def best_attempts(results: Sequence[Result]) -> dict[str, dict[Student, Result]]:
    """By lesson, each student's best notebook. One that awaits its marker may yet be the best."""
    best: dict[str, dict[Student, Result]] = defaultdict(dict)

    def merit(result: Result) -> tuple[bool, float, bool]:
        return bool(result.marks.unmarked), result.marks.share, not result.origin.is_late

    for student, attempts in by_student(results).items():
        for result in sorted(attempts, key=merit):
            if result.marks.grade.lesson:
                best[result.marks.grade.lesson][student] = result
    return dict(best)
