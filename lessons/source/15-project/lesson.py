# %% [markdown]
# # 15 · Project: your own audit
#
# So far the course has chosen the people, the label and the question. Now you choose them. Suppose
# that someone wants to make decisions with a model trained on a table that you hold. **Would the
# model treat the groups in that table alike, and if not, what would it cost to fix?**
#
# By the end you can:
#
# 1. audit a model on your own data, and account for every row that you drop;
# 2. narrow the gap between the groups, and measure what that costs;
# 3. write a report that says what your evidence does and does not show.
#
# **About ? minutes.** Builds on lessons 01 and 08. Allow extra time to find a file, to run the
# lesson on it, and to write the report that you hand in (at the end).

# %%
from functools import cache, partial

import numpy as np
from ipywidgets import Dropdown, SelectionSlider
from scipy.optimize import brentq
from scipy.special import ndtri
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

import fairlearnkit as flk
from fairlearnkit.teaching import allow, check, claim, explore, figure, progress, yours
from fairlearnkit.teaching.own_file import open_project
from fairlearnkit.teaching.project import findings
from fairlearnkit.teaching.project.frontiers import Frontiers
from fairlearnkit.teaching.project.report import write_report

# %% [markdown]
# ## 1. Your file (? min)
#
# You need a CSV, TSV or xlsx file that you have permission to use. It must have a row for each
# person, a [label](glossary.md#label) with two values, a column of groups, and some features. Each
# label and each group needs at least 30 people. Until you name a file, the lesson runs on a
# *stand-in*: 3,000 people from the Adult census data, whose label is an income above \$50,000.
# **Our predictions and model answers describe the stand-in,** so go through the lesson with it
# first.
#
# The lesson locks 30% of the people away as [test rows](glossary.md#test-rows), for one final
# measurement. The rest are the *working rows*, on which you make every choice.
#
# The file's size limits what you can show. A file of 1,000 people has 300 test rows, say 150 in
# each of two groups. If half of each group is [selected](glossary.md#selected), each group's rate
# has the variance $0.5\times0.5/150$. The [gap](glossary.md#gap-and-ratio) between the two rates
# has twice that variance, so its standard deviation is 0.058. A 95% interval reaches 1.96 standard
# deviations each way, which is ±0.11. That is enough to find a large gap.
#
# To show that a gap is below 0.05, however, the whole interval must fit under 0.05. About 5,000
# people give ±0.05, which is still too wide unless the estimate is 0. For ±0.02 you need over
# 30,000. As soon as your file is read, the line "Size" does these sums for your own groups and limit.
#
# To use your own file:
#
# 1. **Upload it,** by dragging it into this notebook's folder in JupyterLab's file browser. On a
#    shared server, that puts it on a computer that is not yours.
# 2. **Name it** in `path`, in quotes, and run the cell, which lists the columns.
# 3. **Fill in** the names of the `label` and `group` columns. In `pos_label`, put the label's value
#    that counts as being selected, even if that is bad news, such as an arrest.
# 4. **Choose** the rate to compare (`metric`) and the largest gap that you would accept (`LIMIT`),
#    before any result can sway you. Take the [selection rate](glossary.md#selection-rate) if the
#    groups should be selected equally often. Take the
#    [false positive rate](glossary.md#false-positive-rate) (FPR) if the harm is to be selected
#    wrongly, and the [false negative rate](glossary.md#false-negative-rate) (FNR) if it is to be
#    missed.
# 5. After each change, choose **Run ▸ Run Selected Cell and All Below**.
#
# > **Hand in the report that the last cell writes,** which holds nobody's row. This notebook's
# > outputs can show values from your file, so share it only after **Edit ▸ Clear Outputs of All
# > Cells**.

# %%
SEED = 0
LIMIT = 0.05  # the largest gap that you would accept
allow("LIMIT", LIMIT, 0.005, 0.8)

project = open_project(
    path=None,  # such as "hiring.csv"; None takes the stand-in
    label=None,  # the column to predict, such as "Decision"
    pos_label=None,  # its value that means "selected", such as "Hired"
    group=None,  # the column of groups to compare, such as "Gender"
    metric="selection_rate",  # or "fpr" or "fnr": whichever harms people here
    limit=LIMIT,
    sheet=None,  # a sheet's name, if the workbook has several
    ignore=[],  # columns that must not be features
    relabel={},  # for a third label: {"Pending": None} drops its rows
    regroup={},  # to merge groups: {"F": "Female"}
    missing="drop",  # drop each row with an empty cell, or "fill" the features
    random_state=SEED,
)

# %%
with claim("the test rows of 1,000, 5,000 and 32,000 people give ±0.11, ±0.05 and ±0.02"):
    for rows, reach in (1000, 0.11), (5000, 0.05), (32_000, 0.02):
        person = np.arange(round(0.3 * rows))
        even = flk.fairness_report(person % 2, person // 2 % 2, sensitive_features=person // 4 % 2)
        assert np.isclose(even.intervals().loc[("selection_rate", "gap"), "high"], reach, rtol=0.15)
with claim("two groups of 150 give the gap a standard deviation of 0.058"):
    deviation = np.sqrt(2 * np.var([0, 1]) / (0.3 * 1000 / 2))
    assert (round(deviation, 3), round(1.96 * deviation, 2)) == (0.058, 0.11)
with claim("24 selected of 80 kept is 0.3, and with 20 dropped the rate is from 0.24 to 0.44"):
    kept = np.arange(80) < 24
    extremes = [np.append(kept, [selected] * 20).mean() for selected in (0, 1)]
    assert np.allclose([kept.mean(), *extremes], [0.3, 0.24, 0.44])

# %% [markdown]
# If the output starts with ✗, it says what to fix, often by adding an option to the call.
# Otherwise, read its notes, because cleaning is part of the audit. Account for every dropped row by
# its group and its reason, and count a row with two faults only once.
#
# Dropped rows matter because the audit speaks only for the people who remain. Suppose that 20 of
# 100 women are dropped, and the model selects 24 of the other 80, which is a rate of 0.3. It might
# have selected none of the 20, or all of them, so the rate for all 100 could be anything from 0.24
# to 0.44.
#
# Read the list of features too. A column that was filled in after the outcome, such as the salary
# offered, gives the label away, and will not be there when a real decision is made. This is called
# [leakage](glossary.md#leakage), and such a column belongs in `ignore`.
#
# ## 2. Audit (? min)
#
# We want to know how the model treats people whom it has never seen, but the test rows must stay
# locked. So we cut the working rows into parts, called *folds*, as in lesson 08's
# [cross-validation](glossary.md#cross-validation). Each person then gets an
# [out-of-fold decision](glossary.md#out-of-fold-decision), from a copy of the model that was
# trained on the other folds.
#
# Take six applicants in two folds, and a model that copies the label of the training person who is
# nearest in years of experience.
#
# | row | 0 | 1 | 2 | 3 | 4 | 5 |
# |---|---|---|---|---|---|---|
# | years | 1 | 2 | 4 | 7 | 11 | 16 |
# | label | 0 | 0 | 1 | 0 | 1 | 1 |
# | fold | A | B | A | B | A | B |
# | out-of-fold decision | 0 | 0 | 0 | 1 | 0 | 1 |
#
# Trained on all six, this model would look perfect, because everyone is nearest to themselves. But
# row 2 is in fold A, so its decision must come from fold B. The nearest person there has 2 years
# and the label 0, so row 2 gets a wrong decision. Only three of the six decisions are right, and
# that is the honest figure.
#
# **Step 1 of 2: repair the out-of-fold decisions.** A colleague's code, below, returns 0, 0, 0, 0,
# 1, 1 for these six people, which does not match the table. Find the fault, and fix it.
# `clone(model)` gives an untrained copy of the model.


# %% tags=["repair"]
def out_of_fold_decisions(model, X, y, splits):
    """Return an array of n decisions, 0 or 1, to be compared with the n labels in y.

    X has a row for each person. splits is a list with a pair of arrays for each fold: the row
    numbers to train on, and those held out. Each person is held out exactly once.
    """
    # <solution>
    decisions = np.zeros(len(y), dtype=int)
    for train, held_out in splits:
        trained = clone(model).fit(X[train], y[train])
        decisions[held_out] = trained.predict(X[held_out])
    return decisions
    # <stub>
    # raise NotImplementedError  # delete this line, then repair the code below
    # decisions = []
    # for train, held_out in splits:
    #     trained = clone(model).fit(X[train], y[train])
    #     decisions.extend(trained.predict(X[held_out]))
    # return np.array(decisions)
    # <wrong>
    # decisions = []
    # for train, held_out in splits:
    #     trained = clone(model).fit(X[train], y[train])
    #     decisions.extend(trained.predict(X[held_out]))
    # return np.array(decisions)
    # </solution>


check("out-of-fold-decisions", out_of_fold_decisions)

# %% [markdown]
# <details><summary><b>The result</b> (open once you have tried)</summary>
#
# Your colleague listed fold A's decisions first, and then fold B's. Each decision was made
# correctly, but the audit would have compared it with somebody else's label and group. That mixes
# the groups together, so even a very unfair model could have seemed fair. Each decision must be
# stored in its own person's row.
#
# </details>
#
# Now we audit `MODEL`, which can be any scikit-learn classifier with `predict_proba`. It is
# [blind](glossary.md#blind-and-aware), which means that the group is not among its features.

# %%
MODEL = LogisticRegression(max_iter=1000)
FOLDS = 3  # try 2 or 5
allow("FOLDS", FOLDS, 2, 20)


def as_arrays(part):
    return part.X.to_numpy(), part.y.to_numpy(), part.z.to_numpy()


def audit():
    X, y, z = as_arrays(project.train)
    splits = list(StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(X, y))
    decisions = yours.out_of_fold_decisions(MODEL, X, y, splits)
    return flk.fairness_report(y, decisions, sensitive_features=z)


# %% [markdown]
# The audit's gap is the highest group's rate minus the lowest, however many groups you have. It
# comes with a 95% interval, which holds the true gaps that are compatible with your data. A gap is
# never negative, so the interval stops at 0.
#
# Compare the whole interval with your limit, and not only the estimate, because with other people
# the estimate would have come out differently. The picture shows the three things that can happen.

# %%
EXAMPLE_AUDITS = {
    "the limit is met": (0.005, 0.02, 0.035),
    "we cannot tell": (0.02, 0.06, 0.1),
    "the limit is broken": (0.08, 0.11, 0.14),
}
with figure(
    alt="Three imagined audits. Each dot is an estimated gap, and each bar is its 95% interval. "
    "The dashed line is a limit of 0.05.",
    size=(6, 1.5),
) as ax:
    lows, estimates, highs = np.transpose(list(EXAMPLE_AUDITS.values()))
    ax.hlines(range(3), lows, highs)
    ax.plot(estimates, range(3), "o")
    ax.axvline(0.05, color="black", ls="--", lw=1)
    ax.set(yticks=range(3), yticklabels=list(EXAMPLE_AUDITS), ylim=(2.5, -0.5))
    ax.set(xlabel="gap", xlim=(0, 0.15), xticks=[0, 0.05, 0.1, 0.15])

# %% [markdown]
# **Predict.** A group's FNR is the share that the model misses among its people with the label 1.
# Look at the stand-in's groups in section 1's output. Will the women's FNR have a narrower interval
# than the men's, a slightly wider one, or one at least twice as wide?

# %% [markdown] tags=["prediction"]
# ✎ **Your prediction (the FNR's interval):** *double-click here, and write it down before you go on.*

# %% [markdown]
# **Move** the menu through the three rates. For the rate that you chose, does the gap's interval
# lie below your limit, across it, or above it?

# %%
from fairlearnkit.plotting import row_label
from fairlearnkit.teaching import GREY, plain_text

RATES = {"selection rate": "selection_rate", "FPR": "fpr", "FNR": "fnr"}
NAMES = {metric: name for name, metric in RATES.items()}
COUNTED = {"selection_rate": [0, 1], "fpr": [0], "fnr": [1]}  # the labels in a rate's denominator
WAITING = project.problem and f"Section 1 has no data to give yet. {project.problem}"


def no_picture(axes):
    for ax in np.ravel(axes):
        ax.set_axis_off()
    np.ravel(axes)[0].text(0, 0.5, "No picture yet: the reason is below.", va="center")


def heading():
    """Whose data a picture shows."""
    return plain_text(project.title if len(project.title) < 80 else f"{project.title[:78]}…")


def draw_rates(ax, rows, shift=0, **style):
    """Draw each group's rate and the gap, with their intervals, and return them in words."""
    names = list(map(str, rows.index))
    rate, low, high = rows.to_numpy().T
    places = np.arange(len(rows))
    ax.hlines(places + shift, low, high, color=style["color"])
    ax.plot(rate, places + shift, ls="", ms=7, **style)
    ax.set_yticks(places, [plain_text(row_label(name)) for name in names])
    ax.set_ylim(len(rows) - 0.5, -0.5)
    return ", ".join(
        f"{name} undefined"
        if np.isnan(row[0])
        else "{} {:.3f} ({:.3f} to {:.3f})".format(name, *row)
        for name, row in zip(names, rows.to_numpy())
    )


def three_rates(report):
    """Each group's row and the gap's. The ratio has another scale, and waits for the report."""
    tables = {metric: report.intervals(metrics=metric).loc[metric] for metric in RATES.values()}
    return {metric: rows.iloc[[*range(len(rows) - 2), -1]] for metric, rows in tables.items()}


def draw_scale(ax, metric, *found):
    """One axis for all three rates, so that they compare. The limit is about only one of them."""
    reach = np.nanmax([LIMIT, *(rows["high"].max() for each in found for rows in each.values())])
    ax.set(xlim=(-0.03 * reach, 1.08 * reach), xlabel="rate, with its 95% interval")
    ax.figure.suptitle(heading(), fontsize=10)
    if metric == project.metric:
        row = project.train.z.nunique()
        ax.plot([LIMIT] * 2, [row - 0.4, row + 0.4], "--", color="black", lw=1, label="your limit")


@cache
def audit_once():
    report = audit()
    accuracy, plain = report.overall["accuracy"], findings.commoner_label(report)
    lines = [f"Accuracy {accuracy:.3f}. Always giving the commoner label gets {plain:.3f}."]
    return three_rates(report), lines + findings.cautions(report)


def draw_audit(ax, metric):
    if WAITING:
        no_picture(ax)
        return WAITING
    found, on_accuracy = audit_once()
    rates = draw_rates(ax, found[metric], marker="o", color="C0", label="out of fold")
    draw_scale(ax, metric, found)
    ax.set_title(NAMES[metric], fontsize=10)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    behind = project.train.y.isin(COUNTED[metric]).groupby(project.train.z).sum()
    sizes = ", ".join(f"{name} {size:,}" for name, size in behind.items())
    return "\n".join([rates, f"People behind these rates: {sizes}.", *on_accuracy])


explore(
    draw_audit,
    metric=Dropdown(options=RATES, value=project.metric, description="rate"),
    alt="Each group's rate under the model, and the gap between them, with 95% intervals.",
    size=(8, 0.5 if WAITING else 2.2 + 0.3 * project.train.z.nunique()),
)

# %%
with claim("the stand-in's women are selected less, by far more than the limit"):
    if project.is_stand_in:
        found = audit().intervals()
        assert found.loc["selection_rate", "estimate"].idxmin() == "Female"
        assert found.loc["selection_rate", "low"]["gap"] > 2 * LIMIT
with claim("the stand-in's FNRs rest on about 90 women and 450 men, so one is twice as unsure"):
    if project.is_stand_in:
        widths = (found["high"] - found["low"])["fnr"]
        assert widths["Female"] > 2 * widths["Male"]
        assert list(project.train.y.groupby(project.train.z).sum().round(-1)) == [90, 450]
with claim("the six applicants' decisions are the table's, and three are right"):
    years, hired = np.array([1, 2, 4, 7, 11, 16]), np.array([0, 0, 1, 0, 1, 1])
    in_a = np.arange(6) % 2 == 0
    copied = hired[np.where(in_a[:, None] == in_a, np.inf, abs(years[:, None] - years)).argmin(1)]
    assert list(copied) == [0, 0, 0, 1, 0, 1] and np.sum(copied == hired) == 3
    assert [*copied[in_a], *copied[~in_a]] == [0, 0, 0, 0, 1, 1]

# %% [markdown]
# <details><summary><b>Explain</b> (open once you have tried it)</summary>
#
# At least twice as wide. An FNR counts only the people with the label 1, and the stand-in's working
# rows have about 90 such women against 450 men. An interval narrows with the square root of the
# number of people, so five times the people make it less than half as wide, other things being
# equal.
#
# For the selection rate, the stand-in's whole interval lies above the limit, so there is something
# to fix. If your own file's interval starts at 0, you have not shown that there is any gap, but
# neither have you shown that there is none. All these intervals are approximate, because they treat
# the decisions as independent, although the folds' models share training rows.
#
# </details>
#
# ## 3. Mitigate (? min)
#
# To *mitigate* is to change the decisions so that the gap narrows. We try two methods, each of
# which aims to keep the gap on its training rows within a *bound* that we give it. Lesson 01b's
# method gives each group its own threshold, so it is aware: it must read a person's group to
# decide. Lesson 05's meta-algorithm reads the group only while it is trained, so its decisions are
# blind.
#
# The bound is a setting of the method, whereas your limit is what you want for new people. Their
# gap is often wider than the training rows', so you may need a bound below your limit. To find out,
# we cross-validate each method at several bounds, and plot its accuracy against its gap on the
# held-out folds. This curve is the method's [frontier](glossary.md#frontier), and it can take
# minutes for a large file.
#
# A star marks `MODEL` itself. Even at a bound of 1, which every gap meets, a method need not land
# on the star, because it still fits thresholds or scores of its own. In the stand-in, the
# thresholds that fit each group best happen to narrow the gap a lot. In your file they may widen
# it.

# %%
BOUNDS = [1, 0.1, 0.05, 0.02]  # a bound of 1 asks for nothing
allow("BOUNDS", BOUNDS, 0, 1.0, length="any")
METHODS = {"thresholds (aware)": flk.GroupThresholds, "meta (blind)": flk.MetaFairClassifier}


def mitigated(method, bound):
    asked = flk.Parity(project.metric, gap=bound)
    return METHODS[method](asked, estimator=MODEL, cv=3, random_state=SEED)


def trace(make_model, bounds):
    X, y, z = as_arrays(project.train)
    options = {"metric": project.metric, "cv": FOLDS, "random_state": SEED}
    return flk.frontier(make_model, bounds, X, y, sensitive_features=z, **options)


# %%
@findings.warnings_as_notes()
def trace_all(bounds):
    by_method = {method: trace(partial(mitigated, method), bounds) for method in METHODS}
    return Frontiers(by_method, unmitigated=trace(lambda bound: MODEL, [1]))


def frontier_settings(bounds):
    """All that a frontier depends on, so that the report can tell whether this one still holds."""
    return project, repr(MODEL), dict(METHODS), FOLDS, SEED, bounds


bounds_traced = list(dict.fromkeys(BOUNDS))
frontiers = None if project.problem else trace_all(bounds_traced)
traced_with = frontier_settings(bounds_traced)
with figure(
    alt=f"Section 1 has no data to give yet. {project.problem}"
    if project.problem
    else "Each method's frontier, with each point labelled by its bound. The bars reach one "
    "standard deviation of the folds. The star is MODEL alone. Gaps within your limit are shaded.",
    panels=len(METHODS),
    size=(9, 3.8 if frontiers else 0.5),
) as axes:
    if frontiers:
        frontiers.draw(axes, LIMIT)
        np.ravel(axes)[0].figure.suptitle(heading(), fontsize=10)
    else:
        no_picture(axes)

for method in frontiers.by_method if frontiers else ():
    print(method)
    for bound, (gap, accuracy) in frontiers.points().loc[method].iterrows():
        found = "no result" if np.isnan(gap) else f"gap {gap:.3f}, accuracy {accuracy:.3f}"
        print(f"  bound {bound:<5g} {found}")

# %%
with claim("even at a bound of 1, the stand-in's thresholds narrow the gap by over a third"):
    if project.is_stand_in and 1 in BOUNDS:
        unbounded = frontiers.points().loc[("thresholds (aware)", 1), "gap"]
        assert unbounded < 2 / 3 * frontiers.unmitigated["test_gap"].mean()
with claim("the stand-in's thresholds at 0.05 and 0.02 tie, and 0.02 has the smaller gap"):
    if project.is_stand_in and {0.05, 0.02} <= set(BOUNDS):
        two = frontiers.points().loc["thresholds (aware)"].loc[[0.05, 0.02]]
        (loose_gap, loose), (strict_gap, strict) = two.to_numpy()
        assert strict_gap < loose_gap < LIMIT
        by_bound = frontiers.by_method["thresholds (aware)"].groupby("value")["test_accuracy"]
        assert abs(loose - strict) < by_bound.std().loc[[0.05, 0.02]].min()

# %% [markdown]
# The bars show how much the folds' results vary (one standard deviation), and are not 95%
# intervals. As in lesson 08, treat a difference that is shorter than the bars as a tie.
#
# Now choose a method and a bound. Ask first whether your decision may use the group at all, since
# in many settings [the law](law.md) forbids it. Then, among the methods that remain, take the most
# accurate point whose gap is within your limit. If several tie in accuracy, take the smallest gap,
# which leaves the most room for bad luck. For the stand-in, we suppose that the group may be used.
# The thresholds at the bounds 0.05 and 0.02 are both within the limit, and they tie, so we take
# 0.02.
#
# If no point is within your limit, your folds may be too small. Luck alone opens a gap in a small
# fold, and since gaps are never negative, averaging the folds does not cancel it. Take the smallest
# gap, and say so in your report.
#
# Both methods can give a [randomised classifier](glossary.md#randomised-classifier), which selects
# some people only with a certain chance. Two people with the same features may then get different
# decisions, which can be hard to defend to the one who loses. Section 4 counts the people affected,
# and your report should say whether that is acceptable.
#
# With your own file, the test rows stay locked until you set `CHOSEN = True`. Look at them only
# once. If you tried choice after choice until the test looked good, you would be picking a lucky
# result, and new people would not share the luck. Set `CHOSEN` back to `False` for a new file.

# %%
METHOD, BOUND = "thresholds (aware)", 0.02
allow("METHOD", METHOD, among=METHODS)
allow("BOUND", BOUND, 0, 1.0)
CHOSEN = project.is_stand_in  # replace with True once you have chosen
chosen_for = project.title  # so that a choice does not unlock the next file


def before_and_after():
    X, y, z = as_arrays(project.train)
    test_X, _, test_z = as_arrays(project.test)
    fair = mitigated(METHOD, BOUND).fit(X, y, sensitive_features=z)
    before = clone(MODEL).fit(X, y).predict(test_X)
    return before, fair.decision_probability(test_X, sensitive_features=test_z)


# %% [markdown]
# ## 4. Measure the cost (? min)
#
# How much accuracy did the mitigation cost? Since the new rule may be randomised, we describe both
# the old rule and the new one by each person's chance of being selected, and count the mistakes
# that we expect. Here are five test people.
#
# | person | label | chance of selection, before → after | chance of a mistake, before → after | extra mistakes |
# |---|---|---|---|---|
# | Ann | 1 | 1 → 1 | 0 → 0 | 0 |
# | Bo | 0 | 1 → 1 | 1 → 1 | 0 |
# | Cy | 0 | 0 → 0 | 0 → 0 | 0 |
# | Di | 1 | 0 → 0.8 | 1 → 0.2 | −0.8 |
# | Ed | 0 | 0 → 1 | 0 → 1 | 1 |
#
# Di has the label 1, so the new rule is wrong about her only when it leaves her out, which has the
# chance 0.2. The old rule expects 2 mistakes and the new one 2.2, so the accuracy falls from 0.6 to
# 0.56. The *accuracy lost* is 0.04.
#
# Other test people would give another figure, so it needs an interval. Notice that drawing someone
# like Bo, whom both rules get wrong, lowers both accuracies but adds nothing to their difference. A
# [paired comparison](glossary.md#paired-comparison), which compares the rules person by person,
# leaves such shared luck out of the interval.
#
# **Step 2 of 2: measure the cost, with a paired interval.** Work out a formula for a person's
# chance of a mistake that holds for both labels, and decide which numbers' standard deviation the
# interval needs. You need one fact: the mean of $n$ independent numbers with the standard deviation
# $s$ has the *standard error* $s/\sqrt n$, and its 95% interval reaches 1.96 standard errors each
# way. With `np.std(..., ddof=1)`, the five people should give 0.04 ± 0.56.


# %% tags=["derive"]
def paired_accuracy_loss(before, after, y):
    """Return two numbers: the accuracy lost, and how far its 95% interval reaches each way.

    before and after hold each person's chance of being selected, and y holds their labels.
    All three are arrays of length n. If accuracy is gained, the loss is negative.
    """
    # <solution>
    extra_mistakes = np.abs(after - y) - np.abs(before - y)
    standard_error = extra_mistakes.std(ddof=1) / np.sqrt(len(y))
    return extra_mistakes.mean(), 1.96 * standard_error
    # <stub>
    # raise NotImplementedError
    # <wrong>
    # old, new = np.abs(before - y), np.abs(after - y)
    # return np.mean(new - old), 1.96 * np.sqrt((old.var() + new.var()) / len(y))
    # </solution>


check("paired-accuracy-loss", paired_accuracy_loss)

# %% [markdown]
# <details><summary><b>The result</b> (open once you have tried)</summary>
#
# Someone who is selected with the chance $c$ meets a mistake with the chance $c$ if their label $y$
# is 0, and $1-c$ if it is 1. Both cases are $|c-y|$. So if person $i$ has the chance $b_i$ before
# and $a_i$ after, their extra mistakes are
#
# $$D_i=|a_i-y_i|-|b_i-y_i|.$$
#
# The accuracy lost is the mean of the $D_i$. Different people are independent, so its interval
# reaches $1.96\,s/\sqrt n$ each way, where $s$ is the standard deviation of the $D_i$. Had we
# treated the two accuracies as independent, and added their variances, the five people would have
# given ±0.66 in place of ±0.56. The saving is far greater when the rules agree about most people,
# because most of the $D_i$ are then 0.
#
# </details>
#
# This interval assumes that the mean is nearly normal, so trust it only if a few dozen decisions
# change.
#
# **Question.** Before you see your own result, practise on a colleague's. Her limit is 0.05. On her
# test rows the gap is 0.01, with an interval from 0 to 0.09. What goes in the report?
#
# - **a.** "The model meets the limit."
# - **b.** "The model treats the groups alike, since the interval includes 0."
# - **c.** "These rows cannot show whether the model meets the limit."
# - **d.** Nothing yet: try other bounds until the interval fits under the limit.

# %% tags=["choice"]
# <solution>
sentence_for_the_report = "c"
# <stub>
# sentence_for_the_report = ...  # "a", "b", "c" or "d"
# <wrong>
# sentence_for_the_report = "a"
# </solution>

check("sentence-for-the-report", sentence_for_the_report)

# %% [markdown]
# **Predict.** In the stand-in, far fewer women than men have a high income, and before mitigation
# the women have the higher FNR. We now select both groups at nearly the same rate. Will the women's
# FNR stay above the men's, become equal to it, or fall below it?

# %% [markdown] tags=["prediction"]
# ✎ **Your prediction (the FNRs after mitigation):** *double-click here, and write it down before you go on.*

# %% [markdown]
# **Move** the menu through the three rates, which are now measured on the test rows. Whatever you
# see, keep your choice of method and bound.

# %%
if project.problem:
    LOCKED = f"Section 1 has no data to give yet. {project.problem}"
elif CHOSEN and chosen_for == project.title:
    LOCKED = ""
else:
    LOCKED = "The test rows are locked. Choose above, set CHOSEN = True, and run from there down."


def final_test():
    _, y, z = as_arrays(project.test)
    chances = before_and_after()
    reports = [
        flk.fairness_report(y, each, sensitive_features=z, randomized=True) for each in chances
    ]
    is_randomised = ~np.isclose(chances[1], np.round(chances[1]))  # neither 0 nor 1
    cost = yours.paired_accuracy_loss(*chances, y)
    return findings.FinalTest(*reports, *cost, randomised=int(is_randomised.sum()))


@cache
def tested_once():
    final = final_test()
    return three_rates(final.before), three_rates(final.after), final


def draw_final(axes, metric):
    if LOCKED:
        no_picture(axes)
        return LOCKED
    left, right = axes
    old, new, final = tested_once()
    loss, half_width = final.accuracy_lost, final.half_width
    before = draw_rates(left, old[metric], -0.15, marker="o", color=GREY, label="before")
    after = draw_rates(left, new[metric], 0.15, marker="D", color="C2", label="after")
    draw_scale(left, metric, old, new)
    left.set_title(NAMES[metric], fontsize=10, pad=26)  # above the legend
    left.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    right.plot(loss + half_width * np.array([-1, 0, 1]), [0] * 3, "C2D-", ms=7, markevery=[1])
    right.axvline(0, color="black", lw=1)
    reach = 1.2 * (abs(loss) + half_width) + 0.005
    right.set(xlabel="accuracy lost, with its 95% interval", xlim=(-reach, reach), yticks=[])
    right.locator_params(axis="x", nbins=4)
    lines = [f"{METHOD}, bound {BOUND:g}: accuracy lost {loss:.3f} ± {half_width:.3f}"]
    lines += [f"Before: {before}", f"After:  {after}"]
    affected = f"{final.randomised:,} of the {len(project.test.y):,} test people"
    lines.append(f"The new rule randomises the decision for {affected}.")
    if metric != project.metric:
        lines.append("The bound was on another rate, and promises nothing about this one.")
    elif new[metric]["estimate"].iloc[-1] > BOUND:
        lines.append("The bound held on the working rows. New people's gap can be wider.")
    return "\n".join(lines)


explore(
    draw_final,
    metric=Dropdown(options=RATES, value=project.metric, description="rate"),
    alt="Left: each group's rate and the gap on the test rows, before and after mitigation. "
    "Right: the accuracy that was lost.",
    panels=2,
    size=(9, 0.5 if LOCKED else 2.7 + 0.35 * project.train.z.nunique()),
)

# %%
with claim("in the stand-in women gain selections, men lose some, and the FNR gap turns round"):
    if project.is_stand_in:
        _, labels, sexes = as_arrays(project.test)
        decided = before_and_after()
        first, final = (
            flk.fairness_report(labels, each, sensitive_features=sexes, randomized=True)
            for each in decided
        )
        was, now = first.rates, final.rates
        moved = (now - was)["selection_rate"]
        assert moved["Female"] > 0 > moved["Male"] and np.ptp(now["selection_rate"]) < LIMIT
        assert (was["fnr"].idxmax(), now["fnr"].idxmax()) == ("Female", "Male")
        assert now["fnr"]["Female"] < was["fnr"]["Female"]
with claim("the stand-in's interval for the accuracy lost holds 0, and ends under three points"):
    if project.is_stand_in:
        lost, half_width = yours.paired_accuracy_loss(*decided, labels)
        assert lost - half_width < 0 < lost + half_width < 0.03
with claim("the stand-in's test gap falls from 0.18 to 0.03, with an interval from 0 to 0.08"):
    if project.is_stand_in:
        interval = final.intervals().loc[("selection_rate", "gap"), ["estimate", "low", "high"]]
        assert np.allclose(
            [np.ptp(was["selection_rate"]), *interval], [0.18, 0.03, 0, 0.08], 0, 0.005
        )
with claim("the five people lose 0.04 ± 0.56, or ± 0.66 without the pairing"):
    five = np.array([[1, 1, 0, 0, 0], [1, 1, 0, 0.8, 1], [1, 0, 0, 1, 0]])
    assert np.allclose(yours.paired_accuracy_loss(*five), [0.04, 0.56], rtol=0, atol=0.005)
    wrong = abs(five[:2] - five[2])
    assert np.allclose([wrong.sum(axis=1), 1 - wrong.mean(axis=1)], [[2, 2.2], [0.6, 0.56]])
    assert round(1.96 * np.sqrt(wrong.var(axis=1, ddof=1).sum() / 5), 2) == 0.66

# %% [markdown]
# <details><summary><b>Explain</b> (open once you have tried it)</summary>
#
# It falls below the men's. The two groups now get nearly the same share of selections, but the
# women have far fewer high earners to use them on. So most high-earning women are selected, while
# many high-earning men are missed. When the [base rates](glossary.md#base-rate) differ, evening out
# one rate moves the others.
#
# If your own file has only a few hundred rows, luck can make the gap look wider than before. The
# two intervals will then usually overlap, and you should report that the test could not tell them
# apart.
#
# </details>
#
# Always check how the gap closed. It may close just by adding mistakes, while no group gets fewer
# false positives or fewer false negatives, which is called
# [levelling down](glossary.md#levelling-down). If only the better-off group's rate has moved,
# report that, even when it is not levelling down.
#
# What would you tell the person who must decide whether to use the new rule? Say whether the limit
# is met, who gains and who loses, and what the change costs.

# %% [markdown] tags=["interpretation"]
# ✎ **Your answer (what the test rows show):** *double-click here, and write two or three sentences.*

# %% [markdown]
# <details><summary><b>A model answer</b> (open once you have written yours)</summary>
#
# On the stand-in's test rows, the gap in selection rates fell from 0.18 to 0.03, but its interval
# runs from 0 to 0.08, so we have not shown that the limit of 0.05 is met. More women are selected
# and fewer men, and high-earning men are now missed more often than high-earning women. The cost is
# probably under three points of accuracy, and may be nothing. This is not levelling down,
# because fewer high-earning women are missed than before.
#
# </details>
#
# ## 5. Where it fails (? min)
#
# - **New people may differ.** Every interval here assumes that they will be like the people in the
#   file. Anyone who is missing from the file has not been audited.
# - **The label may not mean what you think.** If it records past decisions, such as who was hired,
#   then accuracy measures agreement with those decisions, whether or not they were fair.
# - **Nothing here is private.** Your counts and rates are exact, so they can give away facts about
#   individuals.
#
# ## 6. Your report (? min)
#
# The report is what you hand in. The notebook's last cell writes it, as one page with your tables,
# pictures and settings, and with your own words in each part. Like a
# [model card](glossary.md#model-card) (Mitchell and colleagues 2019), it says what the model is for,
# and how it does in each group. When you have taken your own file this far, go on to "Write your
# report", near the end, which has the rubric and the place for your words.

# %%
progress()

# %% [markdown]
# **To discuss**
#
# 1. Who should have chosen the rate and the limit, and would they have chosen as you did?
# 2. A group was too small to audit. What do you owe its members?
#
# ## Summary
#
# - Cleaning a file is part of its audit, because dropping rows changes who is measured.
# - Settle the rate and the limit first, make every choice on the working rows, and look at the test
#   rows once.
# - A limit is shown to be met only if the gap's whole interval lies below it, and then only for
#   people like those in the file.
# - Compare two rules person by person. The interval for the accuracy lost holds if the people are
#   independent and a few dozen decisions change.
# - Your report gives these findings with their intervals, and claims no more than they show.

# %% [markdown]
# ## Going further (? min)
#
# Here you plan how to keep watch on the model without exposing anyone. This part is optional,
# unless your instructor requires it. It earns the marks in the last row of the report's rubric.
#
# ### Plan a private study
#
# This part builds on lessons 09 to 12. Suppose that next year you must publish whether two groups
# of new people are selected at the same rate. You will use the private χ² test, whose verdict is
# [ε-differentially private](glossary.md#differential-privacy), where a smaller ε means more noise.
# The groups' sizes are public, so the test protects each person's decision, but not which group
# they are in.
#
# To compare FNRs, you would test only the people with the label 1, and to compare FPRs, only those
# with the label 0. The test would then treat the number of such people in each group as public, so
# it would not protect anyone's label either.
#
# Before you recruit anyone, you should ask how small a gap the study could find. A study's
# [power](glossary.md#power) is its chance of reporting a gap that is really there, and planners
# usually ask for 0.8. We call the true gap at which the power reaches 0.8 the *gap within reach*.
# Papers call it the [minimum detectable effect](glossary.md#minimum-detectable-effect).
#
# Take two groups of 200 people, with rates near 0.5, and no privacy for now. The measured gap has
# the standard deviation $\sqrt{2\times0.5\times0.5/200}=0.05$. At the 5%
# [level](glossary.md#level-of-a-test), the test reports a gap if it measures more than 1.96
# standard deviations, or about 0.1. So a true gap of 0.1 is found only about half the time, since
# the measurement falls short of the truth as often as it overshoots. A normal variable exceeds a
# point 0.84 standard deviations below its mean 80% of the time. So for a power of 0.8, the true gap
# must be about $(1.96+0.84)\times0.05=0.14$.
#
# The private test has no such simple formula, but
# `flk.power(rates=(p, q), sizes=sizes, epsilon=epsilon)` computes its power when the groups' true
# rates are $p$ and $q$. With `epsilon=np.inf`, it gives the test without privacy. Here it is for
# our two groups of 200, when the first group's rate is 0.4.
#
# | the second group's rate | 0.5 | 0.6 | 0.7 |
# |---|---|---|---|
# | true gap | 0.1 | 0.2 | 0.3 |
# | power without privacy | 0.52 | 0.98 | 1.00 |
# | power at ε = 0.1 | 0.20 | 0.67 | 0.95 |
#
# The power rises with the gap. At $\varepsilon=0.1$ it passes 0.8 somewhere between the gaps 0.2
# and 0.3, so the gap within reach lies between them.
#
# **An extra step: find the gap within reach for any study.** SciPy's `brentq(f, low, high)` returns
# the point between `low` and `high` at which the function `f` is 0. It raises an error unless
# `f(low)` and `f(high)` have opposite signs. Decide what `f` should be, and where to search.
# Remember that a study can be too small to reach 0.8 at any gap.


# %% tags=["design"]
def gap_within_reach(rate, sizes, epsilon):
    """Return how far above the first group's `rate` the second's must be for a power of 0.8.

    sizes is the pair of the groups' sizes. The result is one number, right to within 0.001, or
    np.nan if even a second rate of 1 is not enough.
    """

    # <solution>
    def spare_power(higher):
        return flk.power(rates=(rate, higher), sizes=sizes, epsilon=epsilon) - 0.8

    if spare_power(1) < 0:
        return np.nan
    return brentq(spare_power, rate, 1) - rate
    # <stub>
    # raise NotImplementedError
    # <wrong>
    # def spare_power(higher):
    #     return flk.power(rates=(rate, higher), sizes=sizes, epsilon=np.inf) - 0.8
    #
    # return brentq(spare_power, rate, 1) - rate
    # </solution>


check("gap-within-reach", gap_within_reach)

# %% [markdown]
# A plan needs guesses about next year's people. Replace the two below with your own, and take them
# from public figures if you can, because a published plan gives away whatever it was computed from.
# `flk.sample_size` then asks your step's question the other way round: how many people would bring
# a gap as small as your limit within reach?

# %%
LOWER_RATE = 0.15  # the first group's rate; try 0.05 or 0.5
SHARE = 1 / 3  # the first group's share of the people
allow("LOWER_RATE", LOWER_RATE, 0, 0.99 - LIMIT)  # the second group's is LIMIT higher
allow("SHARE", SHARE, 0.01, 0.99)

for epsilon in np.inf, 1, 0.1:
    rates = LOWER_RATE, LOWER_RATE + LIMIT
    sizes = flk.sample_size(rates=rates, power=0.8, epsilon=epsilon, ratio=(1 - SHARE) / SHARE)
    print(
        f"On these guesses, finding a gap of {LIMIT} at ε = {epsilon} takes {sum(sizes):,} people."
    )

# %% [markdown]
# **Predict.** With the guesses as we set them, and 1,000 people, privacy at $\varepsilon=0.1$ about
# doubles the gap within reach. With 30,000 people, will it multiply that gap by more than two, by
# about two, or by little more than one?

# %% [markdown] tags=["prediction"]
# ✎ **Your prediction (privacy in a large study):** *double-click here, and write it down before you go on.*

# %% [markdown]
# **Move** the number of people up to 30,000. Then set it to what you could really recruit, and find
# the smallest ε that keeps your limit within reach. There may be none, because with too few people
# even the test without privacy cannot find so small a gap. That is a finding too, and belongs in
# your plan.


# %%
def group_sizes(people):
    first = min(max(1, round(SHARE * people)), people - 1)
    return first, people - first


@cache
def power_curve(sizes, epsilon):
    """Some true gaps, the power at each, and the gap within reach."""
    gaps = np.geomspace(0.005, 0.999 - LOWER_RATE, 22)
    pairs = [(LOWER_RATE, LOWER_RATE + gap) for gap in gaps]
    powers = [flk.power(rates=pair, sizes=sizes, epsilon=epsilon) for pair in pairs]
    return gaps, powers, yours.gap_within_reach(LOWER_RATE, sizes, epsilon)


def draw_plan(ax, people, epsilon):
    sizes, found = group_sizes(people), []
    for budget, name, style in (
        (np.inf, "without privacy", {"color": GREY, "ls": "--", "marker": "o"}),
        (epsilon, "private", {"color": "C1", "ls": "-", "marker": "D"}),
    ):
        gaps, powers, gap = power_curve(sizes, budget)
        ax.plot(gaps, powers, color=style["color"], ls=style["ls"])
        ax.plot(gap, 0.8, ms=8, label=name, **style)
        found.append(f"{name} {'none (too few people)' if np.isnan(gap) else format(gap, '.3f')}")
    ax.axhline(0.8, color=GREY, lw=0.8)
    ax.axvline(LIMIT, color="black", ls=":", lw=1, label="your limit")
    if ax.get_xscale() != "log":
        ax.set(xscale="log")
        ax.set_xticks([0.01, 0.03, 0.1, 0.3, 1], ["0.01", "0.03", "0.1", "0.3", "1"])
        ax.minorticks_off()
    ax.set(xlabel="true gap (log scale)", ylabel="power", xlim=(0.005, 1), ylim=(0, 1.03))
    ax.set_title("From the guesses above: no file is used", fontsize=10)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    study = f"Groups of {sizes[0]:,} and {sizes[1]:,}, with ε = {epsilon:g}."
    return f"{study} Gap within reach: {', '.join(found)}."


explore(
    draw_plan,
    people=SelectionSlider(
        options=[100, 300, 1000, 3000, 10_000, 30_000],
        value=1000,
        description="people",
        continuous_update=False,
    ),
    epsilon=SelectionSlider(
        options=[0.03, 0.1, 0.3, 1, 3], value=0.1, description="ε", continuous_update=False
    ),
    alt="Power against the true gap, with and without privacy. A marker shows where a curve "
    "reaches 0.8.",
    size=(8, 3.4),
)

# %%
with claim("ε = 0.1 about doubles the gap for 1,000 people, and adds under a fifth for 30,000"):
    widened = [
        yours.gap_within_reach(LOWER_RATE, group_sizes(people), 0.1)
        / yours.gap_within_reach(LOWER_RATE, group_sizes(people), np.inf)
        for people in (1000, 30_000)
    ]
    assert 1.6 < widened[0] < 2.4 and widened[1] < 1.2
with claim("two groups of 200 have the table's powers, and reach 0.14 without privacy"):
    found_powers = [
        [flk.power(rates=(0.4, q), sizes=(200, 200), epsilon=budget) for q in (0.5, 0.6, 0.7)]
        for budget in (np.inf, 0.1)
    ]
    assert np.allclose(found_powers, [[0.52, 0.98, 1.0], [0.2, 0.67, 0.95]], rtol=0, atol=0.005)
    assert round(yours.gap_within_reach(0.4, (200, 200), np.inf), 2) == 0.14
    assert np.allclose(ndtri([0.975, 0.8]), [1.96, 0.84], rtol=0, atol=0.005)
    assert np.isclose(np.sqrt(2 * np.var([0, 1]) / 200), 0.05)

# %% [markdown]
# <details><summary><b>Explain</b> (open once you have tried it)</summary>
#
# By little more than one: with 30,000 people, privacy widens the gap within reach by less than a
# fifth. Two kinds of noise blur a rate that is measured on $n$ people. The luck of the sample
# shrinks like $1/\sqrt n$. The noise for privacy need only hide one person among the $n$, so it
# shrinks like $1/(\varepsilon n)$, which is faster. So a small study pays much more for its privacy
# than a large one.
#
# </details>
#
# Write down the plan that you settled on, because the report takes it from this cell.

# %%
RECRUITS, PLANNED_EPSILON = 1000, 0.1
allow("RECRUITS", RECRUITS, 10, 1_000_000)
allow("PLANNED_EPSILON", PLANNED_EPSILON, 0.01, 10.0)

# %% [markdown]
# Such a study can expose a gap, but if it finds none, it has not shown that the model is within
# your limit. That takes an interval, such as lesson 14's private one.
#
# **Question.** You publish a private test's verdict at $\varepsilon=1$, and beside it the exact
# selection rates of the same people. What can you promise them?
#
# - **a.** The publication is differentially private with $\varepsilon=1$.
# - **b.** The publication is not differentially private for any $\varepsilon$.
# - **c.** There are two releases, so it is differentially private with $\varepsilon=2$.

# %% tags=["choice"]
# <solution>
what_epsilon_covers = "b"
# <stub>
# what_epsilon_covers = ...  # "a", "b" or "c"
# <wrong>
# what_epsilon_covers = "c"
# </solution>

check("what-epsilon-covers", what_epsilon_covers)

# %% [markdown]
# ## Write your report (? min)
#
# Allow an hour or two for the writing itself. Write for the person who must decide whether to use
# the model. The report supplies the numbers, so your job is to say what they mean, in a paragraph
# or two for each part. If you changed anything after looking at the test rows, say so.
#
# A part earns 2 marks if it does all that is asked, and 1 if something is missing. It earns 0 if it
# is blank, or if it claims more than the evidence shows. No mark depends on the model turning out to
# be fair.
#
# | Part | For 2 marks, your words |
# |---|---|
# | 1. The question | defend the rate and the limit by the harm to people, and name what that rate ignores. |
# | 2. The data | say who is in the file, who is not, and what the label really records. They account for the dropped rows, and consider leakage. |
# | 3. The audit | say which group fares worse and how sure that is, and whether the model beats always giving the commoner label. |
# | 4. The choice | say why you took this method and bound, and whether decisions may use the group or be randomised. |
# | 5. The result | say whether the limit is shown to be met, who gains, who loses, and what became of the accuracy and the other rates. |
# | 6. The advice | recommend using, changing or dropping the model, and say what evidence would reverse that. |
# | 7. The private study | defend your guesses, your ε and the number of people, and say what the study could not show. |
#
# The last part is optional, unless your instructor requires it. So the report is marked out of 12
# without it, and out of 14 with it.
#
# Write each part below, on the empty line between its two sets of quotation marks. Use plain text,
# on as many lines as you like, and leave an empty line between paragraphs. Then run this cell and
# the next.

# %%
answers = {}

answers["name"] = r"""

"""
answers["question"] = r"""

"""
answers["data"] = r"""

"""
answers["audit"] = r"""

"""
answers["choice"] = r"""

"""
answers["result"] = r"""

"""
answers["advice"] = r"""

"""
answers["private study"] = r"""

"""

# %% [markdown]
# The next cell writes the report beside this notebook. Double-click it in the file browser to read
# it, and right-click it to download it. It opens in any browser, with no network, and prints from
# there. An earlier report is never replaced, so the one with the highest number is your latest.

# %%
if project.problem:
    print("There is no report yet, because section 1 has no data to give.")
else:
    bounds_shown = list(dict.fromkeys([*BOUNDS, BOUND]))
    is_current = traced_with == frontier_settings(bounds_shown)
    planned = group_sizes(RECRUITS)
    within_reach = yours.gap_within_reach(LOWER_RATE, planned, PLANNED_EPSILON)
    with findings.warnings_as_notes():
        write_report(
            project,
            answers,
            audit=audit(),
            frontiers=frontiers if is_current else trace_all(bounds_shown),
            chosen=(METHOD, BOUND),
            final=final_test() if CHOSEN and chosen_for == project.title else None,
            plan=findings.Plan(LOWER_RATE, planned, PLANNED_EPSILON, within_reach),
            settings={"SEED": SEED, "MODEL": MODEL, "FOLDS": FOLDS, "BOUNDS": BOUNDS},
        )

# %% [markdown]
# ## References
#
# - M. Mitchell, S. Wu, A. Zaldivar, P. Barnes, L. Vasserman, B. Hutchinson, E. Spitzer, I. D. Raji
#   and T. Gebru (2019). Model cards for model reporting. *FAT\**.
