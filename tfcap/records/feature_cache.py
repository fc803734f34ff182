"""Finding features that an earlier `prepare` has already computed."""

import array
import contextlib
from collections.abc import Iterable, Iterator

import tensorflow as tf

from tfcap.records import codec
from tfcap.storage.files import Location
from tfcap.storage.index import Index

# A TFRecord stands between its length with a checksum, and a second checksum.
_HEADER, _FOOTER = 12, 4


class FeatureCache:
    """An index of record files by image content. It serves resuming and edited tables alike."""

    def __init__(self, shards: Iterable[Location]) -> None:
        self._shards = list(shards)
        self._spans = array.array("q")  # Each record's shard, offset and length.
        self._index = Index(map(str, self._scan()))  # An integer's own hash has only 61 bits.

    def _scan(self) -> Iterator[int]:
        for number, shard in enumerate(self._shards):
            offset = 0
            with contextlib.suppress(tf.errors.DataLossError):  # The rest is computed again.
                for record in tf.data.TFRecordDataset(str(shard)).as_numpy_iterator():
                    yield codec.stored_features(record)[0]
                    self._spans.extend((number, offset + _HEADER, len(record)))
                    offset += _HEADER + len(record) + _FOOTER

    def __contains__(self, content: int) -> bool:
        return bool(self._index[str(content)])

    def __getitem__(self, content: int) -> dict[str, bytes]:
        start = 3 * self._index[str(content)][-1]
        number, offset, length = self._spans[start : start + 3]
        with self._shards[number].open("rb") as file:
            file.seek(offset)
            return codec.stored_features(file.read(length))[1]
