"""Keras layers that serve both teacher forcing and stepwise decoding."""
