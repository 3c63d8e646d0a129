"""How often a private test finds a real effect, and how many people that takes.

    power = Σ P(a) · P(b) · P(reject | a, b),     a ~ Binomial(N₁, p₁), b ~ Binomial(N₀, p₀)

For any margin γ > 0, splitting on whether χ² clears τ + γ bounds the type-II error:

    P(accept) ≤ P(accept | χ² > τ + γ) + P(χ² ≤ τ + γ)
                      the γ error               β
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from fairlearnkit.privacy.calibration import calibrate, check_options
from fairlearnkit.privacy.mechanisms import NoisyScore, laplace_tail
from fairlearnkit.privacy.noisy_counts import NoisyCounts
from fairlearnkit.privacy.statistic import Values, chi2, critical_value, plain
from fairlearnkit.privacy.sums import MOST_PEOPLE, likely_tables
from fairlearnkit.privacy.testing import NullRate
from fairlearnkit.validation import as_pair, check_choice, check_number, check_sizes

LEFT_OUT = 1e-12  # the most probability that a sum over an alternative's tables leaves out


def _check_rates(rates: Any) -> tuple[float, float]:
    p1, p0 = as_pair("rates", rates, "(p₁, p₀), one for each group")
    return check_number("rates", p1, 0, 1), check_number("rates", p0, 0, 1)


def _check_sizes(sizes: Any) -> tuple[int, int]:
    n1, n0 = check_sizes(sizes)
    check_number("the sum of sizes", n1 + n0, 2, MOST_PEOPLE)
    return n1, n0


def power(
    *,
    rates: tuple[float, float],
    sizes: tuple[int, int],
    epsilon: float,
    alpha: float = 0.05,
    mechanism: str = "unit_circle",
    null_rate: NullRate = None,
    calibration: str = "exact",
) -> float:
    """The chance that a study rejects independence. With equal rates it is the type-I error.

    Parameters
    ----------
    rates : (p₁, p₀), the outcome's true rate in each group
    sizes : (N₁, N₀)
    epsilon : the privacy budget, or `math.inf` for the classical test without privacy
    alpha, mechanism, null_rate, calibration : as in `private_chi2_test`

    >>> round(power(rates=(0.52, 0.48), sizes=(2000, 2000), epsilon=0.1), 2)
    0.64
    """
    private = not (isinstance(epsilon, float) and epsilon == math.inf)
    options = check_options(epsilon if private else 1, alpha, mechanism, null_rate, calibration)
    n1, n0 = _check_sizes(sizes)
    most = 600 if not private else 120 if mechanism == "input" else 250
    a, b, weight = likely_tables(_check_rates(rates), n1, n0, most, LEFT_OUT)
    if private:
        noisy, _, cutoff, _ = calibrate(n1, n0, options)
        if isinstance(noisy, NoisyCounts):
            noisy = noisy._replace(rough=True)
        reject = noisy.exceeds(a, b, cutoff)
    else:
        reject = chi2(a, b, n1, n0) > critical_value(alpha)
    return min(float((weight * reject).sum()), 1.0)


_power = power  # `sample_size` has an argument of the same name


def sample_size(
    *,
    rates: tuple[float, float],
    power: float = 0.8,
    epsilon: float,
    ratio: float = 1.0,
    **options: Any,
) -> tuple[int, int]:
    """The sizes (N₁, N₀) at which the power reaches its target, where N₁ − 1 falls short.

    Whole counts make power rise in small ripples, so a slightly smaller study may reach it too.

    Parameters
    ----------
    rates, epsilon : as in `power`
    power : the chance of finding the effect that the study should have
    ratio : N₀/N₁, such as the number of controls for each case
    **options : `alpha`, `mechanism`, `null_rate` and `calibration`, as in `private_chi2_test`

    >>> sample_size(rates=(0.6, 0.4), power=0.8, epsilon=1.0)
    (101, 101)
    """
    p1, p0 = _check_rates(rates)
    target = check_number("power", power, 0, 1 - 1e-9, strict=True)
    ratio = check_number("ratio", ratio, 1e-6, 1e6)
    if p1 == p0:
        raise ValueError(f"rates must differ, or there is no effect to find; got {rates!r}.")

    def sizes(n1: int) -> tuple[int, int]:
        return n1, max(1, round(ratio * n1))

    @cache
    def surplus(n1: int) -> float:
        if sum(sizes(n1)) > MOST_PEOPLE:
            raise ValueError(f"power={power} is out of reach: it takes billions of people.")
        reached = _power(rates=(p1, p0), sizes=sizes(n1), epsilon=epsilon, **options) if n1 else 0
        return reached - target

    # Start from the textbook size for 80% power without privacy, and double.
    low, high = 0, math.ceil(8 * (p1 * (1 - p1) + p0 * (1 - p0) / ratio) / (p1 - p0) ** 2) + 1
    while surplus(high) < 0:
        low, high = high, 2 * high
    n1 = round(brentq(lambda n: surplus(round(n)), low, high, xtol=1))
    while surplus(n1) < 0:
        n1 += 1
    while surplus(n1 - 1) >= 0:
        n1 -= 1
    return sizes(n1)


class TypeIIBound(NamedTuple):
    """The terms of the bound at a margin `gamma`: `bound` = `gamma_bound` + `beta`.

    `gamma_error` is the γ error itself, and `gamma_bound` the formula that it never exceeds.
    """

    gamma: Values
    gamma_error: Values
    gamma_bound: Values
    beta: Values
    bound: Values


def type_ii_bound(
    *,
    rates: tuple[float, float],
    sizes: tuple[int, int],
    epsilon: float,
    gamma: ArrayLike | None = None,
    alpha: float = 0.05,
    mechanism: str = "unit_circle",
    null_rate: NullRate = None,
    calibration: str = "exact",
) -> TypeIIBound:
    """Bound the type-II error at one alternative, with the cut-off c that the test really uses.

    For output perturbation τ is c, and the γ error is at most ½·exp(−γε/Δ). For the unit circle τ
    is its ellipse's, and the γ error is at most the mean, given χ² > τ + γ, of the chance that
    √(1 + γ(1 − u²)/τ) plus noise stays below c, where u = 2M/N − 1. If no likely table clears
    τ + γ, then β is 1 and the γ error is undefined (NaN).

    Parameters
    ----------
    gamma : a positive margin or an array of them; None searches a grid for the lowest bound
    mechanism : "unit_circle" or "output"
    rates, sizes, epsilon, alpha, null_rate, calibration : as in `power`

    >>> study = dict(rates=(0.52, 0.48), sizes=(8000, 8000), epsilon=0.1)
    >>> print(f"{1 - power(**study):.3f} <= {type_ii_bound(**study).bound:.3f}")
    0.001 <= 0.015
    """
    check_choice("mechanism", mechanism, ["unit_circle", "output"])
    options = check_options(epsilon, alpha, mechanism, null_rate, calibration)
    n1, n0 = _check_sizes(sizes)
    a, b, weight = likely_tables(_check_rates(rates), n1, n0, 250, LEFT_OUT)
    noisy, tau, cutoff, _ = calibrate(n1, n0, options)
    assert isinstance(noisy, NoisyScore)
    margin = chi2(a, b, n1, n0) - (cutoff if mechanism == "output" else tau)
    accept = weight * laplace_tail((noisy.score(a, b) - cutoff) / noisy.scale)
    totals, total_of = np.unique(a + b, return_inverse=True)
    u = 2 * totals / (n1 + n0) - 1

    def terms(gamma: float) -> TypeIIBound:
        gamma = check_number("gamma", gamma, strict=True)
        clear = margin > gamma
        share = np.bincount(total_of[clear], weight[clear], len(totals))
        if not share.any():
            return TypeIIBound(gamma, math.nan, math.nan, 1.0, 1.0)
        # The least score that a table beyond τ + γ can have, less the cut-off.
        lead = gamma if mechanism == "output" else np.sqrt(1 + gamma * (1 - u**2) / tau) - cutoff
        formula = (share * laplace_tail(lead / noisy.scale)).sum() / share.sum()
        beta = weight[~clear].sum() + LEFT_OUT
        return TypeIIBound(gamma, accept[clear].sum() / share.sum(), formula, beta, formula + beta)

    if gamma is None:
        grid = max(margin[weight > LEFT_OUT].max(), 1) * np.geomspace(1e-3, 1, 100)
        gamma = min(grid, key=lambda margin: terms(margin).bound)
    rows = np.vectorize(terms, otypes=[float] * 5)(np.asarray(gamma, dtype=object))
    return TypeIIBound(*map(plain, rows))
