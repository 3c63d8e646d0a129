"""The grader's part that runs in the student's kernel.

The grader's calls need no built-in name, since a student may reuse any.
"""

import importlib
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from IPython import get_ipython
from IPython.display import JSON

from fairlearnkit.teaching.course import answer_name
from fairlearnkit.teaching.exercises.checking import judge
from fairlearnkit.teaching.exercises.feedback import Mistake, is_blank
from fairlearnkit.teaching.session import NOTEBOOK, Verdict

HIDDEN = "<hidden test>"


def prepare(exercises: Sequence[str], checks: Sequence[str], homework: bool) -> None:
    """Define the instructor's checks apart from the notebook, and let it define none."""
    namespace = {"__name__": "instructor"}
    for code in checks:
        exec(code, namespace)
    NOTEBOOK.exercises, NOTEBOOK.homework, NOTEBOOK.sealed = exercises, homework, True
    get_ipython().user_ns.update(exit=sys.exit, quit=sys.exit)  # IPython's own would end the kernel


def report(names: list[str], judge_again: bool) -> JSON:
    """The best verdicts so far on the exercises that the last cell touched."""
    namespace = get_ipython().user_ns if judge_again else {}
    best = NOTEBOOK.best_verdicts
    for name in names:
        is_solved = name in best and best[name].status == "right"
        # Its `check` may have been deleted, replaced or not reached.
        if not is_solved and name not in NOTEBOOK.verdicts and answer_name(name) in namespace:
            NOTEBOOK.record(name, judge(name, namespace[answer_name(name)]))
        NOTEBOOK.verdicts.pop(name, None)  # so that the next cell's answer is judged afresh
    return JSON({name: list(best[name]) for name in names if name in best})


def letters() -> JSON:
    return JSON(NOTEBOOK.letters)


def _must_pass(name: str, answer: Any) -> None:
    status, message = judge(name, answer)
    assert status == "right", message


def _run_hidden(answers: dict[str, Any], setup: list[str], code: str) -> Verdict:
    namespace = {"__name__": "instructor", "get_ipython": get_ipython, **answers}
    for statement in setup:
        with suppress(Exception, SystemExit):  # if the test needed it, the test will say so
            exec(statement, namespace)
        namespace |= answers  # the source may have had a name of its own before the student's
    try:
        exec(compile(code, HIDDEN, "exec"), namespace | {"check": _must_pass})
    except NotImplementedError:
        return Verdict("unanswered", "Not answered yet.")
    except (AssertionError, Mistake) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == HIDDEN]
        line = code.splitlines()[(frames[-1].lineno or 1) - 1].strip()
        return Verdict("wrong", str(error).strip() or f"This does not hold: {line}")
    except (Exception, SystemExit) as error:
        return Verdict("error", f"The hidden tests raised {type(error).__name__}: {error}")
    return Verdict("right", "The hidden tests pass.")


def hidden(name: str, names: list[str], setup: list[str], code: str) -> JSON:
    """A hidden test's verdict, if the student has defined the answers that it needs."""
    students = get_ipython().user_ns
    if not all(answer in students for answer in names):
        return JSON({})
    answers = {answer: students[answer] for answer in names}
    if is_blank(answers):
        return JSON({name: ["unanswered", "Not answered yet."]})
    importlib.invalidate_caches()  # a module that only the tests use has just been put there
    return JSON({name: list(_run_hidden(answers, setup, code))})
