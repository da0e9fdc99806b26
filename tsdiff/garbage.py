"""Python's collector, in the processes that tsdiff owns. A caller's own process is left alone."""

import atexit
import gc


def collect_seldom() -> None:
    """Imports and compilation make millions of lasting objects, which each full pass revisits."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # The passes at exit took half a second.
