"""A homework's hidden tests, each with as much of its source as it needs to run by itself.

A test never runs among the student's names, any of which may have been changed or deleted. It takes
only the answers from there. All else that it reads is made afresh by the source's own statements.
"""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fairlearnkit.teaching.building.lesson import (
    Lesson,
    check_calls,
    is_hidden,
    points_of,
    statements,
)

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class HiddenTest(NamedTuple):
    name: str
    points: float
    exercise: str  # the one that it follows, which is not solved unless this passes
    answers: list[str]  # the names that it takes from the student
    setup: list[str]
    code: str


def _root(target: ast.expr) -> ast.expr:
    """`model`, in model.coef_[0] or model.fit(X, y)."""
    while isinstance(target, ast.Attribute | ast.Subscript | ast.Call):
        target = target.func if isinstance(target, ast.Call) else target.value
    return target


def _changed_by(node: ast.AST) -> Iterator[str]:
    """The names that a statement sets, or whose values it may change in place."""
    if isinstance(node, FUNCTIONS):
        yield node.name
        return
    if isinstance(node, ast.alias):
        yield (node.asname or node.name).partition(".")[0]
    elif isinstance(node, ast.Expr) and isinstance(
        getattr(node.value, "func", None), ast.Attribute
    ):
        yield ast.unparse(_root(node.value))
    elif isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", None), ast.Store):
        yield ast.unparse(_root(node))
    for child in ast.iter_child_nodes(node):
        yield from _changed_by(child)


def _names_read(statement: ast.stmt, own: set[str]) -> set[str]:
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, ast.Load)} - own


def _needed_by(
    test: Sequence[ast.stmt], earlier: Sequence[tuple[ast.stmt, bool]]
) -> tuple[list[str], list[str]]:
    """The student's names that a test needs, and the source's statements, in their order."""
    wanted: set[str] = set()
    own: set[str] = set()
    for statement in test:
        wanted |= _names_read(statement, own)
        own |= set(_changed_by(statement))

    answers: set[str] = set()
    setup: list[str] = []
    for statement, is_the_students in reversed(earlier):
        changed = set(_changed_by(statement))
        is_an_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if is_the_students and not is_an_import:
            answers |= changed & wanted
            wanted -= changed
        elif changed & wanted or "*" in changed:
            setup.insert(0, ast.unparse(statement))
            wanted |= _names_read(statement, answers)
    return sorted(answers), setup


def hidden_tests(lesson: Lesson) -> list[HiddenTest]:
    tests: list[HiddenTest] = []
    earlier: list[tuple[ast.stmt, bool]] = []  # each with whether the student writes it
    exercise = ""
    for cell in lesson.cells:
        if cell.cell_type != "code":
            continue
        solved = statements(cell.source)
        if is_hidden(cell):
            answers, setup = _needed_by(solved, earlier)
            owner = exercise or ", ".join(answers) or "tests"
            number = 1 + sum(test.exercise == owner for test in tests)
            name = f"{owner} (hidden{f' {number}' * (number > 1)})"
            code = "\n".join(map(ast.unparse, solved))
            tests.append(HiddenTest(name, points_of(cell), owner, answers, setup, code))
        elif "# <solution>" in cell.source or check_calls(cell.source):
            exercise = next(reversed(check_calls(cell.source)), "")
        given = set(map(ast.dump, statements(cell.source, "stub")))
        earlier += [(statement, ast.dump(statement) not in given) for statement in solved]
    return tests
