"""Write a lesson as nbgrader's source notebook. nbgrader does the rest, from release to marks."""

import ast
from itertools import groupby
from typing import Any

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell

from fairlearnkit.teaching.building.lesson import (
    Lesson,
    check_calls,
    definitions,
    is_secret,
    parts,
    points_of,
)
from fairlearnkit.teaching.building.notebooks import as_notebook, framed_cells, worth


def _marked(
    cell: NotebookNode, name: str, *, answer: bool = False, points: Any = None
) -> NotebookNode:
    """Give a cell nbgrader's metadata. Points on an answer are given by hand, others by tests."""
    graded = points is not None
    about = {"grade_id": name, "grade": graded, "solution": answer, "locked": not answer}
    about |= {"task": False, "schema_version": 3} | ({"points": points} if graded else {})
    cell.metadata.nbgrader = from_dict(about)
    return cell


def _with_solution_region(code: str) -> str:
    """nbgrader puts its own stub in the solution's place. Any other lines of ours go before it."""
    lines = []
    for outside, run in groupby(parts(code), key=lambda line: line[0] == "/solution"):
        region = list(run)
        if outside:
            lines += [line for _, line in region]
            continue
        solution = [line for part, line in region if part == "solution"]
        stub = [
            line for part, line in region if part == "stub" and "NotImplementedError" not in line
        ]
        indent = solution[0].removesuffix(solution[0].lstrip())
        if indent:  # inside a function, where a stub that ran first could return
            stub = [f"{indent}# {line.removeprefix(indent)}" for line in stub]
        lines += [*stub, f"{indent}### BEGIN SOLUTION", *solution, f"{indent}### END SOLUTION"]
    return "\n".join(lines)


def _answer_and_tests(cell: NotebookNode, place: int) -> list[NotebookNode]:
    """The student's cell, and then each `check` in a locked cell of its own, with its points."""
    calls, points = check_calls(cell.source), points_of(cell)
    code = _with_solution_region(cell.source)
    lines = code.splitlines()
    for call in reversed(check_calls(code).values()):
        del lines[call.lineno - 1 : call.end_lineno]
    cell.source = "\n".join(lines).strip("\n")
    cells = [_marked(cell, f"answer-{place}", answer=True)] if cell.source else []
    for name, call in calls.items():
        test = f"# {worth(points)}\nfrom fairlearnkit.teaching import check\n\n"
        test += f'check("{name}", {ast.unparse(call.args[1])})'
        cells.append(_marked(new_code_cell(test), name, points=points))
    return cells


def _for_nbgrader(cell: NotebookNode, place: int) -> list[NotebookNode]:
    if is_secret(cell) and cell.cell_type == "markdown":
        return [_marked(cell, f"written-{place}", answer=True, points=points_of(cell))]
    if is_secret(cell):
        points = points_of(cell)
        hidden = f"### BEGIN HIDDEN TESTS\n{cell.source}\n### END HIDDEN TESTS"
        cell.source = f"# Hidden tests, which run when this is marked: {worth(points)}\n{hidden}"
        return [_marked(cell, f"hidden-{place}", points=points)]
    if cell.cell_type != "code":
        return [cell]
    if "# <solution>" in cell.source or check_calls(cell.source):
        return _answer_and_tests(cell, place)
    # Locked cells are put back for marking. The rest stay open, as a student may experiment.
    return [_marked(cell, f"checks-{place}")] if definitions(cell.source) else [cell]


def source_notebook(lesson: Lesson) -> NotebookNode:
    lesson.refuse_what_homework_cannot_hold()
    framed = enumerate(framed_cells(lesson, homework=True))
    cells = [new for place, cell in framed for new in _for_nbgrader(cell, place)]
    for cell in cells:
        cell.metadata.pop("points", None)
        cell.metadata.pop("tags", None)
        if cell.cell_type == "code":  # Run All then goes on past an answer that is still blank
            cell.metadata.tags = ["raises-exception"]
    return as_notebook(lesson, cells)
