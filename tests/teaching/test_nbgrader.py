"""The example assignments, through the real nbgrader."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from documented import commands

from fairlearnkit.cli import main
from fairlearnkit.files import shipped
from fairlearnkit.teaching.building.homework import source_notebook
from fairlearnkit.teaching.building.lesson import Lesson, is_secret, parts

EXAMPLES = sorted((shipped("lessons") / "homework").glob("*.py"))
NAME = "reweighing-homework"


def run(block, monkeypatch):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])  # for its alembic
    for program, *arguments in block:
        if program == "cd":
            monkeypatch.chdir(*arguments)
        elif program == "fairlearnkit":
            main(arguments)
        else:
            done = subprocess.run(
                [sys.executable, "-m", program, *arguments],
                env={
                    **os.environ,
                    "PATH": path,
                    "JUPYTER_DATA_DIR": str(Path(".jupyter").resolve()),
                },
                capture_output=True,
                encoding="utf-8",
            )
            assert done.returncode == 0, done.stderr


def secrets(lesson):
    """The lines of the solutions, the hidden tests and the written answers."""
    for cell in lesson.cells:
        lines = [line for part, line in parts(cell.source) if part == "solution" or is_secret(cell)]
        yield from filter(None, map(str.strip, lines))


def hand_in(course, student, answers):
    notebook = nbformat.read(course / "release" / NAME / f"{NAME}.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source)
    (course / "submitted" / student / NAME).mkdir(parents=True)
    nbformat.write(notebook, course / "submitted" / student / NAME / f"{NAME}.ipynb")


def test_the_docs_commands_give_the_same_marks_as_our_own_grader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    release, mark = commands("nbgrader.md")
    run(release, monkeypatch)
    tmp_path, other = Path.cwd(), "private-gap-homework"
    main(["build", "--nbgrader", f"../course/homework/{other}.py", "--out", "."])
    run([["nbgrader", "generate_assignment", other]], monkeypatch)
    for example in EXAMPLES:
        released = nbformat.read(tmp_path / "release" / example.stem / f"{example.stem}.ipynb", 4)
        text = "\n".join(cell.source for cell in released.cells)
        hidden = list(secrets(Lesson(example)))
        assert len(hidden) > 15 and [line for line in hidden if line in text] == []
        assert text.count("YOUR CODE HERE") == 2 and "YOUR ANSWER HERE" in text

    source = nbformat.read(tmp_path / "source" / NAME / f"{NAME}.ipynb", as_version=4)
    marked = [(cell.metadata.get("nbgrader", {}), cell.source) for cell in source.cells]
    right = {about["grade_id"]: code for about, code in marked if about.get("solution")}
    first = next(iter(right))
    by_heart = "def independence_weights(y, z):\n    return np.where(y == z, 1.5, 0.75)"
    noise = "import logging, warnings; warnings.warn(str(np.random.rand())); logging.warning('!')"
    noisy = {
        key: code.replace("    ### BEGIN SOLUTION", f"    {noise}") for key, code in right.items()
    }
    assert noisy != right
    hand_in(tmp_path, "right", noisy)
    hand_in(tmp_path, "by-heart", {first: by_heart})  # passes one visible check, and no hidden test
    two_groups = {key: code.replace("z.max() + 1", "2") for key, code in right.items()}
    hand_in(tmp_path, "two-groups", two_groups)  # passes both visible checks
    run(mark, monkeypatch)

    marks = pd.read_csv(tmp_path / "marks.csv").query("assignment == @NAME").set_index("student_id")
    wanted = {"right": 8, "by-heart": 1, "two-groups": 4}  # 4 more await a marker
    assert marks["score"].to_dict() == wanted and set(marks["max_score"]) == {12}
    main(
        [
            "grade",
            "submitted",
            "--assignment",
            f"../course/homework/{NAME}.py",
            "--written",
            "w.csv",
        ]
    )
    ours = pd.read_csv("grades.csv", index_col="student")
    assert ours["points"].to_dict() == wanted and set(ours["out of"]) == {12}
    answers = pd.read_csv("w.csv", index_col="student")["answer"]
    assert answers["by-heart"] == "(blank)" and answers["right"].startswith("They need not.")
    feedback = (tmp_path / "feedback" / "by-heart" / NAME / f"{NAME}.html").read_text("utf-8")
    assert "Both groups now have a weighted base rate" in feedback
    assert "weighted-base-rates: Not answered yet" in feedback


@pytest.mark.parametrize("indent", ["", "    "])
def test_a_stubs_own_lines_reach_the_student(tmp_path, indent):
    lines = ["# <solution>", "x = 1.39", "# <stub>", "# x = ...  # a number", "# </solution>"]
    code = "if True:\n" * bool(indent) + "\n".join(indent + line for line in lines)
    (tmp_path / "work.py").write_text(f"# %% [markdown]\n# # Work\n\n# %%\n{code}\n")
    (answer,) = [
        c for c in source_notebook(Lesson(tmp_path / "work.py")).cells if "1.39" in c.source
    ]
    before, _, _ = answer.source.partition("### BEGIN SOLUTION")
    assert "x = ...  # a number" in before and "1.39" not in before
