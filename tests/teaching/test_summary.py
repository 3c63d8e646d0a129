"""What the class found hard, and which answers deserve a look."""

import nbformat
import pytest
from bs4 import BeautifulSoup

from fairlearnkit.cli import main
from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.course import lesson_folders
from fairlearnkit.teaching.grading.flags import Flags
from fairlearnkit.teaching.grading.marks import Grade, Marks
from fairlearnkit.teaching.session import Verdict

COUNT = "def share_selected(d, z, g): return d[z == g].sum()"
LETTER = "what_the_curves_show = {!r}"
LOOP = "from fairlearnkit.teaching import check\nfor l in 'abc': check('what-the-curves-show', l)"
START = 'def map_to_circle(a, b, n1, n0, tau):\n    """Mine."""\n'
RENAMED = """\
    total = n1 + n0  # everyone
    x = 2*(a + b)/total - 1
    y = 2 * (a * n0 - b * n1) / np.sqrt(tau * total * n1 * n0)
    return x, y"""


def test_the_page_counts_passes_slips_and_letters_and_a_flag_costs_nothing(tmp_path):
    work = {
        "al": [COUNT, LETTER.format("a")],
        "bo": [COUNT, LETTER.format(" (A)")],
        "<b>cy": [
            "def share_selected(decisions, z, group): return decisions[z == group].mean()",
            LOOP,
        ],
    }
    for name, cells in work.items():
        cells = list(map(nbformat.v4.new_code_cell, cells))
        nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / f"{name}.ipynb")
    outputs = ["--out", str(tmp_path / "grades.csv"), "--summary", str(tmp_path / "hard.html")]
    main(["grade", str(tmp_path), *outputs])

    page = BeautifulSoup((tmp_path / "hard.html").read_bytes(), "html.parser")
    tasks, flags = ([" ".join(row.text.split()) for row in table("tr")] for table in page("table"))
    assert tasks[1].startswith("share-selected 33% (1) 2 0 2 × That is a count.")
    assert tasks[2] == "score-at-threshold 0% (0) 0 3"
    assert tasks[3].startswith("what-the-curves-show 33% (1) 2 0") and tasks[3].endswith(
        "letters: 2 × a"
    )
    (flagged,) = flags
    assert flagged.startswith("<b>cy") and "tries the letters a, b, c" in flagged
    assert "share-selected is the solution, which is short" in flagged


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (START + RENAMED, "is the solution"),
        (START + RENAMED.replace("2*(a + b)/total", "(a + b) / (total / 2)"), None),
        (
            f"import fairlearnkit as f\n{START}    return f.privacy.circle(a)[0]",
            "only wraps fairlearnkit.privacy.circle",
        ),
        (
            f"{START}    from fairlearnkit.privacy import go\n    return go(a)",
            "only wraps fairlearnkit.privacy.go",
        ),
        ("from fairlearnkit import go as map_to_circle", "only wraps fairlearnkit.go"),
        (
            "from fairlearnkit.teaching.exercises import solution\n"
            "map_to_circle = solution.map_to_circle",
            "only wraps fairlearnkit.teaching.exercises.solution.map_to_circle",
        ),
        (f"from fairlearnkit.teaching import yours\n{START}    return yours.other(a)", None),
        ("def map_to_circle(: # not Python", None),
    ],
)
def test_which_answers_are_flagged(code, reason):
    flags = Flags(Lesson.at(lesson_folders()["unit-circle"]))
    marks = Marks(Grade("a.ipynb"), verdicts=[("map-to-circle", Verdict("right", ""))], code=[code])
    assert dict(flags.of(marks)).get("map-to-circle") == reason
