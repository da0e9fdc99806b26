"""tsdiff against other ways to do the same work. Run `python -m benchmarks --help`."""
