"""An instructor's own lesson, from its source to its marks."""

import re

import nbformat
import pandas as pd
import pytest

from fairlearnkit.cli import main
from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.building.notebooks import notebook as as_notebook
from fairlearnkit.teaching.course import exercises_by_lesson
from fairlearnkit.teaching.session import NOTEBOOK

SOURCE = """\
# %% [markdown]
# # Doubling
#
# **About ? minutes.**

# %%
import numpy as np
from ipywidgets import IntSlider

from fairlearnkit.teaching import check, explore, progress, yours
from fairlearnkit.teaching.exercises import exercise, expect_close

HEIGHTS = np.loadtxt("heights.csv")

# %%
@exercise("twice", reference=lambda x: x + x, hints=["Multiply."])
def check_twice(answer):
    expect_close(answer(np.arange(3)), [0, 2, 4], hint="Double it.")
    return "Doubled."

# %% [markdown]
# ## 1. Twice (? min)
#
# Some words.
#
# **Step 1 of 1: double it.**

# %%
def twice(x):
    # <solution>
    return 2 * x
    # <stub>
    # raise NotImplementedError
    # </solution>

check("twice", twice)

# %% [markdown]
# **Predict** the line.

# %%
def draw(ax, shift):
    ax.plot(yours.twice(HEIGHTS) + shift)

explore(draw, shift=IntSlider(), alt="A line.")

# %% [markdown]
# <details><summary>Explain</summary>
#
# It is steeper.
#
# </details>
#
# ## Exercises (? min)

# %%
# <solution>
score_at_threshold = np.log(4) + 0 * HEIGHTS[0]
# <stub>
# score_at_threshold = ...
# </solution>
check("score-at-threshold", score_at_threshold)

# %%
progress()
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "heights.csv").write_text("1\n2\n")
    path = tmp_path / "doubling.py"
    path.write_text(SOURCE, encoding="utf-8")
    return path


def build(source, *options):
    main(["build", str(source), "--out", str(source.parent / "built"), *options])


def test_from_a_source_to_its_marks(source, tmp_path, capsys):
    build(source)
    assert "2 lines to write in 2 tasks" in capsys.readouterr().out
    built = tmp_path / "built"
    blank, solved = (
        (folder / "doubling.ipynb").read_text("utf-8") for folder in (built, built / "solutions")
    )
    assert "2 * x" not in blank and "0 of 2 exercises solved" in blank and "image/png" in blank
    assert (built / "heights.csv").exists() and (built / "solutions" / "heights.csv").exists()

    work = tmp_path / "work"
    work.mkdir()
    tampered = solved.replace("2 * x", "3 * x").replace("[0, 2, 4]", "[0, 3, 6]")
    for name, text in {"blank": blank, "solved": solved, "tampered": tampered}.items():
        (work / f"{name}.ipynb").write_text(text, encoding="utf-8")
    main(["grade", str(work), "--assignment", str(source), "--out", str(tmp_path / "grades.csv")])
    grades = pd.read_csv(tmp_path / "grades.csv")
    assert grades["score"].tolist() == [0, 1, 0.5] and set(grades["lesson"]) == {"doubling"}

    (tmp_path / "heights.csv").write_text(
        "3\n4\n"
    )  # the instructor's own change replaces the copies
    build(source)
    assert (built / "heights.csv").read_text() == "3\n4\n"

    (built / "doubling.ipynb").write_text(blank.replace("Some words", "My notes"), encoding="utf-8")
    with pytest.raises(SystemExit, match="holds changes"):
        build(source)
    assert "My notes" in (built / "doubling.ipynb").read_text("utf-8")


def test_a_copied_lesson_with_an_exercise_dropped_gives_a_perfect_student_full_marks(tmp_path):
    main(["lab", str(tmp_path), "--no-launch", "--sources"])
    source = tmp_path / "source" / "00-start-here.py"
    cells = source.read_text("utf-8").split("\n# %%")
    source.write_text("\n# %%".join(c for c in cells if "what_the_curves_show" not in c), "utf-8")
    (tmp_path / "work").mkdir()
    nbformat.write(as_notebook(Lesson(source), "solution"), tmp_path / "work" / "one.ipynb")

    def grade(*options):
        out = tmp_path / "grades.csv"
        main(["grade", str(tmp_path / "work"), "--out", str(out), "--overwrite", *options])
        return pd.read_csv(out).iloc[0]

    marks = grade("--assignment", str(source))
    assert marks.score == 1 and marks.exercises == len(exercises_by_lesson()["start-here"]) - 1
    assert "grade it with --assignment" in grade().reason


def test_slides_go_a_step_at_a_time_and_hold_the_explanation_back(source):
    cells = as_notebook(Lesson(source), "stub").cells
    shown = [(c.metadata.slideshow.slide_type, c.source[:9]) for c in cells]
    assert [slide for slide in shown if slide[0] != "skip"] == [
        ("slide", "# Doublin"),
        ("slide", "## 1. Twi"),
        ("slide", "**Step 1 "),
        ("-", "def twice"),
        ("slide", "**Predict"),
        ("fragment", "# Drawing"),
        ("fragment", "<details "),
        ("slide", "## Exerci"),
        ("-", "score_at_"),
        ("slide", "progress("),
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("# # Doubling", "# Doubling", "must open with"),
        ("    # </solution>\n", "", "not closed"),
        ("def twice(x):", "def twice(x)", "not Python"),
        ('check("twice", twice)', 'check("twice", double)', r'Write check\("twice", twice\)'),
        ('check("twice", twice)', "", "No cell calls check"),
        ('check("score-at-threshold"', 'check("score-at-treshold"', "Try 'score-at-threshold'"),
        ("return 2 * x", "return 3 * x", "do not get full marks"),
        ("heights.csv", "nowhere.csv", "must run before it is answered"),
    ],
)
def test_a_fault_in_a_source_is_named_and_nothing_is_written(source, old, new, cause):
    source.write_text(SOURCE.replace(old, new), encoding="utf-8")
    with pytest.raises(SystemExit, match=cause):
        build(source)
    assert not (source.parent / "built").exists()


def test_every_failed_claim_of_every_source_is_listed_at_once(source):
    def claims(*statements):
        return "\n# %%\n" + "".join(f'with claim("{s}"):\n    assert {s}\n' for s in statements)

    other = source.with_name("other.py")
    start = "# %% [markdown]\n# # Other\n\n# %%\nfrom fairlearnkit.teaching import claim\n"
    source.write_text(start + claims("1 > 2", "2 > 1", "3 > 4") + claims("[][0]"))
    other.write_text(start + claims("5 > 6"))
    with pytest.raises(SystemExit) as stopped:
        main(["build", str(source), str(other), "--out", str(source.parent / "built")])
    listed = re.findall(r"wrong to say that (.+?)\. (\w+)", str(stopped.value))
    assert [statement for statement, _ in listed] == ["1 > 2", "3 > 4", "[][0]", "5 > 6"]
    assert listed[2][1] == "IndexError" and not (source.parent / "built").exists()


def test_homework_may_hold_no_reference(source):
    with pytest.raises(SystemExit, match="would give its solution away"):
        build(source, "--nbgrader")


OWN = """from fairlearnkit.teaching.exercises import exercise, expect_close
@exercise({name!r}, step={step})
def judge_it(answer):
    expect_close(answer(), {wanted}, hint="No.")
    return "Yes."
"""


def test_a_notebooks_check_is_listed_and_can_be_redefined(notebook):
    notebook.run(OWN.format(name="mine", wanted=1, step=False))
    assert notebook.run("check('mine', lambda: 2)").startswith("✗")
    notebook.run(OWN.format(name="mine", wanted=2, step=False))
    notebook.run("expect_close = 'scratch work'")
    assert notebook.run("check('mine', lambda: 2)").startswith("✓")
    assert notebook.run("progress()") == "1 of 1 exercises solved\n  ✓ mine\n"
    notebook.run("check('score-at-threshold', 1.39)")
    assert notebook.run("progress()").startswith("2 of 4 exercises solved")


@pytest.mark.parametrize("step", ["mine", "mutual_information"])
def test_in_homework_pictures_wait_for_the_answer(notebook, step):
    notebook.run("begin('work', edition=2, homework=True)")
    notebook.run(OWN.format(name="mine", wanted=1, step=True))
    notebook.run(f"def draw(ax, x):\n    ax.plot([x, yours.{step}()])\n    return 'Drawn.'")
    notebook.run("explore(draw, x=IntSlider(), alt='A line.')")
    notebook.run("with figure(alt='A line.') as ax:\n    draw(ax, 0)")
    assert notebook.run(f"with claim('it is 1'):\n    assert yours.{step}() == 1") == ""
    assert not notebook.shown("image/png")
    assert any(f"waits for your {step}" in text for text in notebook.shown("text/plain"))
    if step == "mine":
        notebook.run("check('mine', lambda: 1)")
        assert NOTEBOOK.explorers[0].view.picture.value
