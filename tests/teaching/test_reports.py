"""Who gets which row, and that the rows reach a file. The marking is made up, so no kernel runs."""

from pathlib import Path

import pandas as pd
import pytest

from fairlearnkit.teaching.grading import batch


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (
            ["A/alice/lab", "A/bob/lab", "B/al/lab", "B/cy/lab"],
            ["A/alice", "A/bob", "B/al", "B/cy"],
        ),
        (["2026/A/al/x/lab", "2026/A/bo/lab"], ["2026/A/al", "2026/A/bo"]),
        (["A/alice", "A/bob", "carol/lab"], ["A/alice", "A/bob", "carol"]),
        (["A/1/lab", "A/2/lab", "B/1/lab", "B/2/lab"], None),
        (["lab_2_1001_x", "lab_2_1002_x"], None),
        (["lab_2_1001_alice", "lab_2_1002_bob", "lab_3_1003_cy"], None),
        (["al_7_8_x", "lab_2_1001_x", "lab_2_1002_x"], ["al", "lab_2_1001_x", "lab_2_1002_x"]),
        (["alice", "alice/lab"], None),
    ],
)
def test_two_people_never_share_a_row(grade, files, students):
    grade({f"{file}.ipynb": "duality" for file in files}, "--feedback", "notes")
    wanted = {name: place / 10 for place, name in enumerate(students or files, 1)}
    assert pd.read_csv("book.csv", index_col="Student")["duality"].to_dict() == wanted
    assert pd.read_csv("grades.csv", index_col="student")["score"].to_dict() == wanted
    assert len(list(Path("notes").iterdir())) == len(files)


def test_one_students_weeks_share_a_row(grade):
    weeks = {"week-1/lab.ipynb": "duality", "week-2/lab.ipynb": "project"}
    grade({f"{name}/{file}": lesson for name in ("al", "bo") for file, lesson in weeks.items()})
    assert Path("book.csv").read_text("utf-8-sig").split() == [
        "Student,ID,Section,duality,project",
        "al,,,0.1,0.2",
        "bo,,,0.3,0.4",
    ]


def test_a_gradebook_has_no_blank_score(grade, capsys):
    files = {"al_1_5_a.ipynb": "duality", "bo_2_6_a.ipynb": "duality", "bo_2_7_b.ipynb": "project"}
    grade(files)
    assert Path("book.csv").read_text("utf-8-sig").split()[1:] == ["al,1,,0.1", "bo,2,,0.2"]
    assert Path("book-project.csv").read_text("utf-8-sig").split()[1:] == ["bo,2,,0.3"]
    assert "Import book.csv, book-project.csv." in capsys.readouterr().out
    Path("book.csv").unlink()
    with pytest.raises(SystemExit, match="book-project.csv exists"):
        grade(files, "--out", "again.csv")


def lock(monkeypatch, name):
    """As Windows does for a file that is open in Excel."""

    def guarded(method):
        def refusing(path, *arguments, **options):
            if name in [Path(str(one)).name for one in (path, *arguments)]:
                raise PermissionError(13, "Permission denied")
            return method(path, *arguments, **options)

        return refusing

    for method in "open", "replace":
        monkeypatch.setattr(Path, method, guarded(getattr(Path, method)))


@pytest.mark.parametrize("name", ["grades.csv", "book.csv"])
def test_a_locked_file_is_found_before_the_marking(grade, monkeypatch, name):
    Path(name).write_text("last week's")
    monkeypatch.setattr(batch, "mark", pytest.fail)
    with (
        monkeypatch.context() as patch,
        pytest.raises(SystemExit, match="cannot be written.*close"),
    ):
        lock(patch, name)
        grade({"al.ipynb": "duality"}, "--overwrite")
    assert Path(name).read_text() == "last week's"


def test_a_file_that_is_opened_during_the_marking_costs_no_mark(grade, monkeypatch, capsys):
    mark = batch.mark

    def mark_while_somebody_looks(submission, rules):
        if submission.file == "al.ipynb":
            Path("grades.csv").touch()
            lock(monkeypatch, "grades.csv")
        return mark(submission, rules)

    monkeypatch.setattr(batch, "mark", mark_while_somebody_looks)
    grade({"al.ipynb": "duality", "bo.ipynb": "duality"})
    assert pd.read_csv("grades-2.csv")["score"].tolist() == [0.1, 0.2]
    assert "are in grades-2.csv" in capsys.readouterr().out
