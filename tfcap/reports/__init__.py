"""Results as files and text for people."""
