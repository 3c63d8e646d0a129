"""Compare an answer with what was expected, and say what went wrong."""

import copy
import inspect
import linecache
import traceback
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairlearnkit.validation import listed


class Mistake(Exception):
    """An answer is wrong; the message says what probably happened."""


class Mismatch(Mistake):
    """A mistake that the check does not recognise, so the student is shown the numbers."""

    def __init__(
        self,
        hint: str,
        got: Any,
        wanted: Any,
        what: str = "result",
        *,
        rtol: float = 1e-4,  # loose enough for a solver's result
        atol: float = 1e-6,
    ) -> None:
        super().__init__(hint)
        self.got, self.wanted, self.what = got, wanted, what
        self.rtol, self.atol = rtol, atol


class Watched:
    """A student's function that remembers its input, so that feedback can show it."""

    def __init__(self, function: Callable[..., Any], *, may_change_input: bool) -> None:
        self.function, self.may_change_input = function, may_change_input
        self.arguments: tuple[Any, ...] = ()
        self.first_arguments: tuple[Any, ...] = ()

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        self.arguments = tuple(a.copy() if hasattr(a, "shape") else copy.copy(a) for a in arguments)
        self.first_arguments = self.first_arguments or self.arguments
        result = self.function(*arguments, **options)
        if self.may_change_input:
            return result
        for place, (before, after) in enumerate(zip(self.arguments, arguments)):
            if isinstance(before, np.ndarray) and before.tobytes() != after.tobytes():
                name = list(self.named_arguments())[place]
                raise Mistake(
                    f"Your function changed its argument `{name}`, which the caller still needs. "
                    "Work on a copy, and write `x = x + ...` in place of `x += ...`."
                )
        return result

    def named_arguments(self) -> dict[str, Any]:
        try:
            names = list(inspect.signature(self.function).bind(*self.arguments).arguments)
        except (TypeError, ValueError):  # the signature is not the stub's
            names = []
        if len(names) != len(self.arguments):
            names = [f"argument {place + 1}" for place in range(len(self.arguments))]
        return dict(zip(names, self.arguments))

    def show_input(self) -> str:
        lines = [labelled(f"{name} =", value) for name, value in self.named_arguments().items()]
        return "".join(["\n  Input:", *lines]) if lines else ""


def labelled(label: str, value: Any, indent: int = 4) -> str:
    """A new line with the label and the value, whose further lines stay under its first."""
    if isinstance(value, pd.DataFrame | pd.Series):
        text = value.to_string()
    elif isinstance(value, np.random.Generator):
        text = "a random generator"
    elif isinstance(value, np.ndarray | np.generic | float):
        array = np.asarray(value)
        text = np.array2string(
            array, precision=7, separator=", ", threshold=80, floatmode="maxprec"
        )
    else:
        text = repr(value)
    start = f"{' ' * indent}{label} "
    return f"\n{start}" + text.replace("\n", "\n" + " " * len(start))


def describe_mistake(mistake: Mistake, answer: Any) -> str:
    if not isinstance(mistake, Mismatch):
        return str(mistake)
    if not isinstance(answer, Watched):  # the expected number would be the whole solution
        return str(mistake) + labelled("You gave:", mistake.got, indent=2)
    got = labelled(f"Your {mistake.what}:", mistake.got, indent=2)
    wanted = labelled("Expected:", mistake.wanted, indent=2)
    return f"{mistake}{answer.show_input()}{got}{wanted}"


def students_line(error: BaseException, module: str | None = "__main__") -> str:
    """The last line of the student's own code on the way to `error`, if there is one."""
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") == module:
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            return f"\n  In {frame.f_code.co_name}, line {number}:\n    {line}"
    return ""


def describe_crash(error: Exception, answer: Any) -> str:
    message = f"Trying your answer raised {type(error).__name__}: {error}"
    if not isinstance(answer, Watched):
        return message
    module = getattr(answer.function, "__globals__", {}).get("__name__", "__main__")
    return message + students_line(error, module) + answer.show_input()


def is_blank(answer: Any) -> bool:
    if isinstance(answer, dict | list | tuple):
        return any(map(is_blank, answer.values() if isinstance(answer, dict) else answer))
    return answer is Ellipsis


def decimals_kept(got: np.ndarray, exact: Any) -> int | None:
    """The decimals to which `got` is `exact`, if it is that number rounded or cut short."""
    exact = np.asarray(exact, dtype=float)
    if got.shape != exact.shape or not np.nan_to_num(got).any():
        return None
    # One decimal or none can agree by chance, unless the number is large beside what was lost.
    near = np.allclose(got, exact, rtol=0.02, atol=0, equal_nan=True)
    for decimals in range(0 if near else 2, 9):
        for shorten in np.round, np.trunc:
            short = shorten(np.round(exact * 10**decimals, 6)) / 10**decimals
            if np.allclose(got, short, rtol=1e-12, atol=0, equal_nan=True):
                return decimals
    return None


def expect_close(
    got: Any,
    wanted: Any,
    *,
    hint: str,
    mistakes: Mapping[str, Any] | None = None,
    rtol: float = 1e-6,
    atol: float = 1e-9,
    what: str = "result",
) -> None:
    """Raise `Mistake` unless the numbers agree.

    `mistakes` maps a message to the value that a known slip gives; `hint` is for any other.
    `what` names `got` in the message, if it is only a part or a summary of the student's result.
    """
    if got is None:
        raise Mistake("The result is None. Is a `return` missing?")
    if is_blank(got):
        raise NotImplementedError
    try:
        got = np.asarray(got, dtype=float)
    except (TypeError, ValueError):
        problem = f"The {what} should be numeric, but is a {type(got).__name__}."
        raise Mismatch(problem, got, np.asarray(wanted), what) from None

    def matches(value: Any) -> bool:
        return got.shape == np.shape(value) and np.allclose(got, value, rtol, atol, equal_nan=True)

    if matches(wanted):
        return
    mistakes = mistakes or {}
    for message, value in mistakes.items():
        if matches(value):
            raise Mistake(message)
    if (decimals := decimals_kept(got, wanted)) is not None:
        raise Mistake(
            f"That is right, but rounded to {decimals} decimal{'s' * (decimals != 1)}. "
            "Leave it unrounded, or give the formula."
        )
    for message, value in mistakes.items():
        if decimals_kept(got, value) is not None:
            raise Mistake(message)
    hint = f"Not right yet, for no cause that the check knows. A suggestion:\n  {hint}"
    if got.shape != np.shape(wanted):
        needed = f"have shape {np.shape(wanted)}" if np.ndim(wanted) else "be a single number"
        hint = f"The {what} should {needed}, but has shape {got.shape}."
    raise Mismatch(hint, got, np.asarray(wanted), what, rtol=rtol, atol=atol)


def as_choice(answer: Any) -> str:
    return answer.strip(" ().").lower() if isinstance(answer, str) else ""


def expect_choice(got: Any, wanted: str, *, mistakes: Mapping[str, str]) -> None:
    """Raise `Mistake` unless the right option was chosen. `mistakes` answers each of the others."""
    choice = as_choice(got)
    if choice in mistakes:
        raise Mistake(mistakes[choice])
    if choice != wanted:
        raise Mistake(f"Answer with one of {listed(sorted([wanted, *mistakes]))}, in quotes.")
