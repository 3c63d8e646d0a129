"""The `fairlearnkit` command: open the lessons, build one from its source, or grade them."""

import argparse
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from urllib.parse import quote

from fairlearnkit.teaching.copies.folder import BACKUPS, copy_lessons
from fairlearnkit.teaching.grading.batch import grade_folder
from fairlearnkit.teaching.grading.marking import OLDER
from fairlearnkit.teaching.grading.outputs import Outputs

ADVICE = {
    "updated": f"Updated {{}}, with your work carried over. The old file is in {BACKUPS}.",
    "outdated": "Kept your {}. For the newer lesson with your work carried over, add --update.",
    "apart": "Kept your {}. It cannot be updated: for the newer one, rename yours and rerun.",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fairlearnkit", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    about = "Copy the lessons to a folder, keeping any that you changed, and open JupyterLab."
    lab = commands.add_parser(
        "lab", help=about, description=about, epilog="Options after -- go to JupyterLab."
    )
    lab.add_argument("folder", nargs="?", type=Path, default="my-lessons", help="(my-lessons)")
    lab.add_argument("--no-launch", action="store_true", help="only copy")
    lab.add_argument(
        "--update", action="store_true", help="carry your work over into the newest lessons"
    )
    lab.add_argument(
        "--course",
        type=Path,
        metavar="FOLDER",
        help="an instructor's built lessons, in place of ours",
    )
    lab.add_argument("--solutions", action="store_true", help="copy the solutions too")
    lab.add_argument("--sources", action="store_true", help="copy the sources too, to change them")

    about = "Make the student's and the solution notebook from a lesson's source."
    builder = commands.add_parser("build", help=about, description=about)
    builder.add_argument("sources", nargs="+", type=Path, metavar="FILE", help="a lesson's source")
    builder.add_argument("--out", type=Path, default="built", help="the folder to write to (built)")
    builder.add_argument("--nbgrader", action="store_true", help="write homework for nbgrader")
    builder.add_argument("--overwrite", action="store_true", help="replace edited notebooks too")

    about = (
        "Run and score every notebook in a folder or a zip. This runs the students' code as you."
    )
    grade = commands.add_parser("grade", help=about, description=about)
    grade.add_argument("folder", type=Path, help="a folder, or the zip from a learning platform")
    grade.add_argument("--out", type=Path, default="grades.csv", help="(grades.csv)")
    grade.add_argument("--overwrite", action="store_true", help="replace the output files")
    grade.add_argument(
        "--gradebook", type=Path, metavar="FILE", help="write a row for each student"
    )
    grade.add_argument(
        "--feedback",
        type=Path,
        metavar="FOLDER",
        help="write a file for each student; or name a .zip",
    )
    for option, metavar, purpose in (
        ("--roster", "FILE", "fill in a copy of this export from Canvas or Moodle"),
        (
            "--written",
            "FILE",
            "keep the written answers in this sheet, and take their marks from it",
        ),
        ("--summary", "FILE", "write an HTML page on what the class found hard"),
    ):
        grade.add_argument(option, type=Path, metavar=metavar, help=purpose)
    grade.add_argument("--column", metavar="NAME", help="the roster's column to fill in")
    grade.add_argument("--lesson", metavar="NAME", help="flag notebooks of any other lesson")
    grade.add_argument(
        "--assignment",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="mark by this source of your own; may be repeated",
    )
    grade.add_argument("--memory-limit", type=float, default=2, help="GB a notebook, on Linux (2)")
    grade.add_argument("--time-limit", type=float, default=240, help="seconds a notebook (240)")
    cores = min(8, os.cpu_count() or 1)
    grade.add_argument("--jobs", type=int, default=cores, help=f"notebooks at once ({cores})")
    return parser


def _lab(options: argparse.Namespace, for_jupyter: list[str]) -> None:
    flags = {name: getattr(options, name) for name in ("course", "solutions", "sources", "update")}
    outcomes = copy_lessons(options.folder, **flags)
    for name, outcome in outcomes.items():
        if outcome in ADVICE:
            print(ADVICE[outcome].format(name))
    copied, updated = (list(outcomes.values()).count(kind) for kind in ("copied", "updated"))
    kept = sum(outcome not in ("copied", "updated", "current") for outcome in outcomes.values())
    print(f"{options.folder.resolve()}: {copied} copied, {updated} updated, {kept} of yours kept.")
    if not options.no_launch:
        from jupyterlab.labapp import LabApp

        first = min(name for name in outcomes if name.endswith(".ipynb") and "/" not in name)
        os.chdir(options.folder)
        LabApp.launch_instance([f"--LabApp.default_url=/lab/tree/{quote(first)}", *for_jupyter])


def _build(options: argparse.Namespace) -> None:
    from fairlearnkit.teaching.building.writing import build  # slow to import

    flags = {"nbgrader": options.nbgrader, "overwrite": options.overwrite}
    for line in build(options.sources, options.out, **flags):
        print(line, flush=True)


@contextmanager
def _stopping_tidily() -> Iterator[None]:
    """Treat a kill or a closed terminal as Ctrl-C, and ignore a second signal while tidying up."""
    names = [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [getattr(signal, name) for name in names]
    before = {number: signal.getsignal(number) for number in numbers}
    heeded = [number for number in before if before[number] != signal.SIG_IGN]  # as under nohup

    def stop(*_: object) -> None:
        for number in heeded:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    try:
        for number in heeded:
            signal.signal(number, stop)
        yield
    finally:
        for number in heeded:
            signal.signal(number, before[number])


@_stopping_tidily()
def _grade(options: argparse.Namespace) -> None:
    try:
        grades = grade_folder(
            options.folder,
            Outputs(**{field.name: getattr(options, field.name) for field in fields(Outputs)}),
            time_limit=options.time_limit,
            memory_limit=options.memory_limit,
            jobs=options.jobs,
            assignments=options.assignment,
            lesson=options.lesson,
        )
    except KeyboardInterrupt:
        sys.exit(f"Stopped. Any grades that were finished are in {options.out}.")
    passed_over = sum(not grade.lesson for grade in grades)
    print(f"Graded {len(grades) - passed_over} notebook(s) into {options.out}.")
    if passed_over:
        print(f"{passed_over} other file(s) are listed there, each with its reason.")
    if unmarked := sum(grade.score is None and not grade.lesson for grade in grades):
        print(f"{unmarked} of them are of another edition of the course, and so have no score.")
    if older := sum(grade.reason.startswith(OLDER) for grade in grades):
        print(f"{older} notebook(s) of {OLDER} lost marks. Read their reasons before you use them.")


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    ours = arguments.index("--") if arguments[:1] == ["lab"] and "--" in arguments else None
    options = _parser().parse_args(arguments[:ours])
    try:
        if options.command == "lab":
            _lab(options, arguments[ours + 1 :] if ours else [])
        elif options.command == "build":
            _build(options)
        else:
            _grade(options)
    except (OSError, ValueError) as error:
        sys.exit(f"fairlearnkit {options.command}: {error}")


if __name__ == "__main__":
    main()
