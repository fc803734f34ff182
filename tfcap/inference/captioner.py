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
from tfcap.inference import handover, sources
from tfcap.inference.handover import Draft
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

        def labelled(hints: Sequence[Hints]) -> Tensors:
            batch = sources.as_batch(hints) | boosts
            if spotter and any(one.brands for one in hints):
                batch["entity_labels"] = without_aliases(batch["entity_labels"], spotter.brands)
            return batch

        def drafts(photos: dict[int, Photo], names: list[str]) -> Iterator[Draft]:
            squares = np.stack([photo.square for photo in photos.values()])
            features = inputs.encoded(self._model, squares, with_patches=bool(spotter))
            hints = sources.gather(known, list(photos.values()), features)
            rows: Iterable[Row | None] = [None] * len(hints)
            if not self._alone:
                rows = outputs.rows(self._generator(search)(features | labelled(hints)))
            pooled = features["pooled"].numpy()
            for (at, photo), own, row, vector in zip(
                photos.items(), hints, rows, pooled, strict=True
            ):
                result = self._result(names[at], own, self._name, row) if row else Result(names[at])
                doubtful = self._second and (not row or checking.UNSURE.encode() in row["review"])
                yield Draft(result, photo, own, vector) if doubtful else Draft(result)

        def drafted(batch: list[tuple[GivenImage, Photo | TfcapError]]) -> list[Draft]:
            names = [image.name for image, _ in batch]
            photos = {at: one for at, (_, one) in enumerate(batch) if isinstance(one, Photo)}
            good = drafts(photos, names)
            return [
                next(good) if at in photos else Draft(Result(names[at], error=str(one)))
                for at, (_, one) in enumerate(batch)
            ]

        def revise(doubtful: list[Draft]) -> None:
            assert self._second
            batch = labelled([one.hints for one in doubtful])
            batch["pooled"] = np.stack([one.pooled for one in doubtful if one.pooled is not None])
            photos = [one.photo for one in doubtful if one.photo]
            rows = self._second.rows(photos, batch, careful, open_vocabulary)
            for draft, row in zip(doubtful, rows, strict=False):
                result = self._result(draft.result.image, draft.hints, SMOLVLM, row)
                if self._alone or (result.confidence or 0) > (draft.result.confidence or 0):
                    draft.result = result

        detail = spotter.detail_size if spotter and look_closer else 0
        read = functools.partial(Photo.read, size=self._size, with_metadata=metadata, detail=detail)
        batches = pixels.loaded_ahead(given_images, read, BATCH_SIZE)
        yield from handover.revised(map(drafted, batches), revise)  # type: ignore[arg-type]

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
