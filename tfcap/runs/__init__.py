"""The folder of a trained model, and loading and saving it."""
