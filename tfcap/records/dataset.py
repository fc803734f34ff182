"""Reading records in their stored order."""

import contextlib
from collections.abc import Iterator

import msgspec
import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.records import codec
from tfcap.records.manifest import Records, SplitContents
from tfcap.schema.example import Example, Split

_POOLED: tuple[Split, ...] = ("train", "val")


def serialized(records: Records, split: Split) -> tf.data.Dataset:
    shards = tf.constant([str(shard) for shard in records.shards(split)], tf.string)
    stored = tf.data.TFRecordDataset(shards)
    return in_fold(stored, records.fold, split)


def in_fold(stored: tf.data.Dataset, fold: tuple[int, int] | None, split: Split) -> tf.data.Dataset:
    """Keeps the records that `fold` puts in `split`."""
    if fold is None or split == "test":
        return stored
    index, count = fold

    def belongs(record: tf.Tensor) -> tf.Tensor:
        # The hash's last digit has already decided between the stored splits.
        held_out = codec.parse_keys(record)["content"] // 10 % count == index
        return held_out if split == "val" else ~held_out

    return stored.filter(belongs)


def fold(records: Records, index: int, count: int) -> Records:
    """Returns the records with train and val pooled, and one of `count` folds as the new val."""
    shards = [*records.contents("train").shards, *records.contents("val").shards]
    splits = records.manifest.splits | {split: SplitContents(shards) for split in _POOLED}
    manifest = msgspec.structs.replace(records.manifest, splits=splits)
    folded = Records(records.folder, manifest, (index, count))
    for split in _POOLED:
        for example in examples(folded, split):
            splits[split].images += 1
            splits[split].captions += len(example.captions)
    return folded


def examples(records: Records, split: Split) -> Iterator[Example]:
    """Yields a split's annotations, without holding them all."""
    with naming_damage(records):
        for batch in serialized(records, split).batch(512).map(codec.parse_keys):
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
