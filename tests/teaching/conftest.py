import gc
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from fairlearnkit.cli import main
from fairlearnkit.teaching.grading import batch
from fairlearnkit.teaching.grading.marks import Grade, Marks

IMPORTS = """import numpy as np
from functools import cache, partial
from ipywidgets import IntSlider
from fairlearnkit.teaching import *"""


class Notebook:
    """Cells that run in this process, as a student's would."""

    def __init__(self):
        self.shell, self.outputs = InteractiveShell.instance(), []
        self.names = self.shell.user_ns
        self.run(IMPORTS)

    def run(self, code):
        """Run a cell, and return what it printed."""
        with capture_output() as captured:
            self.shell.run_cell(code).raise_error()
        self.outputs += captured.outputs
        return captured.stdout

    def shown(self, kind):
        return [output.data[kind] for output in self.outputs if kind in output.data]


@pytest.fixture
def notebook(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    yield Notebook()
    InteractiveShell.clear_instance()
    gc.unfreeze()  # `begin` froze it


@pytest.fixture
def grade(tmp_path, monkeypatch):
    """Grade files that are given as {path: lesson}, with no kernel. The nth gets n tenths."""
    monkeypatch.chdir(tmp_path)

    def mark(submission, rules):
        if submission.why_not_run:
            return Marks(Grade(submission.file, reason=submission.why_not_run))
        lesson, solved = submission.read().decode().split()
        return Marks(Grade(submission.file, lesson, int(solved), 10, int(solved) / 10))

    def run(files, *options):
        for place, (file, lesson) in enumerate(files.items(), 1):
            Path("work", file).parent.mkdir(parents=True, exist_ok=True)
            Path("work", file).write_text(f"{lesson} {place}")
        main(["grade", "work", "--gradebook", "book.csv", "--jobs", "1", *options])

    monkeypatch.setattr(batch, "mark", mark)
    return run
