import io

import ipywidgets as widgets
import matplotlib.pyplot as plt
import pytest
from PIL import Image

from fairlearnkit.teaching import explore
from fairlearnkit.teaching.pictures.view import STILL, WIDGET
from fairlearnkit.teaching.session import NOTEBOOK
from fairlearnkit_server import save_stills

LINE = """
def line(ax, slope):
    ax.plot([0, 1], [0, slope], label="line")
    ax.bar(["a", "b"], [1, slope])
    ax.legend(loc="upper left")
    ax.set(ylim=(0, 40))
    return f"slope {slope}"
"""


def start(notebook, draw="line"):
    notebook.run(f"{LINE}\nexplore({draw}, slope=IntSlider(1, max=40), alt='A line.')")
    return NOTEBOOK.explorers[-1], NOTEBOOK.explorers[-1].controls["slope"]


def picture(explorer):
    """The pixels that the browser gets, which must be the figure's."""
    pixels = Image.open(io.BytesIO(explorer.view.picture.value)).convert("RGBA").tobytes()
    assert pixels == explorer.figure.canvas.buffer_rgba().tobytes()
    return pixels


def test_thirty_moves_leave_no_artist_and_no_open_figure(notebook):
    explorer, slider = start(notebook)
    first, artists, pngs = picture(explorer), len(explorer.axes.get_children()), set()
    for slider.value in range(2, 32):  # noqa: B020
        pngs.add(bytes(explorer.view.picture.value))
    assert len(pngs) == 30 and "slope 31" in explorer.view.numbers.value
    assert len(explorer.axes.get_children()) == artists and not plt.get_fignums()
    slider.value = 1
    assert picture(explorer) == first


def test_two_explorers_do_not_disturb_each_other(notebook):
    (upper, upper_slider), (lower, lower_slider) = start(notebook), start(notebook)
    before = picture(upper)
    upper_slider.value = 9
    assert picture(upper) != before and picture(lower) == before
    lower_slider.value = 9
    assert picture(lower) == picture(upper)


def test_an_error_hides_the_old_picture_until_a_setting_works(notebook):
    explorer, slider = start(notebook, "lambda ax, slope: line(ax, {1: 1, 3: 3}[slope])")
    with pytest.raises(KeyError):
        slider.value = 2
    assert "No picture for these settings. KeyError" in explorer.problem.value
    assert explorer.view.picture.layout.visibility == "hidden" and not explorer.view.numbers.value
    slider.value = 3
    assert explorer.problem.value == "" and explorer.view.picture.layout.visibility is None


@pytest.mark.filterwarnings("default")
def test_a_warning_and_the_numbers_stay_text(notebook):
    notebook.run("import warnings")
    explorer, slider = start(notebook, "lambda ax, slope: warnings.warn('<b> is odd') or '<i>'")
    slider.value = 2
    assert "&lt;b&gt; is odd" in explorer.problem.value
    assert "&lt;i&gt;" in explorer.view.numbers.value


def test_noise_holds_still_until_the_button_is_pressed(notebook):
    explorer, slider = start(notebook, "lambda ax, slope, rng: str(rng.random())")
    first = explorer.caption
    slider.value = 5
    assert explorer.caption == first
    explorer.noise_button.click()
    assert explorer.caption != first


def test_an_explorer_keeps_its_data_until_its_cell_runs_again(notebook):
    notebook.run("X = np.ones(3)\n@cache\ndef total(slope): return slope * X.sum()")
    draw = "lambda ax, slope: str(total(slope))"
    old, slider = start(notebook, draw)
    notebook.run("total(1); X *= 10")
    slider.value = 2
    new, _ = start(notebook, draw)
    assert (old.caption, new.caption) == ("6.0", "30.0")


def test_running_a_cell_again_lets_go_of_its_earlier_explorers(notebook):
    made = []
    for cell, run in ("a", 1), ("a", 1), ("b", 2), ("a", 3):
        notebook.shell.parent_header = {"metadata": {"cellId": cell}, "msg_id": run}
        made.append(start(notebook)[0])
    assert made[2:] == NOTEBOOK.explorers and made[0].view.box.comm is None


def test_a_saved_explorer_is_its_picture_and_numbers_with_a_line_on_how_to_run_it(notebook):
    start(notebook)
    live = [{"data": output.data, "metadata": output.metadata} for output in notebook.outputs]
    foreign = {"data": {WIDGET: {"model_id": "somebody else's"}}, "metadata": {}}
    saved = {"cells": [{"outputs": [*live, foreign]}, {"source": "Markdown"}]}
    save_stills(saved)
    *ours, theirs = (output["data"] for output in saved["cells"][0]["outputs"])
    texts = [data["text/plain"] for data in ours]
    assert texts == [STILL, "slope = 1", "A line.", "slope 1", "A line."]
    assert "image/png" in ours[2] and WIDGET not in str(ours) and WIDGET in theirs


def test_a_value_that_is_no_control_is_refused():
    with pytest.raises(ValueError, match="slope must be an ipywidgets control"):
        explore(print, slope=(0, 5), alt="A line.")
    with pytest.raises(ValueError, match="rename that control"):
        explore(print, size=widgets.IntSlider(), alt="A line.")
