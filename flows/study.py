"""A spec from specs/, or from $TSDIFF_SPECS, by name. The entrypoint is flows/study.py:study."""

from tsdiff.pipeline.flow.deployable import study

__all__ = ["study"]
