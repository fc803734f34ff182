"""Captioning image files with a trained model."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tfcap.captioning import checking, generation, inputs, outputs, vlm
from tfcap.captioning.given import without_aliases
from tfcap.captioning.model import Model
from tfcap.captioning.outputs import Row
from tfcap.config import SearchConfig
from tfcap.errors import TfcapError, some
from tfcap.inference import sources
from tfcap.inference.hints import Brands, Entities, parse_brands, parse_entities
from tfcap.inference.loading import ONLY_SMOLVLM_OPENS
from tfcap.inference.second_look import SecondLook
from tfcap.inference.sources import Hints
from tfcap.models.base import Tensors
from tfcap.photos.given_images import AnyImage, GivenImage, each_image
from tfcap.readers.labels import Labels, read_labels
from tfcap.schema.backbones import BATCH_SIZE, SMOLVLM
from tfcap.schema.results import Result
from tfcap.storage.files import PathLike
from tfcap.vision import pixels
from tfcap.vision.photo import Photo
from tfcap.vision.spotting import spotter_for

AnyLabels = PathLike | Sequence[PathLike] | Labels


class Captioner:
    """A loaded model. `tfcap.load` returns one."""

    def __init__(self, model: Model, name: str = "", second: SecondLook | None = None) -> None:
        """The pictures that `model` is unsure of get the `second` look."""
        assert model.backbone
        self._model, self._name, self._second = model, name, second
        self._size, self._alone = model.backbone.size, bool(second and second.alone)
        self._generator: Callable[[SearchConfig], Callable[[Tensors], Tensors]] = functools.cache(
            functools.partial(generation.generator, model)
        )
        self._spotter = functools.lru_cache(1)(functools.partial(spotter_for, model.backbone))

    def caption(self, images: AnyImage | Iterable[AnyImage], **options: Any) -> list[Result]:
        """Returns one result for each image, in order. The arguments are those of `stream`."""
        return list(self.stream(images, **options))

    def stream(
        self,
        images: AnyImage | Iterable[AnyImage],
        *,
        entities: Entities = (),
        brands: Brands | None = None,
        brand_examples: PathLike | None = None,
        metadata: bool = False,
        labels: AnyLabels = (),
        require_labels: bool = False,
        object_boost: float = 1.0,
        entity_boost: float = 1.0,
        beam_size: int | None = None,
        open_vocabulary: bool = False,
    ) -> Iterator[Result]:
        """Yields each image's result when it is ready. One that fails has an `error`.

        Args:
            images: One or more of: the path of an image or a folder, an open file, its bytes, a
                Pillow image, or an array [height, width, channels] in RGB.
            entities: Names that every caption must hold, such as `PERSON:Grace Hopper`.
            brands: A brands file or a list of names, to look for. Those found get into the caption.
            brand_examples: A folder with a few photos of each brand, in a subfolder of its name.
            metadata: Each caption must hold the people, place and event of its XMP and IPTC.
            labels: Files of the images' objects and entities, which the model may use.
            require_labels: Each caption must hold all its image's entities.
            object_boost: Above 1, more of a caption's words come from the object labels.
            entity_boost: Above 1, more of the entities get into the caption.
            beam_size: In place of the model's own.
            open_vocabulary: SmolVLM may write any word, and so names that nobody gave.
        """
        generate = self._generator(generation.with_beams(self._model.config.search, beam_size))
        controlled = self._model.config.model.coverage and not self._alone
        boosts = inputs.boosts(controlled, object_boost, entity_boost)
        if open_vocabulary and not self._second:
            raise TfcapError(ONLY_SMOLVLM_OPENS)
        known = [sources.from_entities(parse_entities(entities)), sources.from_metadata]
        given_images: Iterable[GivenImage] = each_image(images)
        if labels:
            given_images = given_images if isinstance(labels, Labels) else list(given_images)
            listed = self._labels(labels, given_images, require_labels)
            known.append(sources.from_labels(listed, require_labels))
        elif require_labels:
            raise TfcapError("require_labels has no labels to require. Give them as `labels`.")
        if brand_examples:  # The photos may have changed since the last call.
            self._spotter.cache_clear()
        examples = Path(brand_examples) if brand_examples else None
        if spotter := self._spotter(parse_brands(brands), examples):
            known.append(sources.from_spotter(spotter))

        def describe(photos: Sequence[Photo]) -> Iterator[tuple[Hints, str, Row]]:
            squares = np.stack([photo.square for photo in photos])
            features = inputs.with_features(self._model, {"pixels": squares})
            hints = sources.gather(known, photos, features)
            batch = features | sources.as_batch(hints) | boosts
            if spotter and any(one.brands for one in hints):
                batch["entity_labels"] = without_aliases(batch["entity_labels"], spotter.brands)
            first = {} if self._alone else dict(enumerate(outputs.rows(generate(batch))))
            second = {}
            if self._second:
                chosen = [i for i in range(len(photos)) if i not in first or _unsure(first[i])]
                second = self._second.rows(photos, batch, chosen, beam_size, open_vocabulary)
            for index, own in enumerate(hints):
                tries = ((self._name, first), (SMOLVLM, second))
                written = [(name, rows[index]) for name, rows in tries if index in rows]
                yield own, *max(written, key=lambda one: one[1].get("confidence", 0))

        read = functools.partial(Photo.read, size=self._size, with_metadata=metadata)
        for batch in pixels.loaded_ahead(given_images, read, BATCH_SIZE):
            described = describe([photo for _, photo in batch if isinstance(photo, Photo)])
            for image, photo in batch:
                if isinstance(photo, Photo):
                    yield self._result(image.name, *next(described))
                else:
                    yield Result(image.name, error=str(photo))

    def _labels(self, labels: AnyLabels, images: Iterable[GivenImage], required: bool) -> Labels:
        if not isinstance(labels, Labels):
            paths = [labels] if isinstance(labels, str | os.PathLike) else labels
            photos = (image.path for image in images if image.path)
            labels = read_labels(list(map(Path, paths))).among(photos)
        if not (required or self._model.reads_labels):
            raise TfcapError(
                "This model reads no labels, so they would change nothing. Leave them out, or "
                "train a model with --config=multi_encoder."
            )
        return labels

    def _result(self, image: str, hints: Hints, model: str, row: Row) -> Result:
        output = outputs.read(row, self._model, hints.brands)
        result = Result.of(image, output, outputs.names(row), hints.doubts)
        result = msgspec.structs.replace(result, model=model)
        if hints.required and not output.caption:
            names = list(dict.fromkeys(one.name for one in hints.required))
            error = f"{some(names)} cannot fit: {self._limit()}"
            blank = {"score": None, "names": [], "confidence": None, "review": list(hints.doubts)}
            return msgspec.structs.replace(result, error=error, **blank)
        return result

    def _limit(self) -> str:
        tokenizer = self._model.tokenizer
        if self._alone:
            return f"a caption's names may have {vlm.MOST_NAME_TOKENS} tokens in all"
        if tokenizer.slots or not tokenizer.whole_words:
            return f"a caption holds at most {self._model.config.search.max_length} names"
        return "this model writes only its own words and brands, having no slots or subwords"


def _unsure(row: Row) -> bool:
    return checking.UNSURE.encode() in row["review"]
