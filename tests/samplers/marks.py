import pytest


def slow(*cases):
    """For cases that compile a kernel of their own."""
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]
