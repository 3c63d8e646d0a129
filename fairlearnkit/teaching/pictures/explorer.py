"""Sliders above a picture that follows them.

The controls, the picture and its numbers are one widget, so that they live or die together. What
a notebook saves in its place is the latest picture, with a line that says how to wake it.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from typing import Any

import ipywidgets as widgets
import numpy as np
from IPython import get_ipython
from IPython.display import display

from fairlearnkit.teaching.exercises.feedback import students_line
from fairlearnkit.teaching.exercises.snapshot import snapshot
from fairlearnkit.teaching.exercises.steps import Steps, Waiting
from fairlearnkit.teaching.pictures.frames import Frames
from fairlearnkit.teaching.pictures.plots import (
    as_png,
    new_figure,
    paragraph,
    png_output,
    show_description,
    styled,
    when_saved,
)
from fairlearnkit.teaching.pictures.still import Still, setting_in_words
from fairlearnkit.teaching.pictures.strays import pin_strays
from fairlearnkit.teaching.pictures.view import STILL, View
from fairlearnkit.teaching.session import NOTEBOOK


def _running_cell() -> tuple[str | None, str | None]:
    """The cell that is running, and this run of it, if the notebook's front end names them."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    return request.get("metadata", {}).get("cellId"), request.get("msg_id")


class Explorer:
    """One set of controls, one figure, and the function that draws on it."""

    def __init__(
        self,
        draw: Callable[..., str | None],
        controls: dict[str, Any],
        alt: str,
        panels: int,
        size: tuple[float, float] | None,
    ) -> None:
        self.draw, self.steps = snapshot(draw), Steps()
        self.controls, self.alt = controls, alt
        self.seed, self.caption = 0, ""
        self.cell, self.run = _running_cell()
        with styled():
            self.figure, self.axes = new_figure(panels, size)
        self.frames = Frames(self.figure)
        self.noise_button = None
        if "rng" in signature(draw).parameters:
            self.noise_button = widgets.Button(description="New noise", icon="refresh")
            self.noise_button.on_click(self._new_noise)
        self.view = View(controls, self.noise_button)
        self.problem = self.view.problem
        self.still: Still | None = None

    def show(self) -> None:
        try:
            self.refresh()
        except Exception:
            if not self.steps.that_ran("right"):  # if the student's code ran, let Run All go on
                raise
        for control in self.controls.values():
            control.observe(self.refresh, names="value")
        self.view.even_wrong.observe(self._switch_code, names="value")

        display({**self.view.as_output(), **self._picture()}, metadata=when_saved(), raw=True)
        self.still = Still(self._as_saved)
        show_description(self.alt)

    def _picture(self) -> dict[str, Any]:
        is_drawn = self.view.picture.value and self.view.picture.layout.visibility != "hidden"
        png = bytes(self.view.picture.value)
        return png_output(png, self.alt) if is_drawn else {"text/plain": self.alt}

    def _as_saved(self) -> dict[str, Any]:
        """The controls are not saved, so their settings are put into words."""
        credit = self.steps.credit(follows=True)
        numbers = "\n".join(filter(None, [self.caption, credit, self.view.trouble]))
        settings = "; ".join(map(setting_in_words, self.controls.values()))
        above = paragraph(STILL, "strong"), paragraph(settings)
        return when_saved(*above, self._picture(), paragraph(numbers))

    def close_if_replaced(self, newer: "Explorer") -> bool:
        """Let go of the data if `newer` comes from a later run of the same cell."""
        replaced = self.cell is not None and self.cell == newer.cell and self.run != newer.run
        if replaced:
            for control in self.controls.values():
                control.unobserve(self.refresh, names="value")
            self.view.close()
            self.still = None
        return replaced

    def _new_noise(self, _button: Any) -> None:
        self.seed += 1
        self.refresh()

    def follow(self) -> None:
        """Catch up with the student's steps, after a check."""
        if self.steps.catch_up():
            with suppress(Exception):  # the explorer shows it, and the check's cell has no fault
                self._redraw_with_other_code()
        else:
            self._show_credit()

    def _switch_code(self, change: Any) -> None:
        self.steps.even_wrong = change.new
        self._redraw_with_other_code()

    def _redraw_with_other_code(self) -> None:
        self.draw = snapshot(self.draw)  # its caches hold the earlier code's results
        self.steps.ran.clear()
        self.refresh()

    def _show_credit(self) -> None:
        credit = self.steps.credit(follows=True)
        self.view.show_credit(credit, offer_wrong=self.steps.has_wrong_attempt())
        if self.still:
            self.still.update_soon()

    def refresh(self, _change: Any = None) -> None:
        """Redraw. JupyterLab hides a callback's errors and warnings, so show them here."""
        try:
            with styled(), self.steps.in_use(), warnings.catch_warnings(record=True) as caught:
                png = self._render()
        except Waiting:
            self.view.show_error("")
        except Exception as error:
            cause = f"{type(error).__name__}: {error}{students_line(error)}"
            self.view.show_error(f"No picture for these settings. {cause}")
            raise
        else:
            warned = dict.fromkeys(str(warning.message) for warning in caught)
            self.view.show_frame(png, self.caption, " ".join(warned))
        finally:
            self._show_credit()

    def _render(self) -> bytes:
        values = {name: control.value for name, control in self.controls.items()}
        if self.noise_button is not None:
            values["rng"] = np.random.default_rng(self.seed)
        self.frames.wipe()
        self.caption = ""  # if the drawing fails, the last numbers no longer hold
        numbers = self.draw(self.axes, **values)
        self.caption = "\n".join(filter(None, [numbers, pin_strays(self.figure)]))
        if self.view.picture.value:
            return as_png(self.frames.draw(), compression=1)
        self.frames.draw_in_full()
        self.figure.set_layout_engine("none")  # laying out costs more than drawing, so do it once
        return as_png(self.frames.draw())


def explore(
    draw: Callable[..., str | None],
    *,
    alt: str,
    panels: int = 1,
    size: tuple[float, float] | None = None,
    **controls: Any,
) -> None:
    """Show controls above a picture, and redraw it whenever one moves.

    The explorer keeps a copy of all that `draw` reads, as it is now, so later cells cannot change
    the picture. Run the cell again to take new data. It follows the student's steps by itself.

    Parameters
    ----------
    draw : callable
        Called as `draw(ax, **values of the controls)`; with several panels, `ax` is an array. Any
        text that it returns is shown under the picture. If it has a parameter `rng`, it gets a
        generator that starts afresh on each call, so noise holds still, and a button draws new
        noise.
    alt : str
        A sentence on what the picture shows. It stands under the picture too.
    panels : int, default 1
        How many axes stand side by side, 1 or more.
    size : tuple of two floats, optional
        The width and height in inches. The default suits the number of panels.
    **controls : ipywidgets.ValueWidget
        The sliders, menus and boxes, each named as a parameter of `draw`.

    Raises
    ------
    ValueError
        If a control is no such widget, or is called alt, panels or size.

    Examples
    --------
    Outside a notebook, what would be shown is printed as data.

    >>> from ipywidgets import FloatSlider
    >>> def draw(ax, slope):
    ...     ax.plot([0, 1], [0, slope])
    ...     ax.set(xlabel="x", ylabel="y", ylim=(-2, 2))
    ...     return f"The line ends at {slope:.1f}."
    >>> explore(draw, slope=FloatSlider(1, min=-2, max=2), alt="A line through the origin.")
    {...'image/png': ...'A line through the origin.'}
    """
    if any(isinstance(option, widgets.Widget) for option in (alt, panels, size)):
        raise ValueError("alt, panels and size are options of explore: rename that control.")
    for name, control in controls.items():
        if not isinstance(control, widgets.ValueWidget):
            raise ValueError(f"{name} must be an ipywidgets control, such as FloatSlider(...).")
    explorer = Explorer(draw, controls, alt, panels, size)
    explorer.show()
    others = [old for old in NOTEBOOK.explorers if not old.close_if_replaced(explorer)]
    NOTEBOOK.explorers[:] = [*others, explorer]
