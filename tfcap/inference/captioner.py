"""Captioning image files with a trained model."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tfcap.captioning import generation, given, labels, outputs
from tfcap.captioning.model import Captioning
from tfcap.config import SearchConfig
from tfcap.errors import TfcapError, some
from tfcap.inference import spotting
from tfcap.inference.hints import Entities, Hints, Sources, parse_entities
from tfcap.models.base import Tensors
from tfcap.photos.given_images import AnyImage, GivenImage, each_image
from tfcap.photos.images import UnreadableImageError
from tfcap.readers.labels import Labels, read_labels
from tfcap.schema.backbones import BATCH_SIZE
from tfcap.schema.example import Entity
from tfcap.schema.outputs import FoundBrand
from tfcap.schema.results import Result
from tfcap.storage.files import PathLike
from tfcap.vision import pixels
from tfcap.vision.brand_spotter import BrandSpotter, found_brands


@dataclasses.dataclass
class _Photo:
    """One input, and what has been found out about it so far."""

    given: GivenImage
    hints: Hints = dataclasses.field(default_factory=Hints)
    brands: tuple[FoundBrand, ...] = ()


class Captioner:
    """A loaded model. `tfcap.load` returns one."""

    def __init__(self, captioning: Captioning) -> None:
        assert captioning.backbone
        self._captioning, self._size = captioning, captioning.backbone.size
        self._generator: Callable[[SearchConfig], Callable[[Tensors], Tensors]] = functools.cache(
            functools.partial(generation.generator, captioning)
        )
        self._spotter = functools.lru_cache(1)(functools.partial(spotting.spotter, captioning))

    def caption(self, images: AnyImage | Iterable[AnyImage], **options: Any) -> list[Result]:
        """Returns one result for each image, in order. The arguments are those of `stream`."""
        return list(self.stream(images, **options))

    def stream(
        self,
        images: AnyImage | Iterable[AnyImage],
        *,
        entities: Entities = (),
        brands: spotting.Brands | None = None,
        brand_examples: PathLike | None = None,
        metadata: bool = False,
        labels: PathLike | Sequence[PathLike] | Labels = (),
        require_labels: bool = False,
        object_boost: float = 1.0,
        entity_boost: float = 1.0,
        beam_size: int | None = None,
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
        """
        generate = self._generator(self._captioning.search(beam_size))
        boosts = self._captioning.boosts(object_boost, entity_boost)
        photos: Iterable[_Photo] = map(_Photo, each_image(images))
        if isinstance(labels, str | os.PathLike):
            labels = [labels]
        if labels and not isinstance(labels, Labels):
            photos = list(photos)
            paths = (photo.given.path for photo in photos if photo.given.path)
            labels = read_labels(list(map(Path, labels))).among(paths)
        found = labels if isinstance(labels, Labels) else None
        if require_labels and not found:
            raise TfcapError("require_labels has no labels to require. Give them as `labels`.")
        if found and not (require_labels or self._captioning.reads_labels):
            raise TfcapError(
                "This model reads no labels, so they would change nothing. Leave them out, or "
                "train a model with --config=multi_encoder."
            )
        sources = Sources(parse_entities(entities), found, require_labels, metadata)
        if brand_examples:  # The photos may have changed since the last call.
            self._spotter.cache_clear()
        spot = self._spotter(
            spotting.listed(brands), Path(brand_examples) if brand_examples else None
        )

        def read(photo: _Photo) -> bytes:
            data = photo.given.read()
            photo.hints = sources.hints(photo.given.path or data)
            return data

        for batch in pixels.in_batches(photos, read, self._size, BATCH_SIZE):
            readable = [photo for photo, image in batch if isinstance(image, np.ndarray)]
            describe = functools.partial(self._describe, readable, spot, generate, boosts)
            for photo, row in pixels.apply(describe, batch):
                if isinstance(row, UnreadableImageError):
                    yield Result(photo.given.name, error=str(row))
                else:
                    yield self._result(photo, row)

    def _describe(
        self,
        photos: Sequence[_Photo],
        spot: BrandSpotter | None,
        generate: Callable[[Tensors], Tensors],
        boosts: Tensors,
        images: np.ndarray,
    ) -> Tensors:
        features = self._captioning.encode({"pixels": images})
        batch = features | _as_arrays([photo.hints for photo in photos], spot is not None) | boosts
        if spot:
            spotted, confidences = spot(features["pooled"])
            batch = given.with_brands(batch, spotted, spot.brands)
            for photo, *found in zip(photos, spotted.numpy(), confidences.numpy(), strict=True):
                photo.brands = found_brands(*found)
        return generate(batch)

    def _result(self, photo: _Photo, row: Mapping[str, np.ndarray]) -> Result:
        output = outputs.read(row, self._captioning, photo.brands)
        result = Result.of(photo.given.name, output, outputs.names(row), photo.hints.doubts)
        required = [one.name for one in photo.hints.required] + [one.name for one in photo.brands]
        if required and not output.caption:
            error = f"{some(list(dict.fromkeys(required)))} cannot fit: {self._limit()}"
            return msgspec.structs.replace(result, score=None, names=[], error=error)
        return result

    def _limit(self) -> str:
        vocabulary = self._captioning.vocabulary
        if vocabulary.slots or vocabulary.bpe:
            return f"a caption holds at most {self._captioning.config.search.max_length} names"
        return "this model writes only its own words and brands, having no slots or subwords"


def _as_arrays(hints: Sequence[Hints], with_brands: bool) -> dict[str, np.ndarray]:
    names = [(*own.required, *own.offered) for own in hints]
    arrays = {
        "object_labels": labels.padded([own.objects for own in hints]),
        "entity_labels": labels.padded([[Entity(n.type, n.name) for n in own] for own in names]),
        "sources": labels.padded([[name.source for name in own] for own in names]),
    }
    counts = np.array([len(own.required) for own in hints])
    if counts.any() or with_brands:
        arrays["required"] = np.arange(arrays["sources"].shape[1]) < counts[:, None]
    return arrays
