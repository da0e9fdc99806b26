"""The headline experiments as an expert would write them, each specialised to its model.

Gaussian TS has unit deviations and a prior of mean 0, and draws one normal for the difference
of two arms. Beta–Bernoulli has a uniform prior. The SDE has b = 1 and takes Euler steps. None of
them records anything but the final regret.
"""
