"""The course's one plot style, and pictures that stay in a notebook when it is saved."""

import base64
import html
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import matplotlib as mpl
import numpy as np
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from PIL import Image

from fairlearnkit.plotting import COLOURS
from fairlearnkit.teaching.exercises.steps import Steps, Waiting
from fairlearnkit.teaching.pictures.strays import pin_strays

MARKERS = ("o", "^", "s", "D", "v", "P")  # one for each colour
GREY = "#666666"

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "axes.titley": 1.0,  # a set place spares matplotlib a search on every frame
    "font.size": 10,
    "grid.color": "#ebebeb",
    "image.cmap": "cividis",
    "legend.edgecolor": "none",
    "legend.fontsize": 9,
    "legend.framealpha": 0.85,
    "lines.linewidth": 2,
    "lines.markersize": 5,
}
_DRAWING = threading.RLock()


def new_figure(panels: int, size: tuple[float, float] | None) -> tuple[Figure, Any]:
    """A figure that pyplot does not know of, so it needs no closing, and its axes."""
    size = size or {1: (6.6, 3.8), 2: (9.0, 3.7)}.get(panels, (10.0, 3.5))
    canvas = Figure(figsize=size, dpi=90, layout="constrained", facecolor="white")
    FigureCanvasAgg(canvas)
    return canvas, canvas.subplots(1, panels)


def as_png(pixels: Any, *, compression: int = 6) -> bytes:
    """Low compression is quicker. The figures are opaque, so the alpha channel is left out."""
    png = io.BytesIO()
    Image.fromarray(np.asarray(pixels)).convert("RGB").save(png, "PNG", compress_level=compression)
    return png.getvalue()


def png_output(png: bytes, alt: str) -> dict[str, Any]:
    """A picture for IPython's raw `display`."""
    return {"image/png": base64.b64encode(png).decode(), "text/plain": alt}


def as_picture(canvas: Any, alt: str, *, compression: int = 6) -> dict[str, Any]:
    """A figure as a picture for IPython's raw `display`."""
    canvas.canvas.draw()
    return png_output(as_png(canvas.canvas.buffer_rgba(), compression=compression), alt)


def paragraph(text: str, *tags: str) -> dict[str, Any]:
    """Text for IPython's raw `display`, inside the given HTML tags. It is never typeset."""
    words = html.escape(text).replace("\n", "<br>")
    for tag in tags:
        words = f"<{tag}>{words}</{tag}>"
    return {"text/html": f'<div class="mathjax_ignore">{words}</div>', "text/plain": text}


def when_saved(*outputs: dict[str, Any]) -> dict[str, Any]:
    """Metadata for an output that is true only while its kernel runs: what to save in its place."""
    return {"fairlearnkit": {"when_saved": outputs}}


def show_description(alt: str) -> None:
    """Put the alt text under the picture, because JupyterLab gives an image none."""
    display(paragraph(alt, "em", "small"), raw=True)


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the course's style, one picture at a time: sliders can run beside a cell."""
    with _DRAWING, mpl.rc_context(STYLE):
        yield


@contextmanager
def figure(*, alt: str, panels: int = 1, size: tuple[float, float] | None = None) -> Iterator[Any]:
    """Give axes to draw on in the course's style, then show the picture.

    Parameters
    ----------
    alt : str
        A sentence on what the picture shows. It stands under the picture too.
    panels : int, default 1
        How many axes stand side by side, 1 or more.
    size : tuple of two floats, optional
        The width and height in inches. The default suits the number of panels.

    Yields
    ------
    matplotlib.axes.Axes or ndarray of them
        The axes, in an array if there are several panels.

    Examples
    --------
    Outside a notebook, what would be shown is printed as data.

    >>> with figure(alt="One line rises, and one falls.", panels=2) as (left, right):
    ...     rising = left.plot([0, 1])
    ...     falling = right.plot([1, 0])
    {'image/png': ...'One line rises, and one falls.'}
    """
    strays = ""
    with styled(), Steps().in_use() as steps, suppress(Waiting):
        canvas, axes = new_figure(panels, size)
        yield axes
        strays = pin_strays(canvas)
        display(as_picture(canvas, alt), metadata={"image/png": {"alt": alt}}, raw=True)
    for note in filter(None, [strays, steps.credit()]):
        display(paragraph(note), raw=True)
    show_description(alt)


def plain_text(value: Any) -> str:
    """Make a label that matplotlib prints as it is.

    Left alone, matplotlib typesets "$x$", and drops "_x" from a legend.

    Parameters
    ----------
    value : object
        Anything that has a `str`, such as a group's name from a file.

    Returns
    -------
    str
        The text, with each dollar sign escaped, and a space before a leading underscore.

    Examples
    --------
    >>> plain_text("_other")
    ' _other'
    """
    text = str(value).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text
