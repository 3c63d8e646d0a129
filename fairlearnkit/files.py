"""Where the data and the lessons are, and how to write a file without losing another."""

import itertools
import os
import re
import shutil
import uuid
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


def unused(path: Path) -> Path:
    """A name like `path` that no file has yet: grades-2.csv beside grades.csv."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not name.exists())


def write_new(path: Path, content: bytes) -> tuple[Path, bool]:
    """Write the next version, such as "report (2).html", unless the latest holds the same.

    Gives the latest version's path, and whether it is new.
    """
    version = re.compile(rf"{re.escape(path.stem)}(?: \((\d+)\))?{re.escape(path.suffix)}")
    matches = filter(None, map(version.fullmatch, os.listdir(path.parent)))
    earlier = {int(match[1] or 1): path.with_name(match.string) for match in matches}
    if earlier:
        latest = max(earlier)
        if earlier[latest].read_bytes() == content:
            return earlier[latest], False
        path = path.with_stem(f"{path.stem} ({latest + 1})")
    with path.open("xb") as file:
        file.write(content)
    return path, True
