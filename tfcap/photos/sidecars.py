"""The XMP and text files that lie beside a photo."""

import functools
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from tfcap.photos import xmp
from tfcap.photos.folders import RAW_SUFFIXES, SUFFIXES
from tfcap.photos.images import UnreadableImageError, read_bytes

# The resolution of FAT's modification times, the coarsest of any file system.
_TICK_SECONDS = 2
_JPEG = frozenset({".jpg", ".jpeg", ".jpe"})
_VIDEO = frozenset(
    {".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf"}
    | {".webm", ".wmv"}
)
# How an iPhone starts its maker note.
_IPHONE = b"Apple iOS\0"


def read_sidecars(
    photo: Path, data: bytes, warnings: list[str]
) -> Iterator[tuple[Path, list[Element]]]:
    """Yields `photo.jpg.xmp`, `photo.xmp` and `photo.nef.xmp`, in any case, with what they say.

    One that is damaged, or may be another file's, is added to `warnings`. `data` is the photo's.
    """
    try:
        siblings = _namesakes(photo)
    except OSError:
        warnings.append("The folder cannot be listed, so no sidecar was read.")
        return
    # Where Photo.jpg lies beside photo.jpg, only the case tells whose a sidecar is.
    case_matters = sum(_folded(name) == _folded(photo.name) for name in siblings) > 1
    if case_matters:
        siblings = [name for name in siblings if name.startswith(photo.stem)]
    others = [
        name
        for name in siblings
        if _folded(Path(name).stem) == _folded(photo.stem)
        and (name != photo.name if case_matters else _folded(name) != _folded(photo.name))
        # An iPhone gives a film a photo's number only if the two are one Live Photo.
        and not (_suffix(name) == ".mov" and _IPHONE in data)
    ]
    own = photo.suffix.lower()
    raws = sorted(RAW_SUFFIXES.intersection(_suffix(Path(name).stem) for name in siblings))
    for suffix in dict.fromkeys((own, "", *raws)):
        for name in siblings:
            if _folded(name) != _folded(f"{photo.stem}{suffix}.xmp"):
                continue
            if case_matters and suffix == own and not name.startswith(photo.name):
                continue
            try:
                packet = read_bytes(photo.with_name(name))
            except UnreadableImageError as error:
                warnings.append(f"The sidecar {name} was not read: {error}.")
                continue
            descriptions = xmp.parse(packet, f"The sidecar {name}", warnings)
            stated = "".join(xmp.texts(descriptions, "photoshop:SidecarForExtension")[:1])
            owner = suffix or (stated and f".{stated.lower().lstrip('.')}")
            if other := _other_owner(photo, owner, others):
                warnings.append(f"The sidecar {name} may belong to {other}, so it was not used.")
            else:
                yield photo.with_name(name), descriptions


def own_sidecar(photo: Path) -> Path:
    """Returns the sidecar to write to: the one that is read first, or else a new one.

    A new one is `photo.xmp`, the only name that Adobe's programs read, unless that could be
    another file's.
    """
    has_film = ".mov" in map(_suffix, _namesakes(photo))  # Only then does the content matter.
    for path, _ in read_sidecars(photo, read_bytes(photo) if has_film else b"", []):
        damage: list[str] = []
        xmp.parse(read_bytes(path), f"the sidecar {path.name}", damage)
        if damage:
            raise UnreadableImageError(f"the sidecar {path.name} is damaged; mend or remove it")
        return path
    return _beside(photo, ".xmp", SUFFIXES | _VIDEO | {".xmp"})


def text_file(photo: Path) -> Path:
    """Returns `photo.txt`, or `photo.jpg.txt` beside another photo of that name."""
    return _beside(photo, ".txt", SUFFIXES)


def _beside(photo: Path, suffix: str, rivals: frozenset[str]) -> Path:
    shared = any(
        _suffix(name) in rivals and _folded(Path(name).stem) == _folded(photo.stem)
        for name in _namesakes(photo)
        if name != photo.name
    )
    return photo.with_name(photo.name + suffix) if shared else photo.with_suffix(suffix)


def _other_owner(photo: Path, owner: str, others: list[str]) -> str | None:
    """Returns another file that a sidecar for the `owner` extension, if any, may describe."""
    own = photo.suffix.lower()
    if owner == own:
        return None
    if owner in RAW_SUFFIXES:
        # A camera saves a raw file with a JPEG, whereas photo.png need not be the same shot.
        candidates = (_JPEG if own in _JPEG else SUFFIXES) | (RAW_SUFFIXES - {owner, ".dng"})
    elif owner in SUFFIXES:
        candidates = frozenset({owner})
    elif owner:
        return f"{photo.stem}{owner.upper()}"
    else:
        candidates = SUFFIXES | _VIDEO
    return next((name for name in others if _suffix(name) in candidates), None)


def _namesakes(photo: Path) -> list[str]:
    return _listing(photo.parent).get(_folded(photo.stem), [])


def _suffix(name: str) -> str:
    return Path(name).suffix.lower()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _listing(folder: Path) -> dict[str, list[str]]:
    """Lists a folder once for all its photos, unless it could change within the same stamp."""
    changed = folder.stat().st_mtime
    settled = abs(time.time() - changed) > _TICK_SECONDS
    return (_list if settled else _list.__wrapped__)(folder.absolute(), changed)


@functools.lru_cache(maxsize=16)
def _list(folder: Path, changed: float) -> dict[str, list[str]]:
    """Returns the names by stem. That of `a.b.xmp` may be `a.b` or `a`."""
    names = defaultdict(list)
    for path in sorted(folder.iterdir()):
        bare = _folded(path.name).removesuffix(".xmp")
        for stem in {bare, Path(bare).stem}:
            names[stem].append(path.name)
    return dict(names)
