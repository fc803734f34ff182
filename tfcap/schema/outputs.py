"""What a model says of one image."""

import msgspec


class Rating(msgspec.Struct, frozen=True):
    """An image's rating on one scale.

    Attributes:
        expected: The mean level, as raters would give it.
        distribution: The share of raters for each level. None from a regression head.
        ends: What the lowest and the highest level mean.
    """

    expected: float
    distribution: dict[int, float] | None
    ends: dict[int, str]

    @property
    def levels(self) -> range:
        return range(min(self.ends), max(self.ends) + 1)

    @property
    def level(self) -> int:
        """The likeliest level or, without a distribution, the nearest."""
        if self.distribution is None:
            return round(self.expected)
        return max(self.distribution, key=self.distribution.__getitem__)


class FoundBrand(msgspec.Struct, frozen=True):
    """A brand in an image.

    Attributes:
        confidence: From 0 to 1.
        box: Left, top, width and height, as shares of the upright picture's sides. None for a brand
            that a model has learnt, or a person has added.
    """

    name: str
    confidence: float
    box: tuple[float, float, float, float] | None = None


class Output(msgspec.Struct, frozen=True):
    """Anyone's prediction. Only tfcap's own have more than a caption.

    Attributes:
        caption: Empty from a model that writes none.
        beams: The best few captions, starting with `caption`.
        score: The search's score of `caption`.
        brands: Those that the caption names, and the brand head's choice; the likeliest first.
        ratings: By scale.
        confidence: The chance that `caption` is not wholly wrong, from a model with a checker.
        review: The model's reasons for a person to look at it.
    """

    caption: str
    beams: tuple[str, ...] = ()
    score: float | None = None
    brands: tuple[FoundBrand, ...] = ()
    ratings: dict[str, Rating] = {}
    confidence: float | None = None
    review: tuple[str, ...] = ()
