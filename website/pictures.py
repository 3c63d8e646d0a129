"""Save a figure for the web, and find where a narrow screen can stack its panels."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

SHARPNESS = 1.5  # the picture's pixels for each of the page's
COLOURS = 64  # enough for smooth edges. With a palette, lossless WebP is smaller than lossy.
WHITE = 250


def _has_row_labels(ax: Any) -> bool:
    return any(label.get_text() for label in ax.get_yticklabels())


class Pictures:
    """Successive pictures of one figure, which is laid out already."""

    def __init__(self, figure: Any) -> None:
        self.figure = figure
        figure.set_layout_engine("none")
        figure.set_dpi(figure.dpi * SHARPNESS)
        self.inked: Any = False  # for each column of pixels, in any picture so far

    def save(self, path: Path) -> None:
        """Save what was last drawn."""
        pixels = np.asarray(self.figure.canvas.buffer_rgba())[..., :3]
        self.inked |= pixels.min(axis=0).min(axis=1) < WHITE
        picture = Image.fromarray(pixels).quantize(COLOURS, Image.Quantize.FASTOCTREE)
        palette = np.reshape(picture.getpalette(), (-1, 3))
        palette[palette.min(axis=1) >= WHITE] = 255  # averaging has tinted the background
        picture.putpalette(palette.ravel().tolist())
        picture.save(path, "WEBP", lossless=True, quality=25, method=2)

    def shape(self) -> dict[str, Any]:
        """The size on the page, and each panel's left and right edge as a share of the width."""
        width, height = self.figure.canvas.get_width_height()
        edges = [0, *self._gutters(), width]
        return {
            "width": round(width / SHARPNESS),
            "height": round(height / SHARPNESS),
            "panels": [[left / width, right / width] for left, right in zip(edges, edges[1:])],
        }

    def _gutters(self) -> list[int]:
        """Between each two panels, a column that is blank in every picture, if there is one.

        A panel that is read by its neighbour's labels stays beside it.
        """
        panels = [ax for ax in self.figure.axes if ax.get_subplotspec()]
        gutters = []
        for left, right in zip(panels, panels[1:]):
            between = np.arange(round(left.bbox.x1), round(right.bbox.x0))
            blank = between[~self.inked[between]]
            if blank.size and (_has_row_labels(right) or not _has_row_labels(left)):
                middle = (left.get_tightbbox().x1 + right.get_tightbbox().x0) / 2
                gutters.append(int(blank[np.abs(blank - middle).argmin()]))
        return gutters
