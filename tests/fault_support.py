"""A disk that fills up."""

import contextlib
import resource

import pytest

from tfcap.storage import files


@contextlib.contextmanager
def running_out_of_room(size):
    """Lets no file grow past `size` bytes, and expects the error that commands explain."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError) as raised:
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            yield raised
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno in files.NO_ROOM and raised.value.filename


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
