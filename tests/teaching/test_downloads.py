"""The names that the platforms give to the files of a download, and what goes back to them."""

import json
import zipfile
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from fairlearnkit.teaching.grading import submissions
from fairlearnkit.teaching.grading.students import origins_of

OTHERS = ["week 2/another_9_9_lab.ipynb", "another/lab.ipynb", "other_8_8_lab.ipynb"]
BLACKBOARD = "Lab_2_{}_attempt_2027-01-31-16-05-09{}"
D2L = "13394-80551 - Anne-Marie de Wit - Jan 31, 2027 105 PM"


@pytest.mark.parametrize(
    ("file", "student", "own_name"),
    [
        ("lastfirst_LATE_123_456_name-1.ipynb", ("lastfirst", "123"), "name-1.ipynb"),
        ("lastfirst_123_456_02_3_4_lab.ipynb", ("lastfirst", "123"), "02_3_4_lab.ipynb"),
        ("lastfirst_5123_456_2027_lab.ipynb", ("lastfirst", "5123"), "2027_lab.ipynb"),
        ("week 2/last_first_late_123_456_lab.ipynb", ("last_first", "123"), "lab.ipynb"),
        ("lastfirst_LATE_123_text.html", ("lastfirst", "123"), ""),
        ("team3_123_456_lab.ipynb", ("team3", "123"), "lab.ipynb"),
        ("12_123_456_lab.ipynb", ("12", "123"), "lab.ipynb"),
        ("team_3_LATE_123_456_lab.ipynb", ("team_3", "123"), "lab.ipynb"),
        ("LATE_anon_aB3xK_456_lab.ipynb", ("anon_aB3xK", "anon_aB3xK"), "lab.ipynb"),
        ("anon_23456_456_lab.ipynb", ("anon_23456", "anon_23456"), "lab.ipynb"),
        (
            "Full Näme_123_assignsubmission_file/lab_1_2_x.ipynb",
            ("Full Näme", "123"),
            "lab_1_2_x.ipynb",
        ),
        (
            "all/Full Name_123_assignsubmission_file_/deep/lab.ipynb",
            ("Full Name", "123"),
            "deep/lab.ipynb",
        ),
        ("Full Name_123_assignsubmission_file_lab.ipynb", ("Full Name", "123"), "lab.ipynb"),
        (
            "Team A-Full Name_123_assignsubmission_onlinetext/t.html",
            ("Team A-Full Name", "123"),
            "t.html",
        ),
        ("Default group_assignsubmission_file/lab.ipynb", ("Default group", ""), "lab.ipynb"),
        (
            "Lab 2_ab1_attempt_2027-01-31-16-05-09_my_1_2_lab.ipynb",
            ("ab1", "ab1"),
            "my_1_2_lab.ipynb",
        ),
        (f"{D2L} - Anne - lab.ipynb", ("Anne-Marie de Wit", "13394"), "Anne - lab.ipynb"),
        (f"all/{D2L}/lab.ipynb", ("Anne-Marie de Wit", "13394"), "lab.ipynb"),
        ("s1234/labs/02-prejudice-remover.ipynb", ("s1234", ""), "labs/02-prejudice-remover.ipynb"),
        ("s1234/lab_2026_01_final.ipynb", ("s1234", ""), "lab_2026_01_final.ipynb"),
        ("s1234.ipynb-1.json", ("s1234", ""), ""),
        ("__MACOSX/s1234/._lab.ipynb", ("", ""), ""),
    ],
)
def test_who_handed_a_file_in(file, student, own_name):
    origin, *_ = origins_of([file, *OTHERS])
    assert (origin.student, origin.own_name, origin.doubt) == (student, own_name, "")
    assert origin.is_late == ("late" in file.lower())


def test_a_roster_does_not_make_a_students_own_file_name_into_canvass():
    origin, _ = origins_of(["bb/cs_101_2027_hw.ipynb", "cc/hw.ipynb"], {"101"})
    assert origin.student == ("bb", "")


def test_a_username_may_hold_underscores_unless_it_is_the_only_one():
    files = [BLACKBOARD.format(*parts) for parts in [("a_b", "_x.ipynb"), ("cd", ".txt")]]
    assert [origin.student.name for origin in origins_of(files)] == ["a_b", "cd"]
    (alone,) = origins_of(files[:1])
    assert alone.student.id == "" and "where the title ends" in alone.doubt


def test_the_time_of_an_attempt_is_read_from_its_name():
    origins = origins_of([BLACKBOARD.format("ab", "_x.ipynb"), f"{D2L} - x.ipynb", "index.html"])
    times = [datetime(2027, 1, 31, 16, 5, 9), datetime(2027, 1, 31, 13, 5), None]
    assert [origin.time for origin in origins] == times and origins[2].student.name == ""


def test_a_name_with_two_readings_is_said_to_be_so_until_a_roster_settles_it(grade, capsys):
    files = ["team_3_123_456_lab.ipynb", "team_4_124_457_lab.ipynb"]
    assert [one.student for one in origins_of(files, {"123", "124"})] == [
        ("team_3", "123"),
        ("team_4", "124"),
    ]
    assert all(one.doubt for one in origins_of(files[:1], {"3", "123"}))
    grade(dict.fromkeys(files, "duality"))
    assert "could mean the Canvas ID 3 or 123" in capsys.readouterr().out
    assert pd.read_csv("book.csv")["ID"].isna().all()


@pytest.mark.parametrize(
    "prefix",
    [
        "al_7_8_",
        "Al_7_assignsubmission_file/",
        "Lab_al_attempt_2027-01-31-16-05-09_",
        f"{D2L} - ",
        "al/",
    ],
)
def test_a_students_files_lie_beside_their_notebook_and_nobody_elses(tmp_path, prefix):
    names = ["lab.ipynb-1.json", "helper.py", "given.csv", "../outside.py", ".k.json"]
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in [*(prefix + name for name in names), "bo_9_9_lab.ipynb", "bo_9_10_theirs.py"]:
            archive.writestr(name, "the student's")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    for name in "given.csv", ".k.json":
        (scratch / name).write_text("ours")
    with submissions.handed_in(tmp_path / "all.zip", []) as found:
        (notebook,) = [one for one in found if one.file == prefix + names[0]]
        assert notebook.why_not_run == ""
        notebook.unpack_companions(scratch)
    written = {path.name: path.read_text() for path in scratch.iterdir()}
    assert written == {"helper.py": "the student's", "given.csv": "ours", ".k.json": "ours"}
    assert not (tmp_path / "outside.py").exists()


def test_a_module_that_canvas_has_renamed_keeps_its_name(tmp_path):
    for name in "al_7_8_lab-1.ipynb", "al_7_9_helper-1.py":
        (tmp_path / name).touch()
    with submissions.handed_in(tmp_path, []) as (notebook, _):
        notebook.unpack_companions(tmp_path)
    assert (tmp_path / "helper.py").exists()


def test_feedback_goes_back_under_the_names_that_each_platform_reads(grade):
    files = [
        "al_LATE_7_8_lab.ipynb",
        "al_LATE_7_9_a.py",
        "bo_9_10_x.pdf",
        "Cy D_5_assignsubmission_file/a.ipynb",
    ]
    grade({f"all/{file}": "duality" for file in files}, "--feedback", "back.zip")
    with zipfile.ZipFile("back.zip") as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert set(texts) == {
        files[0],
        "bo_9_10_x.pdf.txt",
        "Cy D_5_assignsubmission_file/feedback.txt",
    }
    (cell,) = json.loads(texts[files[0]])["cells"]
    assert "1 of 10 exercises" in cell["source"] and "handed in late" in cell["source"]
    assert "ask for the .ipynb" in texts["bo_9_10_x.pdf.txt"] and not Path("back").exists()
