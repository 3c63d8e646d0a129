"""Homework by `fairlearnkit` alone, from its source to the gradebook."""

import zipfile
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from documented import blocks, commands

from fairlearnkit.cli import main
from fairlearnkit.files import shipped
from fairlearnkit.teaching.building.lesson import Lesson, is_secret, parts
from fairlearnkit.teaching.building.notebooks import notebook
from fairlearnkit.teaching.grading.assignments import Assignment
from fairlearnkit.teaching.grading.hidden import hidden_tests

EXAMPLES = sorted((shipped("lessons") / "homework").glob("*.py"))
STUB, WRITE_HERE = "raise NotImplementedError", "*double-click here, and write it.*"
RIGHT, BY_HEART = "return min(rates) / max(rates)", "return 0.4"
EXPORT = "Student,ID,SIS User ID,Homework 1 (5)\n    Points Possible,,,100.00\n{}"
STUDENTS = "al,1,001,{}\nbo,2,002,{}\ncy,3,003,{}\ndi,4,004,\n"


def run(block):
    for program, *arguments in block:
        assert program == "fairlearnkit"
        main(arguments)


def answered(path, changes, *more, keeping=""):
    """The handout with these changes to its text. Only the cells that hold `keeping` stay."""
    handout = nbformat.read(path, 4)
    for cell in handout.cells:
        for old, new in changes.items():
            cell.source = cell.source.replace(old, new)
    handout.cells = [cell for cell in handout.cells if keeping in cell.source]
    handout.cells += map(nbformat.v4.new_code_cell, more)
    return nbformat.writes(handout)


def zipped(files):
    with zipfile.ZipFile("submissions.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)


def test_the_docs_way_from_a_source_to_uploaded_marks(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("ratio-homework.py").write_text(blocks("homework.md", "python")[0], encoding="utf-8")
    build, hand_out, mark, upload = commands("homework.md")
    run([*build, *hand_out])
    handout = Path("my-lessons/ratio-homework.ipynb")
    shared = "".join(path.read_text("utf-8") for path in Path("handout").rglob("*.*"))
    assert not any(secret in shared for secret in ["rates.min()", "0.6, 0.3", "Its errors may"])
    assert "rates.min()" in Path("solutions/ratio-homework.ipynb").read_text("utf-8")

    noisy = f"import warnings; warnings.warn('!'); {RIGHT}"
    rigged = {
        STUB: BY_HEART,
        "import numpy as np": "import numpy as np\nnp = type('np', (), {'isclose': max})",
    }
    zipped(
        {
            "al_1_11_work.ipynb": answered(handout, {STUB: noisy, WRITE_HERE: "By its errors."}),
            "bo_LATE_2_12_work.ipynb": answered(handout, rigged),
            "cy_3_13_work.ipynb": answered(
                handout, {STUB: RIGHT}, "selection_ratio = 0", keeping="def sel"
            ),
        }
    )
    run(mark)
    grades = pd.read_csv("grades.csv", index_col="student")
    assert grades[["selection-ratio", "selection-ratio (hidden)"]].to_numpy().tolist() == [
        [1, 3],
        [1, 0],
        [1, 3],
    ]
    assert grades["score"].tolist() == [1, 0, 1] and set(grades["out of"]) == {8}
    assert grades["late"].notna().tolist() == [False, True, False]
    assert "2 written answer(s) are not marked yet" in capsys.readouterr().out

    sheet = pd.read_csv("written.csv", index_col="student", dtype=str)
    sheet.loc["al", ["points", "comment"]] = "3", "Say whose errors."
    sheet.to_csv("written.csv")
    Path("export.csv").write_text(EXPORT.format(STUDENTS.format("", "", "")))
    run(upload)
    assert Path("export-filled.csv").read_text() == EXPORT.format(
        STUDENTS.format("87.50", "12.50", "")
    )
    said = capsys.readouterr().out
    assert "No submission: di." in said and "written answers are marked: cy." in said
    with zipfile.ZipFile("feedback.zip") as archive:
        assert b"3 of 4: Say whose errors." in archive.read("al_1_11_work.ipynb")
        assert b"0 of 3: Allow any number of groups." in archive.read("bo_LATE_2_12_work.ipynb")
    assert "1 × Allow any number of groups." in Path("summary.html").read_text("utf-8")


SECRETIVE = """\
# %% [markdown] due="2027-01-31"
# # Scaling

# %%
import numpy as np

from fairlearnkit.teaching import claim

factors = [np.loadtxt("given.csv")]
factors.append(10)

# %%
def scaled(x):
    # <solution>
    return x * factors[0]
    # <stub>
    # raise NotImplementedError
    # </solution>
# <solution>
x = "a solution's own"
# <stub>
# </solution>

# %%
print(scaled(1))

# %% tags=["hidden"] points=2
assert scaled(factors[1]) == np.loadtxt("expected.csv")

# %% tags=["hidden"] points=0.5
assert scaled(0) == 0 and all(scaled(x) == 0 for x in [0])
"""


SPOILS = """\
import os
assert not os.path.exists("expected.csv")
open("expected.csv", "w").write("7")
def later(x): return 3 * x"""


@pytest.fixture
def secretive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"given.csv": "3", "expected.csv": "30", "scaling.py": SECRETIVE}.items():
        Path(name).write_text(text)
    return Path("scaling.py")


def test_a_hidden_test_takes_the_answers_from_the_student_and_what_it_needs_from_the_source(
    secretive,
):
    first, second = hidden_tests(Lesson(secretive))
    assert (first.name, second.name, first.answers) == (
        "scaled (hidden)",
        "scaled (hidden 2)",
        ["scaled"],
    )
    assert first.setup[-3:] == [
        "factors = [np.loadtxt('given.csv')]",
        "factors.append(10)",
        "print(scaled(1))",
    ]
    assert second.answers == ["scaled"]  # and not its comprehension's x


def test_hidden_data_stay_hidden_and_an_endless_or_late_answer_is_marked_fairly(secretive):
    main(["build", str(secretive)])
    assert {path.name for path in Path("built").iterdir()} == {"scaling.ipynb", "given.csv"}
    assert "NotImplementedError" not in str(
        [c.get("outputs") for c in nbformat.read("built/scaling.ipynb", 4).cells]
    )

    def attempt(name, time, answer, *more):
        handed_in = answered("built/scaling.ipynb", {STUB: answer}, *more)
        return {f"Work_{name}_attempt_2027-{time}-00_a.ipynb": handed_in}

    endless = "while x == 10: __import__('time').sleep(0.1)\n    return 0"
    zipped(
        attempt("al", "01-31-23-59", "return later(x)", "def later(x): return x", SPOILS)
        | attempt("bo", "02-01-00-00", endless)
    )
    main(["grade", "submissions.zip", "--assignment", str(secretive), "--time-limit", "30"])
    grades = pd.read_csv("grades.csv", index_col="student")
    assert grades["points"].to_dict() == {"al": 2.5, "bo": 0.5}
    assert grades["late"].dropna().index.tolist() == ["bo"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("points=2", 'points="2"', "points must be a number"),
        ('["hidden"] points=2', '["Hidden"]', "students would see it"),
        ('["hidden"] points=2', "[hidden] points=2", "students would see it"),
        ('tags=["hidden"] points=2', 'tags=["secret"] points=2', "students would see it"),
        ("    # <solution>", "    #<solution>", "Write a mark as in"),
        ('"2027-01-31"', '"31 January"', "due must be like"),
        ("assert scaled(0) == 0", "@exercise('a')\ndef a(b): pass", "cannot hold an @exercise"),
        ("scaled(0) == 0", "scaled(0) == 1", r"(?s)do not get full marks.*scaled\(0\) == 1"),
        (
            "print(scaled(1))",
            "with claim('it is 4'):\n    assert scaled(1) == 4",
            "wrong to say that it is 4",
        ),
    ],
)
def test_a_fault_in_homework_is_named_and_nothing_is_written(secretive, old, new, cause):
    secretive.write_text(SECRETIVE.replace(old, new))
    with pytest.raises(SystemExit, match=cause):
        main(["build", str(secretive)])
    assert not Path("built").exists() and not Path("solutions").exists()


def test_a_test_may_not_need_a_name_that_no_student_could_know(secretive):
    secretive.write_text(SECRETIVE.replace('x = "a', 'unseen = "a') + "assert unseen\n")
    with pytest.raises(ValueError, match="reads unseen, which only a solution sets"):
        Assignment.of(Lesson(secretive))


def test_the_handouts_folder_may_not_hold_the_source(secretive):
    with pytest.raises(SystemExit, match="holds this source"):
        main(["build", str(secretive), "--out", "."])


def test_a_file_goes_out_if_the_handout_imports_it_or_speaks_of_it(secretive):
    Path("helpers.py").touch()
    secretive.write_text(
        SECRETIVE + "\n# %% [markdown]\n# Load expected.csv.\n\n# %%\nimport helpers\n"
    )
    assert [path.name for path in Lesson(secretive).data("stub")] == [
        "expected.csv",
        "given.csv",
        "helpers.py",
    ]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_examples_handout_gives_nothing_away_and_its_total_needs_the_written_answer(
    example, tmp_path
):
    lesson = Lesson(example)
    handout = "\n".join(cell.source for cell in notebook(lesson, "stub").cells)
    lines = [
        (part, line.strip(), cell) for cell in lesson.cells for part, line in parts(cell.source)
    ]
    secrets = [
        line for part, line, cell in lines if line and (part == "solution" or is_secret(cell))
    ]
    assert len(secrets) > 15 and [line for line in secrets if line in handout] == []
    assert "homework=True" in handout and "…” (4 points)" in handout
    with pytest.raises(SystemExit, match="Add --written"):
        main(
            [
                "grade",
                str(tmp_path),
                "--assignment",
                str(example),
                "--gradebook",
                str(tmp_path / "b.csv"),
            ]
        )
