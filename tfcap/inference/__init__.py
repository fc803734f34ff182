"""The `caption` and `export` jobs."""
