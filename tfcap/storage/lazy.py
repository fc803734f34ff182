"""Sequences that stand in for lists where a data set would not fit in memory."""

import array
import contextlib
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, TypeVar, overload

import numpy as np

from tfcap.storage import files

T = TypeVar("T")
# Where a reader's results are kept: `list` or `Spool`.
Hold = Callable[[Iterable[T]], Sequence[T]]

_MOST_IN_MEMORY = 2**16


class _Lazy(Sequence[T]):
    def _item(self, place: int) -> T:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: Any) -> Any:
        place = range(len(self))[index]
        return [*map(self._item, place)] if isinstance(place, range) else self._item(place)


class Spool(_Lazy[T]):
    """A list in a temporary file, which holds 8 bytes for each item. Threads may share it.

    The file has no name, so only this process's own items are ever unpickled.
    """

    def __init__(
        self,
        items: Iterable[T] = (),
        encode: Callable[[Any], bytes] = pickle.dumps,
        decode: Callable[[bytes], T] = pickle.loads,
    ) -> None:
        self._encode, self._decode = encode, decode
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._turn = threading.Lock()
        # After a full disk, closing fails again to write what nobody will read.
        weakref.finalize(self, _close, self._file)
        self._bounds = array.array("q", [0])
        self.extend(items)

    def extend(self, items: Iterable[T]) -> None:
        with files.naming_full_disk(Path(tempfile.gettempdir())):
            for data in map(self._encode, items):
                with self._turn:
                    if self._file.tell() != self._bounds[-1]:  # Seeking would flush.
                        self._file.seek(self._bounds[-1])
                    self._bounds.append(self._bounds[-1] + self._file.write(data))
            self._file.flush()

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def _item(self, place: int) -> T:
        with self._turn:
            self._file.seek(self._bounds[place])
            data = self._file.read(self._bounds[place + 1] - self._bounds[place])
        return self._decode(data)


def _close(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        file.close()


class Mapped(_Lazy[T]):
    """Like `map`, with a length and places. Each item is made whenever it is asked for."""

    def __init__(self, function: Callable[[Any], T], items: Sequence[Any] | np.ndarray) -> None:
        self._function, self._items = function, items

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return map(self._function, self._items)

    def _item(self, place: int) -> T:
        return self._function(self._items[place])


def column(name: str, items: Sequence[Any]) -> Sequence[Any]:
    """Returns one attribute of each item."""
    return Mapped(attrgetter(name), items)


def where(wanted: Iterable[object]) -> Sequence[int]:
    """Returns the places of what is true, at 8 bytes each."""
    return array.array("q", compress(count(), wanted))


def at(places: Sequence[int], items: Sequence[T]) -> Sequence[T]:
    """Returns the items at the places that `where` found."""
    return items if len(places) == len(items) else Mapped(items.__getitem__, places)


def filtered(wanted: Callable[[T], object], items: Sequence[T]) -> Sequence[T]:
    return at(where(map(wanted, items)), items)
