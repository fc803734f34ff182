"""Named arrays as a NumPy archive: checksummed, and free of pickle and code."""

import io
import zipfile
from collections.abc import Iterable, Mapping

import numpy as np

from tfcap.errors import TfcapError
from tfcap.storage import files
from tfcap.storage.files import Location


class DamagedError(TfcapError):
    """All of the file at the given path was read, and it is not what was written."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged. {files.RESTORE}"


def write(path: Location, arrays: Mapping[str, np.ndarray]) -> None:
    """Writes `arrays` whole or not at all."""
    with files.replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read(path: Location, required: Iterable[str] = ()) -> dict[str, np.ndarray]:
    """Returns all the arrays. Raises `DamagedError` only if the bytes themselves are wrong."""
    # zipfile reports some failed reads as damage, and some damage as an OSError. So it gets bytes.
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise TfcapError(f"{path} is missing. {files.RESTORE}") from None
    except OSError as error:
        raise TfcapError(
            f"{path} could not be read ({error.strerror or error}), and is left as it is. "
            "Run the same command again once it can be read."
        ) from error
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # NumPy alone skips the checksum where a damaged header makes it stop early.
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(
                    io.BytesIO(archive.read(name)), allow_pickle=False
                )
                for name in archive.namelist()
            }
    except MemoryError:
        raise
    except Exception:  # zipfile raises errors of many types on damaged files.
        raise DamagedError(path) from None
    if not arrays.keys() >= set(required):
        raise DamagedError(path)
    return arrays
