"""Classification under fairness constraints. A guide to reading it:

After lesson   The idea                      The machinery, which can wait
01             metrics.py, report.py         intervals.py, decisions.py
02             prejudice.py                  logistic.py, base.py
03, 04         proxy.py, convex_concave.py   covariance.py, fast_route.py
05, 06         rules.py, subgradient.py      constraints.py, mixture.py, meta.py
07             individual_game.py            individual.py
08             frontier.py                   progress_bar.py
"""
