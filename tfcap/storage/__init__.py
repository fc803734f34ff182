"""Files, remote stores, journals and sequences on disk."""
