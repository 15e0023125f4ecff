"""Batches of work, in order, over threads, forked processes or a Dask cluster."""
