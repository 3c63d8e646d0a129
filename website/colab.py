"""The notebook that a lesson's Colab button opens.

It is the student's notebook with the course's address filled in. It stands alone, so its links lead
to GitHub and to Colab, and its opening note names Colab's menus.
"""

from collections.abc import Sequence
from pathlib import PurePosixPath

from nbformat import NotebookNode

from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.building.notebooks import RUN_ALL, STUCK, as_notebook, notebook
from website.links import relinked
from website.repository import Repository

HOW_TO_START = f"""\
**To start, choose Runtime ▸ Run all,** which also installs the course. To keep your work, choose
File ▸ Save a copy in Drive.

{STUCK}
- **Menus.** The text names JupyterLab's. For Run ▸ Run All Cells, choose Runtime ▸ Run all. For Run
  Selected Cell and All Below, choose Runtime ▸ Run cell and below.
- **Solutions** are folded under each task in the course's web edition."""


def colab_notebook(
    lesson: Lesson, course: Sequence[Lesson], repository: Repository, wanted: str = "stub"
) -> NotebookNode:
    def new_target(path: str) -> str:
        file = PurePosixPath(path)
        return repository.on_colab(file.stem) if file.suffix == ".ipynb" else repository.file(path)

    cells = notebook(lesson, wanted, course).cells
    for cell in cells:
        if cell.source.startswith(RUN_ALL):
            cell.source = HOW_TO_START
        elif cell.cell_type == "markdown":
            cell.source = relinked(cell.source, "lessons", new_target)
        elif "cellView" in cell.metadata:  # Colab shows a folded cell's title in its place
            cell.source = cell.source.replace("# ", "# @title ", 1)
            cell.source = cell.source.replace('course_zip = ""', f'course_zip = "{repository.zip}"')
    return as_notebook(lesson, cells)
