"""The two passes over a job's photos: its model's, and SmolVLM's over the doubtful ones."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
import numpy as np

from tfcap.captioning import checking, inputs, outputs, vlm
from tfcap.captioning.given import without_aliases
from tfcap.captioning.model import Model
from tfcap.captioning.outputs import Row
from tfcap.errors import some
from tfcap.inference import sources
from tfcap.inference.handover import Draft
from tfcap.inference.sources import Hints
from tfcap.models.base import Tensors
from tfcap.photos.given_images import GivenImage
from tfcap.schema.backbones import SMOLVLM
from tfcap.schema.results import Result
from tfcap.text.brands import Brand
from tfcap.vision.photo import Photo


@dataclasses.dataclass(frozen=True)
class Passes:
    """One call's settings, with what runs them.

    Attributes:
        first: Writes with `model`, which is called `name`. Without it, SmolVLM writes them all.
        second: As `SecondLook.rows`, if there is one.
        known: Where the names come from.
        brands: Those that are looked for.
    """

    model: Model
    name: str
    first: Callable[[Tensors], Tensors] | None
    second: Callable[[Sequence[Photo], Tensors], list[Row]] | None
    known: Sequence[sources.Source]
    boosts: Tensors
    brands: Sequence[Brand]

    def drafts(self, batch: Sequence[tuple[GivenImage, Photo | Exception]]) -> list[Draft]:
        sound = self._drafts([(image.name, one) for image, one in batch if isinstance(one, Photo)])
        return [
            next(sound) if isinstance(one, Photo) else Draft(Result(image.name, error=str(one)))
            for image, one in batch
        ]

    def revise(self, doubtful: list[Draft]) -> None:
        """The caption with the higher confidence stays."""
        assert self.second
        batch = self._labels([one.hints for one in doubtful])
        batch["pooled"] = np.stack([one.pooled for one in doubtful if one.pooled is not None])
        rows = self.second([one.photo for one in doubtful if one.photo], batch)
        for draft, row in zip(doubtful, rows, strict=False):
            result = self._result(draft.result.image, draft.hints, SMOLVLM, row)
            if not self.first or (result.confidence or 0) > (draft.result.confidence or 0):
                draft.result = result

    def _drafts(self, named: Sequence[tuple[str, Photo]]) -> Iterator[Draft]:
        photos = [photo for _, photo in named]
        squares = np.stack([photo.square for photo in photos])
        features = inputs.encoded(self.model, squares, with_patches=bool(self.brands))
        hints = sources.gather(self.known, photos, features)
        rows: Iterable[Row | None] = [None] * len(hints)
        if self.first:
            rows = outputs.rows(self.first(features | self._labels(hints)))
        vectors = features["pooled"].numpy()
        for (image, photo), own, row, pooled in zip(named, hints, rows, vectors, strict=True):
            result = self._result(image, own, self.name, row) if row else Result(image)
            doubtful = self.second and (not row or checking.UNSURE.encode() in row["review"])
            yield Draft(result, photo, own, pooled) if doubtful else Draft(result)

    def _labels(self, hints: Sequence[Hints]) -> Tensors:
        batch = sources.as_batch(hints) | self.boosts
        if any(one.brands for one in hints):
            batch["entity_labels"] = without_aliases(batch["entity_labels"], self.brands)
        return batch

    def _result(self, image: str, hints: Hints, model: str, row: Row) -> Result:
        output = outputs.read(row, self.model, hints.brands)
        result = Result.of(image, output, outputs.names(row), hints.doubts)
        result = msgspec.structs.replace(result, model=model)
        if hints.required and not output.caption:
            names = list(dict.fromkeys(one.name for one in hints.required))
            error = f"{some(names)} cannot fit: {self._limit()}"
            blank = {"score": None, "names": [], "confidence": None, "review": list(hints.doubts)}
            return msgspec.structs.replace(result, error=error, **blank)
        return result

    def _limit(self) -> str:
        tokenizer = self.model.tokenizer
        if not self.first:
            return f"a caption's names may have {vlm.MOST_NAME_TOKENS} tokens in all"
        if tokenizer.slots or not tokenizer.whole_words:
            return f"a caption holds at most {self.model.config.search.max_length} names"
        return "this model writes only its own words and brands, having no slots or subwords"
