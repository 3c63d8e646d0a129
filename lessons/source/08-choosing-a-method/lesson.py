# %% [markdown]
# # 08 · Choosing a method
#
# A county asks you for a risk model that flags its two largest groups of defendants about equally often. You
# now know three ways to build one, and each came with a paper in which it did well. **Which do you take to the
# meeting, and how do you know that something far simpler would not do?**
#
# By the end you can:
#
# 1. explain why a threshold for each group is the baseline to beat;
# 2. cross-validate each method's frontier of accuracy against gap;
# 3. choose a setting, and measure it honestly on people who played no part in the choice.
#
# **About ? minutes.** Builds on lessons 01 (rates and gaps), 01b (thresholds), 02 (the prejudice
# remover), 03 and 04 (covariance), and 05 and 06 (the meta-algorithm).

# %%
from functools import cache

import numpy as np
import pandas as pd
from ipywidgets import Dropdown, FloatSlider, SelectionSlider
from sklearn.linear_model import LogisticRegression

import fairlearnkit as flk
from fairlearnkit.teaching import allow, check, claim, explore, figure, progress, yours
from fairlearnkit.teaching.frontier import plot_frontier

# %% [markdown]
# ## 1. The candidates, and a baseline (? min)
#
# The share of a group that is flagged is its [selection rate](glossary.md#selection-rate), and the county wants
# a small [gap](glossary.md#gap-and-ratio) between these rates. A method is
# [aware](glossary.md#blind-and-aware) if it reads a person's group to decide, and *blind* if it needs the group
# only in training.
#
# |Method |Decides |Can aim at |Its setting, and the promise in training|
# |---|---|---|---|
# |prejudice remover |aware |the selection rate |a larger η penalises dependence on the group, but promises nothing|
# |covariance |blind |selection, error, false positive and false negative rates |$c$ bounds a covariance, which only stands in for the gap|
# |meta-algorithm |aware or blind; its decisions may be random |any of lesson 01's rates |a bound on the expected gap itself|
#
# A method is worth its trouble only if it beats a simple *baseline*. Ours is an ordinary model with a
# [threshold](glossary.md#threshold) for each group (Hardt, Price and Srebro 2016). To see why that is hard to
# beat, take four people of one group, each with a probability $p$ that their label is 1.
#
# | |Ada |Ben |Cy |Di|
# |---|---|---|---|---|
# |$p$, the chance of a mistake if spared |0.9 |0.8 |0.6 |0.3|
# |$1-p$, the chance of a mistake if flagged |0.1 |0.2 |0.4 |0.7|
#
# Suppose that some rule flags Ada and Cy. It can expect $0.1+0.8+0.4+0.3=1.6$ mistakes. Now swap two decisions, so
# that Ben is flagged and Cy is spared. That gives $0.1+0.2+0.6+0.3=1.2$ mistakes. Half of the group is still
# flagged, so the gap has not changed.
#
# The same swap helps whenever a rule flags one person and spares another of the same group who has a higher $p$.
# So the best rule flags each group from the highest $p$ downwards, which is a threshold for each group. This
# argument works because the county's limit is on selection rates, which a swap leaves alone. If the limit were on
# another rate, such as the false positive rate, then a swap might break it.
#
# Many pairs of thresholds give a small gap, so we must say which pair we want. The baseline's setting
# is a *bound* on the gap. Among all the pairs that keep this bound on the training people, it takes the
# most accurate.
#
# In practice we only estimate $p$, so another method could still win, and we need an experiment. We use
# the COMPAS data, whose label records a new arrest within two years. That reflects policing as well as
# conduct. Before anything else we lock some defendants away as [test rows](glossary.md#test-rows),
# which we will not look at until we have chosen.

# %%
SEED = 0


def as_arrays(part):
    return part.X.to_numpy(), part.y.to_numpy(), pd.factorize(part.z, sort=True)[0]


train, test = flk.datasets.load_compas().split(random_state=SEED)
X, y, z = as_arrays(train)
test_X, test_y, test_z = as_arrays(test)

# %%
from fairlearnkit.teaching import COLOURS, GREY

with figure(
    alt="The baseline on COMPAS. Each curve is the share of one group that a threshold flags. "
    "The dotted line is one threshold of ½ for all. Any horizontal line gives two thresholds that "
    "flag equal shares, and the marks are the most accurate such pair.",
    size=(6.6, 3.2),
) as ax:
    risk = LogisticRegression().fit(X, y).predict_proba(X)[:, 1]
    equal = flk.GroupThresholds(flk.Parity("selection_rate", gap=0))
    flagged = equal.fit(risk, y, sensitive_features=z).decision_probability(
        risk, sensitive_features=z
    )
    grid = np.linspace(0, 1, 201)
    for group, name in enumerate(sorted(set(train.z))):
        own, share = risk[z == group], flagged[z == group].mean()
        style = {"color": COLOURS[group], "ls": ["-", "--"][group]}
        ax.plot(grid, (own > grid[:, None]).mean(axis=1), label=name, **style)
        ax.plot(np.quantile(own, 1 - share), share, "o^"[group], color=COLOURS[group], ms=10)
    ax.axhline(flagged.mean(), color="black", lw=0.8, label="equal shares")
    ax.axvline(0.5, color=GREY, ls=":", lw=1)
    ax.set(xlabel="threshold on the estimated p", ylabel="share flagged", xlim=(0, 1))
    ax.legend(loc="upper right")

# %% [markdown]
# To compare methods, we must score them all in the same way. Some give a
# [randomised classifier](glossary.md#randomised-classifier), which flags a person with some *chance* between 0 and 1.
# We score what it does on average, so that no method wins by a lucky draw.
#
# |Group |0 |0 |1 |1|
# |---|---|---|---|---|
# |label |1 |0 |1 |0|
# |chance of a flag |1 |0.6 |0.2 |0|
#
# The second person's label is 0, so their decision is right with probability 0.4. Over all four people, the expected
# *accuracy*, or share of right decisions, is $(1+0.4+0.2+1)/4=0.65$. The groups' expected selection rates are 0.8
# and 0.1, so the gap is 0.7.
#
# **Step 1 of 4: score any classifier.** Work out both numbers for any people and any number of groups. The gap is
# the largest rate minus the smallest.


# %% tags=["derive"]
def expected_accuracy_and_gap(chance, y, z):
    """Return two numbers. chance, the labels y and the groups z (0, 1, ...) are each (n,)."""
    # <solution>
    rates = np.bincount(z, weights=chance) / np.bincount(z)
    return np.where(y == 1, chance, 1 - chance).mean(), rates.max() - rates.min()
    # <stub>
    # raise NotImplementedError
    # <wrong>
    # rates = np.bincount(z, weights=chance) / np.bincount(z)
    # return np.mean(chance * y), (rates.max() - rates.min()) / 2
    # </solution>


check("expected-accuracy-and-gap", expected_accuracy_and_gap)

# %%
with claim("flagging Ada and Cy makes 1.6 mistakes, and flagging Ada and Ben 1.2"):
    four_p, flags = np.array([0.9, 0.8, 0.6, 0.3]), np.array([[1, 0, 1, 0], [1, 1, 0, 0]])
    assert np.allclose(np.where(flags, 1 - four_p, four_p).sum(axis=1), [1.6, 1.2])
with claim("the four people have an expected accuracy of 0.65, and a gap of 0.7"):
    four = np.array([1, 0.6, 0.2, 0]), np.array([1, 0, 1, 0]), np.array([0, 0, 1, 1])
    assert np.allclose(yours.expected_accuracy_and_gap(*four), [0.65, 0.7])

# %% [markdown]
# <details><summary><b>The result</b> (open once you have tried)</summary>
#
# A decision is right with the probability `chance` where the label is 1, and `1 - chance` where it is 0. The
# accuracy is the mean of these over everyone. A group's selection rate is the mean of its members' chances.
#
# </details>
#
# ## 2. A cross-validated frontier (? min)
#
# We cannot compare one method's $\eta=5$ with another's $c=0.2$, because the settings mean different things. So we try
# several settings of each, and plot accuracy against gap. That curve is the method's
# [frontier](glossary.md#frontier), and it lets us compare accuracies at the same gap.
#
# A model looks too good on the people it was trained on, and the test rows are locked away. So we use
# [cross-validation](glossary.md#cross-validation). We cut the remaining people into $k$ parts, called *folds*, train on
# all but one fold, and score the fold that was *held out*. Each fold takes a turn at being held out.

# %%
FOLDS = 3  # try 2 or 5
allow("FOLDS", FOLDS, 2, 20)

# %%
with figure(
    alt="In each turn one fold is held out and the others train the model. The test rows take no "
    "part in any turn.",
    size=(6.6, 2),
) as ax:
    width = len(y) / FOLDS
    for turn, part in np.ndindex(FOLDS, FOLDS):
        colour, words = (COLOURS[4], "held out") if turn == part else (COLOURS[5], "train")
        bar = ax.barh(turn, width, left=part * width, color=colour, edgecolor="white")
        ax.bar_label(bar, [words], label_type="center")
    locked = ax.barh((FOLDS - 1) / 2, len(test_y), FOLDS - 0.2, left=len(y), color="#dddddd")
    ax.bar_label(locked, ["test rows,\nlocked away"], label_type="center")
    ax.set_yticks(range(FOLDS), [f"turn {turn}" for turn in range(FOLDS)])
    ax.set(xlabel="defendants")
    ax.invert_yaxis()
    ax.grid(False)

# %% [markdown]
# If a group has only six people, three random folds might get four, two and none of them, and the last fold could
# not measure a gap. So we [stratify](glossary.md#stratify). Call the people who share a group and a label a *cell*. We
# shuffle each cell and deal it out like cards, so that a cell of seven goes to the folds 0, 1, 2, 0, 1, 2, 0.
#
# **Step 2 of 4: deal the folds,** for any number of groups. `np.flatnonzero(mask)` lists the rows where a mask is true,
# and `rng.permutation(rows)` shuffles them.


# %% tags=["warm-up"]
def deal_into_folds(y, z, k, rng):
    """Return each person's fold, a whole number from 0 to k − 1, shaped (n,) like y and z."""
    # <solution>
    cell, fold = 2 * z + y, np.zeros(len(y), dtype=int)
    for each in np.unique(cell):
        rows = rng.permutation(np.flatnonzero(cell == each))
        fold[rows] = np.arange(len(rows)) % k
    return fold
    # <stub>
    # raise NotImplementedError
    # <wrong>
    # return rng.permutation(len(y)) % k
    # </solution>


check("deal-into-folds", deal_into_folds)

# %% [markdown]
# **Step 3 of 4: repair the cross-validation.** Below, `make_model(value)` gives an untrained model with that setting,
# and `decision_probability` gives its chances of a flag. A colleague tried this code on a model that simply memorises
# labels. It scored perfectly in every fold, but failed on new people. Find the fault, and fix it.
#
# As in scikit-learn, the columns `test_accuracy` and `test_gap` describe the held-out fold. Despite their names, they
# have nothing to do with our test rows.


# %% tags=["repair"]
def cross_validated_frontier(make_model, values, X, y, z, fold):
    """Return a DataFrame with a row for each value and held-out fold. `fold` is step 2's array."""
    # <solution>
    rows = []
    for value in values:
        for turn in np.unique(fold):
            new = fold == turn
            model = make_model(value).fit(X[~new], y[~new], sensitive_features=z[~new])
            chance = model.decision_probability(X[new], sensitive_features=z[new])
            rows.append((value, turn, *expected_accuracy_and_gap(chance, y[new], z[new])))
    return pd.DataFrame(rows, columns=["value", "fold", "test_accuracy", "test_gap"])
    # <stub>
    # raise NotImplementedError  # delete this line, then repair the code below
    # rows = []
    # for value in values:
    #     model = make_model(value).fit(X, y, sensitive_features=z)
    #     for turn in np.unique(fold):
    #         new = fold == turn
    #         chance = model.decision_probability(X[new], sensitive_features=z[new])
    #         rows.append((value, turn, *expected_accuracy_and_gap(chance, y[new], z[new])))
    # return pd.DataFrame(rows, columns=["value", "fold", "test_accuracy", "test_gap"])
    # <wrong>
    # rows = []
    # for value in values:
    #     model = make_model(value).fit(X, y, sensitive_features=z)
    #     for turn in np.unique(fold):
    #         new = fold == turn
    #         chance = model.decision_probability(X[new], sensitive_features=z[new])
    #         rows.append((value, turn, *expected_accuracy_and_gap(chance, y[new], z[new])))
    # return pd.DataFrame(rows, columns=["value", "fold", "test_accuracy", "test_gap"])
    # </solution>


check("cross-validated-frontier", cross_validated_frontier)

# %% [markdown]
# <details><summary><b>The result</b> (open once you have tried)</summary>
#
# Your colleague trained each model once, on everyone, so no fold was really held out. Each turn needs a fresh model,
# trained only on the other folds, `~new`.
#
# </details>
#
# Every method gets the same folds, so that none gets easier people. It also gets four settings, from
# loose to strict. The thresholds and the meta-algorithm take a bound on the gap, and a bound of 1 asks
# for nothing, since no gap can be larger. For the covariance method, $c$ is the fraction that may
# remain of an ordinary model's covariance.

# %%
BOUNDS = [1, 0.15, 0.08, 0.02]
allow("BOUNDS", BOUNDS, 0, 1.0, length="any")


def parity(bound):
    return flk.Parity("selection_rate", gap=bound)


def thresholds(bound):
    # This cv has nothing to do with FOLDS, so leave it as it is. Section 4 explains it.
    return flk.GroupThresholds(parity(bound), estimator=LogisticRegression(), cv=3)


def covariance(c):
    return flk.CovarianceClassifier(c=c, relative=True)


METHODS = {  # how to make a model, the setting's name, and its values
    "thresholds (aware)": (thresholds, "bound", BOUNDS),
    "prejudice remover (aware)": (lambda eta: flk.PrejudiceRemover(eta=eta), "η", [0, 1, 5, 50]),
    "meta (aware)": (lambda b: flk.MetaFairClassifier(parity(b), aware=True), "bound", BOUNDS),
    "meta (blind)": (lambda b: flk.MetaFairClassifier(parity(b)), "bound", BOUNDS),
    "covariance (blind)": (covariance, "c", [1, 0.5, 0.2, 0]),
}


# %%
def trace(method):
    """The table of step 3 for one of the METHODS."""
    make_model, _, values = METHODS[method]
    fold = yours.deal_into_folds(y, z, FOLDS, np.random.default_rng(SEED))
    table = yours.cross_validated_frontier(make_model, values, X, y, z, fold)
    # A bound on the selection gap can always be met.
    return table[["value", "fold", "test_accuracy", "test_gap"]].astype(float).assign(feasible=True)


with figure(
    alt="The prejudice remover's frontier. Each cross is one held-out fold at one setting, and the "
    "line joins the settings' means."
) as ax:
    remover = trace("prejudice remover (aware)")
    ax.plot(remover["test_gap"], remover["test_accuracy"], "x", color=GREY, label="one fold")
    ax.margins(0.15)
    plot_frontier(ax, remover, label="mean of the folds", setting="η")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)

# %% [markdown]
# Up and to the left is better. A setting that another beats on both counts, with a higher accuracy and
# a smaller gap, is never worth choosing. Strictly it is not part of the frontier, although our plots
# join all the settings.
#
# The bars reach one standard deviation of the folds' scores. As a rough guide, treat a difference that
# is shorter than the bars as a tie.
#
# ## 3. Choose, then measure once (? min)
#
# The county limits the gap to 0.1. Suppose that two folds gave these scores.
#
# |Setting |accuracies |gaps |mean accuracy |mean gap|
# |---|---|---|---|---|
# |loose |0.68, 0.66 |0.09, 0.17 |0.67 |0.13|
# |middle |0.66, 0.64 |0.11, 0.05 |0.65 |0.08|
# |strict |0.64, 0.62 |0.05, 0.03 |0.63 |0.04|
#
# The loose setting meets the limit in one lucky fold, but not on average. Of the other two, the middle one is more
# accurate, so we choose it.
#
# **Step 4 of 4: choose.** Return the `value` with the best mean accuracy among those whose mean gap is
# at most `limit`, or `None` if there is none. We add a column `feasible` to step 3's table for you,
# which is `False` where training could not meet the bound. Drop any value that failed in even one fold.
# You need three things from pandas.
#
# - `means = table.groupby("value").mean()` averages each column over the folds. It has one row for each
#   value, as above, and the row is named by that value. `True` counts as 1 in a mean, and `False` as 0.
# - `means["test_gap"]` is a column. As in NumPy, `means[mask]` keeps the rows where a mask is true,
#   `(a > 0) & (b > 0)` combines two masks, and `len` counts rows.
# - A column's `.idxmax()` gives the name of the row that has its largest entry.


# %% tags=["warm-up"]
def best_setting(table, limit):
    """Return one entry of the column `value`, or None. The table is step 3's, with `feasible`."""
    # <solution>
    means = table.groupby("value").mean()
    allowed = means[(means["feasible"] == 1) & (means["test_gap"] <= limit)]
    return allowed["test_accuracy"].idxmax() if len(allowed) else None
    # <stub>
    # raise NotImplementedError
    # <wrong>
    # allowed = table[table["test_gap"] <= limit]
    # return allowed.loc[allowed["test_accuracy"].idxmax(), "value"] if len(allowed) else None
    # </solution>


check("best-setting", best_setting)

# %%
with claim("the three settings have the table's means, and the middle one is chosen"):
    example = pd.DataFrame({"value": [1.0, 1, 2, 2, 3, 3], "fold": [0.0, 1] * 3, "feasible": True})
    example["test_accuracy"] = [0.68, 0.66, 0.66, 0.64, 0.64, 0.62]
    example["test_gap"] = [0.09, 0.17, 0.11, 0.05, 0.05, 0.03]
    by_setting = example.groupby("value")[["test_accuracy", "test_gap"]].mean()
    assert np.allclose(by_setting.T, [[0.67, 0.65, 0.63], [0.13, 0.08, 0.04]])
    assert yours.best_setting(example, 0.1) == 2

# %% [markdown]
# **Predict.** At the limit of 0.1, will the *aware* meta-algorithm be clearly more accurate than the thresholds, about
# the same, or clearly less accurate? And the *blind* one?

# %% [markdown] tags=["prediction"]
# ✎ **Your prediction (the meta-algorithm against the baseline):** *double-click here, and write it down before you go on.*

# %% [markdown]
# **Move** through the rivals in the menu. Then lower the limit.

# %%
traced = {}  # the explorer fills this, for the check of the text's numbers


@cache
def frontiers():
    traced.update({name: trace(name) for name in METHODS})
    return dict(traced)


@cache
def means_and_view():
    folds = {name: table.groupby("value", sort=False) for name, table in frontiers().items()}
    means = {name: each.mean() for name, each in folds.items()}
    mean, spread = pd.concat(means), pd.concat({name: each.std() for name, each in folds.items()})
    low, high = (mean - spread).min(), (mean + spread).max()
    across = min(low["test_gap"], 0) - 0.01, max(high["test_gap"], 0.4) + 0.02
    return means, across, (min(low["test_accuracy"], 0.5) - 0.01, high["test_accuracy"] + 0.03)


@cache
def choice(method, limit):
    return yours.best_setting(frontiers()[method], limit)


def draw_frontiers(ax, rival, limit):
    means, across, up = means_and_view()
    ax.set(xlim=across, ylim=up)
    ax.axvspan(across[0], limit, color=GREY, alpha=0.12, lw=0, label="within the limit")
    ax.plot(across, [1 - y.mean()] * 2, ":", color="black", lw=1, label="flag nobody")
    styles, lines = {}, []
    for place, name in enumerate(METHODS):
        if place and rival not in (name, "all together"):
            continue
        styles[name] = {"color": COLOURS[place % 6], "marker": "o^sDvP"[place % 6]}
        styles[name]["ls"] = "--" if "blind" in name else "-"
        points = means[name][["test_gap", "test_accuracy"]]
        ax.plot(*points.to_numpy().T, lw=1.3, ms=5, label=name, **styles[name])
        if (value := choice(name, limit)) is None:
            lines.append(f"{name:26} no setting is within the limit")
            continue
        gap, accuracy = points.loc[value]
        setting = f"{METHODS[name][1]} = {value:g}"
        lines.append(f"{name:26} {setting:13} accuracy {accuracy:.3f}, gap {gap:.3f}")
        ax.plot(gap, accuracy, "o", ms=15, mfc="none", color="black", zorder=3)
    if rival in METHODS:
        plot_frontier(ax, frontiers()[rival], setting=METHODS[rival][1], ms=7, **styles[rival])
    ax.set(xlabel="gap between groups (held-out)", ylabel="accuracy (held-out)")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return "\n".join(lines)


explore(
    draw_frontiers,
    rival=Dropdown(options=[*list(METHODS)[1:], "all together"], description="rival"),
    limit=FloatSlider(0.1, min=0.01, max=0.4, step=0.01, description="limit on the gap"),
    alt="The frontier of the thresholds, beside a rival's with its settings and bars. Rings mark "
    "the settings that step 4 chooses. The dotted line is the accuracy of flagging nobody.",
    size=(9, 4.2),
)

# %%
with claim("the aware methods tie to about a point, and at the strictest blindness costs five"):
    averaged = {name: table.groupby("value").mean() for name, table in traced.items()}
    curves = [each.sort_values("test_gap") for name, each in averaged.items() if "aware" in name]
    at_equal_gaps = [np.interp([0.1, 0.2, 0.3], c["test_gap"], c["test_accuracy"]) for c in curves]
    assert np.ptp(at_equal_gaps, axis=0).max() < 0.015
    strictest = pd.DataFrame({name: averaged[name].loc[METHODS[name][2][-1]] for name in METHODS}).T
    aware, blind = (strictest["test_accuracy"].filter(like=kind) for kind in ("aware", "blind"))
    assert np.ptp(aware) < 0.015 and aware.min() - blind.max() > 0.05
with claim("at the limit 0.1, the thresholds have accuracy 0.65, and meta 0.66, or 0.60 if blind"):
    chosen = [averaged[name].loc[yours.best_setting(traced[name], 0.1)] for name in METHODS]
    assert [round(chosen[at]["test_accuracy"], 2) for at in (0, 2, 3)] == [0.65, 0.66, 0.60]
with claim("at c = 0 the covariance method is less accurate than flagging nobody, and has a gap"):
    assert blind["covariance (blind)"] < 1 - y.mean()
    assert strictest.loc["covariance (blind)", "test_gap"] > 0.05
with claim("each method has four settings, and a bound of 0.02 leaves a wider held-out gap"):
    assert {len(values) for *_, values in METHODS.values()} == {4} and BOUNDS[-1] == 0.02
    assert strictest["test_gap"].min() > 0.02

# %% [markdown]
# <details><summary><b>Explain</b> (open once you have tried it)</summary>
#
# The aware meta-algorithm is about the same, with an accuracy of 0.66 against 0.65. Indeed, all three aware methods
# tie, to about 0.01. The swap argument told us to expect this, since it leaves a rival little to gain except by
# estimating $p$ better.
#
# The blind one is clearly less accurate, at 0.60. It cannot give each group its own threshold, so it must close the gap
# through features that merely tend to go with the group, and that flags the wrong people within each group.
#
# At $c=0$ the covariance method is less accurate than flagging nobody, so always compare with that too. It also leaves
# a gap, because no covariance means only that the groups have equal *mean* scores. The shares above the threshold can
# still differ.
#
# At the lowest limits nothing qualifies, even with a bound of 0.02. That bound was a promise about the training
# people, and a held-out fold has noise of its own.
#
# </details>
#
# Why not just report the winner's score? Imagine two settings whose true accuracy is 0.65, and that
# luck moves each score up or down by 0.01, independently. The better of the two then shows 0.66 three
# times in four. So choosing the best also chooses good luck (Cawley and Talbot 2010). The winner's gap
# is flattered too, because a setting is more likely to qualify when luck has made its gap look small.
#
# The test rows played no part in the choice, so they have no such bias. Suppose that the county picks
# the thresholds, which are easy to explain. We train them on all the folds together, and open the test
# rows.

# %%
METHOD, LIMIT = "thresholds (aware)", 0.1
allow("METHOD", METHOD, among=METHODS)
allow("LIMIT", LIMIT, 0, 1.0)

make_winner, _, _ = METHODS[METHOD]
table = trace(METHOD)  # from section 2's folded cell: it runs your steps 2 and 3 for this method
setting = yours.best_setting(table, LIMIT)
if setting is None:
    print("No setting of this method is within the limit.")
else:
    winner = make_winner(setting).fit(X, y, sensitive_features=z)
    chance = winner.decision_probability(test_X, sensitive_features=test_z)
    report = flk.fairness_report(test_y, chance, sensitive_features=test.z, randomized=True)
    accuracy, _ = yours.expected_accuracy_and_gap(chance, test_y, test_z)
    print(f"Setting {setting:g} has accuracy {accuracy:.3f}. Selection rates, with 95% intervals:")
    print(report.intervals().loc["selection_rate"].drop("ratio").round(3))

# %%
with claim("the better of two lucky or unlucky scores is 0.66 three times in four"):
    pairs = 0.65 + np.array([[-0.01, -0.01], [-0.01, 0.01], [0.01, -0.01], [0.01, 0.01]])
    assert np.isclose(pairs.max(axis=1), 0.66).mean() == 0.75
with claim("on the test rows the accuracy is 0.65, and the gap 0.07, between 0.02 and 0.12"):
    assert setting is not None and round(accuracy, 2) == 0.65
    assert np.allclose(
        report.intervals().loc["selection_rate"].iloc[-1], [0.07, 0.02, 0.12], atol=0.005
    )

# %% [markdown]
# **Interpret.** The 95% interval holds the gaps that could plausibly be true, since the test rows are only a sample. What do you tell
# the county about its limit of 0.1? And should you now try stricter settings on the test rows, until one looks safe?

# %% [markdown] tags=["interpretation"]
# ✎ **Your answer (what to tell the county):** *double-click here, and write two or three sentences.*

# %% [markdown]
# <details><summary><b>A model answer</b> (open once you have written yours)</summary>
#
# On new defendants the model is right about 65% of the time, and its gap is about 0.07. The true gap could lie anywhere
# from 0.02 to 0.12, so it is probably within the limit, but we have not shown that it is. Trying more settings on the
# test rows would make them part of the choice, so a new choice needs new people to measure it.
#
# </details>
#
# ## 4. Where it fails (? min)
#
# **A small group makes the gap noisy.** Take a perfectly fair rule, which flags 30% of each group in
# the whole population. An audit sees only a random sample, say 50 people of one group and 1,000 of the
# other, so its result depends on who happens to be in it. The large group's rate will be close to 0.3.
# In the small group we expect 15 flags, with a standard deviation of about 3, so 12 or 18 would be no
# surprise. Those give the rates 0.24 and 0.36, and either is a gap of 0.06.
#
# Notice that too few flags and too many both count as a gap. A gap is never negative, so its errors do not cancel, and
# a fair rule shows a positive gap even on average over many audits. The picture comes from simulating 20,000 audits.

# %%
with figure(
    alt="For a perfectly fair rule, the chance that an audit measures more than each gap, for two "
    "sizes of the smaller group. The dotted line marks a gap of 0.05.",
    size=(6.6, 2.8),
) as ax:
    audits, sizes = np.random.default_rng(SEED), np.linspace(0, 0.2, 101)
    for people, dash in (50, "-"), (500, "--"):
        rates = audits.binomial([people, 1000], 0.3, size=(20_000, 2)) / [people, 1000]
        beyond = (np.ptp(rates, axis=1) > sizes[:, None] + 1e-9).mean(axis=1)
        ax.plot(sizes, beyond, dash, label=f"groups of {people} and 1,000")
    ax.axvline(0.05, color=GREY, ls=":", lw=1)
    ax.set(xlabel="gap (the true gap is 0)", ylabel="chance of measuring more")
    ax.set(xlim=(0, 0.2), ylim=(0, 1))
    ax.legend(loc="upper right")

# %%
with claim("12 or 18 flags in 50 are a gap of 0.06, and within one standard deviation of 15"):
    assert (
        np.allclose(abs(np.array([12, 18]) / 50 - 0.3), 0.06) and 3 < np.sqrt(50 * 0.3 * 0.7) < 3.5
    )
with claim("a fair rule on 50 and 1,000 people shows a gap above 0.05 nearly half of the time"):
    counts = np.random.default_rng(SEED).binomial([50, 1000], 0.3, size=(20_000, 2))
    assert 0.4 < np.mean(np.ptp(counts / [50, 1000], axis=1) > 0.05) < 0.5

# %% [markdown]
# With 50 people in the smaller group, the gap exceeds 0.05 in nearly half of all audits. Adding people to the large
# group would not cure that, because most of the noise comes from the small one. So the smallest group decides how small
# a gap you can measure.
#
# **Question.** You try 40 settings on test rows whose smaller group has 60 people. The best shows a gap of 0.002. What
# can you report?
#
# - **a.** The true gap is probably near 0.002, since no test row was used in training.
# - **b.** The true gap is still unknown, since 0.002 may be luck that new people would not repeat.
# - **c.** The true gap is probably at most 0.002, since noise pushes a measured gap up.

# %% tags=["choice"]
# <solution>
best_of_forty = "b"
# <stub>
# best_of_forty = ...  # "a", "b" or "c"
# <wrong>
# best_of_forty = "c"
# </solution>

check("best-of-forty", best_of_forty)

# %% [markdown]
# **A flexible model can fool its own bound.** A model is *flexible* if it can fit almost any labels, and so can
# memorise its training rows. Its estimates of $p$ for those rows are then all near 0 or 1.
#
# Suppose that in each group it gives 30% of the training rows 0.99, and the rest 0.01. Thresholds of 0.2 for one group
# and 0.8 for the other then both flag 30%, so the gap seems to be 0. But the model cannot be so sure about new people.
# If their estimates are spread evenly from 0 to 1, the same thresholds flag 80% and 20%, which is a gap of 0.6.
#
# The cure is [cross-fitting](glossary.md#cross-fitting). We cut the training rows into folds, and
# estimate each person's $p$ with a model trained on the other folds. That model never saw them, so
# these estimates behave like new people's, and we set the thresholds on them. That is what `cv=3` did
# for our baseline: in each turn of your cross-validation, it cut that turn's training rows into three folds of its own.
# That leaves three models, and a new person is scored by one of them, picked at random.
#
# **The winner depends on the data,** and accuracy is not all that counts. Ask which rate matters to the people
# affected, whether [the law](law.md) lets the decision use the group, and whether it may be random. Among the methods
# that remain, break ties in favour of the easiest to explain.

# %%
with claim("thresholds of 0.2 and 0.8 both flag 30% of memorised rows, but 80% and 20% of others"):
    memorised, spread_out = np.repeat([0.99, 0.01], [30, 70]), (np.arange(100) + 0.5) / 100
    flag_shares = [[np.mean(p > cut) for cut in (0.2, 0.8)] for p in (memorised, spread_out)]
    assert np.allclose(flag_shares, [[0.3, 0.3], [0.8, 0.2]])
    assert np.allclose(np.ptp(flag_shares, axis=1), [0, 0.6])

# %%
progress()

# %% [markdown]
# **To discuss**
#
# 1. Is a blind model any fairer for being blind, if it works through features that reveal the group?
# 2. A randomised classifier can give two identical people different answers. When is that acceptable?
# 3. The county asks, "So which point is the fair one?" What do you say?
#
# ## Summary
#
# - For selection rates, if the decision may use the group and $p$ is estimated well, a threshold for each group is hard
#   to beat.
# - Compare methods by their cross-validated frontiers, on the same stratified folds. The library's `flk.frontier` does
#   this for any rate.
# - Choose by cross-validation. Then measure once on the test rows, and report an interval, which will be wide
#   if a group is small.
# - Cross-fit a flexible model, or its bound may mean little for new people.

# %% [markdown]
# ## Going further (? min)
#
# These topics are optional.
#
# ### A flexible model fools its own bound
#
# Suppose that we want two groups to have equal [false positive rates](glossary.md#false-positive-rate) (FPR), which
# means flagging equal shares of their people whose label is 0. Imagine a model that memorises every training label. On
# the training rows it flags nobody whose label is 0, so both FPRs are 0. The bound seems to be met already, and the
# method adjusts nothing.
#
# But memory is no help with new people. If the model wrongly flags 4 in 100 new women and 15 in 100 new men, then its
# real gap is 0.11, and the training rows gave no sign of it.
#
# Cross-fitting lets the method see those mistakes in time. We cut the training people into folds, and estimate each
# person's $p$ with a model that was trained on the other folds. These estimates go wrong in the way that estimates for new
# people will, so we choose the rule on them. Cross-validation used folds to *judge* a rule, and cross-fitting uses them
# to *build* one.
#
# Let us try it on the Adult data, where the label is a high income and the groups are women and men. We estimate $p$ with
# a *random forest*, a flexible model that nearly memorises its training rows. We run the meta-algorithm
# once without cross-fitting (`cv=None`), and once with three folds.

# %%
import textwrap
import warnings

from sklearn.ensemble import RandomForestClassifier

PEOPLE = 4000  # try 2000 or 8000
allow("PEOPLE", PEOPLE, 100, 31_655)

adult = flk.datasets.load_adult().split(random_state=SEED)
old_X, old_y, old_z = (array[:PEOPLE] for array in as_arrays(adult[0]))
new_X, new_y, new_z = (array[:6000] for array in as_arrays(adult[1]))


def fair_forest(cv):
    forest, asked = RandomForestClassifier(n_estimators=25), flk.Parity("fpr", gap=0.02)
    model = flk.MetaFairClassifier(asked, estimator=forest, aware=True, cv=cv, random_state=SEED)
    return model.fit(old_X, old_y, sensitive_features=old_z)


with warnings.catch_warnings(record=True, action="always") as caught:
    forests = {"Without cross-fitting": fair_forest(cv=None), "Cross-fitted": fair_forest(cv=3)}
for warning in caught:
    print(textwrap.fill(str(warning.message), 90))

# %% [markdown]
# The warning is about the first forest. If you pass a model as `estimator`, the library cross-fits it by default,
# but `cv=None` switched that off.
#
# **Predict.** The cell above asked for an FPR gap of 0.02. The slider below keeps the same forests, and
# chooses the rule again for other bounds, starting at 0.06. If you tighten the bound to 0.01, will the
# cross-fitted forest's accuracy fall by less than 0.01, by about 0.03, or by more than 0.05? Think about
# whose decisions have to change.

# %% [markdown] tags=["prediction"]
# ✎ **Your prediction (the cost of a tight bound):** *double-click here, and write it down before you go on.*

# %% [markdown]
# **Move** the bound down from 0.06 to 0.01. Watch the accuracies, and each forest's gap among new people.


# %%
def forest_gaps(name, bound):
    """The FPR gap on the training rows and on new people, and the new people's numbers in words."""
    model = forests[name].with_constraints(flk.Parity("fpr", gap=bound))
    chance = model.decision_probability(new_X, sensitive_features=new_z)
    accuracy, _ = yours.expected_accuracy_and_gap(chance, new_y, new_z)
    low = new_y == 0  # an FPR is the selection rate among these people
    _, gap = yours.expected_accuracy_and_gap(chance[low], new_y[low], new_z[low])
    women, men = (chance[low & (new_z == group)].mean() for group in (0, 1))
    words = f"FPR of new women {women:.3f}, of new men {men:.3f}; accuracy {accuracy:.3f}"
    return np.ptp(model.bounds_["rate"]), gap, accuracy, words


FPR_BOUNDS = [0.01, 0.02, 0.04, 0.06]
measured = {}  # the explorer fills this, for the check of the text's numbers


@cache
def every_bound():
    """Both forests at every bound. They are found at once, so that no move waits."""
    measured.update({name: {b: forest_gaps(name, b) for b in FPR_BOUNDS} for name in forests})
    return dict(measured)


def draw_forests(axes, bound):
    lines = []
    widest = max(gaps[1] for each in every_bound().values() for gaps in each.values())
    for ax, name in zip(axes, forests):
        promised, found, _, words = every_bound()[name][bound]
        ax.bar([0, 1], [promised, found], 0.6, color=COLOURS[:2])
        ax.axhline(bound, color="black", ls="--", lw=1, label="the bound")
        for place, gap in enumerate([promised, found]):
            ax.annotate(f"{gap:.3f}", (place, gap), (0, 5), textcoords="offset points", ha="center")
        ax.set_xticks([0, 1], ["training rows", "new people"])
        ax.set(title=name, ylabel="FPR gap", xlim=(-0.5, 1.5), ylim=(0, max(0.15, 1.2 * widest)))
        ax.legend(loc="upper left")
        lines.append(f"{name + ':':22} {words}")
    why = f"The bound, {bound:g}, holds on the training rows alone: new people can exceed it."
    return "\n".join([*lines, why])


explore(
    draw_forests,
    bound=SelectionSlider(
        options=FPR_BOUNDS, value=0.06, description="bound", continuous_update=False
    ),
    alt="Each forest's FPR gap on its training rows and among new people. The dashed line is the "
    "bound. On the right, each training row is judged by the forest that never saw it.",
    panels=2,
    size=(8, 3.3),
)

# %%
with claim("on Adult at a gap of 0.02, blindness costs the meta-algorithm a point at most"):
    aware, blind = (
        flk.MetaFairClassifier(parity(0.02), aware=told)
        .fit(old_X, old_y, sensitive_features=old_z)
        .score(new_X, new_y, sensitive_features=new_z)
        for told in (True, False)
    )
    assert aware - blind < 0.012
with claim("Adult's features reveal the group, and COMPAS's five say much less about it"):
    revealed = LogisticRegression().fit(old_X, old_z).score(new_X, new_z) - new_z.mean()
    hidden = LogisticRegression().fit(X, z).score(test_X, test_z) - (1 - test_z.mean())
    assert revealed > 0.15 and hidden < 0.05 and X.shape[1] == 5
with claim("asked for 0.02, new people see about 0.1, or under 0.04 after cross-fitting"):
    fooled, cured = (measured[name][0.02] for name in forests)
    assert 0.07 < fooled[1] < 0.13 and cured[1] < 0.04 and abs(fooled[2] - cured[2]) < 0.01
    assert forests["Without cross-fitting"].bounds_["rate"].max() < 0.02 and len(caught) == 1
with claim("only the cross-fitted forest's gap on new people follows the bound down"):
    stuck, following = ([measured[name][b][1] for b in FPR_BOUNDS] for name in forests)
    assert min(stuck) > 0.07 and np.allclose(following, FPR_BOUNDS, atol=0.02)
    assert np.all(np.diff(following) > 0)
with claim(
    "at 0.01 the first forest's gap is near 0.1, and the other loses under 0.01 of accuracy"
):
    loose, tight = (measured["Cross-fitted"][bound][2] for bound in (0.06, 0.01))
    assert abs(stuck[0] - 0.1) < 0.02 and loose - tight < 0.01

# %% [markdown]
# <details><summary><b>Explain</b> (open once you have tried it)</summary>
#
# By less than 0.01, although the cross-fitted forest's gap follows the bound down. The rule changes the
# decisions of only a few people, and these are close to a threshold, where the two decisions are almost
# equally likely to be right.
#
# The first forest's gap among new people stays near 0.1. That forest makes almost no mistakes on its own
# rows, so both FPRs are near 0 there, and a tighter bound finds almost nothing to fix.
#
# Asked for a gap of 0.02, the cross-fitted rule gives new people under 0.04. That is still no
# guarantee, because sampling noise can put the new people's gap on either side of the bound.
#
# To decide about a new person, the cross-fitted rule picks one of the folds' forests at random, since those are the
# forests whose mistakes it was tuned to. Five folds are usual, and we used three to save time.
#
# </details>
#
# ### When is blindness costly?
#
# At the strictest settings on COMPAS, the blind methods were more than 0.05 less accurate than the aware ones. That
# ranking need not carry over to other data. On Adult, with the gap in selection rates held to 0.02, the meta-algorithm
# loses at most about 0.01 by being blind.
#
# To see why, imagine a feature, such as "is a husband or a wife", that gives a person's sex away. A blind rule could read
# that feature and apply each group's threshold, so it would lose nothing at all. Such a feature is called a
# [proxy](glossary.md#proxy). Adult's features reveal much about sex, so a blind model can do through proxies nearly what an
# aware one does openly (Lipton, McAuley and Chouldechova 2018). COMPAS's five features say much less about race.
#
# So if a decision may not use the group, it is not enough to check that the model is blind. Ask about proxies too,
# because one that is chosen on purpose can count in law as using the group.
#
# **Question.** A bank may use applicants' sex to train a model, but not to decide. Its regulator fears loans that
# people cannot repay. So it asks what share of the women who get a loan fail to repay it, and what share of the men, and
# wants these within 0.03 of each other on the training data. It allows randomised classifiers, and judges them by their expected counts. Which method of section 1
# fits?
#
# - **a.** a threshold for each group
# - **b.** the prejudice remover
# - **c.** the covariance method
# - **d.** the blind meta-algorithm

# %% tags=["choice"]
# <solution>
method_for_the_bank = "d"
# <stub>
# method_for_the_bank = ...  # "a", "b", "c" or "d"
# <wrong>
# method_for_the_bank = "c"
# </solution>

check("method-for-the-bank", method_for_the_bank)

# %% [markdown]
# ## References
#
# - M. Hardt, E. Price and N. Srebro (2016). Equality of opportunity in supervised learning. *NeurIPS*.
# - G. Cawley and N. Talbot (2010). On over-fitting in model selection and subsequent selection bias
#   in performance evaluation. *JMLR* 11, 2079–2107.
# - Z. Lipton, J. McAuley and A. Chouldechova (2018). Does mitigating ML's impact disparity require
#   treatment disparity? *NeurIPS*.
