"""Deciding which image goes into which split, before any is encoded."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import msgspec
import numpy as np

from tfcap import progress
from tfcap.compute import threads
from tfcap.photos import images
from tfcap.preparation import duplicates
from tfcap.records import codec
from tfcap.schema.example import SPLITS, Example, Split
from tfcap.storage.lazy import Mapped, column

_CHUNK = 256
# An example's status is the index of its split in `SPLITS`, or one of these.
_NO_IMAGE, _REFUSED = -1, -2
# All that stays in memory for each example.
_CHECKED = np.dtype(
    [("status", np.int8), ("content", np.int64), ("fingerprint", duplicates.FINGERPRINT)]
)
_NO_FINGERPRINT = duplicates.Fingerprint(False, 0, 0)


@dataclasses.dataclass(frozen=True)
class Item:
    """An example that can be stored, with the hash of its content."""

    example: Example
    content: int

    def read(self) -> bytes:
        assert self.example.image
        data = images.read_bytes(self.example.image)
        # Or else its features would be stored, and reused, as those of the file that it was.
        if codec.content_hash(data) != self.content:
            raise images.UnreadableImageError("the file changed while the job ran")
        return data


@dataclasses.dataclass
class Plan:
    """The images to write, in order, and those that will not be.

    Attributes:
        left_out: Ids by reason, for what is no failure.
        refused: The reason by path, for images that cannot be used.
        tried: How many examples had an image, usable or not.
    """

    splits: dict[Split, Sequence[Item]]
    left_out: dict[str, Sequence[str]]
    refused: dict[str, str]
    tried: int


class Hashes(NamedTuple):
    """Equal `content` marks duplicates. `split_hash` decides the split where none is given."""

    content: int
    split_hash: int
    fingerprint: duplicates.Fingerprint = _NO_FINGERPRINT


def photo_hashes(example: Example) -> Hashes | None:
    """Hashes the image file, if the example names one."""
    if example.image is None:
        return None
    content = codec.content_hash(images.read_bytes(example.image))
    return Hashes(content, content)


def decoded_photo_hashes(example: Example) -> Hashes | None:
    """Also decodes the image, so that a bad one is known before any is encoded."""
    if example.image is None:
        return None
    data = images.read_bytes(example.image)
    content = codec.content_hash(data)
    return Hashes(content, content, duplicates.fingerprint(data))


def photo_or_text_hashes(example: Example) -> Hashes | None:
    """For models that see no photo. One that is there keeps the split it has for any backbone."""
    if not example.captions:
        return photo_hashes(example)
    with contextlib.suppress(images.UnreadableImageError):
        if hashes := photo_hashes(example):
            return hashes
    # Other labels make another example, but one caption is never drawn into two splits.
    captions = msgspec.json.encode(example.captions)
    labels = msgspec.json.encode((example.objects, example.entities))
    return Hashes(codec.content_hash(captions + labels), codec.content_hash(captions))


def make_plan(
    examples: Sequence[Example],
    only_split: Split | None,
    default_brand: str | None,
    hasher: Callable[[Example], Hashes | None],
) -> Plan:
    """Hashes every image, and assigns it to one split."""
    refused: dict[str, str] = {}
    photos = hasher is decoded_photo_hashes

    def check() -> Iterator[tuple[int, int, duplicates.Fingerprint]]:
        for example, hashes in _attempts(hasher, examples, "Checking", threaded=photos):
            if hashes is None:
                yield _NO_IMAGE, 0, _NO_FINGERPRINT
            elif isinstance(hashes, str):
                refused[str(example.image or example.id)] = hashes
                yield _REFUSED, 0, _NO_FINGERPRINT
            else:
                split = only_split or example.split or _split_by_content(hashes.split_hash)
                yield SPLITS.index(split), hashes.content, hashes.fingerprint

    checked = np.fromiter(check(), _CHECKED)
    statuses, contents = checked["status"], checked["content"]

    def item(index: int) -> Item:
        example, split = examples[index], SPLITS[statuses[index]]
        placed = msgspec.structs.replace(example, split=split, brand=example.brand or default_brand)
        return Item(placed, int(contents[index]))

    identities = contents
    if photos and len(np.unique(statuses[statuses >= 0])) > 1:
        identities = duplicates.identities(
            contents, checked["fingerprint"], functools.partial(_exact, item)
        )
    kept, dropped = _without_duplicates(statuses, identities)
    # Tables are often sorted by class, which a bounded shuffle buffer could not undo.
    kept["train"] = kept["train"][np.argsort(contents[kept["train"]], kind="stable")]

    noun = "photo" if photos else "example"
    left_out = {"with no image": np.flatnonzero(statuses == _NO_IMAGE)} | {
        f"of {split}, since the same {noun} is in a held-out split": indices
        for split, indices in dropped.items()
    }
    ids = column("id", examples)
    return Plan(
        {split: Mapped(item, kept[split]) for split in SPLITS},
        {why: Mapped(ids.__getitem__, found) for why, found in left_out.items() if len(found)},
        refused,
        tried=int(np.count_nonzero(statuses != _NO_IMAGE)),
    )


def _without_duplicates(
    statuses: np.ndarray, identities: np.ndarray
) -> tuple[dict[Split, np.ndarray], dict[Split, np.ndarray]]:
    """Returns the indices that each split keeps, and those that it leaves out.

    A photo that is also held out would flatter the scores, so only its last split keeps it.
    """
    kept, dropped = {}, {}
    for status, split in reversed(list(enumerate(SPLITS))):
        indices = np.flatnonzero(statuses == status)
        held_out = np.isin(identities[indices], identities[statuses > status])
        kept[split], dropped[split] = indices[~held_out], indices[held_out]
    return kept, dropped


def _exact(item: Callable[[int], Item], suspects: np.ndarray) -> Iterable[tuple[int, int]]:
    def decode(index: int) -> int:
        return duplicates.exact_pixels(item(index).read())

    # A file that has changed since it was checked is refused when it is encoded.
    attempts = _attempts(decode, Mapped(int, suspects), "Comparing", threaded=True)
    return ((index, found) for index, found in attempts if not isinstance(found, str))


def _attempts[T, R](
    function: Callable[[T], R], items: Sequence[T], label: str, threaded: bool
) -> Iterator[tuple[T, R | str]]:
    """Yields each item in order, with its result or the reason why its image cannot be read."""

    def attempt(item: T) -> tuple[T, R | str]:
        try:
            return item, function(item)
        except images.UnreadableImageError as error:
            return item, str(error)

    with (
        ThreadPoolExecutor(threads.COUNT) as pool,
        progress.bar(None, label, "photo", len(items)) as bar,
    ):
        # In chunks, since a pool holds a future for every item that it is given.
        for start in range(0, len(items), _CHUNK):
            chunk = items[start : start + _CHUNK]
            yield from pool.map(attempt, chunk) if threaded else map(attempt, chunk)
            bar.update(len(chunk))


def _split_by_content(content: int) -> Split:
    """80% train, 10% val, 10% test. Renaming a photo or adding others moves none."""
    tenth = content % 10
    return "test" if tenth == 9 else "val" if tenth == 8 else "train"
