"""What captioning returns for one image."""

from collections.abc import Sequence

import msgspec

from tfcap.schema.outputs import FoundBrand, Output, Rating


class Name(msgspec.Struct, frozen=True):
    """A name in a caption, with its type and where it came from."""

    name: str
    type: str
    source: str


class Result(msgspec.Struct, frozen=True):
    """One row of `tfcap caption`.

    Attributes:
        image: The path, or `<image N>` for the Nth input if it was given as bytes.
        caption: None if there is an error, or the model writes no captions.
        score: The caption's log-probability, over any length penalty.
        names: The names that the caption holds.
        brand: The most prominent brand, if any.
        brands: Each brand that was found, with its confidence and box; `brand` first.
        ratings: By scale.
        error: Why the image has no caption.
        review: Reasons for a person to look at the row.
        confidence: The chance that the caption is not wholly wrong, if the model has a checker.
        model: Which wrote the caption: `starter`, `smolvlm` or the run's folder.
    """

    image: str
    caption: str | None = None
    score: float | None = None
    names: list[Name] = []
    brand: str | None = None
    brands: list[FoundBrand] = []
    ratings: dict[str, Rating] = {}
    error: str | None = None
    review: list[str] = []
    confidence: float | None = None
    model: str | None = None

    @property
    def all_brands(self) -> list[str]:
        """Those that were found, and then those among the names that were given."""
        given = (one.name for one in self.names if one.type == "BRAND")
        return list(dict.fromkeys([*(one.name for one in self.brands), *given]))

    @classmethod
    def of(
        cls, image: str, output: Output, names: Sequence[Name] = (), review: Sequence[str] = ()
    ) -> Result:
        return cls(
            image=image,
            caption=output.caption or None,
            score=output.score,
            names=list(names),
            brand=output.brands[0].name if output.brands else None,
            brands=list(output.brands),
            ratings=output.ratings,
            review=[*output.review, *review],
            confidence=output.confidence,
        )


def doubt_about(brand: str) -> str:
    """The reason for review that a person settles by confirming or removing the brand."""
    return f"Unsure of {brand}"


COLUMNS = Result.__struct_fields__
