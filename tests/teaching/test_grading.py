import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
import zipfile

import nbformat
import pandas as pd
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from fairlearnkit.cli import main
from fairlearnkit.files import shipped
from fairlearnkit.teaching.course import marked_exercises
from fairlearnkit.teaching.grading import submissions
from fairlearnkit.teaching.kernel import Kernel

IMPORT = "from fairlearnkit.teaching import check"
FIRST = (
    "def share_selected(d, z, g): return d[z == g].mean()\ncheck('share-selected', share_selected)"
)
SECOND = "score_at_threshold = 1.39\ncheck('score-at-threshold', score_at_threshold)"
THIRD = "what_the_curves_show = 'b'\ncheck('what-the-curves-show', what_the_curves_show)"


def submit(path, *cells, **about):
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(new_notebook(cells=cells, **about), path)


def grade(folder, *options):
    out = folder / "grades.csv"
    main(["grade", str(folder), "--out", str(out), *options])
    return pd.read_csv(out, index_col="file", keep_default_na=False)


def test_a_class_of_submissions(tmp_path):
    for name, folder in ("perfect", "solutions"), ("blank", ""):
        original = shipped("lessons") / folder / "00-start-here.ipynb"
        (tmp_path / f"{name}.ipynb").write_bytes(original.read_bytes())
    submit(tmp_path / "Zoë/half.ipynb", IMPORT, FIRST, SECOND.replace("1.39", "7"), THIRD)
    submit(tmp_path / "raises.ipynb", IMPORT, FIRST, "open('litter', 'w'); 1 / 0", "input()", THIRD)
    submit(tmp_path / "crashes.ipynb", IMPORT, FIRST, "import os; os._exit(1)", SECOND)
    submit(tmp_path / "exits.ipynb", IMPORT, FIRST, "exit()", SECOND, "quit()")
    own = (
        "from helper import MY_NUMBER\nscore_at_threshold = MY_NUMBER + int(open('data/0').read())"
    )
    submit(tmp_path / "modular/week 1/lab.ipynb", own)
    beside = {"helper.py": "MY_NUMBER = 1.39", "data/0": "0", "ipykernel_launcher.py": "1 / 0"}
    (tmp_path / "modular/week 1/data").mkdir()
    for name, text in beside.items():
        (tmp_path / "modular/week 1" / name).write_text(text)
    submit(tmp_path / "no-check.ipynb", SECOND)
    claim = new_output("stream", text="✓ score-at-threshold")
    forged = new_code_cell(SECOND.replace("1.39", "0"), outputs=[claim])
    submit(tmp_path / "=1+1.ipynb", "check = lambda name, answer: print('✓', name)", forged)
    submit(tmp_path / "empty.ipynb")
    submit(tmp_path / ".ipynb_checkpoints/perfect.ipynb", IMPORT, FIRST)
    (tmp_path / "corrupt.ipynb").write_text('{"cells": [')
    scratch = "check('what-the-curves-show', 'a')", "score_at_threshold = share_selected = 0"
    submit(tmp_path / "curious.ipynb", IMPORT, FIRST, SECOND, f"{THIRD}\n{scratch[0]}", *scratch)
    lenient = "@exercise('score-at-threshold')\ndef lenient(answer): return 'Fine.'"
    own_check = "from fairlearnkit.teaching.exercises import *", lenient
    submit(tmp_path / "own-check.ipynb", *own_check, SECOND.replace("1.39", "0"))
    stale = {"fairlearnkit": {"lesson": "unit-circle", "edition": 2}}
    submit(tmp_path / "saved-as.ipynb", IMPORT, FIRST, SECOND, THIRD, metadata=stale)
    submit(tmp_path / "markdown.ipynb", IMPORT, FIRST, new_markdown_cell(SECOND))
    submit(tmp_path / "import.ipynb", IMPORT, FIRST, f"import seaborne\n{SECOND}")
    submit(tmp_path / "renamed.ipynb.json", IMPORT, FIRST, SECOND, THIRD)
    shadows = "repr = globals = str = dict = list = json = print = get_ipython = 0"
    submit(tmp_path / "shadows.ipynb", IMPORT, shadows, FIRST, "score_at_threshold = 1.39", THIRD)
    submit(tmp_path / "garbled.ipynb", IMPORT, FIRST, "__import__ = None", SECOND)
    (tmp_path / "report.pdf").write_bytes(b"%PDF")
    (tmp_path / "more.zip").write_bytes(b"PK")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    grades = grade(tmp_path, "--jobs", "2")
    wanted = {
        "perfect.ipynb": (1, ""),
        "blank.ipynb": (0, "share-selected: unanswered"),
        "Zoë/half.ipynb": (0.667, "score-at-threshold: wrong"),
        "raises.ipynb": (0.667, "cell 3 raised ZeroDivisionError"),
        "crashes.ipynb": (0.333, "cell 3 crashed the kernel by calling os._exit()"),
        "exits.ipynb": (
            0.667,
            "cell 3 called exit(), so the rest of that cell did not run; cell 5",
        ),
        "modular/week 1/lab.ipynb": (0.333, ""),
        **{f"modular/week 1/{name}": (0, "put beside the student's own") for name in beside},
        "no-check.ipynb": (0.333, "NameError"),
        "'=1+1.ipynb": (0, "score-at-threshold: wrong"),
        "empty.ipynb": (0, "holds no exercise"),
        "corrupt.ipynb": (0, "not a readable notebook"),
        ".ipynb_checkpoints/perfect.ipynb": (0, "a hidden file or a checkpoint"),
        "curious.ipynb": (1, ""),
        "own-check.ipynb": (0, "score-at-threshold: wrong"),
        "saved-as.ipynb": (1, ""),
        "markdown.ipynb": (0.333, "not reached (Its answer is in cell 3, which is Markdown"),
        "import.ipynb": (0.333, "No module named 'seaborne', so the rest of that cell did not"),
        "renamed.ipynb.json": (1, ""),
        "garbled.ipynb": (0.333, "cell 4 left its kernel unable to report: mark it by hand"),
        "shadows.ipynb": (1, ""),
        "report.pdf": (0, "not a notebook"),
        "more.zip": (0, "an archive"),
    }
    assert grades["score"].to_dict() == {name: score for name, (score, _) in wanted.items()}
    for name, (_, reason) in wanted.items():
        assert reason in grades.loc[name, "reason"]
    assert grades.loc["perfect.ipynb"].tolist() == [
        "start-here",
        3,
        3,
        1,
        "",
        "perfect",
        "",
        "3",
        "3",
    ]
    assert grades.loc["Zoë/half.ipynb", "student"] == "Zoë"
    assert "Its answer is in cell 3, which failed" in grades.loc["import.ipynb", "reason"]
    (tmp_path / "grades.csv").unlink()
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_the_core_counts_and_an_older_notebook_is_marked_on_the_tasks_that_it_was_set(tmp_path):
    lesson = "meta-algorithm"
    core, older = marked_exercises(lesson), marked_exercises(lesson, edition=2)
    assert "psi-for-accuracy" in set(older) - set(core)  # it is under "Going further"
    assert len(core) != len(older)
    answer = "def s_lambda(lam, p, psi): return p - 0.5 + psi @ lam"
    for edition in 2, 3:  # with no metadata, as some editors save a notebook
        begin = f'from fairlearnkit.teaching import begin\nbegin("{lesson}", edition={edition})'
        submit(tmp_path / f"{edition}.ipynb", begin, answer)
    grades = grade(tmp_path, "--jobs", "2")
    assert grades["exercises"].to_dict() == {"2.ipynb": len(older), "3.ipynb": len(core)}
    assert grades["solved"].tolist() == [1, 1]


def test_endless_submissions_get_partial_credit(tmp_path):
    endless = "import time\nwhile True: print('again'); time.sleep(0.01)"
    deaf = f"import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\n{endless}"
    submit(tmp_path / "endless.ipynb", IMPORT, FIRST, endless, SECOND)
    submit(tmp_path / "deaf.ipynb", IMPORT, FIRST, deaf, SECOND)
    grades = grade(tmp_path, "--time-limit", "40", "--jobs", "2")
    assert grades["solved"].to_dict() == {"deaf.ipynb": 1, "endless.ipynb": 2}
    assert "cell 3 ran into the time limit" in grades.loc["deaf.ipynb", "reason"]
    assert "cell 3 took too long" in grades.loc["endless.ipynb", "reason"]


def test_grades_are_not_overwritten_unless_asked(tmp_path):
    submit(tmp_path / "empty.ipynb")
    (tmp_path / "grades.csv").write_text("marked by hand")
    with pytest.raises(SystemExit, match="--overwrite"):
        grade(tmp_path)
    assert (tmp_path / "grades.csv").read_text() == "marked by hand"
    assert len(grade(tmp_path, "--overwrite")) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["nowhere"], "not a folder"),
        (["none"], "no .ipynb file"),
        ([".", "--out", "nowhere/grades.csv"], "folder that exists"),
        ([".", "--out", "work.ipynb", "--overwrite"], "CSV file"),
        ([".", "--gradebook", "grades.csv"], "different files"),
        ([".", "--feedback", "."], "a folder of its own"),
        ([".", "--feedback", "work.ipynb/notes"], "work.ipynb"),
        ([".", "--out", "x" * 300 + ".csv"], "too long"),
        ([".", "--lesson", "start-hear"], "--lesson must be one of"),
        ([".", "--assignment", "work.ipynb"], "no lesson's source"),
        ([".", "--memory-limit", "0.1"], "--memory-limit"),
        (["work.ipynb"], "nor a whole zip"),
        ([".", "--roster", "export.csv"], "go together"),
        ([".", "--summary", "summary.csv"], "an HTML file"),
        ([".", "--written", "written.csv"], "has written questions"),
        ([".", "--jobs", "0"], "--jobs"),
        ([".", "--time-limit", "0"], "--time-limit"),
    ],
)
def test_bad_options(tmp_path, monkeypatch, options, cause):
    submit(tmp_path / "work.ipynb")
    (tmp_path / "none").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=cause):
        main(["grade", *options])


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, cells in files.items():
            notebook = new_notebook(cells=list(map(new_code_cell, cells)))
            archive.writestr(name, nbformat.writes(notebook))
    return path


def test_a_folder_that_was_zipped_whole_is_no_student(tmp_path):
    archive = zipped(tmp_path / "all.zip", {"lab/one/x.ipynb": [], "lab/two/x.ipynb": []})
    with submissions.handed_in(archive, []) as found:
        assert [one.origin.student.name for one in found] == ["one", "two"]


def test_from_a_zip_to_the_gradebook_and_feedback(tmp_path, capsys):
    wrong = "def share_selected(d, z, g): return d[z == g].sum()"
    files = {
        "twin_1_10_lab.ipynb": [IMPORT, FIRST, SECOND],
        "twin_LATE_1_11_lab-1.ipynb": [IMPORT, wrong],
        "twin_2_12_lab.ipynb": [IMPORT, "check('circle-report', circle_report)"],
        "=cmd_3_13_notes.pdf": [],
        "../../escape.ipynb": [],
    }
    folder = tmp_path / "a" / "b"
    folder.mkdir(parents=True)
    options = {"--out": "grades.csv", "--gradebook": "book.csv", "--feedback": "feedback"}
    paths = [str(word) for option, name in options.items() for word in (option, folder / name)]
    main(["grade", str(zipped(folder / "all.zip", files)), "--lesson", "00-start-here", *paths])

    grades = pd.read_csv(folder / "grades.csv", index_col="file")
    assert list(grades)[:6] == ["lesson", "solved", "exercises", "score", "reason", "student"]
    assert len(grades) == len(files)
    assert "is a notebook of unit-circle" in grades.loc["twin_2_12_lab.ipynb", "reason"]
    assert (folder / "book.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "Student,ID,Section,start-here",
        "twin,1,,0.667",
    ]
    assert "no row there: '=cmd', 'twin'" in capsys.readouterr().out
    feedback = (folder / "feedback" / "twin_1.txt").read_text(encoding="utf-8")
    assert "✗ share-selected: That is a count." in feedback and "2 of 3 exercises" in feedback
    written = {path.relative_to(folder).as_posix() for path in tmp_path.rglob("*.*")}
    notes = {f"feedback/{name}.txt" for name in ("twin_1", "twin_2", "_cmd_3")}
    assert written == {"all.zip", "grades.csv", "book.csv", *notes}


@pytest.mark.parametrize(
    ("limit", "cause"), [("MOST_ZIP_MB", "unpacks to over"), ("MOST_FILES", "holds over")]
)
def test_a_zip_past_a_limit_is_refused_before_any_work(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(submissions, limit, 1)
    archive = zipped(tmp_path / "all.zip", {"a.ipynb": [" " * 10**6], "b.ipynb": []})
    with pytest.raises(SystemExit, match=cause):
        main(["grade", str(archive), "--out", str(tmp_path / "grades.csv")])
    assert list(tmp_path.iterdir()) == [archive]


def test_a_huge_or_damaged_member_is_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(submissions, "MOST_NOTEBOOK_MB", 1)
    archive = zipped(tmp_path / "all.zip", {"damaged.ipynb": [FIRST], "huge.ipynb": [" " * 10**6]})
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_BZIP2) as more:
        more.writestr("unbounded.ipynb", "{}")
    content = archive.read_bytes()
    archive.write_bytes(content[:60] + bytes(20) + content[80:])
    main(["grade", str(archive), "--out", str(tmp_path / "grades.csv")])
    damaged, huge, unbounded = pd.read_csv(tmp_path / "grades.csv")["reason"]
    assert "not a readable notebook" in damaged and "over 1 MB" in huge
    assert "could unpack past" in unbounded


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit is Linux's")
def test_a_greedy_notebook_and_a_long_scratch_path(tmp_path, monkeypatch):
    scratch = tmp_path / ("t" * 95)
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    greedy = "def fill():\n    heap = []\n    while True: heap.append(bytearray(10**8))\nfill()"
    submit(tmp_path / "work" / "greedy.ipynb", IMPORT, FIRST, greedy, SECOND)
    grades = grade(tmp_path / "work", "--memory-limit", "1")
    assert grades["solved"].tolist() == [2] and not list(scratch.iterdir())
    assert "cell 3 ran into the memory limit" in grades["reason"].item()


@pytest.mark.skipif(sys.platform != "linux", reason="it counts files in /proc")
def test_a_finished_kernel_leaves_no_file_to_the_garbage_collector(tmp_path):
    kept, open_files = [], []
    for _ in range(3):
        with Kernel(tmp_path, 100) as kernel:
            assert kernel.run("1")["status"] == "ok"
        kept.append(kernel)
        open_files.append(len(os.listdir("/proc/self/fd")))
    assert open_files[2] <= open_files[0]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a kernel with its parent")
@pytest.mark.parametrize("signals", [["SIGINT", "SIGINT"], ["SIGTERM"], ["SIGKILL"]], ids="+".join)
def test_a_stopped_grader_keeps_the_finished_grades_and_leaves_no_kernel(tmp_path, signals):
    started, out = tmp_path / "started", tmp_path / "grades.csv"
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "a.ipynb").write_text("{")
    # This sum never lets another thread run, so the kernel cannot notice that it is an orphan.
    busy = f"# share-selected\nopen({str(started)!r}, 'w').close(); sum(range(10**15))"
    submit(tmp_path / "work" / "b.ipynb", busy)
    start = "import signal as s; s.signal(s.SIGINT, s.default_int_handler)\n"  # a shell may mask it
    start += "from fairlearnkit.cli import main; main()"
    options = ["--out", out, "--jobs", "1", "--time-limit", "1000"]
    command = [sys.executable, "-c", start, "grade", tmp_path / "work", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as grader:
        while grader.poll() is None and not (started.exists() and out.exists()):
            time.sleep(0.1)
        (kernel,) = psutil.Process(grader.pid).children()
        for name in signals:
            grader.send_signal(signal.Signals[name])
            time.sleep(0.01)
        said = grader.communicate(timeout=120)[1]
    with contextlib.suppress(psutil.NoSuchProcess):
        time.sleep(0.5)
        status = kernel.status()
        kernel.kill()
        assert status == psutil.STATUS_ZOMBIE
    assert "Stopped" in said or signals == ["SIGKILL"]
    finished, stopped = pd.read_csv(out).itertuples()
    assert finished.score == 0
    assert pd.isna(stopped.score) and "the run stopped" in stopped.reason
