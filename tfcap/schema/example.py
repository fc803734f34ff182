"""Everything that is known about one image."""

from pathlib import Path
from typing import Literal

import msgspec

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")

NO_BRAND = "none"
# The type of a name whose own type is not known, or not known to the model.
ANY_TYPE = "NAME"


class Entity(msgspec.Struct, frozen=True):
    """A typed name, such as `PERSON:Grace Hopper`."""

    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type}:{self.name}"


class Triple(msgspec.Struct, frozen=True):
    """A caption's subject, predicate and object. A part that is absent is empty."""

    subject: str = ""
    predicate: str = ""
    object: str = ""


class Example(msgspec.Struct, frozen=True, omit_defaults=True):
    """One image with its raw captions, brand, votes and labels.

    Attributes:
        id: The data set's own id, else the image's file name. Always text.
        image: The file, or None for a caption without an image.
        split: None where the data set does not say.
        captions: As they were written.
        triples: One per caption where any caption has one, else empty.
        brand: The brand shown, `NO_BRAND` if there is none, None if unknown.
        objects: Labels, most confident first.
        entities: Typed names, most confident first.
        votes: Every rater's vote, by the name of the scale.
        alt_text: For a caption without an image, a description that stands in for one.
    """

    id: str
    image: Path | None = None
    split: Split | None = None
    captions: tuple[str, ...] = ()
    triples: tuple[Triple | None, ...] = ()
    brand: str | None = None
    objects: tuple[str, ...] = ()
    entities: tuple[Entity, ...] = ()
    votes: dict[str, tuple[int, ...]] = {}
    alt_text: str = ""
