"""Any sweep, from a form in Prefect's UI. The entrypoint is flows/sweep.py:sweep."""

from tsdiff.pipeline.flow.deployable import sweep

__all__ = ["sweep"]
