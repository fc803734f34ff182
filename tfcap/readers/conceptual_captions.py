"""Conceptual Captions' TSV: caption and URL, and in Image Labels also labels, MIDs and scores."""

import logging
import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import msgspec
import numpy as np

from tfcap import limits
from tfcap.errors import TfcapError
from tfcap.photos.folders import SUFFIXES, walk
from tfcap.photos.ids import by_identity, identity_text
from tfcap.readers import headerless
from tfcap.schema.example import Example
from tfcap.storage.index import Index
from tfcap.storage.lazy import Mapped, Spool
from tfcap.tables.fields import parse_name, tidy_captions
from tfcap.tables.text import placed, read_json, read_lines

_log = logging.getLogger(__name__)

_URL = re.compile(r"https?://\S", re.IGNORECASE)
# The published files have no header, but img2dataset has its users add one.
_HEADER = re.compile(r"caption\t(?:image_)?url(?:\tlabels\tmids\t\w+)?", re.IGNORECASE)
_START = re.compile(rf'{_HEADER.pattern}\s*$|[^\t]*\t *"?https?://', re.IGNORECASE)
_LAYOUT = "a caption and a URL, and perhaps labels, MIDs and scores, with tabs between them"
_NO_ROW = -1
# A URL, captions and objects.
_Line = tuple[str, tuple[str, ...], tuple[str, ...]]


def is_tsv(path: Path) -> bool:
    """Whether the file starts with a caption, a tab and a URL."""
    return path.suffix.lower() in (".tsv", ".txt") and headerless.has_rows_like(path, _START)


def read(path: Path, root: Path) -> Iterator[Example]:
    """Yields an example for each row. Its image is None if `root` has no photo for it."""
    rows = Rows(path)
    # Some downloaders leave their files without an extension.
    photos = Spool(walk(root, {*SUFFIXES, ""}) if root.is_dir() else ())
    found = rows.numbers(photos)
    indices = np.full(len(rows.examples), -1)
    indices[found[found != _NO_ROW]] = np.flatnonzero(found != _NO_ROW)
    for example, index in zip(rows.examples, indices, strict=True):
        yield msgspec.structs.replace(example, image=photos[index] if index >= 0 else None)


class Rows:
    """The file's rows, as examples without images whose ids count from 0."""

    def __init__(self, path: Path) -> None:
        self._path = path
        lines = Spool(self._lines())

        def example(row: int) -> Example:
            _, captions, objects = lines[row]
            return Example(str(row), captions=captions, objects=objects)

        self.examples = Mapped(example, range(len(lines)))
        self._urls: Sequence[str] = Mapped(lambda line: line[0], lines)

    @cached_property
    def _by_name(self) -> Index:
        return Index(unquote(re.split("[?#]", url)[0].split("/")[-1]) for url in self._urls)

    @cached_property
    def _by_checksum(self) -> Index:
        return Index(map(_checksum, self._urls))

    def sample(self) -> str:
        """Returns the first row's names, for a message."""
        return f"{self._urls[0]} (row 0)"

    def each(self, photos: Sequence[Path], root: Path) -> Iterator[Example | None]:
        """Yields each photo's row, or None."""
        return (None if row == _NO_ROW else self.examples[row] for row in self.numbers(photos))

    def numbers(self, photos: Sequence[Path]) -> np.ndarray:
        """Returns each photo's row number, by the naming scheme that fits the most photos."""
        groups = by_identity(photos)
        distinct = Mapped(lambda indices: Path(identity_text(photos[indices[0]])), groups)
        # Schemes are never mixed, since one URL's `7.jpg` is another row's number.
        schemes = (self._named, self._summed, self._numbered)
        tried = (scheme(photo) for photo in distinct for scheme in schemes)
        fits = np.fromiter((_NO_ROW if row is None else row for row in tried), np.int32)
        choices = [_one_each(rows) for rows in fits.reshape(-1, len(schemes)).T]
        best = np.argmax([np.count_nonzero(rows != _NO_ROW) for rows in choices])
        if schemes[best] == self._numbered:
            self._check_numbering(distinct, choices[best])
        numbers = np.empty(len(photos), np.int32)
        for indices, row in zip(groups, choices[best], strict=True):
            for index in indices:
                numbers[index] = row
        return numbers

    def _lines(self) -> Iterator[_Line]:
        begun = False
        for number, line in enumerate(read_lines(self._path), 1):
            # Not stripped, since an empty caption leaves a tab at the start.
            if line.strip() and (begun or not _HEADER.fullmatch(line.strip())):
                with placed(f"{self._path}, line {number}"):
                    parsed, begun = self._parse(line.rstrip("\n")), True
                yield parsed

    @staticmethod
    def _parse(line: str) -> _Line:
        caption, *rest = headerless.cells(line)
        if not rest or not _URL.match(rest[0]):
            raise TfcapError(f"{line[:60]!r} is not {_LAYOUT}. Correct or remove that line.")
        url, labels, _, scores = [*rest, "", "", ""][:4]
        names = [parse_name(name) for name in labels.split(",")]
        limits.LABELS.check(len(names), "the row")
        try:
            ranks = [-float(score) for score in scores.split(",") if score]
        except ValueError:
            raise TfcapError(
                f"the scores {scores[:60]!r} are not numbers. A line needs {_LAYOUT}."
            ) from None
        if len(ranks) == len(names):  # A label that holds a comma breaks the pairing.
            names = [names[n] for n in sorted(range(len(names)), key=ranks.__getitem__)]
        return url, tidy_captions([caption]), tuple(dict.fromkeys(filter(None, names)))

    def _named(self, photo: Path) -> int | None:
        return self._by_name.only(photo.name)

    def _summed(self, photo: Path) -> int | None:
        """`CRC` or `ROW_CRC`, with the CRC-32 of the URL."""
        row, _, checksum = photo.stem.rpartition("_")
        if row.isdecimal() and int(row) < len(self._urls):
            return int(row) if _checksum(self._urls[int(row)]) == checksum else None
        return self._by_checksum.only(photo.stem)

    def _numbered(self, photo: Path) -> int | None:
        stem = photo.stem
        return int(stem) if stem.isdecimal() and int(stem) < len(self._urls) else None

    def _check_numbering(self, photos: Sequence[Path], rows: np.ndarray) -> None:
        """Catches numbering from 1, which would silently give each photo the next row."""
        indices = np.flatnonzero(rows != _NO_ROW)
        fitting = Mapped(photos.__getitem__, indices)
        last, row = photos[int(rows.argmax())], rows.max()
        if (url := _recorded_url(last)) and url != self._urls[row]:
            raise TfcapError(
                f"{last} was downloaded from {url}, but row {row} of {self._path} has "
                f"{self._urls[row]}. Give the file that the photos were downloaded with."
            )
        if not (url or 0 in rows or all(map(_is_in_shard, fitting)) or _has_zero(fitting)):
            first = fitting[int(rows[indices].argmin())]
            raise TfcapError(
                f"The photos for {self._path} are named by number, but none by 0, so they may be "
                "numbered from 1, and each would get the next one's row. If so, number them from "
                f"0. If they do count from 0, say so with an empty file {first.with_name('0.txt')}."
            )
        others = Mapped(photos.__getitem__, np.flatnonzero(rows == _NO_ROW))
        numbered = (photo for photo in others if photo.stem.isdecimal())
        if past := next((one for one in numbered if int(one.stem) >= len(self._urls)), None):
            _log.warning(
                "%s is numbered past the last row of %s. Check that the photos were downloaded "
                "with this very file.",
                past,
                self._path,
            )


def _recorded_url(photo: Path) -> str | None:
    """img2dataset leaves a JSON file beside each photo."""
    beside = photo.with_suffix(".json")
    record = read_json(beside) if beside.is_file() else None
    return record.get("url") if isinstance(record, dict) else None


def _is_in_shard(photo: Path) -> bool:
    """img2dataset counts from 0, and starts a name with its shard's: `00001/000010007.jpg`."""
    shard = photo.parent.name
    return len(shard) >= 5 and photo.stem != shard and photo.stem.startswith(shard)


def _has_zero(photos: Sequence[Path]) -> bool:
    """Looks on the disk, since a job may have only some of the photos."""
    beside = (path for folder in {photo.parent for photo in photos} for path in folder.glob("0*"))
    return any(not path.stem.strip("0") for path in beside)


def _checksum(url: str) -> str:
    return str(zlib.crc32(url.encode()))


def _one_each(rows: np.ndarray) -> np.ndarray:
    """A row that several photos fit goes to none."""
    uses = np.bincount(rows - _NO_ROW)
    return np.where(uses[rows - _NO_ROW] == 1, rows, _NO_ROW)
