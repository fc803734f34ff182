"""Reading records in their stored order."""

import contextlib
from collections.abc import Iterator

import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.example import Example, Split
from tfcap.records import codec
from tfcap.records.manifest import Records


def serialized(records: Records, split: Split) -> tf.data.Dataset:
    shards = [str(shard) for shard in records.shards(split)]
    return tf.data.TFRecordDataset(tf.constant(shards, tf.string))


def examples(records: Records, split: Split) -> Iterator[Example]:
    """Yields a split's annotations, without holding them all."""
    with naming_damage(records):
        for batch in serialized(records, split).map(codec.parse_keys).batch(512):
            yield from map(codec.example_of, batch["annotations"].numpy())


@contextlib.contextmanager
def naming_damage(*data: Records) -> Iterator[None]:
    """Turns a failed checksum into a message."""
    try:
        yield
    except tf.errors.DataLossError:
        folders = " or ".join(str(records.folder) for records in data)
        raise TfcapError(
            f"A record file in {folders} is damaged. Run the same `tfcap prepare` again."
        ) from None
