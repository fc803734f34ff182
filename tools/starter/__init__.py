"""The starter model's training texts, and its packaging."""
