"""A homework's hidden tests, each with the part of its source that comes before it.

A test never runs among the student's names, any of which may have been changed or deleted. It takes
only the answers from there. All else is made afresh by the source's own statements.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fairlearnkit.teaching.building.lesson import (
    Lesson,
    check_calls,
    is_hidden,
    points_of,
    statements,
)
from fairlearnkit.teaching.exercises.snapshot import names_read

ONLY_SHOWS = re.compile(r"(check|explore|progress|hint|with figure|with claim)\(")


class HiddenTest(NamedTuple):
    name: str
    points: float
    exercise: str  # the one that it follows, which is not solved unless this passes
    answers: list[str]  # the student's names that it needs
    setup: list[str]
    code: str


class Statement(NamedTuple):
    code: str
    sets: set[str]
    is_the_students: bool


def _names_set(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension):  # whose names are its own
        for child in ast.iter_child_nodes(node):
            yield from _names_set(child)


def _reads(code: str) -> set[str]:
    return set(names_read(compile(code, "<source>", "exec")))


def _answers_for(test: str, earlier: Sequence[Statement]) -> list[str]:
    """The student's names that a test reads, by itself or through a name of the source's."""
    wanted, answers = _reads(test), set()
    for statement in reversed(earlier):
        if supplied := statement.sets & wanted:
            wanted -= supplied
            if statement.is_the_students:
                answers |= supplied
            else:
                wanted |= _reads(statement.code)
    return sorted(answers)


def _statements(code: str, *, hidden: bool) -> Iterator[Statement]:
    """Those that can matter to a later test."""
    given = set(map(ast.dump, statements(code, "stub")))
    for node in statements(code):
        only_tests = hidden and isinstance(node, ast.Assert | ast.Expr)
        if not only_tests and not ONLY_SHOWS.match(ast.unparse(node)):
            is_given = ast.dump(node) in given or isinstance(node, ast.Import | ast.ImportFrom)
            yield Statement(ast.unparse(node), set(_names_set(node)), not is_given)


def hidden_tests(lesson: Lesson) -> list[HiddenTest]:
    tests: list[HiddenTest] = []
    earlier: list[Statement] = []
    exercise = ""
    for cell in lesson.cells:
        if cell.cell_type != "code":
            continue
        if is_hidden(cell):
            code = "\n".join(map(ast.unparse, statements(cell.source)))
            answers = _answers_for(code, earlier)
            owner = exercise or ", ".join(answers) or "tests"
            number = 1 + sum(test.exercise == owner for test in tests)
            name = f"{owner} (hidden{f' {number}' * (number > 1)})"
            setup = [statement.code for statement in earlier if not statement.is_the_students]
            tests.append(HiddenTest(name, points_of(cell), owner, answers, setup, code))
        elif "# <solution>" in cell.source or check_calls(cell.source):
            exercise = next(reversed(check_calls(cell.source)), "")
        earlier += _statements(cell.source, hidden=is_hidden(cell))
    return tests
