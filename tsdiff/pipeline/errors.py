"""What goes wrong in a sweep, in words for its user."""


class SweepError(RuntimeError):
    """A sweep that did not finish. What it computed is kept; the command line exits with 1."""


def cause_of(error: BaseException) -> str:
    text = " ".join(str(error).split())[:300]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
