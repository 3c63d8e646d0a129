import ipywidgets as widgets
import pytest

from website import grid


def kept(axis):
    return [axis.values[place] for place in sorted(axis.kept)]


def fine_slider():
    return widgets.FloatSlider(0, min=-1, max=1, step=0.01)


def test_numbers_are_read_as_the_lessons_write_them():
    text = r"Move $\varepsilon=0.1$ to 1,000 or $2{,}500$, and −0.07. Then 25% of group x2, or 3."
    assert grid.numbers_in(text) == {0.1, 1000, 2500, -0.07, 3}


def test_a_small_grid_is_whole_and_in_the_order_that_the_page_counts_in():
    controls = {
        "n": widgets.IntSlider(2, min=1, max=2),
        "by": widgets.Dropdown(options={"A": 7, "B": 8}),
    }
    axes = grid.thinned(controls, False, "")
    assert [tuple(each.values()) for each in grid.settings(axes)] == [
        (1, 7),
        (1, 8),
        (2, 7),
        (2, 8),
    ]
    shown = list(map(grid.for_the_page, axes))
    assert [(axis["labels"], axis["start"]) for axis in shown] == [(["1", "2"], 1), (["A", "B"], 0)]


def test_a_large_grid_keeps_its_start_its_ends_and_what_the_text_names():
    menu = widgets.Dropdown(options=list("abc"))
    controls = {"x": fine_slider(), "y": fine_slider(), "menu": menu}
    axes = grid.thinned(controls, True, "Move x to 0.37, and y to −0.11.")
    assert grid.MOST_FRAMES / 2 < len(grid.settings(axes)) <= grid.MOST_FRAMES
    assert all({-1, -0.11, 0, 0.37, 1} <= set(kept(axis)) for axis in axes[:2])
    assert kept(axes[2]) == list("abc") and kept(axes[3]) == [0, 1]
    assert [grid.for_the_page(axis)["is_thinned"] for axis in axes] == [True, True, False, False]


def test_the_text_outranks_the_limit():
    named = [step / 100 for step in range(1, 30)]
    axes = grid.thinned({"x": fine_slider(), "y": fine_slider()}, False, " ".join(map(str, named)))
    assert all(kept(axis) == pytest.approx([0, *named]) for axis in axes)


def test_a_range_is_never_crossed():
    band = widgets.IntRangeSlider(value=(0, 1), min=0, max=1)
    settings = grid.settings(grid.thinned({"band": band}, False, ""))
    assert [each and each["band"] for each in settings] == [(0, 0), (0, 1), None, (1, 1)]
