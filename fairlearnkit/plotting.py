"""Draw a fairness report. This stands apart so that the methods need no plotting library."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
ROW_INCHES = 0.26


def row_label(name: str) -> str:
    """A group's name on at most two lines, so that a census's long ones leave room to draw."""
    return textwrap.fill(name, 36, max_lines=2, placeholder="…")


def plot_rates(rates: dict[str, pd.DataFrame], overall: dict[str, float], ax: Any) -> Any:
    """A block of rows for each metric, from its groups' estimate, low and high."""
    if ax is None:
        import matplotlib.pyplot as plt

        rows = sum(len(table) + 1 for table in rates.values())
        _, ax = plt.subplots(figsize=(6.6, 0.9 + ROW_INCHES * rows), layout="constrained")
    elif not hasattr(ax, "hlines"):
        raise ValueError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    labels: list[str] = []
    headings = []
    for block, (name, table) in enumerate(rates.items()):
        headings.append(len(labels))
        places = len(labels) + 1 + np.arange(len(table))
        labels += [name, *map(row_label, table.index)]
        colour = COLOURS[block % len(COLOURS)]
        ax.hlines(places, table["low"], table["high"], color=colour)
        ax.plot(table["estimate"], places, "o", color=colour)
        ax.vlines(overall[name], places[0] - 0.5, places[-1] + 0.5, "grey", "dotted")
        for place in places[table["estimate"].isna()]:
            ax.text(0.01, place, "undefined", va="center", transform=ax.get_yaxis_transform())

    ax.set_yticks(range(len(labels)), labels, parse_math=False)  # a group may be called "$5"
    for row, label in enumerate(ax.get_yticklabels()):
        if row in headings:
            label.set_fontweight("bold")
        elif "\n" in label.get_text():
            label.set(fontsize="x-small", linespacing=1)
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.set_xlabel("rate, with its 95% interval (dotted: everyone)")
    return ax
