"""Finding a list of brands in SigLIP's `pooled` vector, by name or from a few example photos.

Each way gives a margin in logits, and a brand is found where its margin is positive. The limits
were chosen on validation photos; docs/results.md has the figures.

Shapes: B images, N brands, S spellings (names and aliases), X examples, D width.
"""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.schema.example import NO_BRAND
from tfcap.schema.outputs import FoundBrand
from tfcap.text.brands import Brand, BrandFinder
from tfcap.vision import prompts
from tfcap.vision.people_check import PeopleCheck

_PROMPTS = ("{}", "{} logo", "a photo of a {} product", "a portrait of {}")
_ANY_BRAND = ("a company logo", "a photo of a branded product")
# Every spelling is another chance of a false alarm, so a longer list needs a higher logit.
_THRESHOLD, _TUNED_FOR, _RISE = -9.5, 27, 1.25
# Any logo fits every brand's prompt fairly well, so a brand must also beat a nameless one.
_OVER_ANY_BRAND = 1.5
# "A portrait of Nike" fits a runner in Nike's shirt too, but by less than a face fits its name.
_PORTRAIT_ALLOWANCE = 3.0
# A brand that trails the best by more is usually only its look-alike.
_BEHIND_BEST = 3.0
_EXAMPLE_COSINE, _EXAMPLE_SCALE = 0.68, 40.0


@dataclasses.dataclass(frozen=True, eq=False)
class BrandSpotter:
    """Finds brands, and never people.

    Attributes:
        brands: Those that it looks for, with their aliases, [N].
        logos, portraits: Prompts for each spelling as a brand and as a person, [S, D].
        personal: Whether each spelling reads as a person's name, [S].
        owners: Each spelling's brand, [S].
        any_brand: The prompt for a brand without a name, [1, D].
        scale, bias: A logit is `scale * cosine + bias`.
        examples: Photos' vectors of unit length, [X, D].
        example_owners: Each example's brand, or -1 for none, [X].
    """

    brands: tuple[Brand, ...]
    logos: np.ndarray
    portraits: np.ndarray
    personal: np.ndarray
    owners: np.ndarray
    any_brand: np.ndarray
    people: PeopleCheck
    scale: float
    bias: float
    examples: np.ndarray
    example_owners: np.ndarray

    @classmethod
    def pretrained(
        cls,
        brands: Sequence[Brand],
        weights: str | None = None,
        examples: Mapping[str, np.ndarray] | None = None,
    ) -> BrandSpotter:
        """Builds one for SigLIP's `weights`.

        Args:
            examples: By name or alias, the `pooled` vectors [n, D] of a brand's photos. A name
                that `brands` lacks is added. Under `none` go look-alikes of no listed brand.
        """
        examples = examples or {}
        finder = BrandFinder(brands, seen=examples)
        if not finder.brands:
            raise TfcapError("There are no brands to look for. Name at least one.")
        spellings = finder.spellings
        # SigLIP reads no punctuation, so Disney+ would be Disney to it.
        spoken = [one.replace("+", " plus ").strip() for one in spellings]
        texts = [prompt.format(one) for prompt in _PROMPTS for one in spoken]
        # The check's own prompts come along, so that the text tower is loaded at most once.
        embedded = prompts.embed([*texts, *_ANY_BRAND, *PeopleCheck.texts()], weights)
        rows, rest = np.split(embedded.embeddings.astype(np.float32), [len(texts)])
        bare, logos, products, portraits = np.split(rows, len(_PROMPTS))
        people = PeopleCheck.pretrained(weights)

        photos, photo_owners = [rows[:0]], []
        for name, given in examples.items():
            vectors = np.asarray(given, np.float32)
            if name != NO_BRAND:
                people.refuse(vectors, [f"photo {i + 1} of {name}" for i in range(len(vectors))])
            photos.append(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
            photo_owners += [-1 if name == NO_BRAND else finder.place(name)] * len(vectors)
        return cls(
            brands=tuple(finder.brands),
            logos=(logos + products) / 2,
            portraits=portraits,
            personal=(bare * (portraits - logos)).sum(1) > 0,
            owners=np.array([finder.place(one) for one in spellings], np.int32),
            any_brand=rest[: len(_ANY_BRAND)].mean(0, keepdims=True),
            people=people,
            scale=embedded.scale,
            bias=embedded.bias,
            examples=np.concatenate(photos),
            example_owners=np.array(photo_owners, np.int32),
        )

    @property
    def names(self) -> tuple[str, ...]:
        """The brands in their true spelling, [N]."""
        return tuple(brand.name for brand in self.brands)

    def __call__(self, pooled: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """From float32 [B, D] to names and confidences [B, N], the likeliest first.

        A brand that is found has a confidence over 0.5. The rest of a row is "" and 0.
        """
        unit = tf.math.l2_normalize(pooled, 1)
        of_people = self.people(unit)[:, None]
        margins = self._by_name(unit, of_people)
        if len(self.examples):
            margins = tf.maximum(margins, tf.where(of_people, -np.inf, self._by_example(unit)))
        margins, order = tf.math.top_k(margins, len(self.names))
        found = margins > tf.maximum(0.0, margins[:, :1] - _BEHIND_BEST)
        names = tf.where(found, tf.gather(self.names, order), "")
        return names, tf.where(found, tf.sigmoid(margins / 2), 0.0)

    def find(self, pooled: tf.Tensor) -> list[tuple[FoundBrand, ...]]:
        """Returns each image's brands, the likeliest first."""
        names, confidences = self(pooled)
        return list(map(found_brands, names.numpy(), confidences.numpy(), strict=False))

    def _by_name(self, unit: tf.Tensor, of_people: tf.Tensor) -> tf.Tensor:
        logos, portraits, any_brand = (
            self.scale * tf.matmul(unit, rows.T) + self.bias
            for rows in (self.logos, self.portraits, self.any_brand)
        )
        threshold = _THRESHOLD + _RISE * max(0.0, float(np.log(len(self.owners) / _TUNED_FOR)))
        margins = logos - tf.maximum(threshold, any_brand + _OVER_ANY_BRAND)
        by_face = tf.where(
            self.personal, portraits > logos, of_people & (portraits > logos + _PORTRAIT_ALLOWANCE)
        )
        by_spelling = tf.transpose(tf.where(by_face, -np.inf, margins))
        return tf.transpose(tf.math.unsorted_segment_max(by_spelling, self.owners, len(self.names)))

    def _by_example(self, unit: tf.Tensor) -> tf.Tensor:
        """Only the brand of the nearest example counts, by its mean cosine."""
        cosines = tf.matmul(unit, self.examples.T)
        members = np.float32(self.example_owners[:, None] == np.arange(len(self.names)))
        means = tf.matmul(cosines, members / np.maximum(1, members.sum(0)))
        nearest = tf.gather(members, tf.argmax(cosines, 1)) > 0
        return tf.where(nearest, _EXAMPLE_SCALE * (means - _EXAMPLE_COSINE), -np.inf)


def found_brands(names: np.ndarray, confidences: np.ndarray) -> tuple[FoundBrand, ...]:
    """Reads one image's row of what a `BrandSpotter` returns."""
    pairs = zip(names, confidences, strict=True)
    return tuple(FoundBrand(name.decode(), float(confidence)) for name, confidence in pairs if name)
