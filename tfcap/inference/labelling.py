"""The `label` job: from photos to rows of the annotation table, with objects and brands."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tfcap.compute import arithmetic
from tfcap.errors import TfcapError
from tfcap.photos import images
from tfcap.photos.given_images import GivenImage
from tfcap.records import codec
from tfcap.records.feature_cache import FeatureCache
from tfcap.records.manifest import Records
from tfcap.schema.backbones import BATCH_SIZE, LABEL_CHUNK
from tfcap.schema.example import SPLITS
from tfcap.schema.outputs import FoundBrand
from tfcap.text.brands import Brand
from tfcap.vision import pixels
from tfcap.vision.backbone import Backbone
from tfcap.vision.labeller import ObjectLabeller
from tfcap.vision.photo import Photo
from tfcap.vision.spotting import Spotting, spotting_for

_Pooled = np.ndarray | images.UnreadableImageError


@dataclasses.dataclass(frozen=True)
class Options:
    """What to look for. The fields are `tfcap label`'s flags, and `eager` as in `tfcap.load`."""

    brands: Sequence[Brand] = ()
    brand_examples: Path | None = None
    objects: Sequence[str] | None = None
    reuse: Sequence[Records] = ()
    backbone_weights: str | None = None
    precision: str = "auto"
    look_closer: bool = True
    eager: bool = False


def label(paths: Sequence[Path], folder: Path, options: Options) -> Iterator[dict[str, object]]:
    """Yields a row for each photo, in order, for a table that will lie in `folder`."""
    quickest = arithmetic.for_labelling(options.precision)
    quickest = quickest.for_few() if options.eager else quickest
    backbone = Backbone("siglip", options.backbone_weights, quickest)
    encoder, weights = _Encoder(backbone, options.reuse), backbone.id.weights
    spotting = spotting_for(backbone, options.brands, options.brand_examples)
    labeller = ObjectLabeller.pretrained(weights, options.objects)

    for start in range(0, len(paths), LABEL_CHUNK):
        chunk = paths[start : start + LABEL_CHUNK]
        if spotting and options.look_closer:
            encoded, brands = zip(*_looked_at(chunk, backbone, spotting), strict=True)
        else:
            encoded, brands = tuple(encoder(chunk)), ((),) * len(chunk)
        blank = np.zeros(backbone.width, np.float32)
        pooled = np.stack([one if isinstance(one, np.ndarray) else blank for one in encoded])
        if spotting and not options.look_closer:
            brands = tuple(spotting.spotter.find(pooled))
        results = zip(chunk, encoded, labeller(pooled).numpy(), brands, strict=True)
        for path, vector, words, found in results:
            row: dict[str, object] = {"image": _spelling(path, folder)}
            if isinstance(vector, images.UnreadableImageError):
                row["error"] = str(vector)
            else:
                row["objects"] = _cell([word.decode() for word in words if word])
                row["entities"] = _cell([f"BRAND:{brand.name}" for brand in found])
            yield row


def _looked_at(
    paths: Sequence[Path], backbone: Backbone, spotting: Spotting
) -> Iterator[tuple[_Pooled, Sequence[FoundBrand]]]:
    """Reads every photo, since records hold no pixels to cut crops from."""

    def read(path: Path) -> Photo:
        return Photo.read(GivenImage("", path), backbone.size, detail=spotting.detail_size)

    for batch in pixels.loaded_ahead(paths, read, BATCH_SIZE):
        if photos := [one for _, one in batch if isinstance(one, Photo)]:
            features = backbone.encoder(backbone.grid)(np.stack([one.square for one in photos]))
            found = (one.brands for one in spotting.find(photos, features["grid"], closer=True))
            sound = zip(features["pooled"].numpy(), found, strict=True)
        yield from (next(sound) if isinstance(one, Photo) else (one, ()) for _, one in batch)


class _Encoder:
    """Gives photos' `pooled` vectors, computing only those that none of the records has."""

    def __init__(self, backbone: Backbone, reuse: Sequence[Records]) -> None:
        for records in reuse:
            features = records.manifest.features
            if not (features and features.backbone.same_as(backbone.id)):
                held = f"features of {features.backbone}" if features else "images"
                raise TfcapError(
                    f"{records.folder} holds {held}, and labels need features of {backbone.id}. "
                    "Leave out this --reuse."
                )
        shards = [shard for one in reuse for split in SPLITS for shard in one.shards(split)]
        self._cache = FeatureCache(shards) if shards else None
        self._size = backbone.size
        self._encode = backbone.encoder()

    def __call__(self, paths: Sequence[Path]) -> list[_Pooled]:
        known = {path: self._stored(path) for path in paths}
        results: dict[Path, _Pooled] = {p: one for p, one in known.items() if one is not None}
        missing = [path for path in known if path not in results]
        for batch in pixels.in_batches(missing, images.read_bytes, self._size, BATCH_SIZE):
            for path, row in pixels.apply(self._encode, batch):
                results[path] = row["pooled"] if isinstance(row, dict) else row
        return [results[path] for path in paths]

    def _stored(self, path: Path) -> np.ndarray | None:
        # An unreadable file gets its error from the attempt to compute it.
        with contextlib.suppress(images.UnreadableImageError):
            if self._cache and (key := codec.content_hash(images.read_bytes(path))) in self._cache:
                return np.frombuffer(self._cache[key]["pooled"], "<f4")
        return None


def _spelling(image: Path, folder: Path) -> str:
    """Returns the path from `folder`, or the whole path where that would lead elsewhere."""
    with contextlib.suppress(ValueError):  # Windows has no path from one drive to another.
        relative = Path(os.path.relpath(image, folder))
        # Out of a linked folder, `..` does not lead back.
        if os.path.realpath(folder / relative) == os.path.realpath(image):
            return relative.as_posix()
    return os.path.realpath(image)


def _cell(items: list[str]) -> str | list[str] | None:
    """Writes `a; b`, or a list where that would be read back as something else."""
    if any(";" in item or item.startswith("[") for item in items):
        return items
    return "; ".join(items) or None
