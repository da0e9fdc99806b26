"""Engines turn settings into a kernel's arguments, and run it on a range of replicates."""
