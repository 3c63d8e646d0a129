"""What can be known of the web edition without building it."""

import re
import shutil
import sys
from types import ModuleType

import build
import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell

from fairlearnkit.teaching.building.lesson import Lesson
from fairlearnkit.teaching.building.notebooks import ON_COLAB
from website.colab import colab_notebook
from website.links import relinked
from website.mathml import mathml
from website.recording import Recording, text_around
from website.repository import Repository

REPOSITORY = Repository("OWNER/NAME", "abc123")
FORMULA = re.compile(r"(?<!\\)\$\$?([^$]+)\$\$?")


@pytest.mark.parametrize("source", build.COURSE, ids=lambda source: source.stem)
def test_every_formula_can_be_set(source):
    prose = "\n".join(cell.source for cell in source.cells if cell.cell_type == "markdown")
    for latex in FORMULA.findall(prose.replace(r"\$", "")):
        assert mathml(re.sub(r"\\tag\{.*?\}", "", latex), "inline").startswith("<math")


def test_letters_of_other_alphabets_stay_apart_and_an_unknown_command_is_refused():
    assert re.sub("<.*?>", "", mathml(r"E\mathbb E\mathcal E", "inline")) == "E𝔼ℰ"
    with pytest.raises(ValueError, match=r"Cannot set \\nonsense"):
        mathml(r"x+\nonsense", "inline")


def test_only_links_to_the_projects_files_move():
    text = "[a](glossary.md#Laplace-mechanism), [b](../LICENSE), `f[k](x)`\n\n[c]: law.md"
    moved = relinked(text, "lessons", lambda path: f"/{path}" if path.endswith(".md") else None)
    assert (
        moved == "[a](/lessons/glossary.md#laplace-mechanism), b, `f[k](x)`\n\n[c]: /lessons/law.md"
    )


@pytest.mark.parametrize(
    "address", ["OWNER/NAME", "https://example.org/a/b", 'https://github.com/a/"']
)
def test_an_address_that_colab_cannot_open_is_refused(address):
    with pytest.raises(ValueError, match="https://github.com/OWNER/NAME"):
        Repository.at(address)


def test_a_lesson_is_run_again_for_its_code_or_its_settings_but_not_for_other_prose(tmp_path):
    folder = tmp_path / "00-start-here"
    shutil.copytree(build.COURSE[0].path.parent, folder)
    path = folder / "lesson.py"
    text = path.read_text(encoding="utf-8")

    def version(old="", new=""):
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")
        return Recording(Lesson(path), tmp_path).version

    first = version()
    assert version("A hospital", "A clinic") == version("never stops", "does not stop") == first
    assert version("and back to 0.6", "and back to 0.4") != first
    assert version("decisions[z == group].mean()", "np.mean(decisions[z == group])") != first


def test_an_explorers_text_runs_from_its_prediction_to_the_end_of_its_explanation():
    cells = build.COURSE[0].cells
    text = text_around(
        cells, next(n for n, cell in enumerate(cells) if "\nexplore(" in cell.source)
    )
    assert "and back to 0.6" in text and "approves 58%" in text
    assert "five people" not in text and "model answer" not in text


@pytest.mark.parametrize("source", build.COURSE, ids=lambda source: source.stem)
def test_a_colab_notebook_stands_alone_and_keeps_its_answers_folded(source):
    notebook = colab_notebook(source, build.COURSE, REPOSITORY)
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert '"https://github.com/OWNER/NAME/archive/abc123.zip"' in code[0].source
    for cell in code:
        if re.search(
            r"\A(#.*\n)?with claim\(|^explore\(|^with figure\(", cell.source, re.MULTILINE
        ):
            assert cell.metadata.cellView == "form" and cell.metadata.jupyter.source_hidden
            assert cell.source.startswith("# @title ")
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert all(
        link.startswith("https://") for link in re.findall(r"\]\((\S+\.(?:md|ipynb))", prose)
    )
    assert "--solutions" not in prose and "Runtime ▸ Run all" in prose


@pytest.mark.parametrize(
    ("on_colab", "installed", "commands"),
    [(True, False, ['install --quiet --no-deps "a.zip"']), (True, True, []), (False, False, [])],
)
def test_the_first_cell_installs_only_on_colab_and_only_once(
    monkeypatch, on_colab, installed, commands
):
    ran, shell = [], object.__new__(InteractiveShell)
    shell.run_line_magic = lambda magic, line: ran.append(line)
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: installed)
    if on_colab:
        monkeypatch.setitem(sys.modules, "google.colab", ModuleType("google.colab"))
    exec(ON_COLAB.replace('course_zip = ""', 'course_zip = "a.zip"'), {})
    assert ran == commands
    if commands:
        with pytest.raises(SystemExit, match="Fill in course_zip"):
            exec(ON_COLAB, {})
