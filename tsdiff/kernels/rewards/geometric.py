"""The failures before the first success."""

from tsdiff.kernels.rewards.alias import counts

build = counts
