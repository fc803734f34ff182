"""Paths in the stores that `tf.io.gfile` reaches, with the part of `Path` that tfcap uses."""

import contextlib
import dataclasses
import errno
import fnmatch
import io
import os
import posixpath
import types
from collections.abc import Iterator
from typing import Any, BinaryIO

from tfcap.compute import runtime
from tfcap.errors import TfcapError


@dataclasses.dataclass(frozen=True, order=True)
class RemotePath:
    """Such as `gs://bucket/run`. It is no `os.PathLike`, so it cannot be opened as a local file."""

    url: str

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, name: str) -> RemotePath:
        return RemotePath(f"{self.url}/{name}")

    @property
    def name(self) -> str:
        return posixpath.basename(self.url)

    @property
    def parent(self) -> RemotePath:
        return RemotePath(self.url.rpartition("/")[0])

    def with_name(self, name: str) -> RemotePath:
        return self.parent / name

    def exists(self) -> bool:
        with self._store() as gfile:
            return gfile.exists(self.url)

    def is_dir(self) -> bool:
        with self._store() as gfile:
            return gfile.isdir(self.url)

    def is_file(self) -> bool:
        return self.exists() and not self.is_dir()

    def stat(self) -> Any:
        with self._store() as gfile:
            return types.SimpleNamespace(st_size=gfile.stat(self.url).length)

    def stamp(self) -> tuple[object, ...]:
        """Changes whenever the file does, or one in the folder."""
        if self.is_dir():
            return tuple(entry.stamp() for entry in sorted(self.iterdir()))
        with self._store() as gfile:
            status = self.exists() and gfile.stat(self.url)
        return (self.url, status.length, status.mtime_nsec) if status else (self.url,)

    def iterdir(self) -> list[RemotePath]:
        with self._store() as gfile:
            return [self / name.rstrip("/") for name in gfile.listdir(self.url)]

    def glob(self, pattern: str) -> list[RemotePath]:
        entries = self.iterdir() if self.exists() else []
        return [entry for entry in entries if fnmatch.fnmatchcase(entry.name, pattern)]

    def read_bytes(self) -> bytes:
        with self._store() as gfile, gfile.GFile(self.url, "rb") as file:
            content, size = file.read(), file.size()
        if len(content) < size:  # `gfile` takes a broken transfer's end for the file's.
            raise OSError(errno.EIO, f"only {len(content):,} of {size:,} bytes came", self.url)
        return content

    def write_bytes(self, data: bytes | memoryview) -> None:
        with self._store() as gfile, gfile.GFile(self.url, "wb") as file:
            file.write(bytes(data))

    @contextlib.contextmanager
    def open(self, mode: str) -> Iterator[BinaryIO]:
        """`rb`, `ab` or `wb`, which is buffered: archives seek as they are written."""
        if mode == "wb":
            yield (written := io.BytesIO())
            self.write_bytes(written.getbuffer())
        else:
            with self._store() as gfile, gfile.GFile(self.url, mode) as file:
                file.size()  # GFile opens lazily, so this is what raises for a missing file.
                yield file

    def touch(self) -> None:
        self.write_bytes(b"")

    def mkdir(self, parents: bool = True, exist_ok: bool = True) -> None:
        with self._store() as gfile:
            gfile.makedirs(self.url)

    def replace(self, target: object) -> None:
        with self._store() as gfile:
            gfile.rename(self.url, str(target), overwrite=True)

    def unlink(self, missing_ok: bool = False) -> None:
        if not missing_ok or self.exists():
            with self._store() as gfile:
                gfile.remove(self.url)

    def remove_tree(self) -> None:
        with self._store() as gfile:
            gfile.rmtree(self.url)

    @contextlib.contextmanager
    def _store(self) -> Iterator[Any]:
        """Yields `tf.io.gfile`, and turns its errors into those of a local disk."""
        runtime.start_tensorflow()
        import tensorflow as tf

        try:
            yield tf.io.gfile
        except tf.errors.NotFoundError:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.url) from None
        except tf.errors.UnimplementedError:
            raise TfcapError(
                f"TensorFlow cannot reach {self.url}: its only remote store is gs://. Mount the "
                "store as a folder and give that path, or copy the files to a local disk."
            ) from None
        except tf.errors.OpError as error:
            raise OSError(errno.EIO, error.message, self.url) from None
