"""Reading and writing files so that a failure is named and nothing is lost."""

import contextlib
import errno
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

import filelock
import msgspec

from tfcap.errors import TfcapError
from tfcap.storage.remote import RemotePath

PathLike = str | os.PathLike[str]
# Where records, runs and exports may lie.
Location = Path | RemotePath

# A full disk, a used-up quota, and a limit on the size of a file.
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
RESTORE = "Restore it from a copy, or make it again."


def locate(path: PathLike | RemotePath) -> Location:
    """Takes a local path, or a URL such as `gs://bucket/run`."""
    if isinstance(path, str) and re.match(r"\w{2,}://.", path):
        return RemotePath(path.rstrip("/"))
    return path if isinstance(path, RemotePath) else Path(path)


def require_local(path: Path) -> None:
    """Refuses a URL, which `Path` would take for a folder whose name ends in a colon."""
    if path.parts and re.fullmatch(r"\w{2,}:", path.parts[0]):
        raise TfcapError(f"This output cannot go to {path.parts[0]}//. Write it to a local folder.")


def move(source: Location, target: Location) -> None:
    """Renames a file or a folder within one store."""
    source.replace(str(target))


def remove_tree(folder: Location) -> None:
    if isinstance(folder, Path):
        shutil.rmtree(folder, ignore_errors=True)
    elif folder.exists():
        folder.remove_tree()


def digest(*parts: bytes, length: int = 16) -> str:
    """Returns a short SHA-256 hex digest. Stored records and runs depend on its value."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part)
    return hashed.hexdigest()[:length]


@contextlib.contextmanager
def naming_full_disk(path: Location) -> Iterator[None]:
    """Turns any failure for lack of room into an OSError that names a file, by default `path`."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM and not error.filename:
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    except TfcapError:
        raise
    except Exception as error:  # TensorFlow raises several types, with the cause only in the text.
        for number in NO_ROOM:
            if os.strerror(number) in str(error):
                raise OSError(number, os.strerror(number), str(path)) from error
        raise


@contextlib.contextmanager
def replacing[Where: Location](path: Where) -> Iterator[Where]:
    """Yields a scratch path that becomes `path` once the block has ended without an error."""
    if isinstance(path, Path):
        require_local(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = cast(Where, path.with_name(f".{path.name}.partial"))
    try:
        with naming_full_disk(path):
            yield scratch
            if isinstance(scratch, Path):
                with scratch.open("r+b") as written:
                    os.fsync(written.fileno())
        move(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def discard_partial(folder: Location, pattern: str) -> None:
    """Removes what killed processes left of such files. The caller must hold the folder."""
    for scratch in folder.glob(f".{pattern}.partial"):
        scratch.unlink()


def refuse_input(output: Path, inputs: Iterable[Path]) -> None:
    """Refuses an output that is one of the inputs, under any name."""
    if output.exists() and any(one.exists() and output.samefile(one) for one in inputs):
        raise TfcapError(f"{output} is an input of this command. Give --output another name.")


def write_json(path: Location, value: object) -> None:
    """Writes `value` whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_bytes(as_json(value))


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def read_json[T](path: Location, schema: type[T]) -> T:
    """Reads a JSON file that tfcap wrote, checking it against `schema`."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=schema)
    except FileNotFoundError:
        raise TfcapError(f"{path} is missing. {RESTORE}") from None
    except msgspec.DecodeError as error:
        raise TfcapError(f"{path} is damaged ({error}). {RESTORE}") from None


class _Versioned(msgspec.Struct):
    format_version: int


def read_versioned[T](path: Location, schema: type[T], newest: int) -> T:
    """Like `read_json`, for a file whose `format_version` may be beyond this release."""
    version = read_json(path, _Versioned).format_version
    if version > newest:
        raise TfcapError(
            f"{path} has format version {version}, and this tfcap reads up to {newest}. "
            "Upgrade tfcap."
        )
    return read_json(path, schema)


def require_own(folder: Location, job: str, kind: str = "") -> Location:
    """Refuses a folder that holds anything but the work of `job`. Returns the file that marks it.

    `kind` tells apart folders of one job that must not be mixed.
    """
    marker = folder / f".tfcap-{job}{kind and f'-{kind}'}"
    if folder.exists() and not marker.exists() and (folder.is_file() or any(folder.iterdir())):
        raise TfcapError(
            f"{folder} already exists, and this `tfcap {job}` did not make it. "
            "Choose a new or empty folder."
        )
    return marker


@contextlib.contextmanager
def owning(folder: Location, job: str, kind: str = "") -> Iterator[None]:
    """Holds `folder` for one process of `job`, if `require_own` allows it."""
    marker = require_own(folder, job, kind)
    folder.mkdir(parents=True, exist_ok=True)
    marker.touch()
    busy = f"Another `tfcap {job}` is writing to {folder}"
    # Remote stores have no locks.
    lock = locking(folder / ".lock", busy) if isinstance(folder, Path) else contextlib.nullcontext()
    with lock, naming_full_disk(folder):
        yield


@contextlib.contextmanager
def locking(lock: Path, busy: str) -> Iterator[None]:
    """Refuses a second process with the message `busy`. A killed one holds no lock."""
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(lock, blocking=False))
        except filelock.Timeout:
            raise TfcapError(f"{busy}. Wait for it, or stop it.") from None
        yield
