"""Poisson counts."""

from tsdiff.kernels.rewards.alias import counts

build = counts
