"""How long each method takes, and how time and memory grow with ten times the input."""

from common import row, table, timed, training_rows, verdict  # isort: skip

import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression

import fairlearnkit as flk
from fairlearnkit.datasets import make_case_control, make_population

PARITY = [flk.Parity("selection_rate", gap=0.02)]
MODELS = {  # with the most plain logistic regressions that each may take
    "Prejudice remover, η = 30": (flk.PrejudiceRemover(eta=30), 4),
    "Disparate impact, c = 0": (flk.CovarianceClassifier(c=0), 4),
    "Mistreatment, FPR, relative c = 0.3": (
        flk.CovarianceClassifier(constraints="fpr", c=0.3, relative=True),
        10,
    ),
    "Meta, aware": (flk.MetaFairClassifier(constraints=PARITY, aware=True), 4),
    "Meta, blind": (flk.MetaFairClassifier(constraints=PARITY), 10),
}
FIRST_CALL = """import time, fairlearnkit as flk
began = time.process_time()
flk.private_chi2_test([[1040, 960], [960, 1040]], epsilon=0.1)
print(time.process_time() - began)"""


def python(code):
    return subprocess.check_output([sys.executable, "-c", code])


def peak_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def fit_tasks(n_tasks):
    people = make_population(n_people=200, n_tasks=n_tasks)
    return partial(flk.AverageIndividualFairness(alpha=0.025).fit, people.X, people.Y)


def private_tests(n_tables):
    """Each way of testing many tables, already calibrated."""
    tables = make_case_control(n_tables, random_state=0).tables
    multiple = partial(flk.private_multiple_test, tables, epsilon=1)
    jobs = {
        "single tests": partial(flk.private_chi2_test, tables, epsilon=1),
        "multiple test, unit circle": multiple,
        "multiple test, distance": partial(multiple, mechanism="distance"),
        "multiple test, sparse vector": partial(multiple, selection="sparse_vector"),
    }
    for job in jobs.values():
        job()
    return jobs


def speed(X, y, z):
    plain, _ = timed(lambda: LogisticRegression(max_iter=1000).fit(X, y))
    table(f"Adult, {len(y):,} rows", "Seconds", "Plain fits", "Target")
    row("Plain logistic regression", f"{plain:.2f}", "1", "")
    for name, (model, most) in MODELS.items():
        seconds, _ = timed(partial(model.fit, X, y, sensitive_features=z))
        row(
            name, f"{seconds:.2f}", f"{seconds / plain:.1f}", verdict(most, seconds <= most * plain)
        )
    bounds = [flk.Bound("fpr", lower=0.05, upper=0.08)]
    seconds, _ = timed(lambda: MODELS["Meta, blind"][0].with_constraints(bounds))
    row("Meta, blind, new bounds only", f"{seconds:.2f}", f"{seconds / plain:.1f}", "")

    table("Job", "Measured", "Target")
    seconds, _ = timed(fit_tasks(50))
    row("Individual fairness, n = 200, m = 50", f"{seconds:.2f} s", verdict("1 s", seconds <= 1))
    seconds = np.median([float(python(FIRST_CALL)) for _ in range(3)])
    row(
        "First calibration, N = 4,000, ε = 0.1",
        f"{seconds:.2f} s",
        verdict("0.2 s", seconds <= 0.2),
    )
    for name, job in private_tests(10**6).items():
        seconds, memory = timed(job)[0], peak_megabytes(job)
        met = seconds <= 1 and memory <= 1000
        row(f"10⁶ tables, {name}", f"{seconds:.2f} s, {memory:.0f} MB", verdict("1 s, 1 GB", met))
    ours, base = (
        timed(partial(python, f"import {modules}"), 7)[0]
        for modules in ("fairlearnkit", "sklearn.linear_model, pandas")
    )
    what = "`import fairlearnkit`, against scikit-learn's linear models and pandas"
    row(what, f"{ours / base:.2f}×", verdict("1.3×", ours <= 1.3 * base))


def growth(X, y, z):
    tenfold = np.tile(X, (10, 1)), np.tile(y, 10), np.tile(z, 10)
    pairs = {
        name: [partial(model.fit, X, y, sensitive_features=z) for X, y, z in ((X, y, z), tenfold)]
        for name, (model, _) in MODELS.items()
    }
    pairs["Individual fairness, 500 to 5,000 tasks"] = [fit_tasks(500), fit_tasks(5000)]
    few, many = private_tests(10**5), private_tests(10**6)
    pairs |= {f"10⁵ to 10⁶ tables, {name}": [few[name], many[name]] for name in few}
    table("Ten times the input", "Time", "Memory", "Target")
    for name, (small, large) in pairs.items():
        # In turns, so that a slow spell of the machine falls on both sizes.
        time = np.median([timed(large, 1)[0] / timed(small)[0] for _ in range(5)])
        memory = peak_megabytes(large) / peak_megabytes(small)
        row(name, f"{time:.1f}×", f"{memory:.1f}×", verdict("12×", max(time, memory) <= 12))


if __name__ == "__main__":
    adult = training_rows(flk.datasets.load_adult())
    speed(*adult)
    growth(*adult)
