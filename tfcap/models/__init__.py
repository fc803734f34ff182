"""The architectures, and the run directory that stores a trained one."""
