"""The successes in `trials` trials."""

from tsdiff.kernels.rewards.alias import counts

build = counts
