"""Any table or list, read and written."""
