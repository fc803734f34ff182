"""Region features that a detector has dumped, one NumPy file for each image."""

import io
from collections.abc import Iterable
from pathlib import Path, PurePath

import numpy as np

from tfcap.errors import TfcapError, some
from tfcap.photos.folders import find_files
from tfcap.photos.ids import identity
from tfcap.photos.images import UnreadableImageError
from tfcap.photos.matching import Listing, Place
from tfcap.schema.example import Example

_KEYS = ("feat", "features", "x")
# Records store a grid in float16.
_LARGEST = float(np.finfo(np.float16).max)


def find_regions(folder: Path, examples: Iterable[Example]) -> dict[str, Path]:
    """Returns, by id, the file that is named after an example's photo or else after its id."""
    if not folder.is_dir():
        raise TfcapError(f"{folder} is not a folder. Give the folder of .npy or .npz files.")
    dumps: dict[PurePath, Path] = {}
    for path in find_files([folder], (".npy", ".npz"), ".npy or .npz files"):
        if (other := dumps.setdefault(identity(path.with_suffix("")), path)) != path:
            raise TfcapError(f"{other} and {path} are for the same image. Keep one.")
    examples = list(examples)
    listing = Listing([(Place.of(Path(key), folder), path) for key, path in dumps.items()])
    photos = {one.id: one.image for one in examples if one.image}
    pairs = zip(photos, listing.each(list(photos.values())), strict=True)
    found = {id_: path for id_, path in pairs if path}
    taken = set(found.values())
    for example in examples:
        by_id = dumps.get(identity(folder / example.id))
        if by_id and by_id not in taken:
            found.setdefault(example.id, by_id)
    if not found:
        raise TfcapError(
            f"No file in {folder} matches any image: it has {listing.entries[0][1]}, and "
            f"the images are such as {examples[0].image or examples[0].id}. Name each file after "
            "its image's file name, stem or id, and any subfolder after the image's folder."
        )
    return found


def read_regions(path: Path) -> np.ndarray:
    """Returns float32 [regions, D]."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UnreadableImageError(f"{path} could not be read ({error.strerror})") from None
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        array = loaded if isinstance(loaded, np.ndarray) else _from_archive(loaded, path)
    except UnreadableImageError:
        raise
    except Exception as error:  # Damage surfaces as zip, zlib, EOF and value errors alike.
        raise UnreadableImageError(
            f"{path} is damaged or pickled ({type(error).__name__}); save a plain array of numbers"
        ) from None
    if array.ndim != 2 or not array.size or array.dtype.kind not in "fiu":
        raise UnreadableImageError(
            f"{path} holds {array.dtype} of shape {array.shape}, not numbers of shape (regions, D)"
        )
    if not (np.abs(array) <= _LARGEST).all():
        raise UnreadableImageError(f"{path} holds NaN, or values beyond ±{_LARGEST:,.0f}")
    return array.astype(np.float32)


def _from_archive(archive: np.lib.npyio.NpzFile, path: Path) -> np.ndarray:
    names = archive.files if len(archive.files) == 1 else [k for k in _KEYS if k in archive.files]
    if not names:
        raise UnreadableImageError(
            f"{path} has the keys {some(archive.files)}; name the features {' or '.join(_KEYS)}"
        )
    array = archive[names[0]]
    # Some dumps have a column for each region, which their count of boxes gives away.
    if "num_bbox" in archive.files and array.ndim == 2:
        boxes = archive["num_bbox"].item()
        return array.T if array.shape[0] != boxes == array.shape[1] else array
    return array
