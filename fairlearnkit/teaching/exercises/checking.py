"""Run an exercise's check on an answer, and tell the student the verdict."""

import io
import os
import sys
from contextlib import redirect_stdout, suppress
from typing import Any

import numpy as np
from ipykernel.iostream import OutStream

from fairlearnkit.teaching.exercises.catalogue import find_exercise
from fairlearnkit.teaching.exercises.feedback import (
    Mismatch,
    Mistake,
    Watched,
    as_choice,
    describe_crash,
    describe_mistake,
    is_blank,
)
from fairlearnkit.teaching.exercises.progress import SIGNS
from fairlearnkit.teaching.exercises.slips import name_the_slip
from fairlearnkit.teaching.exercises.steps import Steps, Waiting, reference_of, with_other_steps
from fairlearnkit.teaching.session import NOTEBOOK, Attempt, Verdict


def _verdict(name: str, answer: Any) -> Verdict:
    its_check = find_exercise(name).check
    try:
        if is_blank(answer):
            raise NotImplementedError
        return Verdict("right", its_check(answer) or "Right.")
    except Waiting as wait:
        return Verdict("unanswered", str(wait))
    except NotImplementedError:
        return Verdict("unanswered", "Not answered yet.")
    except Mistake as mistake:
        if isinstance(mistake, Mismatch) and (slip := name_the_slip(its_check, answer, mistake)):
            mistake.args = (slip,)
        return Verdict("wrong", describe_mistake(mistake, answer))
    except Exception as error:
        return Verdict("error", describe_crash(error, answer))


def _model_result(name: str, answer: Watched) -> Any:
    """What the reference returns on the first input that the answer got; None if that fails."""
    with suppress(Exception), Steps().in_use(), redirect_stdout(io.StringIO()):
        return reference_of(name)(*answer.first_arguments)  # type: ignore[misc]


@np.errstate(all="ignore")  # the message speaks of a NaN better than a warning does
def judge(name: str, answer: Any) -> Verdict:
    """Run an exercise's check. Whatever the answer does, the result is a verdict.

    A step is kept with its verdict, for the explorers to run.
    """
    is_step = find_exercise(name).step
    NOTEBOOK.attempts.pop(name, None)
    if len(letter := as_choice(answer)) == 1:
        NOTEBOOK.letters[name] = sorted({*NOTEBOOK.letters.get(name, ()), letter})
    if not callable(answer):
        return _verdict(name, answer)
    if not is_step:
        return _verdict(name, Watched(answer, may_change_input=True))
    watched = Watched(with_other_steps(name, answer), may_change_input=False)
    with Steps().in_use() as steps:
        status, message = _verdict(name, watched)
    if name in steps.ran:
        return Verdict("unanswered", "That only runs the reference. Write this step yourself.")
    if status in ("right", "wrong"):
        model = _model_result(name, watched)
        NOTEBOOK.attempts[name] = Attempt(watched.function, status == "right", model)
    if stand_ins := steps.that_ran("reference"):
        message += f"\n  The reference stood in for {', '.join(stand_ins)}."
    return Verdict(status, message)


def _what_next(name: str, status: str) -> list[str]:
    entry, advice = find_exercise(name), []
    if entry.step and status == "right":
        advice.append("The explorers now run your code.")
    if entry.step and status == "wrong":
        advice.append("To see what your code does, tick the box in an explorer below.")
    if entry.hints and status != "right":
        advice.append(f'For a hint, run this in a new cell: hint("{name}")')
    return advice


def under_nbgrader() -> bool:
    """Whether nbgrader runs this notebook. If so, a warning becomes printed text from now on.

    nbgrader gives no points to a cell that writes to stderr, however right its answer.
    """
    marking = "NBGRADER_EXECUTION" in os.environ
    if marking and isinstance(sys.stderr, OutStream):
        sys.stderr.name = "stdout"  # a logger may hold the stream, so it is renamed, not replaced
    return marking


def check(name: str, answer: Any) -> None:
    """Say whether an answer solves an exercise, or what the likely mistake is.

    The explorers and `progress` follow the verdict at once. An error inside the answer is
    reported, not raised.

    Parameters
    ----------
    name : str
        The exercise, as the lesson spells it.
    answer : object
        What the exercise asks for, such as a function, a number or a letter.

    Raises
    ------
    ValueError
        If no exercise has that name.
    AssertionError
        If nbgrader is running the notebook, and the answer is not right.

    Examples
    --------
    >>> def share_selected(decisions, z, group):
    ...     return decisions[z == group].sum()
    >>> check("share-selected", share_selected)
    ✗ share-selected: That is a count. Divide it by the size of the group...
    """
    is_marked = under_nbgrader()
    status, message = verdict = judge(name, answer)
    NOTEBOOK.record(name, verdict)
    print(f"{SIGNS[status]} {name}: {message}", *_what_next(name, status), sep="\n  ", flush=True)
    NOTEBOOK.tell_the_page()
    if is_marked and status != "right":  # nbgrader gives the points of any cell that runs
        raise AssertionError(f"{name}: {message}")
