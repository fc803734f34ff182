"""Reading and writing files so that a failure is named and nothing is lost."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import filelock
import msgspec

from tfcap.errors import TfcapError

T = TypeVar("T")
PathLike = str | os.PathLike[str]


def digest(*parts: bytes, length: int = 16) -> str:
    """Returns a short name for some content. Stored records and runs depend on its value."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part)
    return hashed.hexdigest()[:length]


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` once the block has ended without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.partial")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    """Writes `value` whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n")


def read_json(path: Path, schema: type[T]) -> T:
    """Reads a JSON file that tfcap wrote, checking it against `schema`."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=schema)
    except FileNotFoundError:
        raise TfcapError(f"{path} is missing. Restore it from a copy, or make it again.") from None
    except msgspec.DecodeError as error:
        raise TfcapError(
            f"{path} is damaged ({error}). Restore it from a copy, or make it again."
        ) from None


class _Versioned(msgspec.Struct):
    format_version: int


def read_versioned(path: Path, schema: type[T], newest: int) -> T:
    """Like `read_json`, for a file whose `format_version` may be beyond this release."""
    version = read_json(path, _Versioned).format_version
    if version > newest:
        raise TfcapError(
            f"{path} has format version {version}, and this tfcap reads up to {newest}. "
            "Upgrade tfcap."
        )
    return read_json(path, schema)


@contextlib.contextmanager
def owning(folder: Path, job: str, kind: str = "") -> Iterator[None]:
    """Holds `folder` for one process of `job`, refusing a folder that holds anything else.

    `kind` tells apart folders of one job that must not be mixed.
    """
    marker = folder / f".tfcap-{job}{kind and f'-{kind}'}"
    if folder.exists() and not marker.exists() and (folder.is_file() or any(folder.iterdir())):
        raise TfcapError(
            f"{folder} already exists, and this `tfcap {job}` did not make it. "
            "Choose a new or empty folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    marker.touch()
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(folder / ".lock", blocking=False))
        except filelock.Timeout:
            raise TfcapError(
                f"Another `tfcap {job}` is writing to {folder}. Wait for it, or stop it."
            ) from None
        yield
