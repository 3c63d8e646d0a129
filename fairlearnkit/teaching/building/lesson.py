"""Read a lesson's source: a Python file in jupytext's percent format."""

from __future__ import annotations

import ast
import math
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from IPython.core.inputtransformer2 import TransformerManager

from fairlearnkit.teaching.course import NUMBER, answer_name
from fairlearnkit.teaching.exercises.catalogue import find_exercise

if TYPE_CHECKING:  # slow to import, and each of the grader's kernels loads this file
    from nbformat import NotebookNode

MARK = re.compile(r"(\s*)# <(solution|stub|wrong|/solution)>\s*$")
NEARLY_A_MARK = re.compile(r".*#\s*<\s*/?\s*(solution|stub|wrong)s?\s*>", re.IGNORECASE)
MAY_FOLLOW = {
    "solution": ["/solution"],
    "stub": ["solution"],
    "wrong": ["stub"],
    "/solution": ["stub", "wrong"],
}
CHECKS = re.compile(r"^@exercise\(", re.MULTILINE)


def parts(code: str) -> list[tuple[str, str]]:
    """Each line of a cell, with its part: "solution", "stub", "wrong", or "/solution" if none."""
    lines, part = [], "/solution"
    for line in code.splitlines():
        if mark := MARK.match(line):
            if part not in MAY_FOLLOW[mark[2]]:
                raise ValueError(
                    f"Marks must run <solution>, <stub>, any <wrong>, </solution>:\n{code}"
                )
            part = mark[2]
        elif part in ("stub", "wrong"):
            lines.append((part, re.sub(r"# ?", "", line, count=1).rstrip()))
        else:
            lines.append((part, line))
    if part != "/solution":
        raise ValueError(f"A <solution> is not closed:\n{code}")
    return lines


def variant(code: str, wanted: str) -> str:
    """A cell's code with its "solution", its "stub" or its typical "wrong" answer filled in."""
    return "\n".join(line for part, line in parts(code) if part in ("/solution", wanted)).strip(
        "\n"
    )


def is_secret(cell: NotebookNode) -> bool:
    """Whether a student is not to see a cell: a model answer in words, or hidden tests."""
    return bool({"solution", "hidden"} & set(cell.metadata.get("tags", [])))


def is_hidden(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_secret(cell)


def is_written(cell: NotebookNode) -> bool:
    """Whether it is a model answer in words. In homework, the student writes their own there."""
    return cell.cell_type == "markdown" and is_secret(cell)


def points_of(cell: NotebookNode) -> float:
    points = cell.metadata.get("points", 1)
    if type(points) not in (int, float) or not 0 <= points < math.inf:
        raise ValueError(f"points must be a number, 0 or more; got {points!r} for:\n{cell.source}")
    return points


def statements(code: str, wanted: str = "solution") -> list[ast.stmt]:
    try:
        python = TransformerManager().transform_cell(variant(code, wanted))  # for %magics
        return ast.parse(python).body
    except SyntaxError as error:
        raise ValueError(f"This cell is not Python ({error.msg}):\n{code}") from None


def _named(node: ast.AST | None, function: str) -> str | None:
    """The name in `function("name", ...)`, if `node` is such a call."""
    match node:
        case ast.Call(func=ast.Name(id=called), args=[ast.Constant(value=str(name)), *_]):
            return name if called == function else None
    return None


def check_calls(code: str) -> dict[str, ast.Call]:
    """A cell's calls of `check`, by exercise."""
    calls = [line.value for line in statements(code) if isinstance(line, ast.Expr)]
    return {name: c for c in calls if isinstance(c, ast.Call) and (name := _named(c, "check"))}


def definitions(code: str) -> dict[str, ast.Call]:
    """A cell's `@exercise(...)` decorators, by exercise."""
    calls = [call for line in statements(code) for call in getattr(line, "decorator_list", [])]
    return {name: call for call in calls if (name := _named(call, "exercise"))}


def _files_named_in(code: str) -> set[str]:
    quoted = re.findall(r"""(?=["']([^"'\n]+)["'])""", code)
    modules = re.findall(r"^\s*(?:from|import) (\w+)", code, re.MULTILINE)
    return {*quoted, *(f"{module}.py" for module in modules)}


def _refuse_a_misspelt_secret(cell: NotebookNode) -> None:
    """A tag or a mark that is nearly right would hand out what it was meant to hide."""
    options = {key: value for key, value in cell.metadata.items() if key != "title"}
    is_a_task = "# <solution>" in cell.source or "check(" in cell.source
    looks_secret = re.search(r"\b(hidden|solutions?)\b", str(options), re.IGNORECASE)
    if not is_secret(cell) and (looks_secret or ("points" in options and not is_a_task)):
        raise ValueError(
            f'This cell has {options}, but students would see it. Write tags=["hidden"] for tests, '
            f'and tags=["solution"] for a model answer:\n{cell.source}'
        )
    for line in cell.source.splitlines() if cell.cell_type == "code" else ():
        if NEARLY_A_MARK.match(line) and not MARK.match(line):
            raise ValueError(
                f"Write a mark as in `# <solution>`, on a line of its own; got:\n{line}"
            )


@dataclass(frozen=True)
class Lesson:
    """An instructor's lesson is one file, NAME.py. One of the course's is NAME/lesson.py."""

    path: Path

    @classmethod
    def at(cls, path: Path) -> Lesson:
        """The lesson in a file, or in a folder."""
        return cls(path / "lesson.py" if path.is_dir() else path)

    @property
    def in_folder(self) -> bool:
        return self.path.name == "lesson.py" and self.path.with_name("checks.py").exists()

    @property
    def stem(self) -> str:
        """Its notebook's name, such as "05b-duality"."""
        return self.path.resolve().parent.name if self.in_folder else self.path.stem

    @property
    def name(self) -> str:
        return NUMBER.sub("", self.stem)

    @property
    def number(self) -> str:
        """Such as "05", or "05b" for a companion. An instructor's lesson need have none."""
        return self.stem.removesuffix(self.name).removesuffix("-")

    @property
    def is_companion(self) -> bool:
        """A letter in the number marks a companion, unless the first cell is tagged "main"."""
        return self.number[-1:].isalpha() and "main" not in self.cells[0].metadata.get("tags", [])

    @cached_property
    def cells(self) -> list[NotebookNode]:
        import jupytext

        if self.path.suffix != ".py":
            raise ValueError(f"{self.path} is no lesson's source, which is a .py file.")
        cells = jupytext.reads(self.path.read_text(encoding="utf-8-sig"), fmt="py:percent").cells
        if not cells or cells[0].cell_type != "markdown" or not cells[0].source.startswith("# "):
            raise ValueError(f"{self.path} must open with `# %% [markdown]` and `# # A title`.")
        for cell in cells:
            _refuse_a_misspelt_secret(cell)
        return cells

    @property
    def heading(self) -> str:
        return self.cells[0].source.splitlines()[0].removeprefix("# ")

    @property
    def is_homework(self) -> bool:
        """Whether any cell has points, or holds hidden tests."""
        hidden = ["hidden" in cell.metadata.get("tags", []) for cell in self.cells]
        return any(hidden) or any("points" in cell.metadata for cell in self.cells)

    @property
    def deadline(self) -> datetime | None:
        """The first cell's `due`, at the last second of that minute or that day."""
        if (due := self.cells[0].metadata.get("due")) is None:
            return None
        try:
            return datetime.strptime(f"{due} 23:59"[:16], "%Y-%m-%d %H:%M").replace(second=59)
        except ValueError:
            raise ValueError(f'due must be like "2027-01-31 17:00"; got {due!r}.') from None

    @property
    def code(self) -> list[str]:
        """The code that a student sees, with its solutions' marks."""
        cells = [cell for cell in self.cells if cell.cell_type == "code"]
        return [cell.source for cell in cells if not is_hidden(cell)]

    @property
    def checks(self) -> list[str]:
        """The cells that define the lesson's own exercises."""
        return list(filter(CHECKS.search, self.code))

    @property
    def imports(self) -> list[str]:
        lines = [line for code in self.code for line in statements(code)]
        return [
            ast.unparse(line) for line in lines if isinstance(line, ast.Import | ast.ImportFrom)
        ]

    def prompt(self, place: int) -> str:
        """The last paragraph that a student reads before a cell."""
        texts = [cell for cell in self.cells[:place] if cell.cell_type == "markdown"]
        return [cell for cell in texts if not is_secret(cell)][-1].source.split("\n\n")[-1]

    def data(self, wanted: str) -> list[Path]:
        """The files beside the source that go with its "stub" or its "solution".

        They are those that its code imports or names in quotes. Homework's handout gets only those
        that it names itself, in its code or its words.
        """
        code = "\n".join(cell.source for cell in self.cells if cell.cell_type == "code")
        named = _files_named_in(code)
        if wanted == "stub" and self.is_homework:
            stubs = "\n".join(variant(cell, "stub") for cell in self.code)
            texts = [cell for cell in self.cells if cell.cell_type == "markdown"]
            prose = "\n".join(cell.source for cell in texts if not is_secret(cell))
            named = _files_named_in(stubs) | {name for name in named if name in prose}
        beside = sorted(self.path.parent.iterdir())
        return [
            path for path in beside if path.name in named and path.is_file() and path != self.path
        ]

    def refuse_what_homework_cannot_hold(self) -> None:
        for name, call in (pair for code in self.checks for pair in definitions(code).items()):
            if any(option.arg == "reference" for option in call.keywords):
                raise ValueError(
                    f"The reference of {name} would give its solution away. In homework, cut the "
                    "reference and write step=True."
                )
        if any(CHECKS.search(cell.source) for cell in filter(is_hidden, self.cells)):
            raise ValueError("A hidden cell cannot hold an @exercise. Write its tests with assert.")

    @cached_property
    def exercises(self) -> list[str]:
        """The exercises that the lesson asks, which are those that it calls `check` on."""
        own = [name for code in self.checks for name in definitions(code)]
        asked = {name: call for code in self.code for name, call in check_calls(code).items()}
        for name, call in asked.items():
            if name not in own:
                find_exercise(name)
            if [ast.unparse(answer) for answer in call.args[1:]] != [answer_name(name)]:
                raise ValueError(
                    f'Write check("{name}", {answer_name(name)}): the grader finds an answer by '
                    "its exercise's name."
                )
        if unasked := [name for name in own if name not in asked]:
            raise ValueError(f'No cell calls check("{unasked[0]}", ...). Ask it, or cut its check.')
        return list(asked)
