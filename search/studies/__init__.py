"""Many runs: strategies × seeds, on local cores or a Dask cluster, with their statistics."""
