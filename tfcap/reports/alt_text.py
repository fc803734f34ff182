"""Putting captions where other programs find them: in a sidecar, the photo or a text file."""

import contextlib
import enum
import os
import re
import shutil
import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from tfcap import progress
from tfcap.errors import TfcapError
from tfcap.photos import exiftool, sidecars
from tfcap.photos.folders import RAW_SUFFIXES
from tfcap.photos.ids import identity_text
from tfcap.photos.images import UnreadableImageError
from tfcap.readers.results import read_results
from tfcap.reports.photos import Photos
from tfcap.schema.results import Result
from tfcap.storage import files, journal
from tfcap.storage.files import PathLike

type Place = Literal["sidecar", "photo", "txt"]
PLACES = ("sidecar", "photo", "txt")
# IPTC's limit.
MOST_CHARACTERS = 250
_NOT_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Status(enum.Enum):
    WRITTEN = "written"
    KEPT = "already had alt text"
    DOUBTFUL = "need review"
    EMPTY = "have no caption"
    FAILED = "failed"


class Outcome(NamedTuple):
    """What became of one row. `detail` is the file that was written, or why it failed."""

    image: str
    status: Status
    detail: str = ""


def write_alt_text(
    results: PathLike,
    to: Place = "sidecar",
    *,
    images: PathLike | None = None,
    corrections: Sequence[PathLike] = (),
    overwrite: bool = False,
    include_doubtful: bool = False,
    dry_run: bool = False,
) -> Iterator[Outcome]:
    """Writes each row's caption, and yields what became of it. The arguments are the flags'."""
    rows = read_results(source := Path(results), corrections)
    photos = Photos(source, (row.image for row in rows), Path(images) if images else None)
    found = [photos.files(row.image) for row in rows]
    captions = defaultdict(set)
    for row, paths in zip(rows, found, strict=True):
        if row.caption and paths:
            captions[identity_text(paths[0])].add(row.caption)

    def plan(row: Result, paths: list[Path]) -> Outcome | _Job:
        if not row.caption:
            return Outcome(row.image, Status.EMPTY)
        if row.review and not include_doubtful:
            return Outcome(row.image, Status.DOUBTFUL)
        try:
            if len(paths) != 1:
                cause = f"it may be {paths[0]} or {paths[1]}" if paths else "the photo is not there"
                raise _Unwritable(f"{cause}; give its folder with --images")
            if len(captions[identity_text(paths[0])]) > 1:
                raise _Unwritable("its rows have different captions; keep one")
            if to != "txt":
                _require_fit(row.caption)
            beside = sidecars.text_file if to == "txt" else sidecars.own_sidecar
            return _Job(row.image, row.caption, paths[0], beside(paths[0]))
        except (_Unwritable, UnreadableImageError, OSError) as error:
            return _failure(row.image, error)

    with contextlib.nullcontext() if to == "txt" else exiftool.running() as tool:
        # All at once, as each new file would make its folder be listed again.
        for job in progress.bar(list(map(plan, rows, found, strict=True)), "Writing", "photo"):
            try:
                yield job if isinstance(job, Outcome) else _write(job, to, tool, overwrite, dry_run)
            except (_Unwritable, exiftool.RefusedError, OSError) as error:
                yield _failure(job.image, error)


class _Job(NamedTuple):
    """`beside` is the photo's sidecar or text file, which need not exist."""

    image: str
    text: str
    photo: Path
    beside: Path


class _Unwritable(TfcapError):
    pass


def _failure(image: str, error: Exception) -> Outcome:
    if isinstance(error, OSError) and error.errno in files.NO_ROOM:
        raise error
    return Outcome(image, Status.FAILED, getattr(error, "strerror", "") or str(error))


def _write(
    job: _Job, to: Place, tool: exiftool.ExifTool | None, overwrite: bool, dry: bool
) -> Outcome:
    image, text, photo, beside = job
    target = photo if to == "photo" else beside
    if tool is None:
        taken = beside.exists() and bool(beside.stat().st_size)
    else:
        # A reader may take either's text, so a person's words in one must not be outdone.
        taken = any(one.exists() and tool.has_alt_text(one) for one in (beside, photo))
    if taken and not overwrite:
        return Outcome(image, Status.KEPT)
    if target == photo and photo.suffix.lower() in RAW_SUFFIXES:
        raise _Unwritable("raw files are never changed; use --to=sidecar")
    if target.exists() and not target.stat().st_mode & stat.S_IWUSR:
        raise _Unwritable(f"{target.name} is read-only")
    if not dry:
        with _rewriting(target.resolve()) as (old, new):
            if tool:
                tool.copy_with_alt_text(old, text, new)
            else:
                new.write_bytes(text.encode(errors="replace"))
    return Outcome(image, Status.WRITTEN, str(target))


def _require_fit(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise _Unwritable(f"its {len(text):,} characters are over {MOST_CHARACTERS}; shorten it")
    if _NOT_XML.search(text):
        raise _Unwritable("the caption has a control character, which XMP cannot hold; remove it")


@contextlib.contextmanager
def _rewriting(file: Path) -> Iterator[tuple[Path | None, Path]]:
    """Yields the file, if it exists, and what will replace it with its owner and permissions."""
    before = journal.stamp(file)
    old = file if file.exists() else None
    with files.replacing(file) as new:
        yield old, new
        if old:
            with contextlib.suppress(PermissionError):
                os.chown(new, old.stat().st_uid, old.stat().st_gid)
            shutil.copystat(old, new)
            os.utime(new)  # Or backups and catalogues would miss the change.
        if journal.stamp(file) != before:
            raise _Unwritable("another program has just changed it; try again")
