"""Compiled code: random streams, rewards, policies, the round loop and the limit's solvers."""

# Raise this when a change moves any value that a kernel returns: stored results of one revision
# are never merged with those of another. tests/test_golden.py notices such a change.
REVISION = 1
