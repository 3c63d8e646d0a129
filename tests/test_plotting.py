import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import binomtest

import fairlearnkit as flk

Y, DECISIONS = np.random.default_rng(0).integers(2, size=(2, 120))
GROUPS = np.repeat(["$5 or $\\less", "_rest"], 60)


def labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_each_groups_rate_stands_beside_its_name_with_its_interval():
    ax = flk.fairness_report(Y, DECISIONS, sensitive_features=GROUPS).plot()
    ax.figure.canvas.draw()  # which would fail if the name were typeset
    plt.close(ax.figure)
    names = [GROUPS[0], GROUPS[-1]]
    assert labels(ax) == ["selection_rate", *names, "fpr", *names, "fnr", *names]
    assert np.allclose(
        ax.lines[0].get_xydata(), [[DECISIONS[:60].mean(), 1], [DECISIONS[60:].mean(), 2]]
    )
    interval, everyone = (bars.get_segments()[0][:, 0] for bars in ax.collections[:2])
    assert np.allclose(interval, binomtest(DECISIONS[:60].sum(), 60).proportion_ci(method="wilson"))
    assert np.allclose(everyone, DECISIONS.mean())


@pytest.mark.filterwarnings("ignore:Undefined")
def test_strata_and_undefined_rates_are_drawn_on_the_given_axes():
    report = flk.fairness_report(Y, DECISIONS, sensitive_features=GROUPS, strata=Y)
    ax = Figure().subplots()
    assert report.plot("equalized_odds", ax) is ax and not plt.get_fignums()
    assert labels(ax)[:3] == ["fpr", f"0: {GROUPS[0]}", "0: _rest"] and "fnr" in labels(ax)
    assert [text.get_position()[1] for text in ax.texts] == [3, 4, 6, 7]


def test_long_names_stay_whole_and_leave_room_to_draw():
    names = [f"Black, Black British, Black Welsh, Caribbean or African: {end}" for end in "AB"]
    report = flk.fairness_report(
        [0, 1] * 4, [0, 1, 1, 0] * 2, sensitive_features=np.repeat(names, 4)
    )
    ax = report.plot("fpr")
    ax.figure.canvas.draw()
    assert [label.get_text().replace("\n", " ") for label in ax.get_yticklabels()][1:] == names
    assert ax.get_position().width > 0.6
    with pytest.raises(ValueError, match="ax must be one"):
        report.plot(ax=np.array([ax, ax]))
    plt.close(ax.figure)
