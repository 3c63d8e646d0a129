"""Fair classification and differentially private χ² tests, small enough to read."""

from fairlearnkit import datasets, stored
from fairlearnkit.fairness.base import FairClassifier, InfeasibleError
from fairlearnkit.fairness.covariance.classifier import CovarianceClassifier
from fairlearnkit.fairness.decisions import decision_probability, disparate_treatment, scorer
from fairlearnkit.fairness.frontier import frontier
from fairlearnkit.fairness.individual.classifier import AverageIndividualFairness
from fairlearnkit.fairness.meta.classifier import MetaFairClassifier
from fairlearnkit.fairness.meta.constraints import Bound, Parity
from fairlearnkit.fairness.metrics import Metric
from fairlearnkit.fairness.prejudice import PrejudiceRemover, prejudice_index
from fairlearnkit.fairness.report import fairness_report
from fairlearnkit.fairness.thresholds import GroupThresholds
from fairlearnkit.privacy.multiple.testing import private_multiple_test
from fairlearnkit.privacy.optimal import best_private_test
from fairlearnkit.privacy.power import power, sample_size
from fairlearnkit.privacy.response import estimate_proportion, randomized_response
from fairlearnkit.privacy.statistic import chi2_statistic, chi2_test, contingency_table
from fairlearnkit.privacy.testing import private_chi2_test, rejection_probability

__all__ = [
    "AverageIndividualFairness",
    "Bound",
    "CovarianceClassifier",
    "FairClassifier",
    "GroupThresholds",
    "InfeasibleError",
    "MetaFairClassifier",
    "Metric",
    "Parity",
    "PrejudiceRemover",
    "best_private_test",
    "chi2_statistic",
    "chi2_test",
    "contingency_table",
    "datasets",
    "decision_probability",
    "disparate_treatment",
    "estimate_proportion",
    "fairness_report",
    "frontier",
    "power",
    "prejudice_index",
    "private_chi2_test",
    "private_multiple_test",
    "randomized_response",
    "rejection_probability",
    "sample_size",
    "scorer",
]

stored.install_old_homes()
