"""Set the course up in .venv, then open it, test it or build its web edition.

python start.py            open your own copy of the lessons in JupyterLab
python start.py test       run the linter, the type checker and the tests
python start.py site [NN]  build the web edition, or one lesson of it, in _site

Further options go to `fairlearnkit lab`, to pytest, or to the web edition's builder.
"""

import hashlib
import os
import platform
import signal
import sqlite3
import subprocess
import sys
import sysconfig
from contextlib import closing, contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
STAMP = VENV / "fairlearnkit-stamp"
INSTALLED_FROM = "pyproject.toml", "fairlearnkit_startup.py"
FIRST_IMPORTS = "import ipykernel.kernelapp, fairlearnkit.teaching, matplotlib.figure"
INSTALL_FAILED = f"""\
The install failed, for the reason that pip gives above. If that is the network, run this again.
If pip found no version of a package, that has no wheel for Python {platform.python_version()} here.
Python 3.13 works: install it, delete the folder .venv, and run `python3.13 start.py`."""

ON_ARM_WINDOWS = """\
cvxpy, which the course needs, has no wheel for Python's ARM64 build on Windows. Windows 11 can run
the x64 Python too: install that, delete the folder .venv, and run this with it."""
TARGETS = {"lab": ".", "site": ".[site]", "test": ".[dev,site]"}  # each holds those before it


def run(*command, failure=None):
    code = subprocess.call(command, cwd=ROOT)
    if code:
        sys.exit(failure or code)


def venv_works():
    probe = [PYTHON, "-c", "import pip, sys; assert sys.version_info >= (3, 11)"]
    try:
        return subprocess.call(probe, stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


@contextmanager
def one_at_a_time():
    """Wait for any other start.py that is installing here. SQLite's lock works on every system."""
    with closing(sqlite3.connect(ROOT / ".venv.lock", timeout=3600)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        yield


def install(target):
    # Without wheels pip would compile for many minutes, and most often fail at the end.
    # Python byte-compiles a file when it first imports it, and most are never imported.
    pip = PYTHON, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--no-compile"
    # The pip that comes with an older Python takes nearly twice as long, but it will do.
    subprocess.call([*pip, "--upgrade", "--retries=0", "pip"], stderr=subprocess.DEVNULL)
    advice = ON_ARM_WINDOWS if sysconfig.get_platform() == "win-arm64" else INSTALL_FAILED
    run(*pip, "--editable", target, failure=advice)


def set_up(target):
    if not venv_works():
        print("Making .venv ...", flush=True)
        advice = "Could not make .venv. On Debian or Ubuntu, install python3-venv first."
        run(sys.executable, "-m", "venv", "--clear", str(VENV), failure=advice)
    # The install is stale once one of its files changes, or the folder moves.
    installed = [(ROOT / name).read_bytes() for name in INSTALLED_FROM]
    state = hashlib.sha256(b"".join([*installed, os.fsencode(ROOT)])).hexdigest()
    targets = list(TARGETS.values())
    enough = [f"{state} {larger}" for larger in targets[targets.index(target) :]]
    if STAMP.exists() and STAMP.read_text() in enough:
        return
    print("Installing. This can take a minute, the first time only ...", flush=True)
    install(target)
    STAMP.write_text(f"{state} {target}")
    # The first lesson's imports are byte-compiled on another core, while JupyterLab starts.
    subprocess.Popen([PYTHON, "-c", FIRST_IMPORTS], cwd=ROOT, stderr=subprocess.DEVNULL)


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"The course needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    first = arguments[0] if arguments else "-"
    command = first if first in ("test", "site") else "lab"
    if command == "lab" and (first in ("-h", "--help") or not first.startswith("-")):
        sys.exit(__doc__)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every kernel would compile it all again
    with one_at_a_time():
        set_up(TARGETS[command])
    if command == "site":
        run(PYTHON, "-m", "website", *arguments[1:])
    elif command == "test":
        run(PYTHON, "-m", "ruff", "check")
        run(PYTHON, "-m", "ruff", "format", "--check")
        run(PYTHON, "-m", "mypy")
        run(PYTHON, "-m", "pytest", "-n", "auto", "--dist", "worksteal", *arguments[1:])
    else:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is JupyterLab's to answer
        run(PYTHON, "-m", "fairlearnkit.cli", "lab", "my-lessons", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
