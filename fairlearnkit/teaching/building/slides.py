"""Mark a lesson's cells as slides, so that it can be projected a step at a time."""

import re

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from fairlearnkit.teaching.building.lesson import is_secret
from fairlearnkit.teaching.building.workload import EXPLORES, TASK

# A slide can start only with a cell, so text is split where these begin, and after a folded part.
BREAKS = re.compile(r"\n\n(?=###? |\*\*(?:Step \d|Predict|To discuss))|(?<=</details>)\n\n")


def _split(cell: NotebookNode) -> list[NotebookNode]:
    if cell.cell_type != "markdown" or is_secret(cell):
        return [cell]
    return [
        new_markdown_cell(text, metadata=dict(cell.metadata)) for text in BREAKS.split(cell.source)
    ]


def _slide_type(cell: NotebookNode) -> str:
    """A "fragment" joins the slide at the next key press, and "-" is there from the start.

    There is no "subslide", because the right arrow passes over those.
    """
    if {"prediction", "interpretation"} & set(cell.metadata.get("tags", [])):
        return "skip"  # a class answers aloud
    if cell.cell_type == "markdown":
        return "fragment" if cell.source.startswith("<details") or is_secret(cell) else "slide"
    if TASK.search(cell.source):
        return "-"
    if EXPLORES.search(cell.source):
        return "fragment"  # so that the class predicts first
    if "jupyter" in cell.metadata and "with figure(" not in cell.source:
        return "skip"
    return "slide"


def body_start(cells: list[NotebookNode]) -> int:
    """The place of the source's second cell. Those that the build puts before it end in `begin`."""
    return 1 + next(place for place, cell in enumerate(cells) if "\nbegin(" in cell.source)


def as_slides(cells: list[NotebookNode]) -> list[NotebookNode]:
    slides, imports = [], body_start(cells)
    for place, whole in enumerate(cells):
        housekeeping = 0 < place < imports or place == len(cells) - 1
        housekeeping |= place == imports and whole.cell_type == "code"
        for cell in _split(whole):
            cell.metadata.slideshow = {"slide_type": "skip" if housekeeping else _slide_type(cell)}
            slides.append(cell)
    return slides
