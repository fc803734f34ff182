"""The photos that results name: what to call them, where they lie now, and small copies."""

import base64
import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from tfcap.errors import TfcapError
from tfcap.photos.ids import locate
from tfcap.photos.images import UnreadableImageError, decode, read_bytes
from tfcap.tables.formulas import unguard

# The start of a path that tells of the machine: `/home/`, `C:\Users\`, `\\server\`, `../`.
_TOP = re.compile(r"(?:[A-Za-z]:|\.\.)?[/\\]+(?:[^/\\]+[/\\])?")
# A folder that lies in one of these is named after a user or a disk.
_ABOVE_USERS = ("home", "users", "media", "volumes")
_QUALITY = 72


class Thumbnail(NamedTuple):
    """A JPEG without metadata, as a `data:` URL."""

    url: str
    width: int
    height: int


class Photos:
    """The photos of one file of results."""

    def __init__(self, results: Path, spellings: Iterable[str], folder: Path | None = None) -> None:
        """`spellings` are the rows' paths. `folder` is where the user says the photos are."""
        if folder and not folder.is_dir():
            raise TfcapError(f"{folder} is not a folder. Give --images the folder of the photos.")
        self._folder, self._roots = folder, (Path(), results.parent)
        groups = defaultdict(list)
        for spelling in spellings:
            groups[_top(spelling)].append(spelling)
        self._shared = {top: _shared_folder(group) for top, group in groups.items()}
        self._uses = Counter(_parts(one)[-1] for group in groups.values() for one in set(group))

    def name(self, spelling: str) -> str:
        """Cuts an absolute path down to its file name, as the page gets forwarded.

        The photo's own folder stays where it is all that the rows differ in, or the name recurs.
        """
        if not (top := _top(spelling)):
            return spelling
        *folders, name = _parts(spelling[len(top) :])
        below = len(_parts(spelling[len(self._shared[top]) :])) - 1
        distinguishes = below == 1 or (below and self._uses[name] > 1)
        if distinguishes and len(folders) > 1 and folders[-2].lower() not in _ABOVE_USERS:
            return spelling[-len(folders[-1]) - len(name) - 1 :]
        return name

    def thumbnail(self, spelling: str, size: int) -> Thumbnail | None:
        """Returns None if there is no such photo."""
        for path in self._candidates(spelling):
            try:
                image = Image.fromarray(decode(read_bytes(path), size))
            except UnreadableImageError:
                continue
            image.thumbnail((size, size))
            image.save(encoded := io.BytesIO(), "JPEG", quality=_QUALITY, optimize=True)
            url = "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()
            return Thumbnail(url, *image.size)
        return None

    def files(self, spelling: str) -> list[Path]:
        """Returns each different file that the row may mean. With a folder, they lie in that."""
        found = {
            os.path.realpath(path): path
            for path in reversed(list(self._candidates(spelling, elsewhere=not self._folder)))
            if os.path.isfile(path)  # noqa: PTH113  `Path.is_file` raises without permission.
        }
        return list(reversed(found.values()))

    def _candidates(self, spelling: str, elsewhere: bool = True) -> Iterator[Path]:
        if self._folder:
            # Only shared folders may be dropped, or `2023/a.jpg` could show `2024/a.jpg`.
            shared = self._shared[_top(spelling)]
            above = [part for part in _parts(shared) if part not in ("", "..")]
            for start in range(len(above) + 1):
                yield locate(self._folder, "/".join([*above[start:], spelling[len(shared) :]]))
        for root in self._roots if elsewhere else ():
            yield from dict.fromkeys([root / spelling, locate(root, unguard(spelling))])


def _parts(spelling: str) -> list[str]:
    return re.split(r"[/\\]", spelling)


def _top(spelling: str) -> str:
    found = _TOP.match(spelling)
    return found[0] if found else ""


def _shared_folder(spellings: list[str]) -> str:
    # As text, since `commonpath` knows only this system's separator.
    start = os.path.commonprefix(spellings)  # noqa: RUF071
    return start[: max(start.rfind("/"), start.rfind("\\")) + 1]
