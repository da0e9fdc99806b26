"""The failures before `successes` successes, which need not be a whole number."""

from tsdiff.kernels.rewards.alias import counts

build = counts
