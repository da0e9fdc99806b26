"""From cells to blocks to Dask tasks, and back."""
