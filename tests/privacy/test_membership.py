import numpy as np
import pytest
from scipy import stats

from fairlearnkit.privacy.membership import membership_score


def test_it_is_a_paired_t_statistic():
    rng = np.random.default_rng(0)
    people, (study, reference) = rng.integers(3, size=(4, 30)) / 2, rng.random((2, 30))
    expected = stats.ttest_rel(abs(people - reference), abs(people - study), axis=1).statistic
    assert membership_score(people, study=study, reference=reference) == pytest.approx(expected)
    assert membership_score(people[0], study=study, reference=reference) == pytest.approx(
        expected[0]
    )


def test_outsiders_are_standard_normal_and_members_lie_at_the_root_of_snps_over_people():
    rng, scores = np.random.default_rng(0), []
    for _ in range(300):
        people = rng.random((51, 800)) < 0.5
        study = people[:50].mean(axis=0)
        scores.append(membership_score(people[[0, 50]], study=study, reference=np.full(800, 0.5)))
    members, outsiders = np.transpose(scores)
    assert stats.kstest(outsiders, "norm").pvalue > 0.01
    assert members.mean() == pytest.approx(np.sqrt(800 / 50), abs=0.25)


def test_a_study_equal_to_its_reference_tells_nothing():
    assert membership_score([0, 1], study=[0.2, 0.3], reference=[0.2, 0.3]) == 0


@pytest.mark.parametrize(
    "genotypes, message",
    [
        ([0, 1, 1], "same SNPs"),
        ([0, 2], "halve allele counts"),
        ([0, np.nan], "genotypes holds a number that is missing"),
        (1, "two or more SNPs"),
        (["AA", "AG"], "genotypes must hold numbers"),
    ],
)
def test_bad_input(genotypes, message):
    with pytest.raises(ValueError, match=message):
        membership_score(genotypes, study=[0.2, 0.4], reference=[0.3, 0.3])
