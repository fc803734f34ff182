"""Storing the user's own region features in place of a backbone's."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from tfcap.errors import TfcapError
from tfcap.photos.images import UnreadableImageError
from tfcap.preparation import plan, shards
from tfcap.readers.regions import find_regions, read_regions
from tfcap.records import codec
from tfcap.records.manifest import Features
from tfcap.schema.backbones import MAX_GRID, REGIONS, BackboneId
from tfcap.schema.example import Example


class RegionFiles:
    """A folder of region features. Planning, which hashes every file, also learns their shapes."""

    def __init__(self, folder: Path, examples: Iterable[Example]) -> None:
        self._folder, self._paths = folder, find_regions(folder, examples)
        self._shapes: dict[Path, tuple[int, ...]] = {}

    def read(self, example: Example) -> np.ndarray:
        if example.id not in self._paths:
            raise UnreadableImageError(f"no file in {self._folder} is named after it alone")
        return read_regions(self._paths[example.id])

    def hashes(self, example: Example) -> plan.Hashes | None:
        if example.image is None and example.id not in self._paths:
            return None
        regions = self.read(example)
        self._shapes[self._paths[example.id]] = regions.shape
        content = codec.content_hash(regions.tobytes())
        # The photo need not be there. If it is, it falls into the same split as for any backbone.
        with contextlib.suppress(UnreadableImageError):
            if photo := plan.photo_hashes(example):
                return plan.Hashes(content, photo.split_hash)
        return plan.Hashes(content, content)

    def features(self, grid: int | None) -> Features:
        """Describes the files hashed so far, on that grid or else the smallest that fits."""
        (first, (_, width)), *_ = self._shapes.items()
        for path, shape in self._shapes.items():
            if shape[1] != width:
                raise TfcapError(
                    f"{path} has features of length {shape[1]}, and {first} of length {width}. "
                    "Save them all as (regions, D), from one detector."
                )
        fullest = max(self._shapes, key=self._shapes.__getitem__)
        count = self._shapes[fullest][0]
        needed = math.isqrt(count - 1) + 1
        side = min(needed, MAX_GRID) if grid is None else grid
        if side < needed:
            cure = f"Use --grid={needed}" if needed <= MAX_GRID else "Check that it is (regions, D)"
            raise TfcapError(
                f"{fullest} has {count:,} regions, and a grid of side {side} holds {side**2:,}. "
                f"{cure}, or keep fewer."
            )
        return Features(BackboneId(REGIONS, "supplied", f"width {width}"), "float32", side, width)


class RegionEncoder:
    """Stores the regions as the grid, padded with rows of zeros, and their mean as `pooled`."""

    previews = 0

    def __init__(self, regions: RegionFiles, features: Features) -> None:
        self.features, self.tag = features, shards.feature_tag(features)
        self._regions = regions

    def __call__(self, items: Sequence[plan.Item]) -> Iterator[shards.Encoded]:
        for item in items:
            regions = self._regions.read(item.example)
            grid = np.pad(regions, ((0, self.features.grid**2 - len(regions)), (0, 0)))
            yield item, codec.pack({"pooled": regions.mean(axis=0), "grid": grid})
