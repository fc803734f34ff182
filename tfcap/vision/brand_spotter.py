"""Finding a list of brands in SigLIP's vectors, by name or from a few example photos.

Each way gives a margin in logits, and a brand is found where its margin is positive. The weights
and limits were chosen on validation photos; docs/results.md has the figures.

Shapes: B images, W windows of each, of which the first is the whole picture, N brands, S spellings
(names and aliases), K things, X examples, D width.
"""

import dataclasses
import functools
import re
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.schema.example import NO_BRAND
from tfcap.schema.outputs import FoundBrand
from tfcap.text.brands import Brand, BrandFinder
from tfcap.vision import prompts
from tfcap.vision.people_check import PeopleCheck

_PROMPTS = ("{}", "{} logo", "a photo of a {} product", "a portrait of {}")
_LOGO, _PRODUCT = 0.36, 0.44
# Prompts without a name, with their weights in every brand's margin and in a window's promise.
_NAMELESS = {
    "a brand logo": (0.29, 0.15),
    "a brand name": (0.0, 0.15),
    "a company logo": (-0.25, 0.0),
    "an object": (-0.32, -0.65),
    "a photo": (0.0, -0.35),
}
_IN_MARGIN, _IN_PROMISE = np.array(list(_NAMELESS.values()), np.float32).T
_LOGO_PROMISE = 0.7
# Every spelling is another chance of a false alarm, so a longer list needs a higher logit.
_THRESHOLD, _TUNED_FOR, _RISE = 1.5, 27, 1.0
# The whole picture is one chance of a false alarm, and its windows are a hundred.
_WHOLE, _WHOLE_ALONE = 2.4, 5.0
# What a brand loses where the thing that it is named after fits better: the photo, and the window.
_THING_SHOWN, _THING_HERE, _LEAST_THING = 0.6, 0.3, -10.0
# "A portrait of Nike" fits a runner in Nike's shirt too, but by less than a face fits its name.
_PORTRAIT_ALLOWANCE = 3.0
# A name is a person's if it is so much nearer to prompts for people than to those for things.
_A_PERSON = 0.024
# A brand that trails another in the same window by more is only its look-alike.
_BEHIND_BEST = 0.5
# Parts of one carton of milk pass for other dairies' too, so a second brand needs this much more.
_AS_BACKGROUND = 2.5
# For a whole photo's mean cosine with a brand's examples, and a window's cosine with their mean.
_EXAMPLE_COSINE, _WINDOW_COSINE, _EXAMPLE_SCALE = 0.71, 0.79, 40.0
# A logistic regression of being right on the margin. `tools.checks.brands` fits it.
_CALIBRATION = (-0.5, 1.27)
_NEVER = -1e4


class Evidence(NamedTuple):
    """What each window says of each brand, [B, W, N].

    Attributes:
        margins: Very low where another brand explains the window.
        strengths: Name and examples together, by which brands are ranked.
    """

    margins: tf.Tensor
    strengths: tf.Tensor

    def ranked(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the brands' numbers [B, N], the most prominent first, and their confidences.

        That of a brand that is not found is 0. What fills the frame counts in the whole picture.
        """
        best = tf.argmax(self.margins, 1)[..., None]
        margin, strength = (
            tf.gather(tf.transpose(one, (0, 2, 1)), best, batch_dims=2)[..., 0] for one in self
        )
        prominence = tf.where(margin > 0, strength + self.strengths[:, 0] / 2, _NEVER)
        margin -= tf.one_hot(tf.argmax(prominence, 1), tf.shape(margin)[1], 0.0, _AS_BACKGROUND)
        chance = tf.sigmoid(_CALIBRATION[0] + _CALIBRATION[1] * margin)
        order = tf.argsort(-tf.where(margin > 0, prominence, _NEVER), stable=True)
        return order, tf.gather(tf.where(margin > 0, chance, 0.0), order, batch_dims=1)


@dataclasses.dataclass(frozen=True, eq=False)
class BrandSpotter:
    """Finds brands, and never people.

    Attributes:
        brands: Those that it looks for, with their aliases, [N].
        logos, products, portraits: Prompts for each spelling, [S, D].
        personal: Whether each spelling reads as a person's name: 0 no, 1 perhaps, 2 yes, [S].
        owners: Each spelling's brand, [S].
        things, thing_owners: Prompts for the common nouns in the spellings [K, D], and whose [K].
        nameless: [any, D], for `_NAMELESS`.
        scale, bias: A logit is `scale * cosine + bias`.
        examples: Photos' vectors of unit length, [X, D].
        example_owners: Each example's brand, or -1 for none, [X].
    """

    brands: tuple[Brand, ...]
    logos: np.ndarray
    products: np.ndarray
    portraits: np.ndarray
    personal: np.ndarray
    owners: np.ndarray
    things: np.ndarray
    thing_owners: np.ndarray
    nameless: np.ndarray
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
        nouns = [(n, word) for n, one in enumerate(spoken) for word in _common_words(one)]
        literal = [f"a photo of a {word}" for _, word in nouns]
        # The check's prompts come along, so that the text tower is loaded at most once.
        embedded = prompts.embed([*texts, *literal, *own_prompts()], weights)
        ends = np.cumsum([len(texts), len(literal), len(_NAMELESS)])
        rows, things, nameless, _ = np.split(embedded.embeddings.astype(np.float32), ends)
        bare, logos, products, portraits = np.split(rows, len(_PROMPTS))
        people = PeopleCheck.pretrained(weights)

        as_portrait = (bare * (portraits - (logos + products) / 2)).sum(1)
        as_anyone = bare @ (people.people.mean(0) - people.things.mean(0))
        # Dove and UNICEF call up portraits too.
        plain = np.array(
            [one.lower() in _dictionary() or (one.isupper() and " " not in one) for one in spoken]
        )

        photos, photo_owners = [rows[:0]], []
        for name, given in examples.items():
            vectors = np.asarray(given, np.float32)
            if name != NO_BRAND:
                people.refuse(vectors, [f"photo {i + 1} of {name}" for i in range(len(vectors))])
            photos.append(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
            photo_owners += [-1 if name == NO_BRAND else finder.place(name)] * len(vectors)
        return cls(
            brands=tuple(finder.brands),
            logos=logos,
            products=products,
            portraits=portraits,
            personal=np.where((as_portrait + as_anyone > _A_PERSON) & ~plain, 2, as_portrait > 0),
            owners=np.array([finder.place(one) for one in spellings], np.int32),
            things=things,
            thing_owners=np.array([n for n, _ in nouns], np.int32),
            nameless=nameless,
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
        """From whole photos' vectors [B, D] to names and confidences [B, N], the likeliest first.

        After the brands that are found, a row is "" and 0.
        """
        order, chances = self.weigh(tf.math.l2_normalize(pooled, 1)[:, None], [True]).ranked()
        return tf.where(chances > 0, tf.gather(self.names, order), ""), chances

    def find(self, pooled: tf.Tensor) -> list[tuple[FoundBrand, ...]]:
        """Returns each image's brands, the likeliest first."""
        return [
            tuple(
                FoundBrand(name.decode(), float(chance))
                for name, chance in zip(*row, strict=True)
                if name
            )
            for row in zip(*(one.numpy() for one in self(pooled)), strict=True)
        ]

    def weigh(self, windows: tf.Tensor, large: Sequence[bool] | tf.Tensor) -> Evidence:
        """Takes unit vectors [B, W, D], and which windows are `large` enough for examples."""
        of_people = self.people(windows)[..., None]
        margins = strengths = self._by_name(windows, of_people)
        if len(self.examples):
            matched = tf.convert_to_tensor(large)[:, None] & ~of_people
            taught = tf.where(matched, self._by_example(windows), _NEVER)
            # A name that is barred, as a face's is, says nothing against an example.
            strengths = tf.maximum(margins, -10.0) + 2 * tf.nn.relu(taught)
            margins = tf.maximum(margins, taught)
        best = tf.reduce_max(strengths, 2, keepdims=True)
        return Evidence(tf.where(strengths > best - _BEHIND_BEST, margins, _NEVER), strengths)

    def promise(self, windows: tf.Tensor) -> tf.Tensor:
        """[B, W]: how much each window looks like a logo, and like one of these in particular."""
        best = tf.reduce_max(self._logits(windows, self.logos), 2)
        return _LOGO_PROMISE * best + tf.linalg.matvec(
            self._logits(windows, self.nameless), _IN_PROMISE
        )

    def marks(self, brands: tf.Tensor) -> tf.Tensor:
        """From brands' numbers to vectors [..., D] that score how much a window has of each."""
        firsts = np.unique(self.owners, return_index=True)[1]
        named = (_LOGO * self.logos + _PRODUCT * self.products)[firsts] + _IN_MARGIN @ self.nameless
        return tf.gather(named, brands)

    def _logits(self, windows: tf.Tensor, prompts: np.ndarray) -> tf.Tensor:
        return self.scale * tf.einsum("bwd,sd->bws", windows, prompts) + self.bias

    def _by_name(self, windows: tf.Tensor, of_people: tf.Tensor) -> tf.Tensor:
        logos, products, portraits, nameless = (
            self._logits(windows, rows)
            for rows in (self.logos, self.products, self.portraits, self.nameless)
        )
        shared = tf.linalg.matvec(nameless, _IN_MARGIN)
        threshold = _THRESHOLD + _RISE * max(0.0, float(np.log(len(self.owners) / _TUNED_FOR)))
        margins = _LOGO * logos + _PRODUCT * products + shared[..., None] - threshold
        count = tf.shape(windows)[1]
        margins += tf.one_hot(0, count, tf.where(count > 1, _WHOLE, _WHOLE_ALONE), 0.0)[:, None]
        if len(self.things):
            things = _most(self._logits(windows, self.things), self.thing_owners, len(self.owners))
            shown = tf.nn.relu(things - tf.maximum(logos, _LEAST_THING))
            margins -= _THING_SHOWN * shown[:, :1] + _THING_HERE * shown
        over = portraits - (logos + products) / 2
        allowance = np.where(self.personal > 0, 0.0, _PORTRAIT_ALLOWANCE)
        by_face = of_people & (over > allowance)
        # Every window of a famous face's photo holds a little of that face, and an athlete is
        # known by the sport and the shirt too.
        by_face |= by_face[:, :1] & (over > 0)
        by_face |= (self.personal > 1) & (of_people | of_people[:, :1] | (over > 0))
        return _most(tf.where(by_face, _NEVER, margins), self.owners, len(self.names))

    def _by_example(self, windows: tf.Tensor) -> tf.Tensor:
        cosines = tf.einsum("bwd,xd->bwx", windows, self.examples)
        members = np.float32(self.example_owners[:, None] == np.arange(len(self.names)))
        members /= np.maximum(1, members.sum(0))
        means = tf.einsum("bwx,xn->bwn", cosines, members)
        lengths = np.linalg.norm(members.T @ self.examples, axis=1)
        parts = means[:, 1:] / np.maximum(lengths, 1e-6) - _WINDOW_COSINE
        margins = _EXAMPLE_SCALE * tf.concat([means[:, :1] - _EXAMPLE_COSINE, parts], 1)
        look_alike = tf.gather(self.example_owners, tf.argmax(cosines, 2)) < 0
        return tf.where(look_alike[..., None], _NEVER, margins)


def own_prompts() -> list[str]:
    """Those that are the same for every list."""
    return [*_NAMELESS, *PeopleCheck.texts()]


def _most(values: tf.Tensor, owners: np.ndarray, count: int) -> tf.Tensor:
    """From [B, W, any] to each owner's greatest, [B, W, count]."""
    greatest = tf.math.unsorted_segment_max(tf.transpose(values), owners, count)
    return tf.maximum(tf.transpose(greatest), _NEVER)


def _common_words(name: str) -> list[str]:
    return [word for word in re.findall(r"\w{3,}", name.lower()) if word in _dictionary()]


@functools.cache
def _dictionary() -> frozenset[str]:
    """SmolVLM's closed list serves, since it has no names."""
    text = (resources.files("tfcap") / "smolvlm/words.txt").read_text("utf-8")
    return frozenset(text.split("\n\n")[1].split())
