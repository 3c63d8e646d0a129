"""What was handed in: the files of a folder, or of a zip from a learning platform."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

from fairlearnkit.teaching.grading.downloads import D2L, MOODLE, NOTEBOOK, Origin
from fairlearnkit.teaching.grading.students import is_hidden, origins_of

MOST_FILES = 10_000
MOST_ZIP_MB = 2000  # unpacked
MOST_NOTEBOOK_MB = 50  # and for a file beside one
ARCHIVES = (".zip", ".gz", ".tgz", ".tar", ".7z", ".rar")
SENT_AGAIN = re.compile(r"-\d+(?=\.\w+$)")  # Canvas calls a second helper.py helper-1.py


class Submission(NamedTuple):
    file: str  # the path within the folder or the zip. It is a label, and is never written to.
    size: int
    read: Callable[[], bytes]
    origin: Origin = Origin()
    attempt: Sequence["Submission"] = ()  # the files that were handed in together with it

    @classmethod
    def of_bytes(cls, file: str, content: bytes) -> Self:
        return cls(file, len(content), lambda: content)

    @property
    def is_notebook(self) -> bool:
        return bool(NOTEBOOK.search(self.file)) and not is_hidden(self.file)

    @property
    def why_not_run(self) -> str:
        if is_hidden(self.file):
            return "a hidden file or a checkpoint, so not graded"
        if self.origin.system == "Canvas" and not self.origin.own_name:
            return "a text or a link, so not graded: ask for the .ipynb file"
        if self.origin.system == "Blackboard" and not self.origin.own_name:
            return "Blackboard's note of the attempt"
        has_notebook = any(other.is_notebook for other in self.attempt)
        if self.file.lower().endswith(ARCHIVES):
            return "an archive, so not graded: unpack it, and grade what it holds"
        if not self.is_notebook and not has_notebook:
            return "not a notebook, so not graded: ask for the .ipynb file"
        if self.size > MOST_NOTEBOOK_MB * 1e6:
            advice = ": ask for it with its outputs cleared" * self.is_notebook
            return f"over {MOST_NOTEBOOK_MB} MB, so not graded{advice}"
        return "" if self.is_notebook else "not a notebook, but put beside the student's own"

    def unpack_companions(self, folder: Path) -> None:
        """Write the student's other files, as they lay beside this one. They replace nothing."""
        home = PurePosixPath(self.origin.own_name).parent
        others = [one for one in self.attempt if not one.is_notebook and not is_hidden(one.file)]
        named = [(one.origin.own_name, one) for one in others]
        if self.origin.system == "Canvas":
            named += [(SENT_AGAIN.sub("", name), one) for name, one in named]
        for name, other in named:
            # A file that is damaged, or lies elsewhere, is missed by the cell that needs it.
            with suppress(OSError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
                path = (folder / PurePosixPath(name).relative_to(home)).resolve()
                is_inside = path.is_relative_to(folder.resolve())
                if is_inside and not path.exists() and other.size <= MOST_NOTEBOOK_MB * 1e6:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(other.read())


def _in_folder(folder: Path, leave_out: list[Path]) -> list[Submission]:
    ours = [path.resolve() for path in leave_out]
    files = [path for path in folder.rglob("*") if not path.is_dir()]
    return [
        Submission(path.relative_to(folder).as_posix(), path.lstat().st_size, path.read_bytes)
        for path in files
        if not any(map(path.resolve().is_relative_to, ours))
    ]


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("its compression could unpack past its stated size")
    with archive.open(member) as file:
        return file.read(member.file_size)  # with no size, it unpacks all before it counts


def _in_zip(archive: zipfile.ZipFile) -> list[Submission]:
    members = [member for member in archive.infolist() if not member.is_dir()]
    if sum(member.file_size for member in members) > MOST_ZIP_MB * 1e6:
        raise ValueError(f"{archive.filename} unpacks to over {MOST_ZIP_MB} MB. Grade it in parts.")
    found = [
        Submission(m.filename.replace("\\", "/"), m.file_size, partial(_read_member, archive, m))
        for m in members
    ]
    # A folder that was zipped whole is nobody's name.
    tops = {"".join(one.file.partition("/")[:2]) for one in found if not is_hidden(one.file)}
    top = tops.pop() if len(tops) == 1 else ""
    if top.endswith("/") and not (MOODLE.search(top) or D2L.search(f"{top}file")):
        return [one._replace(file=one.file.removeprefix(top)) for one in found]
    return found


@contextmanager
def handed_in(
    path: Path, leave_out: list[Path], known_ids: Collection[str] = ()
) -> Iterator[list[Submission]]:
    """Every file in a folder or a zip, but for the grader's own. A zip is read, never unpacked."""
    if path.is_dir():
        yield _with_origins(_within_limits(path, _in_folder(path, leave_out)), known_ids)
        return
    try:
        archive = zipfile.ZipFile(path)
    except (FileNotFoundError, zipfile.BadZipFile):
        raise ValueError(f"{path} is not a folder, nor a whole zip file.") from None
    with archive:
        yield _with_origins(_within_limits(path, _in_zip(archive)), known_ids)


def _within_limits(path: Path, found: list[Submission]) -> list[Submission]:
    if len(found) > MOST_FILES:
        raise ValueError(f"{path} holds over {MOST_FILES:,} files. Grade it in parts.")
    if not any(".ipynb" in one.file.lower() for one in found):
        raise ValueError(f"{path} holds no .ipynb file. If it holds a zip, name that instead.")
    return sorted(found, key=lambda one: one.file)


def _with_origins(found: list[Submission], known_ids: Collection[str]) -> list[Submission]:
    origins = origins_of([one.file for one in found], known_ids)
    found = [one._replace(origin=origin) for one, origin in zip(found, origins)]
    attempts = defaultdict(list)
    for one in found:
        if one.origin.attempt and one.origin.own_name:
            attempts[one.origin.attempt].append(one)
    return [one._replace(attempt=attempts.get(one.origin.attempt, ())) for one in found]
