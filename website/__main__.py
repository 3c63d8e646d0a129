"""Build the web edition. Only what has changed since the last build is drawn again."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main
from tqdm import tqdm

from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.course import lesson_folders
from website import manual
from website.colab import colab_notebook
from website.lesson_page import LessonPage
from website.recording import Recording, explorers_in
from website.repository import ROOT, Repository

NOT_BUILT = "# {}\n\nThis page has not been built. To build it, run `python start.py site {}`.\n"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python start.py site", description=__doc__)
    parser.add_argument("numbers", nargs="*", metavar="NN", help="these lessons only")
    parser.add_argument("--repository", metavar="URL", help="its address on GitHub, for Colab")
    parser.add_argument("--out", type=Path, default=ROOT / "_site", help="(_site)")
    parser.add_argument(
        "--work", type=Path, default=ROOT / "_site-work", help="for Sphinx (_site-work)"
    )
    return parser


def _record(recordings: Sequence[Recording]) -> None:
    stale = [recording for recording in recordings if recording.read() is None]
    print(f"{len(stale)} of {len(recordings)} lessons have changed, and will be run.", flush=True)
    stale.sort(
        key=lambda recording: -explorers_in(recording.lesson)
    )  # so that the cores end together
    total = sum(explorers_in(recording.lesson) for recording in stale)
    with (
        tqdm(total=total, unit="explorer", smoothing=0, disable=not stale) as bar,
        ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool,
    ):
        list(pool.map(lambda recording: recording.make(bar.update), stale))


def _lesson_pages(
    recordings: Sequence[Recording], repository: Repository | None
) -> Iterator[tuple[str, str]]:
    course = [recording.lesson for recording in recordings]
    relink = partial(manual.for_the_site, folder="lessons", repository=repository)
    for lesson, recording in zip(course, recordings):
        text = NOT_BUILT.format(lesson.heading, lesson.number)
        if recorded := recording.read():
            text = LessonPage(lesson, course, recorded, repository, relink).markdown()
        yield f"lessons/{lesson.stem}.md", text


def _keep_in_step(folder: Path, files: dict[str, str]) -> None:
    """Make a folder hold just these files. Sphinx passes over one whose date has not changed."""
    for path in folder.rglob("*"):
        if path.is_file() and path.relative_to(folder).as_posix() not in files:
            path.unlink()
    for name, text in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != text.encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())


def build(numbers: Sequence[str], address: str | None, out: Path, work: Path) -> None:
    repository = Repository.at(address) if address else None
    course = list(map(Lesson.at, lesson_folders().values()))
    known = [lesson.number for lesson in course]
    if unknown := [number for number in numbers if number not in known]:
        raise ValueError(f"There is no lesson {unknown[0]}. The numbers are {', '.join(known)}.")
    recordings = [Recording(lesson, out) for lesson in course]
    wanted = {known[0], *(numbers or known)}  # the front page shows the first lesson's explorer
    _record([recording for recording in recordings if recording.lesson.number in wanted])

    pages = dict(_lesson_pages(recordings, repository))
    pages |= manual.pages(course, recordings[0].read() or {}, repository)
    _keep_in_step(work / "pages", pages)
    for_colab = {
        f"{lesson.stem}.ipynb": nbformat.writes(colab_notebook(lesson, course, repository)) + "\n"
        for lesson in course
        if repository
    }
    _keep_in_step(work / "colab", for_colab)

    print("Writing the pages ...", flush=True)
    folders = ["-c", ROOT / "website", "-d", work / "doctrees", work / "pages", out]
    if build_main(["--quiet", "--fail-on-warning", *map(str, folders)]):
        raise ValueError("Sphinx found the faults above.")
    print(f"Open {out.resolve() / 'index.html'}")
    if not repository:
        print("There are no Colab buttons. For those, add --repository with the address on GitHub.")


if __name__ == "__main__":
    options = _parser().parse_args()
    try:
        build(options.numbers, options.repository, options.out, options.work)
    except (OSError, ValueError) as error:
        sys.exit(f"python start.py site: {error}")
