"""Draw the table that `frontier` returns."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairlearnkit.fairness.metrics import Metric
from fairlearnkit.teaching.pictures.plots import MARKERS, plain_text
from fairlearnkit.validation import check_choice

FONT = 9  # in points
# A point's label stands this many points away from it, in one of these directions.
REACHES = (7, 20, 34, 48, 62, 76, 90)
TURNS = np.radians([45, 135, -45, -135, 90, -90, 0, 180, 70, 110, -70, -110])
WAYS = np.column_stack([np.cos(TURNS), np.sin(TURNS)])


def plot_frontier(
    ax: Any,
    table: pd.DataFrame,
    *,
    label: str | None = None,
    part: str = "test",
    metric: str | Metric | None = None,
    setting: str | None = None,
    **style: Any,
) -> None:
    """Draw accuracy against gap. Each further call gets a new colour and marker.

    A point is one value's mean over the folds. Its bars reach one standard deviation each way;
    folds share training rows, so that is no confidence interval. A value that is infeasible or
    undefined in any fold is left out, as the legend then says.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        Where to draw.
    table : DataFrame
        What `fairlearnkit.frontier` returned.
    label : str, optional
        The method's name in the legend.
    part : {"test", "train"}, default "test"
        Which rows' scores to draw.
    metric : str or Metric, optional
        Whose gap to draw, if `frontier` was given a list of metrics.
    setting : str, optional
        The parameter's name. Each point is then labelled, as in "η = 5", and points that coincide
        share a label. Labels keep clear of what is drawn so far, so set any limits first.
    **style : dict
        Passed on to matplotlib's `errorbar`.

    Raises
    ------
    ValueError
        If `part` is neither of these, or `table` lacks a column that is needed.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> table = pd.DataFrame({"value": 1, "test_gap": [0.1, 0.3], "test_accuracy": [0.8, 0.7]})
    >>> ax = Figure().subplots()
    >>> plot_frontier(ax, table, label="My method", setting="η")
    >>> ax.lines[0].get_xydata(), ax.texts[0].get_text()
    (array([[0.2 , 0.75]]), 'η = 1')
    """
    check_choice("part", part, ("test", "train"))
    metric = metric.name if isinstance(metric, Metric) else metric
    columns = [f"{part}_gap_{metric}" if metric else f"{part}_gap", f"{part}_accuracy"]
    if not isinstance(table, pd.DataFrame) or not {"value", *columns} <= set(table):
        raise ValueError(
            f"table must come from frontier, with the columns value and {columns}. Pass metric= "
            "if, and only if, frontier was given a list of metrics."
        )
    by_value = table[columns].groupby(table["value"].map(repr).to_numpy(), sort=False)
    # A mean over only the folds that happened to work would flatter the method.
    whole = by_value.count().min(axis=1) == by_value.size()
    mean, spread = by_value.mean()[whole].to_numpy(), by_value.std()[whole].to_numpy()
    words = [] if label is None else [plain_text(label)]
    if not whole.all():
        words.append(f"({(~whole).sum()} of {len(whole)} values left out)")
    marker = MARKERS[len(ax.containers) % len(MARKERS)]
    style = {"marker": marker, "elinewidth": 0.8, "label": " ".join(words), **style}
    ax.errorbar(*mean.T, xerr=spread[:, 0], yerr=spread[:, 1], **style)
    if setting is not None:
        values = table["value"][~table["value"].map(repr).duplicated()]
        _name_points(ax, mean, setting, list(values[whole.to_numpy()]))
    gap = f"{plain_text(metric)} gap" if metric else "gap"
    where = "held-out" if part == "test" else "training"
    ax.set(xlabel=f"{gap} between groups ({where})", ylabel=f"accuracy ({where})")
    if words:
        ax.legend(loc="lower right")


def _name_points(ax: Any, points: np.ndarray, setting: str, values: Sequence[Any]) -> None:
    """Write each point's value where it covers least, with a line that leads to the point."""
    names: dict[tuple[float, ...], list[str]] = {}
    for point, value in zip(points, values):
        name = f"{value:g}" if isinstance(value, Real) else str(value)
        names.setdefault(tuple(point.round(9)), []).append(name)
    ax.get_xlim(), ax.get_ylim()  # reading the limits brings automatic ones up to date
    to_points = 72 / ax.figure.dpi
    low, high = ax.bbox.get_points() * to_points
    ink = ax.transData.transform(_ink(ax)) * to_points
    taken: list[tuple[np.ndarray, np.ndarray]] = []  # each label's centre and half-size
    for place, shared in names.items():
        text = f"{setting} = {', '.join(shared)}"
        half = np.array([0.3 * len(text), 0.6]) * FONT + 1  # near enough, and needs no renderer
        shifts = np.concatenate([reach * WAYS + half * WAYS.round() for reach in REACHES])
        centres = ax.transData.transform(place) * to_points + shifts
        outside = ((centres - half < low) | (centres + half > high)).any(axis=1)
        clashes = np.zeros(len(centres))
        for centre, size in taken:
            clashes += (np.abs(centres - centre) < half + size).all(axis=1)
        across, up = (np.abs(centres[:, [axis]] - ink[:, axis]) < half[axis] for axis in (0, 1))
        covered = (across & up).sum(axis=1)
        best = np.lexsort([covered, clashes, outside])[0]  # ties go to the nearest
        taken.append((centres[best], half))
        ax.annotate(
            plain_text(text),
            place,
            xytext=tuple(shifts[best]),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=FONT,
            arrowprops={"arrowstyle": "-", "lw": 0.5, "shrinkA": 0, "shrinkB": 3},
            bbox={"pad": 0, "fc": "none", "ec": "none"},
            in_layout=False,
        )


def _ink(ax: Any) -> np.ndarray:
    """Places all along the lines and error bars that are drawn in the data's coordinates."""
    lines = [line for line in ax.lines if line.get_transform() is ax.transData]
    paths = [line.get_xydata() for line in lines if line.get_linestyle() != "None"]
    for bars in ax.collections:
        paths += getattr(bars, "get_segments", list)()
    along = [np.linspace(path[:-1], path[1:], 30).reshape(-1, 2) for path in paths if len(path)]
    return np.concatenate([*(line.get_xydata() for line in lines), *along])
