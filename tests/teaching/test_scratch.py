"""A student's scratch names, beside the lesson's. Cells come with their ids, as in JupyterLab."""

import pytest
from IPython.utils.capture import capture_output

DATA = "SEED = 0\nz = np.array([0, 1, 1])\ndef share(): return sum(z) / len(z) + SEED"
LATER = "found = share()"


@pytest.fixture
def run(notebook):
    def run(code, cell="a-cell-of-ones-own"):
        notebook.shell.parent_header = {"metadata": {"cellId": cell}}
        with capture_output() as captured:
            notebook.shell.run_cell(code, cell_id=cell).raise_error()
        return captured.stdout

    run("begin('an-instructors-lesson', edition=3)", "cell-002")
    run(DATA, "cell-003")
    return run


@pytest.mark.parametrize("name", ["z", "share", "sum"])
@pytest.mark.parametrize("where", ["own", "task"])
def test_a_name_that_a_later_cell_needs_is_set_back_and_nothing_is_lost(run, notebook, name, where):
    if where == "own":
        run(f"{name} = 7")
    else:
        run(f"{name} = 7\ncheck('score-at-threshold', 1)", "cell-004")
    assert run(f"print({name})") == "7\n"
    assert f"your value is now my_{name}" in run(LATER, "cell-005")
    assert notebook.names["found"] == 2 / 3 and notebook.names[f"my_{name}"] == 7
    assert run(LATER, "cell-005") == ""


def test_a_deleted_name_comes_back(run, notebook):
    run("del z")
    assert run(LATER, "cell-005") == "" and notebook.names["found"] == 2 / 3


def test_a_constant_and_an_edit_of_the_lessons_own_cell_take_effect(run, notebook):
    run(DATA.replace("[0, 1, 1]", "[1, 1]"), "cell-003")
    run("SEED = 10")
    assert run(LATER, "cell-005") == "" and notebook.names["found"] == 11


def test_a_name_that_the_cell_does_not_need_stays_the_students(run, notebook):
    run("for level in range(3): pass", "cell-004")
    run("level = 'mine'; z = 'mine'")
    assert run("z = np.ones(2); total = z.sum()", "cell-005") == ""
    assert notebook.names["level"] == "mine"


def test_without_ids_a_cell_of_the_course_is_known_by_its_lines(notebook):
    import build
    from running import code_cells

    from fairlearnkit.teaching.building.notebooks import notebook as as_notebook

    install, first, data, *rest = code_cells(as_notebook(build.lessons(["00"])[0], "stub"))
    for code in install, first, data, "test = np = 3":
        notebook.run(code)
    said = "".join(map(notebook.run, rest))
    assert "my_test" in said and "my_np" in said and "0 of 3 exercises" in said
