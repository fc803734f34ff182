"""The `evaluate` and `score` jobs."""
