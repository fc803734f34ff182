"""The `prepare` job: from annotations and photos to records."""
