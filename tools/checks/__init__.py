"""Measurements against references and public data, which are too large for the tests."""
