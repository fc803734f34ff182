"""What captioning returns for one image."""

import msgspec


class Name(msgspec.Struct, frozen=True):
    """A name in a caption, with its type and where it came from."""

    name: str
    type: str
    source: str


class Result(msgspec.Struct, frozen=True):
    """One row of `tfcap caption`.

    Attributes:
        image: The path, or `<image N>` for the Nth input if it was given as bytes.
        caption: None if there is an error.
        score: The search's score: the caption's log-probability, over any length penalty.
        names: The names that the caption holds.
        brand: The likeliest brand, if any.
        brands: The confidence in each brand that was found.
        ratings: By scale.
        error: Why the image has no caption.
    """

    image: str
    caption: str | None = None
    score: float | None = None
    names: list[Name] = []
    brand: str | None = None
    brands: list[dict[str, object]] = []
    ratings: dict[str, object] = {}
    error: str | None = None


COLUMNS = Result.__struct_fields__
