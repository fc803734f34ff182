"""Starting TensorFlow, and choosing its arithmetic and threads."""
