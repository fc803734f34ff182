"""Captioning image files with a trained model."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tfcap.captioning import generation, inputs, vlm
from tfcap.captioning.model import Model
from tfcap.config import SearchConfig
from tfcap.errors import TfcapError
from tfcap.inference import handover, sources
from tfcap.inference.hints import Brands, Entities, parse_brands, parse_entities
from tfcap.inference.loading import ONLY_SMOLVLM_OPENS
from tfcap.inference.passes import Passes
from tfcap.inference.second_look import SecondLook
from tfcap.models.base import Tensors
from tfcap.photos.given_images import AnyImage, GivenImage, each_image
from tfcap.readers.labels import Labels, read_labels
from tfcap.schema.backbones import BATCH_SIZE
from tfcap.schema.results import Result
from tfcap.storage.files import PathLike
from tfcap.vision import pixels
from tfcap.vision.photo import Photo
from tfcap.vision.spotting import Spotting, spotting_for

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
        self._spotter = functools.lru_cache(1)(functools.partial(spotting_for, model.backbone))

    def caption(
        self, images: AnyImage | Iterable[AnyImage | GivenImage], **options: Any
    ) -> list[Result]:
        """Returns one result for each image, in order. The arguments are those of `stream`."""
        return list(self.stream(images, **options))

    def stream(
        self,
        images: AnyImage | Iterable[AnyImage | GivenImage],
        *,
        entities: Entities = (),
        brands: Brands | Spotting | None = None,
        brand_examples: PathLike | None = None,
        look_closer: bool = True,
        metadata: bool = False,
        labels: AnyLabels = (),
        require_labels: bool = False,
        object_boost: float = 1.0,
        entity_boost: float = 1.0,
        beam_size: int | None = None,
        open_vocabulary: bool = False,
        gender_neutral: bool = False,
    ) -> Iterator[Result]:
        """Yields each image's result when it is ready. One that fails has an `error`.

        Args:
            images: One or more of: the path of an image or a folder, an open file, its bytes, a
                Pillow image, or an array [height, width, channels] in RGB.
            entities: Names that every caption must hold, such as `PERSON:Grace Hopper`.
            brands: A brands file or a list of names, to look for. A prominent one gets into the
                caption.
            brand_examples: A folder with a few photos of each brand, in a subfolder of its name.
            look_closer: Also reads parts of each photo for brands, which takes longer.
            metadata: Each caption must hold the people, pets, place and event of its metadata.
            labels: Files of the images' objects and entities, which the model may use.
            require_labels: Each caption must hold all its image's entities.
            object_boost: Above 1, more of a caption's words come from the object labels.
            entity_boost: Above 1, more of the entities get into the caption.
            beam_size: In place of the model's own.
            open_vocabulary: SmolVLM may write any word, and so names that nobody gave.
            gender_neutral: Writes "person" and "child" in place of guesses at gender.
        """
        search = generation.adjusted(self._model.config.search, beam_size, gender_neutral)
        careful = generation.adjusted(vlm.SEARCH, beam_size, gender_neutral)
        controlled = self._model.config.model.coverage and not self._alone
        boosts = inputs.boosts(controlled, object_boost, entity_boost)
        if open_vocabulary and not self._second:
            raise TfcapError(ONLY_SMOLVLM_OPENS)
        known = [sources.from_entities(parse_entities(entities))]
        if metadata:
            known.append(sources.from_metadata(self._model))
        given_images: Iterable[GivenImage] = each_image(images)
        if labels:
            given_images = given_images if isinstance(labels, Labels) else list(given_images)
            listed = self._labels(labels, given_images, require_labels)
            known.append(sources.from_labels(listed, require_labels))
        elif require_labels:
            raise TfcapError("require_labels has no labels to require. Give them as `labels`.")
        if spotter := self.spotter(brands, brand_examples):
            known.append(sources.from_spotter(spotter, look_closer))

        first = None if self._alone else self._generator(search)
        asked: dict[str, Any] = {"search": careful, "open_vocabulary": open_vocabulary}
        second = functools.partial(self._second.rows, **asked) if self._second else None
        listed_brands = spotter.brands if spotter else ()
        passes = Passes(self._model, self._name, first, second, known, boosts, listed_brands)
        detail = spotter.detail_size if spotter and look_closer else 0
        read = functools.partial(Photo.read, size=self._size, with_metadata=metadata, detail=detail)
        batches = pixels.loaded_ahead(given_images, read, BATCH_SIZE)
        yield from handover.revised(map(passes.drafts, batches), passes.revise)

    def spotter(
        self, brands: Brands | Spotting | None, examples: PathLike | None = None
    ) -> Spotting | None:
        """Returns what can be given as `brands`, so that no later call reads the files again."""
        if isinstance(brands, Spotting):
            return brands
        if examples:  # The photos may have changed since the last call.
            return spotting_for(self._model.backbone, parse_brands(brands), examples)
        return self._spotter(parse_brands(brands), None)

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
