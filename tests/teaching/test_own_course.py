"""`fairlearnkit lab --course`: an instructor's lessons, with the same care for a student's work."""

from pathlib import Path

import nbformat
import pytest
from documented import blocks

from fairlearnkit.cli import main
from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.building.notebooks import notebook

SOURCE = blocks("homework.md", "python")[0]
LAB = ["lab", "--no-launch", "--course", "course"]


def publish(source=SOURCE, data="1"):
    Path("course/work.py").write_text(source, encoding="utf-8")
    nbformat.write(notebook(Lesson(Path("course/work.py")), "stub"), "course/work.ipynb")
    for name in "kept.csv", "data/untouched.csv":
        Path("course", name).write_text(data)


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "data/x", "solutions/work.ipynb", ".git/config":
        Path("course", name).parent.mkdir(parents=True)
        Path("course", name).write_text("{}")
    publish()


def copied():
    files = filter(Path.is_file, Path("my-lessons").rglob("*"))
    return {path.relative_to("my-lessons").as_posix() for path in files} - {".fairlearnkit.json"}


def test_students_get_the_notebooks_their_data_and_our_linked_pages_but_no_source():
    publish(SOURCE.replace("be unfair", "be [unfair](glossary.md#gap)"))
    main(LAB)
    given = {"work.ipynb", "kept.csv", "data/untouched.csv", "data/x", "glossary.md"}
    assert copied() == given
    main([*LAB, "--solutions"])
    assert copied() == given | {"solutions/work.ipynb"}


def test_work_is_kept_and_is_carried_into_a_rebuilt_lesson_on_request(capsys):
    main(LAB)
    mine = Path("my-lessons/work.ipynb")
    worked = mine.read_text("utf-8").replace("raise NotImplementedError", "return 'my code'")
    mine.write_text(worked.replace("*double-click here, and write it.*", "My words."), "utf-8")
    Path("my-lessons/kept.csv").write_text("my data")
    before = mine.read_bytes()

    asked = "# %% [markdown]\n# A model meets"
    inserted = "# %% [markdown]\n# A new question.\n\n"
    inserted += '# %% [markdown] tags=["solution"] points=4\n# So.\n\n'
    publish(SOURCE.replace("still be unfair", "harm").replace(asked, inserted + asked), data="2")
    main(LAB)
    assert mine.read_bytes() == before and "add --update" in capsys.readouterr().out
    assert Path("my-lessons/data/untouched.csv").read_text() == "2"

    main([*LAB, "--update"])
    updated = mine.read_text("utf-8")
    in_order = ["my code", "A new question.", "double-click", "could harm", "My words."]
    assert sorted(in_order, key=updated.index) == in_order
    assert (
        updated.count("double-click") == 1 and Path("my-lessons/kept.csv").read_text() == "my data"
    )
    assert Path("my-lessons/before-update/work.ipynb").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--course", "nowhere"], "holds no notebook"),
        (["--course", "course", "--sources"], "cannot go with --course"),
        (["course/mine", "--course", "course"], "holds the course's originals"),
    ],
)
def test_a_wrong_folder_is_named(options, cause):
    with pytest.raises(SystemExit, match=cause):
        main(["lab", "--no-launch", *options])
