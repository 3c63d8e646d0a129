"""The files that a run of the grader writes, and the care that none of them is lost."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fairlearnkit.files import unused, write_whole
from fairlearnkit.teaching.grading.reports import lessons_gradebook
from fairlearnkit.teaching.grading.roster import filled_copy

KINDS = {
    "--summary": ("an HTML", ".html", ".htm"),
    "--feedback": ("a zip", ".zip"),
    "--written": ("a CSV", ".csv"),
}
NO_TABLE = (".ipynb", ".zip", ".py")


@dataclass(frozen=True)
class Outputs:
    out: Path
    gradebook: Path | None = None
    feedback: Path | None = None  # a folder, or a zip
    roster: Path | None = None
    column: str | None = None
    written: Path | None = None
    summary: Path | None = None
    overwrite: bool = False

    @property
    def feedback_folder(self) -> Path | None:
        return self.feedback if self.feedback and self.feedback.suffix.lower() != ".zip" else None

    def files(self, lessons: Iterable[str]) -> dict[str, Path]:
        """Each file that may be written, by the option that names it."""
        files = {
            "--out": self.out,
            "--gradebook": self.gradebook,
            "--feedback": None if self.feedback_folder else self.feedback,
            "--roster": self.roster and filled_copy(self.roster),
            "--written": self.written,
            "--summary": self.summary,
        }
        for name in lessons if self.gradebook else ():
            files[f"--gradebook (for {name})"] = lessons_gradebook(self.gradebook or Path(), name)
        return {option: path for option, path in files.items() if path}

    def check(self, work: Path, lessons: Iterable[str]) -> None:
        """Find out now, and not after an hour's grading, if the results cannot be kept."""
        if (self.roster is None) != (self.column is None):
            raise ValueError("--roster and --column go together: the export, and what to fill in.")
        files = self.files(lessons)
        for option, path in files.items():
            self._check_name(option, path)
        paths = [path.resolve() for path in [*files.values(), work, *filter(None, [self.roster])]]
        if twice := [path for path in paths if paths.count(path) > 1]:
            raise ValueError(f"The options must name different files, but {twice[0]} stands twice.")
        for path in files.values():
            _require_writable(path)
        if folder := self.feedback_folder:
            if work.is_dir() and work.resolve().is_relative_to(folder.resolve()):
                raise ValueError(
                    f"--feedback must name a folder of its own; {folder} holds the work."
                )
            if folder.is_dir() and any(folder.iterdir()) and not self.overwrite:
                raise ValueError(
                    f"{folder} holds files. Name another --feedback, or pass --overwrite."
                )
            folder.mkdir(exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()

    def _check_name(self, option: str, path: Path) -> None:
        kind, *endings = KINDS.get(option, ("a CSV",))
        fits = path.suffix.lower() in endings if endings else path.suffix.lower() not in NO_TABLE
        if not fits or path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"{option} must name {kind} file in a folder that exists; got {path}.")
        if path.exists() and not self.overwrite and option != "--written":  # that is only added to
            raise ValueError(
                f"{path} exists. Name another file with {option}, or pass --overwrite."
            )


def _require_writable(path: Path) -> None:
    try:
        if path.exists():
            path.open("a").close()
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise ValueError(
            f"{path} cannot be written ({error.strerror}), so nothing was marked. If it is open in "
            "a spreadsheet, close it."
        ) from None


def keep(path: Path, content: bytes) -> None:
    """Write a result. If its file has been opened or locked since the start, write it beside."""
    try:
        write_whole(path, content)
    except OSError as error:
        spare = unused(path)
        write_whole(spare, content)
        print(f"{path} could not be written ({error.strerror}). Its contents are in {spare}.")
