"""Telling photos of people from photos of things, so that brands are never found by a face."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfcap.errors import TfcapError, some
from tfcap.vision import prompts

_PEOPLE = ("a man", "a woman", "a child", "a face", "people")
_THINGS = ("a logo", "a product", "a sign", "packaging", "a vehicle", "a storefront")


@dataclasses.dataclass(frozen=True, eq=False)
class PeopleCheck:
    """Holds embeddings of prompts for people [P, D] and for things that bear brands [T, D]."""

    people: np.ndarray
    things: np.ndarray

    @staticmethod
    def texts() -> list[str]:
        return ["a portrait of a person", *(f"a photo of {one}" for one in _PEOPLE + _THINGS)]

    @classmethod
    def pretrained(cls, weights: str | None = None) -> PeopleCheck:
        embeddings = prompts.embed(cls.texts(), weights).embeddings.astype(np.float32)
        return cls(*np.split(embeddings, [-len(_THINGS)]))

    def __call__(self, pooled: tf.Tensor) -> tf.Tensor:
        """From [..., D] to [...]: whether a photo is more of people than of such things."""
        people, things = (
            tf.reduce_max(tf.tensordot(pooled, rows.T, 1), -1)
            for rows in (self.people, self.things)
        )
        return people > things

    def refuse(self, pooled: np.ndarray, names: Sequence[object]) -> None:
        """Raises if any of a brand's examples [N, D], called `names`, is a photo of people."""
        if refused := [name for name, bad in zip(names, self(pooled).numpy(), strict=True) if bad]:
            raise TfcapError(
                f"tfcap does not identify people, and these brand examples seem to be photos of "
                f"them: {some(refused, 3)}. Remove them, or crop them to the logo or the product."
            )
