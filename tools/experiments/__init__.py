"""The data and the figures of the experiments that tools/run_experiment.py runs."""
