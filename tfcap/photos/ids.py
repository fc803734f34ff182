"""Which spellings of a path mean the same image, and what that image is called."""

import os
import posixpath
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath

from tfcap.errors import TfcapError, some
from tfcap.storage.index import Index
from tfcap.storage.lazy import Mapped, filtered


def locate(root: Path, spelling: str) -> Path:
    """Returns the path that `spelling` names, even if it was written on Windows."""
    return root / posixpath.normpath(spelling.replace("\\", "/"))


def identity(image: Path) -> PurePath:
    """Returns a key that is equal for all spellings of one path, without touching the file."""
    return PurePath(identity_text(image))


def identity_text(image: Path) -> str:
    """Like `identity`, and several times as fast."""
    # Not `resolve`: links to one file are different entries. macOS decomposes accents.
    return unicodedata.normalize("NFC", os.path.abspath(image))  # noqa: PTH100


def by_identity(images: Iterable[Path]) -> Sequence[Sequence[int]]:
    """Returns the positions of each image in `images`, however it is spelt."""
    return Index(os.path.normcase(identity_text(image)) for image in images).groups()


def image_ids(images: Sequence[Path], root: Path) -> list[str]:
    """Names distinct images by file name, or by their path from `root` where names clash."""
    keys = [identity_text(image) for image in images]
    return list(map(namer(keys, root), keys))


def namer(keys: Iterable[str], root: Path) -> Callable[[str], str]:
    """Like `image_ids`, for one image at a time. Each is given as its `identity_text`."""
    names, base = Index(map(os.path.basename, keys)), identity(root)

    def id_of(key: str) -> str:
        name = os.path.basename(key)  # noqa: PTH119
        return name if len(names[name]) == 1 else Path(os.path.relpath(key, base)).as_posix()

    return id_of


def spreadsheet_damage(these: Sequence[str], those: Sequence[str]) -> list[str]:
    """Returns a sentence if two unmatched ids are one number that a spreadsheet has changed."""

    def numbers(ids: Sequence[str]) -> dict[str, str]:
        # It drops leading zeros, and keeps 15 digits, be it by rounding or by cutting.
        digits = {id_: id_.lstrip("0") for id_ in ids if id_.isdecimal()}
        return {
            f"{len(bare)} {bare[:14] if len(bare) > 15 else bare}": id_
            for id_, bare in digits.items()
        }

    ours, theirs = numbers(these), numbers(those)
    for key, one in ours.items():
        if (other := theirs.get(key)) and (
            one.lstrip("0") == other.lstrip("0") or "0" in (one[-1], other[-1])
        ):
            return [
                f"{one} and {other} may be one id that a spreadsheet has rounded or stripped of "
                "zeros. Format the column as text, and enter the ids again."
            ]
    return []


def check_distinct(ids: Sequence[str], path: Path) -> None:
    """Refuses ids that occur more than once in the file `path`."""
    groups = filtered(lambda positions: len(positions) > 1, Index(ids).groups())
    repeated = Mapped(lambda positions: ids[positions[0]], groups)
    if repeated:
        raise TfcapError(f"{path} repeats these ids: {some(repeated)}. Keep one entry for each.")
