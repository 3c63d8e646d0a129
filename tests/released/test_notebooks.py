"""What becomes of the notebooks that students have from a release."""

import json
import re
import shutil

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell
from releases import RELEASES, ROOT, run_on
from running import code_cells, run_cells

from fairlearnkit.cli import main
from fairlearnkit.teaching.copies import carrying, work
from fairlearnkit.teaching.course import CHECKED, marked_exercises

FIRST, SECOND = RELEASES
LESSONS = ROOT / "lessons"
OWN_CELL = "my_sum = 1 + 1"
RELEASED_CELLS = json.loads(
    (ROOT / carrying.__file__).with_name("released_cells.json").read_bytes()
)
_, CELLS_OF_THE_SECOND = RELEASED_CELLS.values()
NOTEBOOKS_OF_THE_SECOND = [name for name in CELLS_OF_THE_SECOND if "/" not in name]


def read(path):
    return nbformat.read(path, as_version=4)


def checked(notebook):
    return CHECKED.findall("\n".join(code_cells(notebook)))


@pytest.mark.parametrize("name", NOTEBOOKS_OF_THE_SECOND)
def test_a_solved_notebook_of_the_second_release_runs_to_the_end_unchanged(releases, name):
    notebook = read(releases[SECOND] / "lessons" / "solutions" / name)
    printed = run_cells([*code_cells(notebook), "import sweep; sweep.try_the_ends()"])
    assert re.findall(r"^✓ ([\w-]+):", printed, re.MULTILINE) == checked(notebook)
    assert marked_exercises(notebook.metadata.fairlearnkit.lesson, edition=2) == checked(notebook)


def test_the_table_of_released_cells_is_the_releases_own(releases):
    for release, by_name in zip(releases.values(), RELEASED_CELLS.values(), strict=True):
        paths = (release / "lessons").rglob("*.ipynb")
        found = {p.relative_to(release / "lessons").as_posix(): read(p).cells for p in paths}
        assert by_name == {name: " ".join(work.digests(found[name])) for name in found}


def answer_every_task(path, solved):
    """Write the solutions into a student's notebook, and add a cell. Returns the answers."""
    notebook = read(path)
    answers = {CHECKED.search(c)[1]: c for c in code_cells(solved) if "\ncheck(" in c}
    for cell in notebook.cells:
        if cell.cell_type == "code" and (task := CHECKED.search(cell.source)):
            cell.source = answers[task[1]]
    notebook.cells.insert(5, new_code_cell(OWN_CELL))
    path.write_text(nbformat.writes(notebook), encoding="utf-8")
    return answers


@pytest.mark.parametrize("commit", RELEASES)
def test_a_releases_folder_updates_with_every_answer_and_only_when_asked(
    releases, commit, tmp_path
):
    run_on(releases[commit], "-m", "fairlearnkit.cli", "lab", tmp_path, "--no-launch")
    untouched, *worked = sorted(tmp_path.glob("*.ipynb"))
    solutions = releases[commit] / "lessons" / "solutions"
    answers = {path: answer_every_task(path, read(solutions / path.name)) for path in worked}
    before = {path: path.read_bytes() for path in worked}

    main(["lab", str(tmp_path), "--no-launch"])
    assert {path: path.read_bytes() for path in worked} == before
    assert untouched.read_bytes() == (LESSONS / untouched.name).read_bytes()

    main(["lab", str(tmp_path), "--no-launch", "--update"])
    for path in worked:
        assert (tmp_path / "before-update" / path.name).read_bytes() == before[path]
        updated, newest = read(path), read(LESSONS / path.name)
        nbformat.validate(updated)
        assert checked(updated) == checked(newest)
        added = [cell.source for cell in updated.cells if cell.id.startswith("yours")]
        gone = [task for task in answers[path] if task not in checked(newest)]
        helpers = [text for text in added if text.startswith("# From the earlier lesson")]
        assert len(added) == 1 + len(gone) + len(helpers) and OWN_CELL in added
        for task, answer in answers[path].items():
            quoted = f"{carrying.GONE.format(task)}\n\n```python\n{answer}\n```"
            assert quoted in added if task in gone else answer in code_cells(updated)
        if helpers or path.name.startswith("02"):
            right = re.findall(r"^✓ ([\w-]+):", run_cells(code_cells(updated)), re.MULTILINE)
            assert set(right) == set(answers[path]) - set(gone)


def test_a_solution_notebook_in_the_students_place_updates_too(releases, tmp_path):
    name = "02-prejudice-remover.ipynb"
    shutil.copy(releases[SECOND] / "lessons" / "solutions" / name, tmp_path)
    answers = [code for code in code_cells(read(tmp_path / name)) if "\ncheck(" in code]
    main(["lab", str(tmp_path), "--no-launch", "--update"])
    updated, newest = (read(folder / name).cells for folder in (tmp_path, LESSONS))
    differing = [
        one.source for one, new in zip(updated, newest, strict=True) if one.source != new.source
    ]
    assert differing == answers


def test_the_grader_never_marks_an_older_notebook_down_in_silence(releases, tmp_path, capsys):
    work, unchanged = tmp_path / "work", "00-start-here.ipynb"
    work.mkdir()
    for path in (releases[FIRST] / "lessons" / "solutions").glob("*.ipynb"):
        shutil.copy(path, work)
    shutil.copy(releases[SECOND] / "lessons" / unchanged, work / "blank.ipynb")
    options = ["--out", str(tmp_path / "grades.csv"), "--gradebook", str(tmp_path / "book.csv")]
    main(["grade", str(work), *options])

    grades = pd.read_csv(tmp_path / "grades.csv", index_col="file")
    assert list(grades)[:6] == ["lesson", "solved", "exercises", "score", "reason", "student"]
    assert grades["score"].dropna().to_dict() == {unchanged: 1, "blank.ipynb": 0}
    assert grades.loc[unchanged, "exercises"] == len(checked(read(work / "blank.ipynb")))
    assert grades["reason"].drop([unchanged, "blank.ipynb"]).str.contains("lab --update").all()
    assert grades.loc["blank.ipynb", "reason"].startswith("an older edition (2)")
    assert len(pd.read_csv(tmp_path / "book.csv")) == 2
    said = capsys.readouterr().out
    assert "14 of them are of another edition" in said and "1 notebook(s) of an older" in said
