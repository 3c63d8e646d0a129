"""Simulated case-control studies. No real person's genotype is involved.

Each control carries SNP j with chance pⱼ. So does each case, unless the SNP is causal: then the
odds are multiplied by the odds ratio. People and SNPs are independent, so the carriers in a group
are one binomial draw, and the matrix of people × SNPs is never needed.
"""

from typing import Any, NamedTuple

import numpy as np

from fairlearnkit.validation import (
    as_generator,
    check_count,
    check_number,
    check_rate_range,
    check_sizes,
)


class Study(NamedTuple):
    """`tables` is shaped (SNPs, 2, 2): carriers over non-carriers, cases beside controls.

    `causal` holds the indices of the SNPs that matter, and `rates` every SNP's pⱼ.
    """

    tables: np.ndarray
    causal: np.ndarray
    rates: np.ndarray


def make_case_control(
    n_snps: int = 100_000,
    *,
    sizes: tuple[int, int] = (5000, 5000),
    n_causal: int = 5,
    odds_ratio: float = 1.6,
    rates: tuple[float, float] = (0.1, 0.5),
    random_state: Any = None,
) -> Study:
    """A table of counts for each SNP of a simulated study.

    Parameters
    ----------
    n_snps : the number of tables
    sizes : the numbers of cases and of controls
    n_causal, odds_ratio : how many SNPs are linked to the disease, and how strongly
    rates : the range from which each SNP's share of carriers among controls is drawn, uniformly
    random_state : a seed or a NumPy generator

    >>> study = make_case_control(1000, sizes=(300, 700), n_causal=2, random_state=0)
    >>> study.tables.shape, study.tables[0].sum(axis=0), len(study.causal)
    ((1000, 2, 2), array([300, 700]), 2)
    """
    n_snps, n_causal = check_count("n_snps", n_snps), check_count("n_causal", n_causal, low=0)
    if n_causal > n_snps:
        raise ValueError(f"n_causal={n_causal} cannot exceed n_snps={n_snps}.")
    totals, (low, high) = np.array(check_sizes(sizes)), check_rate_range("rates", rates)
    odds_ratio = check_number("odds_ratio", odds_ratio, strict=True)

    rng = as_generator("random_state", random_state)
    p = rng.uniform(low, high, n_snps)
    causal = np.sort(rng.choice(n_snps, n_causal, replace=False))
    chance = np.column_stack([p, p])
    chance[causal, 0] = odds_ratio * p[causal] / (1 - p[causal] + odds_ratio * p[causal])
    carriers = rng.binomial(totals, chance)
    return Study(np.stack([carriers, totals - carriers], axis=1), causal, p)
