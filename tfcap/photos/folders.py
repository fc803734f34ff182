"""Finding the images that a user's paths stand for."""

import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.photos.image_formats import HEAD_BYTES, format_of
from tfcap.storage.files import PathLike

# A file with one of these counts as an image even if it is none, so that it gets an error row.
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".avif"}
    | {".heic", ".heif", ".hif", ".tif", ".tiff", ".bmp", ".gif"}
)
RAW_SUFFIXES = frozenset(
    {".3fr", ".ari", ".arw", ".bay", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".eip", ".erf"}
    | {".fff", ".gpr", ".iiq", ".k25", ".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf"}
    | {".ori", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"}
)
# What a camera saves beside a raw file.
_DEVELOPED = (".jpg", ".jpeg", ".heic", ".hif")
# Pictures that are not read.
_UNREAD = {
    f".{suffix}": kind
    for kind, suffixes in {
        "JPEG XL": "jxl",
        "JPEG 2000": "jp2 j2k jpf jpx",
        "JPEG XR": "jxr wdp hdp",
        "Photoshop": "psd psb",
        "SVG": "svg svgz",
        "Netpbm": "pbm pgm ppm pnm pam",
        **{one.upper(): one for one in ("dds", "eps", "exr", "hdr", "ico", "pcx", "tga", "xcf")},
    }.items()
    for suffix in suffixes.split()
}
# Matched against "folder/name".
_CLUTTER = re.compile(
    r"""
    .*/\..*  # Hidden files, such as macOS's `._photo.jpg`, and QNAP's `.@__thumb`.
    # Copies, thumbnails and deleted files of archivers, file servers and Windows.
    | .*/(__macosx | @eadir | [\#@]recycle | \#snapshot | @recently-snapshot | @transcode
          | \$recycle\.bin | system\ volume\ information | lost\+found
          | syno(photo|file)[_:]thumb.*)
    | .*\.thm | .*/thmbnl  # Cameras' thumbnails of videos.
    | .*\.(lrdata | lrcat-data | lr[fm]?prev)  # Lightroom.
    | (captureone | .*\.cocatalog)/(cache | adjustments | settings\d*) | .*\.co[ptf]  # Capture One.
    # All but the originals in the libraries of Apple's programs, and of Lightroom.
    | .*\.(photos?|migratedphoto|ap|migratedap)library/(?!(originals|masters)$).*
    | iphoto\ library/(thumbnails | previews | data(\.noindex)?)
    | .*\.lrlibrary/previews | .*/(ipod\ photo\ cache | previewcache | adobe\ bridge\ cache)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)

_log = logging.getLogger(__name__)


def find_images(paths: Iterable[PathLike]) -> Iterator[Path]:
    """Yields each file as it is given, and each folder's images by name, subfolders included.

    A subfolder that cannot be listed is yielded itself, so that it gets an error row. Pictures in
    formats that are not read are counted in one warning. A raw file gives way to its JPEG.
    """
    skipped: Counter[str] = Counter()

    def wanted(path: Path) -> bool:
        if kind := _UNREAD.get(path.suffix.lower()):
            skipped[kind] += 1
        if path.suffix.lower() in RAW_SUFFIXES:
            forms = (form for one in _DEVELOPED for form in (one, one.upper()))
            return not any(path.with_suffix(form).exists() for form in forms)
        return not kind and _is_image(path)

    def search(folder: Path) -> list[Path]:
        before = skipped.copy()
        found = list(_walk(folder, wanted, lambda one: [one]))
        if not found and (here := skipped - before):
            raise TfcapError(f"{folder} holds no images that tfcap reads. {_skipped(here)}")
        return found

    yield from _find(paths, search, "images")
    if skipped:
        _log.warning("%s", _skipped(skipped))


def _skipped(counts: Counter[str]) -> str:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.most_common())
    return f"Files skipped for their format: {kinds}. Export them as JPEG or PNG to use them."


def find_files(paths: Iterable[PathLike], suffixes: Collection[str], kind: str) -> Iterator[Path]:
    """Like `find_images`, for the `kind` of files that have these suffixes."""
    return _find(paths, lambda folder: walk(folder, suffixes), kind)


def walk(folder: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """Yields the visible files with these suffixes in a folder and its subfolders, by name."""
    return _walk(folder, lambda path: path.suffix.lower() in suffixes, _refuse)


def _find(
    paths: Iterable[PathLike], search: Callable[[Path], Iterable[Path]], kind: str
) -> Iterator[Path]:
    for path in map(Path, paths):
        if not _is_folder(path):
            yield path
        elif found := list(search(path)):
            yield from found
        else:
            raise TfcapError(f"{path} holds no {kind}. Check the path.")


def _walk(
    root: Path, wanted: Callable[[Path], bool], unlisted: Callable[[Path], Iterable[Path]]
) -> Iterator[Path]:
    # With the folders above, as a link to one of them would bring in all that lies beside `root`.
    seen = set(root.resolve().parents)

    def visit(folder: Path) -> Iterator[Path]:
        if (real := folder.resolve()) in seen:
            return
        seen.add(real)
        try:
            names = os.listdir(folder)  # noqa: PTH208  Paths would take several times the memory.
        except OSError:
            yield from (_refuse if folder == root else unlisted)(folder)
            return
        # macOS may store é as e and an accent, which must not change the order.
        names.sort()
        names.sort(key=lambda name: unicodedata.normalize("NFC", name))
        for name in names:
            if _CLUTTER.fullmatch(f"{real.name}/{name}"):
                continue
            path = folder / name
            if _is_folder(path):
                yield from visit(path)
            elif wanted(path):
                yield path

    return visit(root)


def _refuse(folder: Path) -> Iterable[Path]:
    raise TfcapError(f"The folder {folder} cannot be listed. Check its permissions.")


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  `Path.is_dir` raises without permission.


def _is_image(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return format_of(file.read(HEAD_BYTES)) is not None
    except OSError:
        return False
