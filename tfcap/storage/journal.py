"""The finished batches of a job, kept beside its output until that is whole.

A line holds a checksum, a batch's key and its rows as JSON. The key is a hash of everything that
the rows depend on, so a stale line is never looked up.
"""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from tfcap.storage import files

Row = Mapping[str, object]


def key(*parts: object) -> str:
    """Returns a hash of some settings and file stamps."""
    return files.digest(json.dumps(parts, default=str, sort_keys=True).encode(), length=32)


def stamp(path: Path) -> tuple[object, ...]:
    """Changes whenever the file does, without reading it."""
    try:
        status = path.stat()
    except OSError, ValueError:
        return (str(path),)
    # Photo tools put the modification time back after an edit. They cannot put back the ctime.
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def path_for(output: Path) -> Path:
    return output.with_name(f".{output.name}.journal")


class Journal:
    """Rows by key. Only their offsets in the file are held in memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[bytes, int] = {}
        self._end = file.seek(0)
        for line in file:
            if not line.endswith(b"\n"):
                break
            checksum, _, entry = line.partition(b" ")
            if checksum == files.digest(entry).encode():
                self._offsets[entry.partition(b" ")[0]] = self._end
            self._end += len(line)
        file.truncate(self._end)  # A kill or a full disk may have left half a line.

    def __contains__(self, key: str) -> bool:
        return key.encode() in self._offsets

    def __getitem__(self, key: str) -> list[Row]:
        self._file.seek(self._offsets[key.encode()])
        return json.loads(self._file.readline().split(b" ", 2)[2])

    def add(self, key: str, rows: Sequence[Row]) -> None:
        # Unlike msgspec, json carries NaN and the surrogates of undecodable file names.
        entry = f"{key} {json.dumps(rows)}\n".encode()
        self._file.seek(self._end)
        self._file.write(files.digest(entry).encode() + b" " + entry)
        self._file.flush()
        self._offsets[key.encode()], self._end = self._end, self._file.tell()


@contextlib.contextmanager
def beside(output: Path) -> Iterator[Journal]:
    """Holds the output's journal for one process, and removes it once the block has succeeded."""
    path, lock = path_for(output), output.with_name(f".{output.name}.lock")
    output.parent.mkdir(parents=True, exist_ok=True)
    with files.locking(lock, f"Another tfcap is writing {output}"):
        try:
            path.touch()
            with files.naming_full_disk(output), path.open("r+b") as file:
                yield Journal(file)
            path.unlink()
        finally:
            with contextlib.suppress(OSError):
                if not path.stat().st_size:
                    path.unlink()
            with contextlib.suppress(OSError):  # Windows removes no open file.
                lock.unlink()
