"""A lesson's first cell: show that the kernel runs, and keep the student at the top."""

import gc
from collections.abc import Sequence
from importlib.metadata import version

from IPython import get_ipython
from IPython.display import display
from threadpoolctl import threadpool_limits

from fairlearnkit.teaching.course import EDITION, lesson_folders
from fairlearnkit.teaching.exercises.checking import under_nbgrader
from fairlearnkit.teaching.pictures.plots import paragraph, when_saved
from fairlearnkit.teaching.scratch import NameGuard
from fairlearnkit.teaching.session import NOTEBOOK

NEWER = (
    "There is a newer version of this lesson. To get it with your work carried over, close this "
    "notebook, and add --update to the command that opens the course."
)

# Run All Cells selects the last cell, which the build marks. Go back to the first.
BACK_TO_THE_TOP = """
const end = document.querySelector(".jp-Notebook:focus-within .jp-Cell.jp-mod-active .flk-end");
const page = end?.closest(".jp-WindowedPanel-outer");
page?.scrollTo(0, 0);
page?.querySelector(".jp-Cell")?.focus();
"""

# JupyterLab breaks printed lines anywhere, but a check's message or a warning is prose.
WHOLE_WORDS = """
const style = document.head.appendChild(document.createElement("style"));
style.textContent = ".jp-OutputArea .jp-RenderedText pre { word-break: normal }";
"""


def begin(
    lesson: str, *, edition: int, exercises: Sequence[str] = (), homework: bool = False
) -> None:
    """Say that the library runs. A saved notebook says instead that nothing has run yet.

    From then on, a student's scratch variable cannot break the lesson's own cells. The first call
    also freezes the objects loaded so far (`gc.freeze`), and holds linear algebra to one thread.
    Both keep fits and sliders quick.

    Parameters
    ----------
    lesson : str
        The lesson's name without its number, such as "start-here".
    edition : int
        The edition of the course that the notebook came from. An older one is told how to update.
    exercises : sequence of str, optional
        The notebook's exercises, if they are not those of the course's lesson of that name.
    homework : bool, default False
        If true, no reference stands in for a step.

    Examples
    --------
    Outside a notebook, what would be shown is printed as data.

    >>> begin("start-here", edition=3)
    {...✓ fairlearnkit ... is installed and running...}
    """
    if (shell := get_ipython()) and not NOTEBOOK.lesson:
        gc.freeze()  # or a slider stalls whenever the collector walks all the libraries' objects
        # On tables of this size, NumPy's and SciPy's pools of threads only get in each other's way.
        threadpool_limits(1, "blas")
        NameGuard.watch(shell, lesson)
    NOTEBOOK.lesson, NOTEBOOK.edition = lesson, edition
    under_nbgrader()
    if not NOTEBOOK.sealed:
        NOTEBOOK.exercises, NOTEBOOK.homework = exercises, homework
    running = f"✓ fairlearnkit {version('fairlearnkit')} is installed and running."
    if edition < EDITION and lesson in lesson_folders() and not exercises:
        running += f"\n{NEWER}"
    saved = "○ What you see was saved earlier. Choose Run ▸ Run All Cells to bring it to life."
    display(paragraph(running), metadata=when_saved(paragraph(saved)), raw=True)
    script = {"application/javascript": BACK_TO_THE_TOP + WHOLE_WORDS, "text/plain": ""}
    display(script, metadata=when_saved(), raw=True)
