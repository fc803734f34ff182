"""Pretrained weights in safetensors form, from Hugging Face or a folder."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.schema.run_info import Pretrained
from tfcap.storage import files
from tfcap.vision import model_files


class Checkpoint:
    """Hands out tensors by name, and fingerprints those that were asked for.

    Attributes:
        source: Where they are: an absolute folder, or `NAME@COMMIT` on Hugging Face.
    """

    def __init__(self, source: str) -> None:
        """Opens `source`: a folder, or a Hugging Face name that is downloaded once."""
        config = model_files.locate(source, model_files.CONFIG)
        self.source = model_files.exact(source)
        self._path = self.file(model_files.WEIGHTS)
        try:
            self.config: dict[str, Any] = json.loads(config.read_bytes())
            self._names = set(self._opened().keys())
        except (ValueError, safetensors.SafetensorError) as error:
            raise TfcapError(
                f"The weights in {self._path.parent} are damaged ({error}). Download them again."
            ) from None
        self._samples: dict[str, bytes] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> np.ndarray:
        return self.stored(name).astype(np.float32, copy=False)

    def stored(self, name: str) -> np.ndarray:
        """Returns a tensor in the file's own dtype."""
        if name not in self:
            raise TfcapError(
                f"{self.source} has no tensor '{name}', so it holds another kind of model. "
                "Choose the --backbone that these weights belong to."
            )
        tensor = self._opened().get_tensor(name)
        # Training changes every tensor throughout, so a sample tells two sets of weights apart.
        sample = tensor.reshape(-1)[:: max(1, tensor.size // 256)]
        self._samples[name] = sample.astype(np.float32).tobytes()
        return tensor

    def _opened(self) -> safetensors.safe_open:
        """Kept open, the mapped file would count towards the process's memory."""
        return safetensors.safe_open(self._path, framework="numpy")

    def file(self, name: str) -> Path:
        """Returns one of the model's files."""
        return model_files.locate(self.source, name)

    def fingerprint(self) -> str:
        """Identifies the tensors read so far, wherever they were kept."""
        return files.digest(*(self._samples[name] for name in sorted(self._samples)))

    def identify(self, stored: Pretrained | None) -> Pretrained:
        """Names the tensors read so far, which must be those that a run has `stored`, if any."""
        if stored and stored.fingerprint != self.fingerprint():
            raise TfcapError(
                f"{self.source} holds other weights than the model was trained with. Restore them."
            )
        return Pretrained(self.source, self.fingerprint())


def constant(value: np.ndarray | tf.Tensor) -> Callable[..., tf.Tensor]:
    """Returns a Keras initializer that gives `value` once and then lets go of it."""
    pending = [value]
    return lambda shape, dtype: tf.cast(pending.pop(), dtype)
