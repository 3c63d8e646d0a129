"""Filling in the files that Canvas and Moodle export. The marking is made up."""

from pathlib import Path

import pandas as pd
import pytest

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (11),Lab 2 (12),Lab 20 (13),Current Score
,,,,,,Manual Posting,,
    Points Possible,,,,,10.00,15.00,5.00,(read only)
"Ábel, Zoë",101,007,zoe,1E3,9.50,,,95.00
"Bo, Al",102,0012,al,=1+1,EX,,,
"Cy, Di",103,0013,di,A,7.00,12.00,,70.00
"Ed, Fi",104,0014,fi,A,,,,
"Gu, Ha",105,0015,ha,A,,,,
"Io, Jo",106,0016,jo,A,,,,
"Ka, Lu",107,0017,lu,A,,,,
"""
MOODLE = """\
Identifier,"Full name",Status,Group,Grade,"Maximum Grade","Last modified (grade)"
"Participant 5","Zoë O'Neil","Submitted for grading - 2 hours late","Team B",,80.00,-
"Participant 6","Al Bo","Submitted for grading","Team A",,80.00,-
"Participant 7","Di Cy","Submitted for grading","Team A",,80.00,-
"""
FILL = "--lesson", "duality", "--roster", "export.csv", "--column"


def duality(*files):
    return dict.fromkeys(files, "duality")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", ";").replace(".", ",").encode("cp1252"),
    ],
    ids=["plain", "with a byte-order mark", "by a German Excel"],
)
def test_only_the_columns_empty_cells_change_in_canvass_export(grade, capsys, saved):
    Path("export.csv").write_bytes(saved(CANVAS))
    files = [
        "ábelzoë_101_1_a.ipynb",
        "ábelzoë_101_2_b.ipynb",
        "team3_102_3_a.ipynb",
        "cydi_103_4_a.ipynb",
    ]
    files += ["new_999_5_a.ipynb", "guha_105_text.html", "0016/a.ipynb", "anon_aB3xK_6_a.ipynb"]
    grade(duality(*files), *FILL, "lab 2")

    wanted = (
        CANVAS.replace("9.50,,", "9.50,3.00,")
        .replace("EX,,", "EX,4.50,")
        .replace("jo,A,,", "jo,A,,10.50")
    )
    assert Path("export-filled.csv").read_bytes() == saved(wanted)
    assert Path("export.csv").read_bytes() == saved(CANVAS)
    said = capsys.readouterr().out.replace(";", ",")
    for line in [
        "which has 3 mark(s)",
        "No submission: Ed, Fi, Ka, Lu.",
        "not on the roster: anon_aB3xK, new.",
        "Nothing that could be marked: Gu, Ha.",
        "earned 6.00).",
        "team3 (Bo, Al)",
    ]:
        assert line in said


@pytest.mark.parametrize(
    ("folders", "grades"),
    [
        (["Zoë ONeil_5", "Di Cy_7"], [8, None, 16]),
        (["Participant_5", "Participant_6"], [8, 16, None]),
        (["Team A-Al Bo_6", "Team B-Zoë ONeil_5"], [16, 8, None]),
        (["Team A_5", "Team B_6"], [16, 8, 8]),  # the groups' numbers are other people's too
        (["Zoë ONeil_5", "Somebody Else_6"], [8, None, None]),
    ],
)
def test_moodles_worksheet_takes_people_and_groups_and_knows_who_was_late(grade, folders, grades):
    Path("export.csv").write_text(MOODLE, encoding="utf-8-sig")
    grade(
        duality(*(f"{folder}_assignsubmission_file/a.ipynb" for folder in folders)), *FILL, "Grade"
    )
    before, after = (pd.read_csv(name) for name in ("export.csv", "export-filled.csv"))
    pd.testing.assert_frame_equal(after, before.assign(Grade=pd.Series(grades, dtype=float)))
    late = pd.read_csv("grades.csv").query("late == 'late'")
    assert (late["score"] * 80).tolist() == grades[:1]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CANVAS, [*FILL, "Lab 3"], "just one column.*Lab 20"),
        (CANVAS.replace("Lab 1 ", "Lab 2 "), [*FILL, "Lab 2"], "just one column"),
        (CANVAS, [*FILL, "Current Score"], "gives no points"),
        (CANVAS, [*FILL[2:], "Lab 2"], "one lesson's marks"),
        (CANVAS, [*FILL, "Lab 2", "--out", "export.csv", "--overwrite"], "different files"),
        (MOODLE, [*FILL, "Status"], "--column Grade"),
        ("First name,Last name,Lab 2\n", [*FILL, "Lab 2"], "neither Canvas's"),
        ("PK\3\4\0", [*FILL, "Lab 2"], "as a CSV file"),
    ],
)
def test_a_roster_that_cannot_be_filled_is_refused_before_the_marking(grade, text, options, cause):
    Path("export.csv").write_text(text, encoding="utf-8")
    with pytest.raises(SystemExit, match=cause):
        grade(duality("al_102_1_a.ipynb"), *options)
    assert not Path("grades.csv").exists() and Path("export.csv").read_text("utf-8") == text
