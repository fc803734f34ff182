"""SmolVLM's files: its published weights, and tfcap's own settings for it. No TensorFlow."""

from pathlib import Path

from tfcap.schema.backbones import DEFAULT_WEIGHTS, SMOLVLM
from tfcap.vision import model_files

_FOLDER = Path(__file__).parents[1] / SMOLVLM
# Words that end no sentence, an empty line, and then all the others.
WORDS = _FOLDER / "words.txt"
CALIBRATION = _FOLDER / "calibration.json"
TOKENIZER = "tokenizer.json"


def fetch(weights: str | None = None) -> str:
    """Downloads what is missing of a folder or Hugging Face name, and returns its exact name."""
    source = weights or DEFAULT_WEIGHTS[SMOLVLM]
    for file in (model_files.CONFIG, model_files.WEIGHTS, TOKENIZER):
        model_files.locate(source, file, "smolvlm_weights")
    return model_files.exact(source)
