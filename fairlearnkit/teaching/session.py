"""All that the kit remembers about the notebook that this kernel runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fairlearnkit.teaching.course import EDITION

RANK = {"right": 2, "wrong": 1, "error": 1, "unanswered": 0}


class Exercise(NamedTuple):
    check: Callable[[Any], str]
    hints: tuple[str, ...]
    step: bool  # whether it is a part of the lesson's method, which `yours` can run
    reference: Callable[..., Any] | None  # what stands in for a step until the student's is right


class Verdict(NamedTuple):
    status: str  # a key of RANK
    message: str


class Attempt(NamedTuple):
    """A step as it was when it was last checked."""

    code: Callable[..., Any]
    right: bool
    model_result: Any = None  # one of the reference's, whose types the attempt's results are given


@dataclass
class RunningNotebook:
    # What its first cell said.
    lesson: str = ""
    edition: int = EDITION
    exercises: Sequence[str] = ()  # empty if they are those of one of the course's lessons
    homework: bool = False  # no reference stands in
    sealed: bool = False  # the grader has set the checks, and the notebook cannot change them

    # What has happened since, by exercise.
    own_exercises: dict[str, Exercise] = field(default_factory=dict)  # defined in its own cells
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # the latest
    best_verdicts: dict[str, Verdict] = field(default_factory=dict)  # for the grader
    letters: dict[str, list[str]] = field(default_factory=dict)  # tried, for the grader's summary
    attempts: dict[str, Attempt] = field(default_factory=dict)
    steps_run_in_cell: set[str] = field(default_factory=set)

    # What is on the page, and follows each new verdict.
    explorers: list[Any] = field(default_factory=list)
    progress_lists: list[Any] = field(default_factory=list)

    def record(self, name: str, verdict: Verdict) -> None:
        self.verdicts[name] = verdict
        best = self.best_verdicts.setdefault(name, verdict)
        if RANK[verdict.status] > RANK[best.status]:
            self.best_verdicts[name] = verdict

    def tell_the_page(self) -> None:
        for follower in [*self.progress_lists, *self.explorers]:
            follower.follow()

    def forget(self) -> None:
        """Become as in a new kernel."""
        vars(self).update(vars(RunningNotebook()))


NOTEBOOK = RunningNotebook()
