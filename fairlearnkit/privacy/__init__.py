"""Differentially private χ² tests. A guide to reading it:

After lesson   The idea                                 The machinery, which can wait
09             membership.py, response.py, laplace.py
10             statistic.py, testing.py                 options.py, noisy_counts.py
11             mechanisms.py                            audit.py
12             power.py, type_ii.py                     calibration.py, sums.py
13             multiple.py                              boundary.py

testing.py can be read early if you take `calibrate` on trust. It gives a test with a `threshold`,
a `pvalue` function and `noisy.release`, which draws the noisy statistic.
"""
