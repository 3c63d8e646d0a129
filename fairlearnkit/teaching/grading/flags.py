"""Answers that deserve a look. A flag is no proof of anything, and changes no mark."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress

from fairlearnkit.teaching.building.lesson import Lesson, statements
from fairlearnkit.teaching.course import answer_name
from fairlearnkit.teaching.grading.marks import Marks

SHORT = 2  # statements. Two people can easily write so few alike, with the same names.
THIN_WRAPPER = 3  # statements
MANY_LETTERS = 3
NOT_A_METHOD = ("fairlearnkit.datasets", "fairlearnkit.teaching.yours")


class Code:
    """A notebook's functions and imports."""

    def __init__(self, cells: Sequence[str], wanted: str = "solution") -> None:
        self.statements: list[ast.stmt] = []
        for cell in cells:
            with suppress(ValueError, RecursionError):  # a cell that is not Python
                self.statements += statements(cell, wanted)
        self.imported: dict[str, str] = {}
        for node in (node for statement in self.statements for node in ast.walk(statement)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                self.imported |= {one.asname or one.name: package + one.name for one in node.names}

    def bodies(self, name: str) -> Iterator[list[ast.stmt]]:
        """Each function of that name, without its docstring and its imports."""
        for statement in self.statements:
            if isinstance(statement, ast.FunctionDef) and statement.name == name:
                body = statement.body[ast.get_docstring(statement) is not None :]
                yield [line for line in body if not isinstance(line, ast.Import | ast.ImportFrom)]

    def aliases(self, name: str) -> Iterator[list[ast.stmt]]:
        """Each `name = ...` that makes a function, as if it were a function's body."""
        for statement in self.statements:
            if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == name:
                yield [ast.Expr(statement.value)]
        if name in self.imported:
            yield [ast.Expr(ast.Name(name))]

    def library_names(self, body: Sequence[ast.stmt]) -> set[str]:
        """What a body uses of fairlearnkit, each by its full name."""
        used = set()
        for node in (node for statement in body for node in ast.walk(statement)):
            if isinstance(node, ast.Name | ast.Attribute):
                first, dot, rest = ast.unparse(node).partition("(")[0].partition(".")
                used.add(self.imported.get(first, first) + dot + rest)
        ours = {name for name in used if name.startswith("fairlearnkit.")}
        ours = {name for name in ours if not name.startswith(NOT_A_METHOD)}
        return {name for name in ours if not any(other.startswith(f"{name}.") for other in ours)}


def _shape(body: Sequence[ast.stmt]) -> str:
    """A body's code without comments and layout. A longer one loses its variables' names too."""
    module = ast.parse("\n".join(map(ast.unparse, body)))
    names = [node for node in ast.walk(module) if isinstance(node, ast.Name)]
    local = list(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Store)))
    for name in names:
        if name.id in local and len(body) > SHORT:
            name.id = f"_{local.index(name.id)}"
    return ast.dump(module)


class Flags:
    """Compares notebooks with one lesson's source."""

    def __init__(self, lesson: Lesson) -> None:
        self.solved, self.stubs = Code(lesson.code), Code(lesson.code, "stub")

    def of(self, marks: Marks) -> Iterator[tuple[str, str]]:
        """Each flagged exercise, with the reason."""
        code = Code(marks.code)
        for exercise, verdict in marks.verdicts:
            if len(letters := marks.letters.get(exercise, ())) >= MANY_LETTERS:
                yield exercise, f"tries the letters {', '.join(letters)} in one run"
            elif verdict.status == "right" and (
                reason := self._reason(code, answer_name(exercise))
            ):
                yield exercise, reason

    def _reason(self, code: Code, name: str) -> str:
        if (solution := next(self.solved.bodies(name), None)) is None:
            return ""
        bodies = list(code.bodies(name))
        if _shape(solution) in map(_shape, bodies):
            given = {ast.dump(line) for body in self.stubs.bodies(name) for line in body}
            is_short = sum(ast.dump(line) not in given for line in solution) <= SHORT
            return "is the solution" + ", which is short enough to match by chance" * is_short
        allowed = {full.rpartition(".")[2] for full in self.solved.library_names(solution)}
        for body in [*bodies, *code.aliases(name)]:
            called = [
                full for full in code.library_names(body) if full.rpartition(".")[2] not in allowed
            ]
            if called and len(body) <= THIN_WRAPPER:
                return f"only wraps {min(called)}"
        return ""
