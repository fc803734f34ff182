"""A model with its tokenizer: its inputs, its names and its captions."""
