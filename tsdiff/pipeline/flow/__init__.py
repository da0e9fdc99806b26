"""A sweep as a Prefect flow."""

import os

# Prefect's client reports home as it is imported, so this comes before any module here.
os.environ.setdefault("DO_NOT_TRACK", "1")
