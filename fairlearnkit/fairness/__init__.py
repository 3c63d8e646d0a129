"""Measures of fairness, and classifiers under fairness constraints. Read them in this order.

    metrics, report    rates from the confusion counts, with their gaps, ratios and intervals
    prejudice          a penalty on mutual information (Kamishima et al.)
    covariance         bounds on covariances (Zafar et al.)
    meta               bounds on the rates themselves (Celis et al.)
    thresholds         the same bounds, on scores that you already have (Hardt et al.)
    individual         equal rates for every person, over many tasks (Kearns et al.)
    frontier           accuracy against the gap, cross-validated

intervals and pearson say how sure a report is. base, estimator, decisions, logistic and
cross_fitting hold what the classifiers share.
"""
