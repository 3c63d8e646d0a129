from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy.stats import laplace, norm, uniform

import fairlearnkit as flk
from fairlearnkit.privacy.audit import audit_privacy
from fairlearnkit.privacy.mechanisms import MECHANISMS

SIZES = [(1, 1), (12, 12), (4, 40), (25, 7)]


def count(tables):
    return tables[..., 0, 0]


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("epsilon", [0.1, 1, 5])
@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_every_mechanism_keeps_its_epsilon(mechanism, epsilon, sizes):
    test = partial(flk.rejection_probability, epsilon=epsilon, mechanism=mechanism)
    assert 0 < audit_privacy(test, sizes).loss <= epsilon


@pytest.mark.parametrize("sizes", [*SIZES[1:], (50, 50)])
@pytest.mark.parametrize("epsilon", [0.05, 0.1, 0.7, 1, 5])
def test_input_perturbation_keeps_its_epsilon(epsilon, sizes):
    test = partial(flk.rejection_probability, epsilon=epsilon, mechanism="input")
    assert 0 < audit_privacy(test, sizes).loss <= epsilon


@pytest.mark.parametrize("sizes", SIZES[1:])
@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_a_halved_sensitivity_is_caught(mechanism, sizes):
    score, sensitivity, boundary = MECHANISMS[mechanism]

    def test(tables, share):
        scores = score(tables[:, 0, 0], tables[:, 0, 1], *sizes, 3.84)
        return laplace.sf(boundary(3.84) - scores, scale=share * sensitivity(*sizes, 3.84) / 0.5)

    assert 0.45 < audit_privacy(partial(test, share=1), sizes).loss <= 0.5
    assert 0.9 < audit_privacy(partial(test, share=0.5), sizes).loss <= 1


@pytest.mark.parametrize("seed", range(8))
def test_the_loss_and_its_pair_match_a_plain_search(seed):
    chances = np.random.default_rng(seed).dirichlet([2, 2, 2], size=(4, 6))
    cells = list(product(range(4), range(6)))
    loss, here, there, outcome = max(
        (np.log(chances[s][o] / chances[t][o]), s, t, o)
        for s, t, o in product(cells, cells, range(3))
        if abs(s[0] - t[0]) + abs(s[1] - t[1]) == 1
    )
    audit = audit_privacy(lambda ts: [chances[int(t[0, 0]), int(t[0, 1])] for t in ts], (3, 5))
    assert audit.loss == pytest.approx(loss, abs=1e-9) and audit.exact
    assert (tuple(audit.table[0]), tuple(audit.neighbour[0])) == (here, there)
    assert audit.outcome == outcome
    assert audit.table.sum(axis=0).tolist() == audit.neighbour.sum(axis=0).tolist() == [3, 5]


@pytest.mark.parametrize("low, high, outcome", [(0.01, 0.1, "reject"), (0.9, 0.99, "accept")])
def test_both_verdicts_are_audited(low, high, outcome):
    audit = audit_privacy(lambda t: np.where(count(t) > 2, high, low), (5, 5))
    assert (audit.loss, audit.outcome) == (pytest.approx(np.log(10)), outcome)


@pytest.mark.parametrize("epsilon", [0.3, 1, 7, 20])
@pytest.mark.parametrize("tail", [laplace.sf, lambda x: 1 - laplace.cdf(x)])
def test_rounding_and_underflow_accuse_no_sound_mechanism(tail, epsilon):
    audit = audit_privacy(lambda t: tail(epsilon * (1500 - count(t))), (3000, 1))
    assert epsilon - 1e-5 < audit.loss <= epsilon
    assert not audit.exact


def test_logarithms_reach_a_loss_that_hides_in_the_tails():
    def log_chances(tables):
        x = (count(tables) - 500) / 10
        return np.column_stack([norm.logcdf(x), norm.logsf(x)])

    audit = audit_privacy(log_chances, (1000, 1), log=True)
    assert audit.exact and audit.loss == pytest.approx(norm.logsf(49.9) - norm.logsf(50))
    rounded = audit_privacy(lambda t: np.exp(log_chances(t)), (1000, 1))
    assert not rounded.exact and rounded.loss < audit.loss


def test_an_outcome_that_a_neighbour_cannot_give_is_an_infinite_loss():
    assert audit_privacy(lambda t: flk.chi2_test(t).reject, (10, 10)).loss == np.inf
    assert audit_privacy(lambda t: uniform.cdf(count(t), 2, 500), (10, 10)).loss == np.inf
    logs = np.array([[0, -np.inf], [-np.inf, 0]])
    assert audit_privacy(lambda t: logs[(count(t) > 2) * 1], (4, 4), log=True).loss == np.inf


@pytest.mark.parametrize("chance", [0, 0.05, 1])
def test_ignoring_the_data_loses_nothing(chance):
    assert audit_privacy(lambda t: np.full(len(t), chance), (3, 3)).loss == 0


@pytest.mark.parametrize(
    "mechanism, sizes, message",
    [
        ("unit_circle", (3, 3), "mechanism must be a function"),
        (count, 3, "sizes must be a pair"),
        (count, (0, 3), "sizes must be a whole number"),
        (count, (2000, 2000), "smaller groups"),
        (count, (3, 3), "chances from 0 to 1"),
        (lambda t: count(t) * np.nan, (3, 3), "chances from 0 to 1"),
        (lambda t: np.full((len(t), 2), 0.4), (3, 3), "sum to 1"),
        (lambda t: 0.5, (3, 3), "If your f takes one table"),
        (partial(flk.private_chi2_test, epsilon=1), (3, 3), "not the result of a test"),
    ],
)
def test_bad_input(mechanism, sizes, message):
    with pytest.raises(ValueError, match=message):
        audit_privacy(mechanism, sizes)
