"""Caption metrics, their intervals and paired tests. No TensorFlow."""
