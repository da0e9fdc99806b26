"""Each module has `run(quick) -> Report`."""
