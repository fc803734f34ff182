"""The types that travel between folders."""
