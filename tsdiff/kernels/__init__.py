"""Compiled code: random streams, rewards, policies, the round loop and the limit's solvers."""

# Raise this when a change alters a stream or a method: stored results of one revision are never
# merged with those of another. tests/test_golden.py notices such a change. Rounding may differ
# within a revision, as it does between kinds of CPU.
REVISION = 1

# Replicates that run side by side: several registers, so that the processor has independent work
# while a division runs. The limit's probes and adaptive steps depend on it, so REVISION does.
WIDTH = 32
