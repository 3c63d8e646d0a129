"""The project's picture of its methods' frontiers, for the notebook and for the report."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairlearnkit.teaching.frontier import plot_frontier
from fairlearnkit.teaching.pictures.plots import GREY, MARKERS, plain_text

SCORES = ["test_gap", "test_accuracy"]


class Frontiers(NamedTuple):
    """What `frontier` returned for each method, by its name, and for the model alone."""

    by_method: Mapping[str, pd.DataFrame]
    unmitigated: pd.DataFrame

    def points(self) -> pd.DataFrame:
        """The mean gap and accuracy by method and bound. NaN unless every fold has a result."""
        means = {
            method: table.groupby("value", sort=False)[SCORES].agg(lambda s: s.mean(skipna=False))
            for method, table in self.by_method.items()
        }
        return pd.concat(means, names=["method", "bound"]).set_axis(["gap", "accuracy"], axis=1)

    def draw(self, axes: Any, limit: float, chosen: tuple[str, float] | None = None) -> None:
        """A panel for each method, all on one scale. A ring marks the `chosen` method and bound."""
        alone = self.unmitigated[SCORES].mean().to_numpy()
        scores = [table.groupby("value")[SCORES] for table in self.by_method.values()]
        ends = [s.mean() + side * s.std().fillna(0) for s in scores for side in (-1, 1)]
        reached = np.vstack([*ends, alone])
        low, high = np.nanmin(reached, axis=0), np.nanmax(reached, axis=0)
        room = 0.2 * (high - low) + 0.005
        across = min(low[0], 0) - 0.005, max(high[0], limit) + room[0]
        for place, (ax, method) in enumerate(zip(np.ravel(axes), self.by_method)):
            ax.set(
                title=plain_text(method), xlim=across, ylim=(low[1] - room[1], high[1] + room[1])
            )
            ax.axvspan(across[0], limit, color=GREY, alpha=0.12, lw=0)
            ax.plot(*alone, "k*", ms=11)
            if chosen and chosen[0] == method:
                ax.plot(*self.points().loc[chosen], "ko", ms=17, mfc="none", mew=2, zorder=3)
            style: Any = {"color": f"C{place}", "marker": MARKERS[place % len(MARKERS)]}
            plot_frontier(ax, self.by_method[method], setting="bound", **style)
