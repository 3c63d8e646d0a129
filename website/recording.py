"""Run a lesson in a kernel, and keep what each of its cells showed. Run it again if it changes."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from fairlearnkit.files import write_whole
from fairlearnkit.teaching.building.lesson import Lesson, variant
from fairlearnkit.teaching.building.workload import EXPLORES
from fairlearnkit.teaching.course import CHECKED
from fairlearnkit.teaching.kernel import ONE_CORE, this_python
from website.in_kernel import JSON, digest

ROOT = Path(__file__).parents[1]
OPTION = re.compile(r"^- \*\*\(?([a-e])[.)]\*\* ", re.MULTILINE)
DRAWING_CODE = [
    "datasets/*.csv*",
    "fairlearnkit/**/*.py",
    "website/grid.py",
    "website/in_kernel.py",
    "website/pictures.py",
]
DRAWS_NOTHING = {"building", "copies", "grading", "cli.py"}
LIBRARIES = ["cvxpy", "matplotlib", "numpy", "pandas", "scikit-learn", "scipy"]


@cache
def _library() -> str:
    """A digest of all that a picture depends on, outside its lesson."""
    paths = sorted(path for pattern in DRAWING_CODE for path in ROOT.glob(pattern))
    used = [path for path in paths if not DRAWS_NOTHING & set(path.relative_to(ROOT).parts)]
    contents = [hashlib.sha256(path.read_bytes()).hexdigest() for path in used]
    return digest(contents, list(map(version, LIBRARIES)))


def options_before(cells: list[NotebookNode], place: int) -> int:
    """The place of the text that lists a question's options."""
    return max(before for before in range(place) if OPTION.search(cells[before].source))


def text_around(cells: list[NotebookNode], place: int) -> str:
    """What the lesson says of an explorer: from its prediction to the end of its explanation."""
    before, after = (
        "\n".join(cell.source for cell in part if cell.cell_type == "markdown")
        for part in (cells[:place], cells[place:])
    )
    return before.rpartition("**Predict")[2] + "\n" + after.partition("</details>")[0]


def _cells_to_run(lesson: Lesson, folder: Path) -> Iterator[NotebookNode]:
    """The student's code cells, each after one that tells the recorder about it."""
    cells = lesson.cells
    code = digest(_library(), list(filter(CHECKED.search, lesson.code)))  # solutions stand in
    yield new_code_cell(
        f"from website import in_kernel\n_recorder = in_kernel.Recorder({str(folder)!r})"
    )
    for place, cell in enumerate(cells):
        if cell.cell_type == "code":
            code = digest(code, cell.source)
            text = text_around(cells, place) if EXPLORES.search(cell.source) else ""
            yield new_code_cell(f"_recorder.next_cell({code!r}, {text!r})")
            yield new_code_cell(variant(cell.source, "stub"), metadata={"place": place})
    questions = {
        CHECKED.findall(cell.source)[0]: "".join(
            OPTION.findall(cells[options_before(cells, place)].source)
        )
        for place, cell in enumerate(cells)
        if "choice" in cell.metadata.get("tags", [])
    }
    yield new_code_cell(f"in_kernel.show_tasks({lesson.name!r}, {questions!r})")


def _run(cells: list[NotebookNode], explorer_done: Callable[[], Any]) -> dict[str, Any]:
    def cell_done(cell: NotebookNode, **_: Any) -> None:
        if EXPLORES.search(cell.source):
            explorer_done()

    with tempfile.TemporaryDirectory() as scratch:
        client = NotebookClient(
            new_notebook(cells=cells),
            km=this_python(Path(scratch), AsyncKernelManager),
            on_cell_executed=cell_done,
            coalesce_streams=True,
            store_widget_state=False,
        )
        client.execute(cwd=scratch, env=os.environ | ONE_CORE, cleanup_kc=True)
    outputs = {
        str(cell.metadata.place): cell.outputs for cell in cells if cell.metadata.get("place")
    }
    return {"outputs": outputs, "tasks": cells[-1].outputs[0].data[JSON]}


def explorers_in(lesson: Lesson) -> int:
    return sum(bool(EXPLORES.search(code)) for code in lesson.code)


def pictures_in(recording: dict[str, Any]) -> list[dict[str, Any]]:
    outputs = [output for outputs in recording["outputs"].values() for output in outputs]
    return [output["data"][JSON] for output in outputs if JSON in output.get("data", {})]


class Recording:
    """A lesson's outputs, by the place of their cell, and its tasks' hints and replies."""

    def __init__(self, lesson: Lesson, site: Path) -> None:
        self.lesson = lesson
        self.folder = site.resolve() / "pictures" / lesson.stem
        self.file = self.folder / "recording.json"
        self.cells = list(_cells_to_run(lesson, self.folder))
        checks = lesson.path.with_name("checks.py").read_text(encoding="utf-8")
        inputs = [[cell.metadata.get("place"), cell.source] for cell in self.cells[1:]]
        self.version = digest(inputs, checks)

    def read(self) -> dict[str, Any] | None:
        """None if the lesson has not been recorded as it now stands."""
        recorded = json.loads(self.file.read_bytes()) if self.file.exists() else {}
        return recorded if recorded.get("version") == self.version else None

    def make(self, explorer_done: Callable[[], Any]) -> None:
        try:
            recorded = {"version": self.version, **_run(self.cells, explorer_done)}
        except CellExecutionError as error:
            raise ValueError(f"{self.lesson.path} does not run. {error}") from None
        write_whole(self.file, json.dumps(recorded).encode())
        in_use = {picture["folder"] for picture in pictures_in(recorded)}
        for folder in self.folder.iterdir():
            if folder.is_dir() and folder.name not in in_use:
                shutil.rmtree(folder)
