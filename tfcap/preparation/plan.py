"""Deciding which image goes into which split, before any is encoded."""

import collections
import dataclasses
from collections.abc import Iterable

import msgspec

from tfcap import progress
from tfcap.example import SPLITS, Example, Split
from tfcap.readers import images
from tfcap.records import codec


@dataclasses.dataclass(frozen=True)
class Item:
    """An example whose file could be read, with that file's hash."""

    example: Example
    content: int

    def read(self) -> bytes:
        assert self.example.image
        return images.read_bytes(self.example.image)


@dataclasses.dataclass
class Plan:
    """The images to write, in order, and those that will not be.

    Attributes:
        left_out: Ids by reason, for what is no failure.
        refused: The reason by path, for images that cannot be used.
    """

    splits: dict[Split, list[Item]]
    left_out: dict[str, list[str]]
    refused: dict[str, str]


def make_plan(
    examples: Iterable[Example], only_split: Split | None, default_brand: str | None
) -> Plan:
    """Hashes every image, and places it in one split."""
    plan = Plan({split: [] for split in SPLITS}, collections.defaultdict(list), {})
    for example in progress.bar(examples, "Checking", "photo"):
        if example.image is None:
            plan.left_out["with no image"].append(example.id)
            continue
        try:
            content = codec.content_hash(images.read_bytes(example.image))
        except images.UnreadableImageError as error:
            plan.refused[str(example.image)] = str(error)
            continue
        split = only_split or example.split or _split_by_content(content)
        placed = msgspec.structs.replace(example, split=split, brand=example.brand or default_brand)
        plan.splits[split].append(Item(placed, content))

    # A photo that is also held out would flatter the scores, so only its last split keeps it.
    held_out: set[int] = set()
    for split in reversed(SPLITS):
        items = plan.splits[split]
        if twins := [item.example.id for item in items if item.content in held_out]:
            plan.left_out[f"of {split}, since the same file is in a held-out split"] = twins
        plan.splits[split] = [item for item in items if item.content not in held_out]
        held_out.update(item.content for item in items)
    # Tables are often sorted by class, which a bounded shuffle buffer could not undo.
    plan.splits["train"].sort(key=lambda item: item.content)
    return plan


def _split_by_content(content: int) -> Split:
    """80% train, 10% val, 10% test. Renaming a photo or adding others moves none."""
    tenth = content % 10
    return "test" if tenth == 9 else "val" if tenth == 8 else "train"
