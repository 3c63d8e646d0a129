"""A lesson's cells as they stand in a notebook, with the start and the end that all share."""

import copy
import re
from collections.abc import Sequence
from itertools import takewhile

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from fairlearnkit.teaching.building import slides, workload
from fairlearnkit.teaching.building.lesson import (
    CHECKS,
    Lesson,
    check_calls,
    is_hidden,
    is_secret,
    is_written,
    points_of,
    variant,
)
from fairlearnkit.teaching.copies.work import digests
from fairlearnkit.teaching.course import EDITION, exercises_by_lesson

DRAWS = re.compile(r"^(explore|with figure)\(", re.MULTILINE)
LINK_TO_A_PAGE = re.compile(r"\]\(([\w-]+\.md)")  # such as the glossary
FOLDS = {  # so that a picture sits beside its question
    DRAWS: "Drawing code: click to read it.",
    re.compile(r"\Awith claim\("): "The text's numbers, checked: click to read how.",
    CHECKS: "The exercises' checks and hints.",
}

OPENING_WORDS = 8  # of a written question, which label the cell for its answer

RUN_ALL = (
    "**To start, choose Run ▸ Run All Cells**, each time you open a lesson. Then change anything."
)
STUCK = '- **Stuck?** `hint("exercise-name")` gives a hint, and says how to ask for the next.'
SOLUTIONS = """\
- **Solutions.** In a terminal, add `--solutions` to the command that opens the course, which is
  `python start.py` or `fairlearnkit lab`. They appear in the folder `solutions`, beside this file.
- **A fresh copy.** Rename this notebook, and run that command again. Your work stays as it is.
- **A newer version.** Add `--update` to that command. Your answers and cells are carried over."""
CHANGES = """\
- **After changing a cell,** choose Run ▸ Run Selected Cell and All Below. Where one of the text's
  numbers has moved, a note says so."""


# Colab has every library that the lessons need. Replacing its versions would force a restart.
ON_COLAB = """\
# On Colab, this installs the course. Elsewhere it does nothing.
import importlib.util
import sys

import IPython

course_zip = ""  # the address of the course's source, as a zip
if "google.colab" in sys.modules and not importlib.util.find_spec("fairlearnkit"):
    if not course_zip:
        sys.exit("Fill in course_zip, or use the Open in Colab button of the course's web edition.")
    IPython.get_ipython().run_line_magic("pip", f'install --quiet --no-deps "{course_zip}"')
    importlib.invalidate_caches()\
"""


def _fold(cell: NotebookNode) -> NotebookNode:
    cell.metadata.jupyter = {"source_hidden": True}  # the notebook format's own mark
    cell.metadata.cellView = "form"  # Colab's
    return cell


def _how_to_start(lesson: Lesson) -> str:
    summary, points = "Hints and changes", [STUCK, CHANGES]
    if lesson.in_folder:
        summary, points = "Hints, solutions and a fresh copy", [STUCK, SOLUTIONS, CHANGES]
    return "\n\n".join(
        [RUN_ALL, f"<details><summary>{summary}</summary>", "\n".join(points), "</details>"]
    )


def _first_code(lesson: Lesson, homework: bool) -> str:
    arguments = [repr(lesson.name).replace("'", '"'), f"edition={EDITION}"]
    if homework:
        arguments.append("homework=True")
    if lesson.exercises != exercises_by_lesson().get(lesson.name):
        names = "".join(f'    "{name}",\n' for name in lesson.exercises)
        arguments.append(f"exercises=[\n{names}]")
    return f"from fairlearnkit.teaching import begin, hint\n\nbegin({', '.join(arguments)})"


def _closing_line(lesson: Lesson, course: Sequence[Lesson]) -> str:
    """The end of a lesson, which `begin` looks for, and where to go on."""
    later = [other for other in course if lesson.number and other.number > lesson.number]
    later.sort(key=lambda other: other.number)
    companions = list(takewhile(lambda other: other.is_companion, later))
    links = [("To go further", other) for other in companions]
    links += [("Next", other) for other in later[len(companions) :][:1]]
    end = f"End of lesson {lesson.number}." if lesson.number else "The end."
    return f'<span class="flk-end">{end}</span>' + "".join(
        f" {words}: [{other.heading}]({other.stem}.ipynb)." for words, other in links
    )


def framed_cells(
    lesson: Lesson, course: Sequence[Lesson] = (), *, homework: bool = False
) -> list[NotebookNode]:
    """All the cells, folded and timed, and still with their solutions' marks."""
    title, *body = copy.deepcopy(lesson.cells)
    for cell in title, *body:
        cell.metadata = {
            key: cell.metadata[key] for key in ("tags", "points") if key in cell.metadata
        }
    start = [new_markdown_cell(_how_to_start(lesson))]
    if lesson.in_folder and not homework:
        start.append(_fold(new_code_cell(ON_COLAB)))
    start.append(new_code_cell(_first_code(lesson, homework)))
    cells = [title, *start, *body, new_markdown_cell(_closing_line(lesson, course))]
    for cell in cells:
        if cell.cell_type == "markdown":  # or the next paragraph would seem to be the folded one
            cell.source = cell.source.replace("<details>", '<details style="margin-bottom: 1em">')
        elif "# <solution>" not in cell.source:
            for label in [label for kind, label in FOLDS.items() if kind.search(cell.source)][:1]:
                cell.source = f"# {label}\n{cell.source}"
                _fold(cell)
    workload.write_minutes(cells)
    return cells


def as_notebook(lesson: Lesson, cells: list[NotebookNode]) -> NotebookNode:
    for place, cell in enumerate(cells):
        cell.id = f"cell-{place:03}"
    about = {"lesson": lesson.name, "edition": EDITION, "cells": " ".join(digests(cells))}
    metadata = {
        "fairlearnkit": about,  # for the grader, and for an update
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python"},
    }
    return new_notebook(cells=cells, metadata=metadata)


def worth(points: float) -> str:
    return f"{points:g} point{'s' * (points != 1)}"


def _for_a_handout(lesson: Lesson, cells: list[NotebookNode]) -> list[NotebookNode]:
    """Homework's cells with their points. A secret one gives way to a line that stands for it."""
    prompts = (lesson.prompt(n) for n, cell in enumerate(lesson.cells) if is_written(cell))
    handout = []
    for cell in cells:
        if is_written(cell):
            # An update knows this cell by its text, so that follows the question and not its place.
            opening = " ".join(re.findall(r"\w[\w'-]*", next(prompts))[:OPENING_WORDS])
            label = f"Your answer to “{opening} …” ({worth(points_of(cell))})"
            cell = new_markdown_cell(f"✎ **{label}:** *double-click here, and write it.*")
        elif is_hidden(cell):
            cell = new_markdown_cell(f"*Hidden tests will run here: {worth(points_of(cell))}.*")
        elif cell.cell_type == "code":
            if check_calls(cell.source):
                cell.source = f"# Each check in this cell: {worth(points_of(cell))}\n{cell.source}"
            cell.metadata.tags = ["raises-exception"]  # Run All goes on past a blank answer
        handout.append(cell)
    return handout


def notebook(lesson: Lesson, wanted: str, course: Sequence[Lesson] = ()) -> NotebookNode:
    """A lesson, not yet run, with each exercise's "solution" or "stub"."""
    cells = framed_cells(lesson, course, homework=lesson.is_homework)
    if lesson.is_homework and wanted == "stub":
        cells = _for_a_handout(lesson, cells)
    cells = slides.as_slides(cells)
    cells = [cell for cell in cells if wanted == "solution" or not is_secret(cell)]
    for cell in cells:
        if cell.cell_type == "code":
            cell.source = variant(cell.source, wanted)
        elif wanted == "solution" and lesson.in_folder:  # which stands one folder further down
            cell.source = LINK_TO_A_PAGE.sub(r"](../\1", cell.source)
    built = as_notebook(lesson, cells)
    built.metadata.fairlearnkit.solved = wanted == "solution"
    return built


def figures(lesson: Lesson, course: Sequence[Lesson] = ()) -> str:
    """The size of a lesson's core."""
    cells = workload.core(framed_cells(lesson, course))
    work = workload.of_cells(cells)
    return (
        f"{lesson.stem}: {round(work.minutes)} minutes, "
        f"{round(workload.minutes_before_a_task(cells))} before the first task; "
        f"{work.words} words; {work.finished_lines} finished lines; "
        f"{work.answer_lines} lines to write in {work.tasks} tasks; {work.explorers} explorers"
    )
