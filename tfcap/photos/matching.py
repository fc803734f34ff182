"""Which photo an entry of another file is about, when the two spell its path differently."""

import array
import filecmp
import functools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from tfcap.photos.folders import SUFFIXES
from tfcap.photos.ids import by_identity, identity
from tfcap.storage.index import Index
from tfcap.storage.lazy import Mapped

_Ending = tuple[str, ...]
_Spelling = Callable[[_Ending], _Ending]

# Every camera's card has folders such as DCIM/100CANON, so they tell no photos apart.
_CAMERA = re.compile(r"[1-9]\d\d[a-z_][a-z\d_]{4}")
_DATE = re.compile(
    r"(?<!\d)(?:19|20)\d\d(?:[-_. ]?\d\d){0,2}(?!\d)|(?<![a-z])(?:january|february|march|april|may"
    r"|june|july|august|september|october|november|december)(?![a-z])"
)


class Place(NamedTuple):
    """A photo's path, and how many of its folders were written. The others are only supposed."""

    path: PurePath
    written: int

    @classmethod
    def of(cls, path: Path, root: Path) -> Place:
        """`root` is the folder in which the path was taken to start."""
        whole, start = identity(path), identity(root).parts
        supposed = len(start) if whole.parts[: len(start)] == start else 1
        return cls(whole, len(whole.parts) - supposed - 1)

    def folders(self) -> list[str]:
        """Returns the written folders from the photo upwards, without DCIM or a Windows drive."""
        names = _folded(self.path.parts[-2::-1][: self.written])
        return [name for name in names if name != "dcim" and not name.endswith(":")]


class Match(NamedTuple):
    """The numbers of the entries that are nearest to a photo, and whether it gets the only one.

    `elsewhere` says that the nearest entry is for a photo of that name in another folder.
    """

    entries: Sequence[int] = ()
    sure: bool = False
    elsewhere: bool = False


class Listing[T]:
    """Values by a photo's path, whose extension may be missing.

    A photo gets the entry whose path has the longest ending in common with its own, from the whole
    path down to the file name. If another entry or another photo has that ending too, letter case
    must decide, or it gets none. Nor does it get an entry for another folder.
    """

    def __init__(self, entries: Sequence[tuple[Place, T]]) -> None:
        self.entries = entries
        self._entry_of = array.array("i")  # The entry of each ending.
        for number, (place, _) in enumerate(entries):
            self._entry_of.extend([number] * len(place.path.parts))
        self._index = functools.cache(self._indexed)

    def sample(self) -> str:
        """Returns one entry's path as it was written, for a message."""
        return self.spelling(0) if self.entries else ""

    def spelling(self, number: int) -> str:
        place, _ = self.entries[number]
        whole = place.path.is_absolute() and place.written + 2 == len(place.path.parts)
        return str(place.path if whole else PurePath(*place.path.parts[-place.written - 1 :]))

    def each(self, photos: Sequence[Path], root: Path = Path()) -> Iterator[T | None]:
        """Yields each photo's value, or None."""
        for match in self.fits(photos, root):
            yield self.entries[match.entries[0]][1] if match.sure else None

    def fits(self, photos: Sequence[Path], root: Path = Path()) -> Iterator[Match]:
        """Yields each photo's match. `root` is where the paths of absent photos start."""
        uses = functools.cache(functools.partial(self._uses, photos))
        for photo in photos:
            endings = _endings(identity(photo))
            ending = next((one for one in endings if self._index(_folded)[_folded(one)]), None)
            if ending is None:
                yield Match()
                continue
            for spell in (_folded, tuple):
                positions = self._index(spell)[spell(ending)]
                if len(positions) == 1 and uses(spell)[positions[0]] == 1:
                    number = self._entry_of[positions[0]]
                    elsewhere = _is_elsewhere(self.entries[number][0], photo, root)
                    yield Match([number], not elsewhere, elsewhere)
                    break
            else:
                candidates = self._index(_folded)[_folded(ending)]
                yield Match(Mapped(self._entry_of.__getitem__, candidates))

    def unreached(self, photos: Sequence[Path], wanted: Callable[[T], object]) -> Iterator[int]:
        """Yields the wanted entries that no photo gets, but not those for photos outside the job.

        Such a photo lies where its entry points, or has moved as the job's own photos have.
        """
        reached, moves = bytearray(len(self.entries)), defaultdict(set)
        for photo, match in zip(photos, self.fits(photos), strict=True):
            if match.sure:
                reached[match.entries[0]] = True
                old, new = self.entries[match.entries[0]][0].path.parent, identity(photo).parent
                while old.name and old.name.casefold() == new.name.casefold():
                    old, new = old.parent, new.parent
                moves[old].add(Path(new))
        asked = Index(map(identity, photos))

        @functools.cache
        def others(folder: PurePath, bare: bool) -> set[str]:
            moved = {
                new / folder.relative_to(old)
                for old in (folder, *folder.parents)
                for new in moves.get(old, ())
            }
            if bare:  # A table of file names may serve several folders side by side.
                moved |= {one for up in {new.parent for new in moved} for one in up.glob("*/")}
            beside = (path for one in {Path(folder), *moved} for path in one.glob("*"))
            found = (p for p in beside if p.suffix.lower() in SUFFIXES and not asked[identity(p)])
            return {name.casefold() for path in found for name in _names(identity(path))}

        for number, (place, value) in enumerate(self.entries):
            if reached[number] or not wanted(value):
                continue
            if place.path.name.casefold() not in others(place.path.parent, not place.written):
                yield number

    def _indexed(self, spell: _Spelling) -> Index:
        paths = (spell(place.path.parts) for place, _ in self.entries)
        return Index(parts[start:] for parts in paths for start in range(len(parts)))

    def _uses(self, photos: Sequence[Path], spell: _Spelling) -> bytearray:
        """Counts, up to two, the photos that have each ending."""
        index, uses = self._index(spell), bytearray(len(self._entry_of))
        for same in by_identity(photos):
            for ending in _endings(identity(photos[same[0]])):
                if positions := index[spell(ending)]:
                    uses[positions[0]] = min(2, uses[positions[0]] + 1)
        return uses


def _folded(parts: _Ending) -> _Ending:
    return (*map(str.casefold, parts),)


def _names(photo: PurePath) -> tuple[str, ...]:
    # The stem of `a.jpg.png` is the name of another photo.
    by_stem = photo.suffix and PurePath(photo.stem).suffix.lower() not in SUFFIXES
    return (photo.name, photo.stem) if by_stem else (photo.name,)


def _endings(photo: PurePath) -> Iterator[_Ending]:
    """Yields the longest first, and the file name before the stem."""
    for name in _names(photo):
        for start in range(len(photo.parts)):
            yield (*photo.parts[start:-1], name)


def _is_elsewhere(entry: Place, photo: Path, root: Path) -> bool:
    """Whether the entry is for another photo: by the files where both exist, else by folders."""
    if entry.path == identity(photo):
        return False
    if not os.path.isfile(photo):  # noqa: PTH113 - `Path` raises for a name that is too long.
        return _contradict(entry, Place.of(photo, root))
    for own in _own_photos(entry, identity(photo)):
        if own.is_absolute() and os.path.isfile(own):  # noqa: PTH113
            try:
                return own != identity(photo) and not filecmp.cmp(own, photo, shallow=False)
            except OSError:
                return True
    return _contradict(entry, Place.of(photo, Path(identity(photo).anchor)))


def _own_photos(entry: Place, photo: PurePath) -> Iterator[PurePath]:
    """Yields where the entry points, and then its other folders put in the place of the photo's."""
    yield from (entry.path, own := entry.path.parent / photo.name)
    for depth in range(min(entry.written, len(photo.parts) - 2) + 1, 1, -1):
        if (beside := PurePath(*photo.parts[:-depth], *own.parts[-depth:])) != photo:
            yield beside


def _contradict(one: Place, other: Place) -> bool:
    """A moved folder keeps its name. Those above it may differ, unless they are two dates."""
    agreed = False
    for ours, theirs in zip(one.folders(), other.folders(), strict=False):
        if ours != theirs:
            dates = [set(_DATE.findall(name)) for name in (ours, theirs)]
            return not agreed or not (dates[0] <= dates[1] or dates[1] <= dates[0])
        agreed = agreed or not _CAMERA.fullmatch(ours)
    return False
