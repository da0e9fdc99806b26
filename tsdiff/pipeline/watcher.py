"""How a run tells a terminal or a UI what it is doing."""

from typing import NamedTuple, Protocol


class Progress(NamedTuple):
    cells: int
    done: int
    failed: int
    # Of this run's estimated work, from 0 to 1.
    fraction: float
    # None until some work has been timed.
    seconds_left: float | None
    cores: int
    compiling: bool


class Failure(NamedTuple):
    # Such as "gamma = 0.25, delta = 2".
    cell: str
    cause: str


class Watcher(Protocol):
    """The dispatch loop calls these, so they must not block."""

    def progress(self, progress: Progress) -> None:
        """Called a few times a second, and once at the end."""

    def failure(self, failure: Failure) -> None:
        """Called once for each cell that is given up."""


class Unwatched:
    def progress(self, progress: Progress) -> None:
        pass

    def failure(self, failure: Failure) -> None:
        pass
