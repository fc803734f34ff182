"""Saving and restoring Keras variables by name, with a note in JSON."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import keras
import msgspec
import numpy as np

from tfcap.errors import TfcapError, some
from tfcap.storage import npz
from tfcap.storage.files import Location

Variables = Mapping[str, keras.Variable]

_NOTE = "note"


def by_path(prefix: str, variables: Iterable[keras.Variable]) -> dict[str, keras.Variable]:
    """Names variables by their layers, which every model here names itself."""
    named: dict[str, keras.Variable] = {}
    for variable in variables:
        if named.setdefault(f"{prefix}/{variable.path}", variable) is not variable:
            raise ValueError(f"Two variables are called {variable.path}.")
    return named


def save(
    path: Location, variables: Mapping[str, keras.Variable | np.ndarray], note: object
) -> None:
    """Writes `variables`, and `note` as JSON, whole or not at all."""
    arrays = {name: np.asarray(variable) for name, variable in variables.items()}
    arrays[_NOTE] = np.frombuffer(msgspec.json.encode(note), np.uint8)
    npz.write(path, arrays)


@dataclasses.dataclass(frozen=True)
class Archive:
    """A file that `save` wrote, read whole and checked."""

    path: Location
    arrays: dict[str, np.ndarray]
    note: Any

    @classmethod
    def read(cls, path: Location, note_type: type) -> Archive:
        arrays = npz.read(path, [_NOTE])
        try:
            note: Any = msgspec.json.decode(arrays.pop(_NOTE).tobytes(), type=note_type)
        except msgspec.DecodeError as error:
            raise TfcapError(
                f"{path} is whole, but not of a kind that this tfcap reads ({error}). "
                "Upgrade tfcap, or restore the files that were written together."
            ) from None
        return cls(path, arrays, note)

    def assign_to(self, variables: Variables) -> None:
        """Sets all of `variables`, or none unless they are just the model that was saved."""
        shapes = {name: array.shape for name, array in self.arrays.items()}
        wrong = [name for name in variables if shapes.get(name) != variables[name].shape]
        # A config with fewer layers would otherwise load, and write nonsense.
        wrong += [name for name in shapes if name.startswith("model/") and name not in variables]
        if wrong:
            raise TfcapError(
                f"{self.path} does not fit the model that config.toml describes, in {some(wrong)}. "
                "Restore the files that were written together."
            )
        for name, variable in variables.items():
            variable.assign(self.arrays[name])
