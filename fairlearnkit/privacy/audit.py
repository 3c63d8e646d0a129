"""The privacy that a mechanism really has, found by trying every pair of neighbouring tables.

    loss = max over neighbours S, S′ and outcomes o of  ln P(M(S) = o) − ln P(M(S′) = o)

The mechanism M is ε-differentially private at these group sizes exactly when loss ≤ ε.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairlearnkit.validation import check_sizes

MOST_TABLES = 2_000_000
ROUNDING = 1e-15  # the absolute error of a chance that was computed as 1 − p
PRECISION = 1e-12  # the relative error allowed to any other arithmetic
TRUSTED = 1e-6  # from here up, rounding moves the logarithm of a chance by less than 1e-9


@dataclass(frozen=True, eq=False)
class Audit:
    """`outcome` is e^loss times as likely on `table` as on `neighbour`, and no pair is worse.

    `exact` is False if some chances were too near 0 or 1 to compare: a worse pair may then hide
    among them, and `loss` is a lower bound.
    """

    loss: float
    table: np.ndarray
    neighbour: np.ndarray
    outcome: str | int
    exact: bool


def audit_privacy(
    mechanism: Callable[[np.ndarray], ArrayLike], sizes: tuple[int, int], *, log: bool = False
) -> Audit:
    """The largest privacy loss over all neighbouring tables, and a pair that reaches it.

    Rounding counts in the mechanism's favour, so `loss <= epsilon` needs no tolerance.

    Parameters
    ----------
    mechanism : maps tables shaped (n, 2, 2) to the chance that each is rejected, shaped (n,), or
        to the chance of every outcome, shaped (n, outcomes). Chances are computed, not sampled.
    sizes : the public column totals (N₁, N₀).
    log : True if it gives the logarithm of every outcome's chance. The audit is then exact in
        the far tails too; without it, a loss above 20 may be reported as infinite.

    >>> def lopsided(tables):
    ...     return np.where(tables[:, 0, 0] >= 3, 0.9, 0.6)
    >>> audit = audit_privacy(lopsided, (5, 5))
    >>> round(float(np.exp(audit.loss)), 6), audit.outcome, audit.table[0], audit.neighbour[0]
    (4.0, 'accept', array([2, 0]), array([3, 0]))
    """
    if not callable(mechanism):
        raise ValueError(f"mechanism must be a function from tables to chances; got {mechanism!r}.")
    tables = every_table(sizes)
    stack = tables.reshape(-1, 2, 2).astype(float)
    answer = mechanism(stack)
    chances = _as_chances(answer, len(stack), log).reshape(*tables.shape[:2], -1)
    low, high = _log_bounds(chances, log)

    worst = []
    fewer, more, same = slice(None, -1), slice(1, None), slice(None)
    for pair in ((fewer, same), (more, same)), ((same, fewer), (same, more)):  # a or b moves by 1
        for here, there in pair, pair[::-1]:
            with np.errstate(invalid="ignore"):
                loss = low[here] - high[there]
            loss[np.isnan(loss)] = 0  # an outcome that neither table can give
            if not log:
                loss[(chances[here] >= TRUSTED) & (chances[there] == 0)] = np.inf
            a, b, outcome = np.unravel_index(loss.argmax(), loss.shape)
            worst.append((loss.max(), tables[here][a, b], tables[there][a, b], int(outcome)))
    largest, table, neighbour, column = max(worst, key=lambda found: found[0])
    name = ("reject", "accept")[column] if np.ndim(answer) == 1 else column
    exact = bool(log or chances.min() >= TRUSTED or largest == np.inf)
    return Audit(max(float(largest), 0.0), table.copy(), neighbour.copy(), name, exact)


def every_table(sizes: Any) -> np.ndarray:
    """All tables with these column totals, shaped (N₁ + 1, N₀ + 1, 2, 2) and indexed by a, b."""
    n1, n0 = check_sizes(sizes)
    if (n1 + 1) * (n0 + 1) > MOST_TABLES:
        raise ValueError(f"sizes={sizes!r} give over {MOST_TABLES:,} tables: audit smaller groups.")
    first_row = np.moveaxis(np.indices((n1 + 1, n0 + 1)), 0, -1)
    return np.stack([first_row, (n1, n0) - first_row], axis=-2)


def _as_chances(answer: Any, n: int, log: bool) -> np.ndarray:
    """What the mechanism returned, with a row for each table and a column for each outcome."""
    try:
        values = np.asarray(answer, dtype=float)
    except (TypeError, ValueError):
        raise ValueError("mechanism must return chances, not the result of a test.") from None
    if values.shape == (n,) and not log:
        values = np.column_stack([values, 1 - values])
    if values.ndim != 2 or len(values) != n:
        raise ValueError(
            f"mechanism must return shape {'' if log else f'({n},) or '}({n}, outcomes) for {n} "
            f"tables, not {values.shape}. If your f takes one table, audit "
            "lambda tables: [f(table) for table in tables]."
        )
    chances = np.exp(np.minimum(values, 1)) if log else values
    if not (chances.min() >= -PRECISION and np.allclose(chances.sum(axis=1), 1)):
        raise ValueError("mechanism must return chances from 0 to 1 that sum to 1 over outcomes.")
    return values if log else np.maximum(values, 0)


def _log_bounds(chances: np.ndarray, log: bool) -> tuple[np.ndarray, np.ndarray]:
    """The least and the most that each log chance can have been before it was rounded."""
    if log:
        return chances * (1 + PRECISION) - PRECISION, chances
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(chances - ROUNDING, 0)) - PRECISION, np.log(chances + ROUNDING)
