"""Comparisons in standard errors."""

import math

# A correct program fails one such check in 16,000.
ALLOWED = 4


def errors_apart(value, se, truth, truth_se=0.0):
    return abs(float(value) - float(truth)) / math.hypot(se, truth_se)


def regret_apart(result, truth, truth_se=0.0):
    end = result.isel(time=-1)
    return errors_apart(end.regret_mean, end.regret_se, truth, truth_se)


def regrets_apart(first, second):
    end = second.isel(time=-1)
    return regret_apart(first, end.regret_mean, end.regret_se)
