"""Where the data and the lessons are, and how to write a file without losing another."""

import itertools
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path


def shipped(folder: str) -> Path:
    """The "datasets" or "lessons" folder: inside the wheel, or beside a checkout's package."""
    package = Path(__file__).parent
    in_wheel = package / "shipped" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder


def write_whole(path: Path, content: bytes) -> None:
    """Write a file in one step, so that a full disk or an interruption leaves the old one."""
    path = path.resolve()
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _names_like(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


def unused(path: Path) -> Path:
    """A name like `path` that no file has yet: grades-2.csv beside grades.csv."""
    return next(name for name in _names_like(path) if not name.exists())


def write_new(path: Path, content: bytes) -> tuple[Path, bool]:
    """Write under an unused name, unless the latest holds the same. Gives it, and if it is new."""
    earlier = list(itertools.takewhile(Path.exists, _names_like(path)))
    if earlier and earlier[-1].read_bytes() == content:
        return earlier[-1], False
    path = unused(path)
    with path.open("xb") as file:
        file.write(content)
    return path, True
