"""Hold a lesson's text to its numbers, without stopping a student who has changed them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from fairlearnkit.teaching.exercises.feedback import students_line
from fairlearnkit.teaching.exercises.steps import Steps, Waiting

STRICT = "FAIRLEARNKIT_STRICT"  # the build and the tests set this variable
LIST_THEM = "list"  # the build's value for it, with which a failed claim is printed, and not raised
FAILED = "The text is wrong to say that"


@contextmanager
def claim(statement: str) -> Iterator[None]:
    """Check something that the text says. If it no longer holds, print a note and carry on.

    Any error counts, since another setting can remove the very row that the text is about.

    Parameters
    ----------
    statement : str
        Words that complete the note "the text describes the original settings, where ...".

    Yields
    ------
    None
        The `with` block holds the assertions.

    Raises
    ------
    AssertionError
        In place of the note, if the environment variable FAIRLEARNKIT_STRICT is set.

    Examples
    --------
    A claim that holds prints nothing.

    >>> gap = 0.03
    >>> with claim("the gap is under 0.05"):
    ...     assert gap < 0.05
    """
    try:
        with Steps().in_use():  # so that a claim which holds prints nothing
            yield
    except Waiting:
        pass  # homework, in which nothing can be said until the step is written
    except Exception as error:
        if os.environ.get(STRICT) == LIST_THEM:
            cause = f"{type(error).__name__}: {error}".rstrip(": ") + students_line(error)
            print(f"{FAILED} {statement}.", *cause.split())
            return
        if os.environ.get(STRICT):
            raise AssertionError(f"{FAILED} {statement}.") from error
        print(f"Note: the text describes the original settings, where {statement}.")
        if not isinstance(error, AssertionError | LookupError):
            print(f"  That could not be checked here ({type(error).__name__}).")
