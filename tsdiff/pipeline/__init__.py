"""Sweeps: the spec, its plan, execution on Dask, the Zarr store and the Prefect flow."""
