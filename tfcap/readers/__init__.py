"""Users' tables, data sets and photos. No TensorFlow."""
