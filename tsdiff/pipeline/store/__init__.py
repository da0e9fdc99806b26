"""The store: blocks under _tsdiff/ are the record, and the Zarr datasets are derived from them."""
