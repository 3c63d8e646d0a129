"""Give a student their own copy of the lessons, and never overwrite their work.

The folder keeps the SHA-256 of each file as it was copied, as {"format": 1, "copied": {...}}. Only
a file that still has that digest is replaced unasked. Each file is written in one step, so an
interruption, or a second command at the same time, loses nothing.
"""

import hashlib
import json
from pathlib import Path

from fairlearnkit.files import shipped, unused, write_whole
from fairlearnkit.teaching.copies.carrying import carried_over
from fairlearnkit.teaching.copies.work import is_of_the_same_build

RECORD = ".fairlearnkit.json"
BACKUPS = "before-update"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_record(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / RECORD).read_text(encoding="utf-8"))["copied"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}  # without a record, every notebook that differs counts as the student's


def _write_record(folder: Path, copied: dict[str, str]) -> None:
    if copied == _read_record(folder):
        return
    try:
        write_whole(folder / RECORD, json.dumps({"format": 1, "copied": copied}).encode())
    except OSError as error:
        print(f"Could not write {RECORD} ({error.strerror}). Newer lessons will need --update.")


def _originals(lessons: Path, solutions: bool, sources: bool) -> dict[str, Path]:
    """Each file to copy, by its path in the student's folder."""
    patterns = ["*.ipynb", "*.md", *["solutions/*.ipynb"] * solutions, *["homework/*.py"] * sources]
    paths = [path for pattern in patterns for path in lessons.glob(pattern)]
    found = {path.relative_to(lessons).as_posix(): path for path in paths}
    if sources:  # as one file, which is an instructor's kind of lesson
        found |= {f"source/{p.parent.name}.py": p for p in lessons.glob("source/*/lesson.py")}
    return dict(sorted(found.items()))


def _instructors(course: Path, solutions: bool) -> dict[str, Path]:
    """Each file of an instructor's folder but for sources, and our pages that it links to."""
    if not any(course.glob("*.ipynb")):
        raise ValueError(
            f"{course} holds no notebook. Name the folder that `fairlearnkit build` wrote."
        )
    found = {}
    for path in filter(Path.is_file, course.rglob("*")):
        parts = path.relative_to(course).parts
        is_private = any(part.startswith((".", "__")) for part in parts)
        is_private |= path.suffix == ".py" and b"# %% [markdown]" in path.read_bytes()  # a source
        if not is_private and (solutions or parts[0] != "solutions"):
            found["/".join(parts)] = path
    notebooks = [path.read_bytes() for path in course.glob("*.ipynb")]
    for page in shipped("lessons").glob("*.md"):
        if any(f"]({page.name}".encode() in notebook for notebook in notebooks):
            found.setdefault(page.name, page)
    return dict(sorted(found.items()))


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content)


def _back_up(path: Path, content: bytes) -> None:
    """Keep a copy, beside any earlier ones. An interrupted update may have left the same."""
    earlier = path.parent.glob(f"{path.stem}*{path.suffix}")
    if not any(other.read_bytes() == content for other in earlier):
        _write(unused(path), content)


def _update(folder: Path, name: str, theirs: bytes, newest: bytes, asked: bool) -> str:
    """The outcome for a file that the student has changed, and perhaps the course too."""
    try:
        if is_of_the_same_build(theirs, newest):
            return "kept"
        merged = carried_over(name, theirs, newest) if asked else None
    except (ValueError, LookupError, TypeError, AttributeError):  # a source, or a damaged notebook
        return "apart"
    if merged is None:
        return "outdated"
    _back_up(folder / BACKUPS / name, theirs)
    _write(folder / name, merged)
    return "updated"


def copy_lessons(
    folder: Path,
    *,
    course: Path | None = None,
    solutions: bool = False,
    sources: bool = False,
    update: bool = False,
) -> dict[str, str]:
    """Copy what is missing, or untouched and old. Returns each file's outcome.

    That is "copied", "current" or "kept" (the student changed it). If the course has changed it
    too, it is "outdated", or with `update` "updated", or "apart" if the two cannot be joined.
    `course` is a folder of an instructor's built lessons, which take the place of ours.
    """
    lessons = course or shipped("lessons")
    if course and sources:
        raise ValueError(
            "--sources gives this course's own sources, so it cannot go with --course."
        )
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a folder for the lessons.")
    if folder.resolve().is_relative_to(lessons.resolve()):
        raise ValueError(f"{folder} holds the course's originals. Name another folder.")
    solutions = solutions or (update and (folder / "solutions").is_dir())
    copied, outcomes = _read_record(folder), {}
    originals = (
        _instructors(course, solutions) if course else _originals(lessons, solutions, sources)
    )
    for name, original in originals.items():
        newest = original.read_bytes()
        theirs = (folder / name).read_bytes() if (folder / name).exists() else None
        if theirs == newest:
            outcomes[name] = "current"
        elif theirs is None or _digest(theirs) == copied.get(name):
            _write(folder / name, newest)
            outcomes[name] = "copied"
        elif copied.get(name) == _digest(newest) and b'"fairlearnkit": {' not in newest:
            outcomes[name] = "kept"
        else:
            outcomes[name] = _update(folder, name, theirs, newest, asked=update)
        if outcomes[name] in ("current", "copied"):
            copied[name] = _digest(newest)
    _write_record(folder, copied)
    return outcomes
