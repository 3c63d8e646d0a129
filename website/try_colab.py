"""Run the Colab notebooks in a new environment that has Colab's versions of the libraries.

    python -m website.try_colab --python python3.13 [--packages FILE] [NN ...]

Each lesson runs as a student gets it, and then with its solutions and its sliders moved. The first
one has to install the course by itself. This is not Colab: its page and its own module are missing.
"""

import argparse
import dataclasses
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

import nbformat
from nbformat.v4 import new_code_cell

from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.course import lesson_folders
from fairlearnkit.teaching.exercises.claims import STRICT
from fairlearnkit.teaching.kernel import ONE_CORE
from website.colab import colab_notebook
from website.repository import ROOT, Repository

PACKAGES = "https://raw.githubusercontent.com/googlecolab/backend-info/main/pip-freeze.txt"
PINNED = re.compile(r"^([\w.-]+)==.*$", re.MULTILINE)
AS_ON_COLAB = "import sys, types\nsys.modules['google.colab'] = types.ModuleType('google.colab')"
ALL_IS_WELL = f"""\
sys.path.append({str(ROOT / "lessons")!r})
import sweep
sweep.try_the_ends()
assert {{verdict.status for verdict in sweep.NOTEBOOK.verdicts.values()}} == {{"right"}}
"""


@dataclasses.dataclass(frozen=True)
class Checkout(Repository):
    """The files here, in place of a download."""

    @property
    def zip(self) -> str:
        return ROOT.as_uri()


def _make_environment(folder: Path, python: str, packages: str) -> list[str]:
    """Install those of the course's requirements that Colab has, and give the command for pip."""
    pins = {pin[1].lower().replace("_", "-"): pin[0] for pin in PINNED.finditer(packages)}
    constraints = folder / "constraints.txt"
    constraints.write_text("\n".join(pins.values()), encoding="utf-8")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = ["pip", *(requirement.partition(">")[0] for requirement in project["dependencies"])]
    subprocess.run([python, "-m", "venv", folder / "env"], check=True)
    pip = [str(folder / "env/bin/pip")]
    on_colab = [name for name in wanted if name in pins]
    subprocess.run([*pip, "install", "--quiet", "--constraint", constraints, *on_colab], check=True)
    return pip


def _runs(lesson: Lesson, wanted: str, folder: Path) -> bool:
    notebook = colab_notebook(lesson, [], Checkout("OWNER/NAME", "HEAD"), wanted)
    notebook.cells.insert(0, new_code_cell(AS_ON_COLAB))
    notebook.cells += [new_code_cell(ALL_IS_WELL)] * (wanted == "solution")
    path = folder / f"{lesson.stem}-{wanted}.ipynb"
    nbformat.write(notebook, path)
    variables = {STRICT: "1", "PATH": f"{folder / 'env/bin'}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [folder / "env/bin/jupyter-execute", "--inplace", path],
        env=os.environ | ONE_CORE | variables,
        capture_output=True,
        text=True,
    )
    outputs = [o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", [])]
    faults = [done.stderr[-3000:]] * bool(done.returncode)
    faults += [o.text for o in outputs if o.get("name") == "stderr"]
    faults += ["\n".join(o.traceback) for o in outputs if o.output_type == "error"]
    print("✗" if faults else "✓", path.stem, *faults, flush=True)
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", metavar="NN", help="these lessons only")
    parser.add_argument("--python", default=sys.executable, help="of the version that Colab has")
    parser.add_argument("--packages", type=Path, help=f"a copy of {PACKAGES}")
    options = parser.parse_args()
    packages = (
        options.packages.read_text() if options.packages else urlopen(PACKAGES).read().decode()
    )
    lessons = list(map(Lesson.at, lesson_folders().values()))
    lessons = [one for one in lessons if not options.numbers or one.number in options.numbers]
    if not lessons:
        sys.exit(f"There is no lesson {options.numbers[0]}.")
    first, *others = [(lesson, wanted) for lesson in lessons for wanted in ("stub", "solution")]

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = Path(scratch)
        pip = _make_environment(folder, options.python, packages)
        before = set(subprocess.check_output([*pip, "freeze"], text=True).splitlines())
        passed = [_runs(*first, folder), *pool.map(lambda run: _runs(*run, folder), others)]
        after = set(subprocess.check_output([*pip, "freeze"], text=True).splitlines())
    changed = sorted(re.split("[ =]", line)[0] for line in before ^ after)
    print(
        f"{sum(passed)} of {len(passed)} runs passed. Installed or changed: {', '.join(changed)}."
    )
    sys.exit(not all(passed) or changed != ["fairlearnkit"])


if __name__ == "__main__":
    main()
