"""Finding the written answers, and keeping the sheet in which they are marked."""

import pandas as pd
import pytest

from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.building.notebooks import notebook
from fairlearnkit.teaching.grading.assignments import Assignment
from fairlearnkit.teaching.grading.downloads import Origin, Student
from fairlearnkit.teaching.grading.marks import Grade, Marks, Points, Result
from fairlearnkit.teaching.grading.questions import NOT_FOUND, PERHAPS_ELSEWHERE, Cell
from fairlearnkit.teaching.grading.written import Sheet

FIRST, SECOND = "(2 points)", "(4 points)"  # in the labels of the cells for the answers
SOURCE = """\
# %% [markdown]
# # Essay

# %% [markdown]
# Why is that?

# %% [markdown] tags=["solution"] points=2
# Because.

# %% [markdown]
# And what follows?

# %% [markdown] tags=["solution"] points=4
# Little.

# %%
print("The end of the code.")

# %% [markdown]
# ## References
"""


@pytest.fixture(scope="module")
def essay(tmp_path_factory):
    path = tmp_path_factory.mktemp("essay") / "essay.py"
    path.write_text(SOURCE, encoding="utf-8")
    return Assignment.of(Lesson(path))


@pytest.mark.parametrize(
    ("changes", "answers"),
    [
        ({}, ["", ""]),
        ({FIRST: ["{}\n\nMine."], SECOND: ["Two\n\nparagraphs."]}, ["Mine.", "Two\n\nparagraphs."]),
        ({FIRST: ["{}", "Below.", "And more."]}, ["Below.\n\nAnd more.", ""]),
        ({SECOND: ["Above.", "{}"]}, ["", "Above."]),
        ({"Why is that?": ["{} In the question."]}, ["In the question.", ""]),
        ({FIRST: ["code:Typed as code."]}, ["Typed as code.", ""]),
        ({FIRST: [], "And what follows?": ["Merged.\n\n{}"]}, ["Merged.", ""]),
        ({SECOND: [], "## References": ["Merged.\n{}"]}, ["", "Merged."]),
        (
            {"And what follows?": [], SECOND: ["{} Its question is gone."]},
            ["", "Its question is gone."],
        ),
        ({SECOND: []}, ["", NOT_FOUND]),
        ({"And what follows?": [], SECOND: []}, ["", NOT_FOUND]),
        ({"## References": ["{}", "At the very end."]}, [PERHAPS_ELSEWHERE] * 2),
    ],
)
def test_an_answer_is_found_wherever_it_was_typed(essay, changes, answers):
    cells = []
    for cell in notebook(Lesson(essay.source), "stub").cells:
        texts = next((new for old, new in changes.items() if old in cell.source), ["{}"])
        for text in texts:
            is_code = text.startswith("code:") or cell.cell_type == "code"
            text = text.removeprefix("code:").format(cell.source)
            cells.append(Cell(len(cells), is_code, text))
    assert list(essay.handout.answers(cells).values()) == answers


def result(student, first, second="Something."):
    points = {"question 1": Points(None, 2), "question 2": Points(None, 4)}
    written = dict(zip(points, [first, second]))
    marks = Marks(Grade(f"{student}.ipynb", "essay"), points=points, written=written)
    return Result(Origin(Student(student)), marks)


def take(path, essay, *results):
    sheet = Sheet(path, [essay])
    if content := sheet.take(results):
        path.write_bytes(content)
    return [sheet.merged(one).marks for one in results]


@pytest.mark.parametrize(
    "saved", [{}, {"sep": ";", "decimal": ",", "encoding": "cp1252"}], ids=["plain", "German"]
)
def test_what_was_filled_in_is_merged_and_outlasts_every_later_run(tmp_path, essay, saved):
    path, first = tmp_path / "written.csv", [result("007", '=HYPERLINK("x")'), result("Zoë", "")]
    assert [marks.unmarked for marks in take(path, essay, *first)] == [
        ["question 1", "question 2"],
        ["question 2"],
    ]
    sheet = pd.read_csv(path)
    assert sheet["student"].tolist() == ["(model answer)", "007", "Zoë"] * 2
    assert sheet["answer"][1] == '\'=HYPERLINK("x")' and "Because." in sheet["answer"][0]

    sheet["points"] = [None, 1.5, 0, None, 4, 1]
    sheet["comment"] = ["", "- Très bien,\nbut short", "", "", "", ""]
    sheet = sheet.assign(marker="TA 1").replace("007", "7")  # as a spreadsheet would
    sheet[::-1].to_csv(path, index=False, errors="replace", **saved)
    filled = path.read_bytes()
    assert [marks.earned for marks in take(path, essay, *first)] == [5.5, 1]
    assert path.read_bytes() == filled

    kept, changed, new = take(path, essay, first[0], result("Zoë", "Now."), result("Al", "Late."))
    assert (kept.earned, kept.unmarked) == (5.5, []) and "1.5 of 2: - Très bien" in kept.feedback
    assert (changed.earned, changed.unmarked) == (1, ["question 1"]) and len(new.unmarked) == 2
    assert (pd.read_csv(path)["marker"] == "TA 1").sum() == 6
    assert [marks.earned for marks in take(path, essay, *first)] == [5.5, 1]
    assert "'- Très bien,\nbut short" in pd.read_csv(path)["comment"].tolist()
    renamed = Result(Origin(Student("team_7", "12")), first[0].marks)  # as a roster can do
    assert take(path, essay, renamed)[0].earned == 5.5


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda sheet: sheet.assign(points=["", "3", "", ""]), "row 3: .*Al must be .* 0 to 2"),
        (lambda sheet: sheet.assign(points=["", "good", "", ""]), "but are 'good'"),
        (lambda sheet: sheet.assign(key="k1"), "its own key"),
        (lambda sheet: sheet.drop(columns="key"), "lacks 'key'"),
    ],
)
def test_a_slip_in_the_sheet_is_named_before_the_marking(tmp_path, essay, spoil, cause):
    path = tmp_path / "written.csv"
    take(path, essay, result("Al", "Yes."))
    spoil(pd.read_csv(path)).to_csv(path, index=False)
    with pytest.raises(ValueError, match=cause):
        Sheet(path, [essay])
