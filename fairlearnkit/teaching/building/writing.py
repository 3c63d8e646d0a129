"""Run a lesson, make sure that its solutions get full marks, and write its notebooks."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

from fairlearnkit.teaching.building.homework import source_notebook
from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.building.notebooks import figures, notebook
from fairlearnkit.teaching.course import NUMBER
from fairlearnkit.teaching.exercises.claims import FAILED, LIST_THEM, STRICT
from fairlearnkit.teaching.grading.assignments import Assignment
from fairlearnkit.teaching.grading.marking import Rules, mark
from fairlearnkit.teaching.grading.submissions import Submission
from fairlearnkit.teaching.kernel import this_python
from fairlearnkit_server import save_stills

SECONDS = 600


def run(lesson: NotebookNode, data: Sequence[Path]) -> NotebookNode:
    """Run a notebook beside its data, and keep nothing that would differ from build to build."""
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

    quiet = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        for file in data:
            shutil.copy(file, scratch)
        manager = this_python(Path(scratch), AsyncKernelManager)
        client = NotebookClient(lesson, km=manager, timeout=SECONDS, **quiet)
        try:
            client.execute(cwd=scratch, env={**os.environ, STRICT: LIST_THEM}, cleanup_kc=True)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            is_solved = lesson.metadata.fairlearnkit.solved
            rule = (
                "solutions must run"
                if is_solved
                else "student's notebook must run before it is answered"
            )
            faults.append(f"The {rule}. {error}")
    printed = "\n".join(
        output.get("text", "") for cell in lesson.cells for output in cell.get("outputs", [])
    )
    if faults := re.findall(f"{FAILED} .*", printed) + faults:
        raise ValueError("\n".join(faults))
    save_stills(lesson)
    lesson = nbformat.from_dict(lesson)
    lesson.metadata.language_info = {"name": "python"}
    return lesson


def _require_a_clean_run(handout: NotebookNode) -> None:
    for cell in handout.cells:
        outputs = cell.get("outputs", [])
        # In homework, a cell that needs an answer fails until there is one. That is not stored.
        outputs[:] = [output for output in outputs if output.output_type != "error"]
        for output in outputs:
            if output.get("name") == "stderr":
                raise ValueError(f"A cell wrote to stderr:\n{cell.source}\n\n{output.text}")


def _require_full_marks(lesson: Lesson, solutions: NotebookNode) -> None:
    """By the grader itself, which runs the cells that hold checks apart from all the others."""
    if lesson.exercises or lesson.is_homework:
        handed_in = Submission.of_bytes("solutions.ipynb", nbformat.writes(solutions).encode())
        assignment = Assignment.of(lesson)
        marks = mark(handed_in, Rules([assignment._replace(given_data=assignment.data)], SECONDS))
        if (
            any(verdict.status != "right" for _, verdict in marks.verdicts)
            or marks.faults
            or not marks.grade.lesson
        ):
            raise ValueError(f"The solutions do not get full marks.\n\n{marks.feedback}")


def _digest(lesson: NotebookNode) -> str:
    return hashlib.sha256(json.dumps([c.source for c in lesson.cells]).encode()).hexdigest()[:16]


def _file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def _data_built_with(path: Path) -> list[str]:
    """The digests of the data that an earlier build copied beside this notebook."""
    try:
        return list(json.loads(path.read_bytes())["metadata"]["fairlearnkit"]["data"])
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _is_as_built(path: Path) -> bool:
    try:
        lesson = nbformat.read(path, as_version=4)
        return lesson.metadata.fairlearnkit.built == _digest(lesson)
    except (ValueError, AttributeError):
        return False


def _course(lessons: Sequence[Lesson], lesson: Lesson, out: Path) -> list[Lesson]:
    """The lessons that a link can lead to: those beside this one that are or will be built."""
    folder = lesson.path.parent
    paths = folder.parent.glob("*/lesson.py") if lesson.in_folder else folder.glob("*.py")
    beside = [other for other in map(Lesson, paths) if NUMBER.match(other.stem)]
    return [other for other in beside if other in lessons or (out / f"{other.stem}.ipynb").exists()]


def _notebooks(lesson: Lesson, course: list[Lesson], nbgrader: bool) -> list[NotebookNode]:
    solutions = notebook(lesson, "solution", course)
    if nbgrader or lesson.is_homework:
        lesson.refuse_what_homework_cannot_hold()
    if nbgrader:
        built = [source_notebook(lesson)]
    else:
        built = [run(notebook(lesson, "stub", course), lesson.data("stub")), solutions]
        _require_a_clean_run(built[0])
    _require_full_marks(lesson, solutions)
    if lesson.is_homework and any("with claim(" in code for code in lesson.code):
        run(notebook(lesson, "solution", course), lesson.data("solution"))  # no reference stood in
    return built


def _folders(lesson: Lesson, out: Path, nbgrader: bool) -> dict[Path, str]:
    """Where each notebook goes. `out` is handed out, so homework's solutions stay out of it."""
    if nbgrader:
        return {out / "source" / lesson.stem: "solution"}
    return {
        out: "stub",
        (lesson.path.parent if lesson.is_homework else out) / "solutions": "solution",
    }


def _build(lesson: Lesson, course: list[Lesson], out: Path, nbgrader: bool, overwrite: bool) -> str:
    if lesson.is_homework and not nbgrader and lesson.path.resolve().is_relative_to(out.resolve()):
        raise ValueError(f"{out} is for handing out, but holds this source. Name another --out.")
    folders = _folders(lesson, out, nbgrader)
    paths = [folder / f"{lesson.stem}.ipynb" for folder in folders]
    data = {
        folder / file.name: file for folder, kind in folders.items() for file in lesson.data(kind)
    }
    changed = [path for path in paths if path.exists() and not _is_as_built(path)]
    copied = {digest for path in paths for digest in _data_built_with(path)}
    copied |= set(map(_file_digest, data.values()))
    changed += [copy for copy in data if copy.exists() and _file_digest(copy) not in copied]
    if changed and not overwrite:
        raise ValueError(f"{changed[0]} holds changes. Move it away, or pass --overwrite.")
    for path, built in zip(paths, _notebooks(lesson, course, nbgrader)):
        built.metadata.fairlearnkit.built = _digest(built)
        if own := [file for copy, file in data.items() if copy.parent == path.parent]:
            built.metadata.fairlearnkit.data = list(map(_file_digest, own))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(nbformat.writes(built) + "\n", encoding="utf-8", newline="\n")
    for copy, file in data.items():
        copy.write_bytes(file.read_bytes())
    return f"{figures(lesson, course)}\n  wrote {' and '.join(map(str, paths))}"


def build(
    sources: Sequence[Path], out: Path, *, nbgrader: bool = False, overwrite: bool = False
) -> Iterator[str]:
    """Write each source's notebooks, and yield a line about it. Faults are raised at the end."""
    lessons, faults = list(map(Lesson.at, sources)), []
    for lesson in lessons:
        try:
            yield _build(lesson, _course(lessons, lesson, out), out, nbgrader, overwrite)
        except ValueError as error:
            faults.append(f"{lesson.path}: {error}")
    if faults:
        raise ValueError("\n\n".join(faults))
