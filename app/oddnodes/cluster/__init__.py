"""One job spread over a Dask cluster. Nothing else knows Dask."""
