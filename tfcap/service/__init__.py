"""The HTTP service of `tfcap serve`."""
