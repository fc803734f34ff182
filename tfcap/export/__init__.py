"""The SavedModel, with all that it must do in the graph."""
