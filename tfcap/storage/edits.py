"""Keeps a user's edits to an output from being overwritten.

A hidden file beside each output holds the digest of what tfcap wrote there. It is saved before the
output is replaced, and keeps the old output's digest too, so it is right whenever a job is killed.
"""

import contextlib
import hashlib
import itertools
from collections.abc import Iterator
from pathlib import PurePath

from tfcap.errors import TfcapError
from tfcap.storage import files
from tfcap.storage.files import Location

_CHUNK = 2**20


def check(output: Location, overwrite: bool = False) -> None:
    """Refuses an output that holds anything but what tfcap wrote. Call it before the job."""
    if output.exists() and not output.is_file():
        raise TfcapError(f"{output} already exists, and is not a file. Choose another name.")
    if not (overwrite or _is_unedited(output)):
        cause = "has been edited" if _record(output).exists() else "may hold your own work"
        raise TfcapError(
            f"{output} already exists, and {cause}. Rename it or choose another --output to keep "
            "it, or add --overwrite to replace it."
        )


@contextlib.contextmanager
def replacing[Where: Location](output: Where, overwrite: bool = False) -> Iterator[Where]:
    """Like `files.replacing`. If the output has edits by then, the new file is put beside it."""
    with files.replacing(output) as scratch:
        yield scratch
        digests, unedited = [_digest(scratch)], _is_unedited(output)
        if not (overwrite or unedited):
            files.move(scratch, spare := _spare(output))
            raise TfcapError(
                f"{output} is not as tfcap left it, so it is kept, and the new one is "
                f"{spare}. To replace it, add --overwrite."
            )
        if unedited and output.exists():
            digests += _recorded(output) & {_digest(output)}
        with files.replacing(_record(output)) as record:
            record.write_bytes(b"\n".join(digests))


def discard(output: Location, overwrite: bool = False) -> None:
    """Removes an output that is out of date, unless it has edits."""
    if overwrite or _is_unedited(output):
        output.unlink(missing_ok=True)
        _record(output).unlink(missing_ok=True)


def _is_unedited(output: Location) -> bool:
    """A missing or empty file has nothing to lose."""
    return not (output.exists() and output.stat().st_size) or _digest(output) in _recorded(output)


def _record(output: Location) -> Location:
    return output.with_name(f".{output.name}.digest")


def _recorded(output: Location) -> set[bytes]:
    record = _record(output)
    return set(record.read_bytes().split()) if record.exists() else set()


def _digest(path: Location) -> bytes:
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            hashed.update(chunk)
    return hashed.hexdigest().encode()


def _spare(output: Location) -> Location:
    name = PurePath(output.name)
    spares = (output.with_name(f"{name.stem}-{n}{name.suffix}") for n in itertools.count(2))
    return next(spare for spare in spares if not spare.exists())
