"""For each lesson: its running time, its memory, and the kernel's time for a slider move."""

from common import row, table  # isort: skip

import json
import sys
import time
from pathlib import Path

import nbformat
import numpy as np

LESSONS = Path(__file__).resolve().parents[1] / "lessons"
sys.path.insert(0, str(LESSONS))
import build

from fairlearnkit.teaching.building.notebooks import notebook
from fairlearnkit.teaching.building.writing import run

# The last cell. Each control goes to its ends and middle, which no cache has seen yet.
MEASURE = f"""import json, resource, sys, time
sys.path.append({str(build.LESSONS)!r})
import sweep
from fairlearnkit.teaching.session import NOTEBOOK
finished = time.time()
moves = [
    [spent for control in explorer.controls.values() for spent in sweep.visit(control) if spent]
    for explorer in NOTEBOOK.explorers
]
unit = 1e6 if sys.platform == "darwin" else 1e3
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
print(json.dumps([finished, moves, peak]))"""

if __name__ == "__main__":
    table("Lesson", "Run all, s", "Memory, MB", "Median move of each explorer, ms", "Worst, ms")
    for source in build.lessons(sys.argv[1:]):
        lesson = notebook(source, "stub", build.COURSE)
        lesson.cells.append(nbformat.v4.new_code_cell(MEASURE))
        began = time.time()
        finished, moves, peak = json.loads(run(lesson, data=[]).cells[-1].outputs[-1].text)
        medians = ", ".join(f"{1000 * np.median(seconds):.0f}" for seconds in moves)
        worst = 1000 * max(map(max, moves))
        row(source.stem, f"{finished - began:.1f}", f"{peak:.0f}", medians, f"{worst:.0f}")
