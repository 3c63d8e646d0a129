"""The way from a file to the report that the lesson's last cell writes."""

import hashlib
import re

import build
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from fairlearnkit.fairness.report import FairnessReport
from fairlearnkit.files import write_new
from fairlearnkit.teaching.building.notebooks import notebook
from fairlearnkit.teaching.own_file import open_project
from fairlearnkit.teaching.pictures import plots
from fairlearnkit.teaching.project import findings, reach

SOURCE = build.lessons(["15"])[0]
NOT_NEEDED = re.compile(r"^check\(|^progress\(|\nbegin\(|^with claim\(|EXAMPLE_AUDITS", re.M)
CELLS = [cell.source for cell in notebook(SOURCE, "stub").cells if cell.cell_type == "code"]
MARKUP = "<script>alert(1)</script> $x$ {{ 1 }}"
CALL = {"label": "hired", "pos_label": "yes", "group": "sex"}


def applicants(people=400):
    rng = np.random.default_rng(0)
    sex = np.where(np.arange(people) < people / 4, "F", MARKUP)
    score = rng.normal(sex != "F").round(5)
    hired = np.where(score + rng.normal(size=people) > 0.5, "yes", "no")
    postcode = [f"{'ABC'[code % 3]}{code} 1XY" for code in rng.integers(150, size=people)]
    names = [f"Person {number}" for number in range(people)]
    return pd.DataFrame(
        {"name": names, "sex": sex, "score": score, "postcode": postcode, "hired": hired}
    )


class Student:
    def __init__(self, folder):
        self.folder, self.names = folder, {"__name__": "__main__", "explore": lambda *_, **__: None}

    def run(self, **options):
        """Every cell that the report needs, without drawing the explorers."""
        given = {"path": "hiring.csv", **CALL, "limit": 0.05, **options}
        for code in CELLS:
            code = re.sub(r"(?s)open_project\(\n.*", lambda _: f"open_project(**{given!r})", code)
            code = code.replace(" explore,", "").replace("[1, 0.1, 0.05, 0.02]", "[1, 0.02]")
            if not NOT_NEEDED.search(code):
                exec(code.partition("\nfor epsilon")[0], self.names)

    def write_again(self, **changes):
        self.names.update(changes)
        exec(CELLS[-1], self.names)

    def report(self, name="report-hiring.html"):
        return BeautifulSoup((self.folder / name).read_bytes(), "html.parser")


@pytest.fixture
def student(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plots, "display", lambda *_, **__: None)
    return Student(tmp_path)


def table_of(page, caption):
    rows = page.find("caption", string=caption).parent.find_all("tr")[1:]
    return {row.th.text: [cell.text for cell in row.find_all("td")] for row in rows}


def said_of_the_size(capsys):
    return " ".join(capsys.readouterr().out.split()).rpartition("Size: ")[2]


def chosen_point(page):
    return [cell.text for cell in page.find(string="← chosen").find_parent("tr")(["th", "td"])]


def test_the_report_holds_the_audit_and_the_answers_but_no_row_and_replaces_nothing(
    student, tmp_path
):
    people = applicants().assign(doctor=["Dr Secret", "dr secret", "Dr Other", "Dr Other"] * 100)
    people.loc[[0, 1, 399], "score"], people.loc[[2, 398], "hired"] = np.nan, None
    people.loc[3, "sex"] = None
    people.to_csv("hiring.csv", index=False)
    student.run(missing="fill")
    first = (tmp_path / "report-hiring.html").read_bytes()
    assert "test rows are still locked" in student.report().text
    assert student.report().text.count("left this part blank") == 7

    answers = student.names["answers"] | {"advice": f"Drop it.\n\n{MARKUP}", "name": "Zoë"}
    student.write_again(CHOSEN=True, answers=answers)
    student.write_again()
    assert sorted(path.name for path in tmp_path.glob("*.html")) == [
        "report-hiring (2).html",
        "report-hiring.html",
    ]
    assert (tmp_path / "report-hiring.html").read_bytes() == first

    page = student.report("report-hiring (2).html")
    assert [p.text for p in page.select(".answer p")] == ["Drop it.", MARKUP] and "Zoë" in page.text
    assert not page.select("script, link, a") and len(page.select("img[src^='data:'][alt]")) == 5
    assert table_of(page, "Rows of the file") == {
        "(no group)": ["1", "1", "0", "0"],
        "F": ["99", "1", "98", "2"],
        MARKUP: ["300", "1", "299", "1"],
    }
    assert "sees these columns: score, doctor." in page.text
    for private in [
        "Person 1",
        "ecret",
        "1XY",
        str(tmp_path),
        *people["score"].dropna().map("{:.5f}".format),
    ]:
        assert private not in page.text
    assert hashlib.sha256((tmp_path / "hiring.csv").read_bytes()).hexdigest() in page.text
    assert chosen_point(page)[:2] == ["thresholds (aware)", "0.02"]

    test, (_, chances) = student.names["project"].test, student.names["before_and_after"]()
    rates = pd.Series(chances).groupby(test.z.to_numpy()).mean()
    after = table_of(page, "Test rows, after")
    assert after["F"][2].startswith(f"{rates['F']:.3f} (")
    assert after["ratio"][2].startswith(f"{rates.min() / rates.max():.3f} (")

    rubric = re.findall(r"^# \| (\d\. [\w ]+?) \|", SOURCE.path.read_text(encoding="utf-8"), re.M)
    assert rubric == [heading.text.removesuffix(" (optional)") for heading in page("h2")][:-1]

    with pytest.raises(ValueError, match="no part 'advise'"):
        student.write_again(answers={"advise": "This would be lost."})


def test_the_last_cell_alone_never_reports_an_earlier_files_frontier(student):
    applicants().to_csv("hiring.csv", index=False)
    applicants(300).to_csv("other.csv", index=False)
    student.run(path="other.csv")
    student.write_again(project=open_project("hiring.csv", **CALL, limit=0.05))
    gaps = student.names["trace_all"]([0.02]).by_method["thresholds (aware)"]["test_gap"]
    shown, earlier = (
        chosen_point(student.report(f"report-{f}.html"))[2] for f in ("hiring", "other")
    )
    assert shown == f"{gaps.mean():.3f}" != earlier


def test_a_choice_for_one_file_does_not_unlock_the_next(student):
    applicants().to_csv("hiring.csv", index=False)
    student.run(path=None, label=None, pos_label=None, group=None)
    assert "The author chose" in student.report("report-stand-in.html").text
    student.write_again(project=open_project("hiring.csv", **CALL, limit=0.05))
    text = student.report().text
    assert "still locked" in text and "has not yet chosen" in text and "Test rows" not in text


def test_a_value_that_few_rows_hold_is_quoted_nowhere(student, capsys):
    people = applicants(800).astype({"score": object})
    people.loc[0, "score"], people.loc[1:3, "score"] = "Secret is ill", "N/A"
    people.loc[4, "sex"], people.loc[5, "sex"] = "Jo Secret's own words", "SECRET too"
    people.loc[6, "hired"], people.loc[10:24, "hired"] = "withdrew,  secret", "pending"
    people.loc[30:41, ["sex", "hired"]] = "Dozen", "yes"
    people.to_csv("hiring.csv", index=False)
    student.run(
        metric="fpr",
        na_values={"score": ["Secret is ill", "N/A"]},
        relabel={"Withdrew, secret": None, "pending": None},
        regroup={"secret too": None},
    )
    page = student.report()
    assert "ecret" in capsys.readouterr().out and "secret" not in page.text.lower()
    assert "{'score': [‹rare›, 'N/A']}" in page.text and "'pending': None" in page.text
    rows = table_of(page, "Rows of the file")
    assert (rows["(other groups)"][:2], rows["Dozen"][:2]) == (["2", "2"], ["12", "12"])
    assert "'Dozen' has 0" not in page.text, "that would tell every one of their labels"
    assert "nobody's label is protected" in page.text


def test_the_report_sizes_the_file_by_the_rate_that_was_measured(student, capsys):
    people = applicants(3000)
    sharp = people["score"] + np.random.default_rng(1).normal(0, 0.2, 3000) > 1.8
    people.assign(hired=np.where(sharp, "yes", "no")).to_csv("hiring.csv", index=False)
    student.run(metric="fpr")
    at_first = said_of_the_size(capsys)
    assert at_first.startswith("At worst") and "this one has 3,000" in at_first
    assert "this one is large enough" in student.report().text


def test_a_rule_that_selects_nobody_is_called_so_once(student, capsys, recwarn):
    people = applicants(1000)
    people.assign(hired=np.where(people.index % 20, "no", "yes")).to_csv("hiring.csv", index=False)
    student.run()
    assert capsys.readouterr().out.count("rule selects nobody") == 1
    assert not [warning for warning in recwarn if issubclass(warning.category, UserWarning)]
    assert "The rule selects nobody" in student.report().text


def test_the_highest_number_is_the_latest_report_after_one_is_deleted(tmp_path):
    path = tmp_path / "report-a[1].html"
    first, second = (write_new(path, content)[0] for content in (b"1", b"2"))
    first.unlink()
    assert write_new(path, b"2") == (second, False)
    assert write_new(path, b"3") == (tmp_path / "report-a[1] (3).html", True)


def test_only_people_who_stand_twice_are_noted_as_copies(student):
    people = applicants().round()
    pd.concat([people, people.head(5)]).to_csv("hiring.csv", index=False)
    notes = " ".join(open_project("hiring.csv", **CALL).notes)
    assert "5 row(s) repeat another exactly, even in 'name'" in notes
    people[["sex", "score", "hired"]].to_csv("hiring.csv", index=False)
    assert not open_project("hiring.csv", **CALL).notes


@pytest.mark.parametrize(
    ("heading", "is_code"),
    [
        *((name, True) for name in ("home_zipcode", "zip_cd", "ZIP5", "HomeZip", "Postal code")),
        *((name, False) for name in ("zip median income", "postcode_population")),
    ],
)
def test_digits_are_a_postcode_only_under_such_a_heading(student, heading, is_code):
    digits = {heading: 10_000 + np.arange(400) % 150 * 300}
    applicants().assign(**digits).to_csv("hiring.csv", index=False)
    assert (heading in open_project("hiring.csv", **CALL).unused) == is_code


@pytest.mark.parametrize(
    ("gap", "words"),
    [
        ((0.02, 0, 0.04), "is met"),
        ((0.02, 0, 0.06), "cannot show"),
        ((0.09, 0.06, 0.1), "is broken"),
    ],
)
def test_only_a_whole_interval_settles_the_limit(gap, words):
    assert words in findings.against_the_limit(np.array(gap), 0.05)


def test_the_gap_and_the_limit_within_reach_are_reached_four_times_in_five():
    sizes, rng = np.array([600, 1400]), np.random.default_rng(0)
    found = reach.reach(sizes, 0.3)

    def intervals(gap):
        selected = rng.binomial(sizes, [0.3 - gap / 2, 0.3 + gap / 2], (3000, 2))
        counts = np.stack([sizes - selected, selected, 0 * selected, 0 * selected], axis=-1)
        audits = FairnessReport(counts, np.arange(2), np.arange(3000))
        return audits.intervals(metrics="selection_rate").xs("gap", level="group")

    assert np.mean(intervals(found.smallest_gap)["low"] > 0) == pytest.approx(0.8, abs=0.03)
    assert np.mean(intervals(0)["high"] < found.smallest_limit) == pytest.approx(0.8, abs=0.03)


def test_a_file_of_the_size_that_is_asked_for_is_enough(student, capsys):
    applicants().to_csv("hiring.csv", index=False)
    open_project("hiring.csv", **CALL, limit=0.1)
    words = said_of_the_size(capsys)
    needed = int(
        re.search(r"about ([\d,]+) people, and this one has 400\.", words)[1].replace(",", "")
    )
    for share, verdict in (0.85, "and this one has"), (1.15, "is large enough"):
        applicants(round(share * needed)).to_csv("hiring.csv", index=False)
        open_project("hiring.csv", **CALL, limit=0.1)
        assert verdict in said_of_the_size(capsys)


@pytest.mark.parametrize("codes", [None, 10_000 + np.arange(400) % 150 * 300])
@pytest.mark.parametrize("group", ["sex", "postcode"])
def test_the_advice_on_hundreds_of_postcodes_works(student, capsys, group, codes):
    people = applicants()
    people.assign(postcode=people["postcode"] if codes is None else codes).to_csv(
        "hiring.csv", index=False
    )
    call = CALL | {"group": group}
    assert "postcode" not in open_project("hiring.csv", **call).features
    said = " ".join(capsys.readouterr().out.split())
    advice = re.search(r"shorten=\{'postcode': (\d)\}, which leaves (\d+) values", said)
    project = open_project("hiring.csv", **call, shorten={"postcode": int(advice[1])})
    if group == "sex":
        assert project.train.X.filter(like="postcode=").shape[1] == int(advice[2]) - 1
    else:
        assert project.train.z.nunique() == int(advice[2])


def test_a_wide_raw_file_gets_all_its_advice_at_once_and_shares_no_cell(student, capsys):
    people = applicants()
    hired = people["hired"] == "yes"
    later = {name: people["score"].where(hired) for name in ("salary", "bonus")}
    dates = {name: pd.date_range("2020", periods=400).date for name in ("born", "applied")}
    remark = ["Secret ill", "secret ill", "well"] * 4 + [None] * 388
    people.assign(**later, **dates, remark=remark).to_csv("hiring.csv", index=False)
    assert "ignore=['salary', 'bonus']" in open_project("hiring.csv", **CALL).problem
    notes = " ".join(open_project("hiring.csv", **CALL, ignore=list(later)).notes)
    assert "Left out 'born', 'applied'" in notes and "'remark' was left out" in notes
    assert "ecret" in capsys.readouterr().out and "ecret" not in notes and "keep=" not in notes
