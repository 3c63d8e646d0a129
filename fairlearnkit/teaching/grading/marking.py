"""Run one notebook, and say what it earned and why."""

import json
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from threading import Event
from typing import NamedTuple

from fairlearnkit.teaching.course import CHECKED, EDITION, lesson_of
from fairlearnkit.teaching.grading.assignments import Assignment, closest, mentioned, of_the_course
from fairlearnkit.teaching.grading.marks import Grade, Marks, Points
from fairlearnkit.teaching.grading.questions import Cell
from fairlearnkit.teaching.grading.run import Run
from fairlearnkit.teaching.grading.submissions import Submission
from fairlearnkit.teaching.kernel import Kernel, KernelLost
from fairlearnkit.teaching.session import Verdict

UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError)
REBUILT = re.compile(r"^begin\([^)]*exercises=", re.MULTILINE)
STATED_EDITION = re.compile(r"^begin\([^)]*edition=(\d+)", re.MULTILINE)
OLDER = "an older edition"


class OtherEdition(ValueError):
    """A notebook cannot be marked by this edition's checks. That is no fault of the student's."""


class Rules(NamedTuple):
    assignments: Sequence[Assignment]  # those that are due. With none, any lesson of the course is.
    time_limit: float
    memory_limit: float | None = None
    stop: Event | None = None


def _read(submission: Submission) -> tuple[list[Cell], str, int]:
    """A notebook's cells, and the lesson and edition that it claims."""
    if reason := submission.why_not_run:
        raise ValueError(reason)
    try:
        notebook = json.loads(submission.read())
        numbered = enumerate(notebook["cells"], 1)
        cells = [Cell(n, c["cell_type"] == "code", "".join(c["source"])) for n, c in numbered]
        about = notebook.get("metadata", {}).get("fairlearnkit", {})
        lesson, edition = str(about.get("lesson")), int(about.get("edition", 1))
    except (*UNREADABLE, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"not a readable notebook ({type(error).__name__}: {error})") from None
    if stated := STATED_EDITION.search("\n".join(cell.text for cell in cells)):
        edition = max(edition, int(stated[1]))  # an editor may have dropped the metadata
    if edition > EDITION:
        raise OtherEdition(f"is of the later edition {edition}: update fairlearnkit to grade it")
    return cells, lesson, edition


def _refuse_gone_tasks(text: str, edition: int, assignment: Assignment) -> None:
    """Marking an older notebook on today's tasks would count its work on the others as nothing."""
    is_older = edition < EDITION and assignment.is_the_courses and not REBUILT.search(text)
    gone = [name for name in CHECKED.findall(text) if lesson_of(name) != assignment.lesson]
    lacking = set(assignment.exercises) - set(mentioned(text, assignment.exercises))
    if is_older and gone and lacking:
        raise OtherEdition(
            f"is of edition {edition} of {assignment.lesson}, and its tasks {', '.join(gone)} have "
            "gone: grade it with the release that it came from, or have the student run "
            "`fairlearnkit lab --update`"
        )


def _assignment(text: str, claimed: str, due: Sequence[Assignment]) -> Assignment:
    others = [one for one in of_the_course() if one.lesson not in {d.lesson for d in due}]
    found = closest(text, claimed, [*due, *others])
    if due and found and found not in due and any(not one.is_the_courses for one in due):
        # An instructor's lesson may share most of its exercises with the course's.
        found = next((one for one in due if mentioned(text, one.exercises)), found)
    if found is None:
        hint = "" if due else ": if it is your own lesson, pass --assignment"
        raise ValueError(f"holds no exercise of {due[0].lesson if due else 'this course'}{hint}")
    if due and found not in due:
        raise ValueError(f"is a notebook of {found.lesson}, which is not the lesson that is due")
    return found


def _reason(name: str, verdict: Verdict) -> str:
    """A wrong answer is the student's business. Other misses have a cause worth a look."""
    cause = verdict.message.partition("\n")[0][:120].rstrip(".")
    return f"{name}: {verdict.status}" + f" ({cause})" * (
        verdict.status in ("not reached", "error")
    )


def _run(submission: Submission, cells: list[Cell], assignment: Assignment, rules: Rules) -> Run:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for file in assignment.given_data:
            shutil.copy(file, scratch)
        with Kernel(Path(scratch), rules.time_limit, rules.memory_limit, rules.stop) as kernel:
            run = Run(kernel, assignment)
            try:
                run.prepare()
                # Only now, or a student's random.py would be imported by the kernel itself.
                submission.unpack_companions(Path(scratch))
                run.through(cells)
            except KernelLost as loss:
                run.end(loss)
    return run


def _points(assignment: Assignment, verdicts: dict[str, Verdict]) -> dict[str, Points]:
    if assignment.is_the_courses:
        return {}
    worth = assignment.points
    tested = {
        name: Points(worth[name] * (v.status == "right"), worth[name])
        for name, v in verdicts.items()
    }
    return tested | {one.name: Points(None, one.points) for one in assignment.handout.questions}


def mark(submission: Submission, rules: Rules) -> Marks:
    """Run a copy of one notebook, in a scratch folder."""
    try:
        cells, claimed, edition = _read(submission)
        text = "\n".join(cell.text for cell in cells)
        assignment = _assignment(text, claimed, rules.assignments).as_set_in(edition)
        _refuse_gone_tasks(text, edition, assignment)
    except OtherEdition as error:
        return Marks(Grade(submission.file, score=None, reason=str(error)))
    except ValueError as error:
        return Marks(Grade(submission.file, reason=str(error)))
    run = _run(submission, cells, assignment, rules)
    faults, verdicts = list(run.faults.values()), run.all_verdicts(cells)
    missed = {name: _reason(name, v) for name, v in verdicts.items() if v.status != "right"}
    if assignment.is_the_courses and REBUILT.search(text):
        faults.insert(0, "built from an instructor's source: grade it with --assignment")
    elif (
        assignment.is_the_courses and missed and edition < EDITION and claimed == assignment.lesson
    ):
        faults.insert(0, f"{OLDER} ({edition}), marked by today's checks")
    failed = {*missed, *(test.exercise for test in assignment.hidden if test.name in missed)}
    exercises = assignment.all_exercises
    solved = sum(exercise not in failed for exercise in exercises)
    score = round(solved / len(exercises), 3) if exercises else None
    reason = "; ".join([*faults[:3], *missed.values()])
    return Marks(
        Grade(submission.file, assignment.lesson, solved, len(exercises), score, reason),
        faults,
        list(verdicts.items()),
        _points(assignment, verdicts),
        assignment.handout.answers(cells),
        run.letters,
        [cell.text for cell in cells if cell.is_code],
    )
