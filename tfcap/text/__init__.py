"""Words and vocabularies. No TensorFlow."""
