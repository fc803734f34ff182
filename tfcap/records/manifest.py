"""What a folder of records holds. Reading it needs no TensorFlow."""

import dataclasses
from typing import Literal

import msgspec

from tfcap.errors import TfcapError
from tfcap.schema.backbones import REGIONS, BackboneId
from tfcap.schema.example import Split
from tfcap.storage import files
from tfcap.storage.files import Location

FORMAT_VERSION = 1
MANIFEST = "manifest.json"

Store = Literal["features", "images", "text"]


class Features(msgspec.Struct, frozen=True):
    """Cached features, with all that changes their values.

    Attributes:
        backbone: What computed them.
        precision: Its arithmetic, `float32`, `bfloat16` or `int8`.
        grid: The side of the stored grid, or 0 for the pooled vector alone.
        width: The length of the pooled vector, and of each region's.
    """

    backbone: BackboneId
    precision: str
    grid: int
    width: int


class SplitContents(msgspec.Struct):
    """One split's files and counts."""

    shards: list[str] = []
    images: int = 0
    captions: int = 0


class Manifest(msgspec.Struct, frozen=True):
    """The contents of manifest.json, which is written last and so marks the records as whole.

    Attributes:
        store: Whether each record holds its image's `features`, its image file, or in place of
            the features the embedding of a `text`.
        backbone: The name of the backbone that the records are for.
        weights: The folder or Hugging Face name of its weights, if not the usual ones.
        features: None where `store` is `images`.
        fields: The attributes of `Example` that any record fills.
    """

    format_version: int
    store: Store
    backbone: str
    weights: str | None
    features: Features | None
    splits: dict[Split, SplitContents]
    fields: list[str]


@dataclasses.dataclass(frozen=True)
class Records:
    """A prepared data set.

    Attributes:
        fold: For cross-validation, which fold is the val split, and of how many.
    """

    folder: Location
    manifest: Manifest
    fold: tuple[int, int] | None = None

    @classmethod
    def open(cls, folder: files.PathLike | Location) -> Records:
        folder = files.locate(folder)
        if not (folder / MANIFEST).is_file():
            raise TfcapError(
                f"{folder} holds no finished records, since it has no {MANIFEST}. "
                f"Make or finish them with `tfcap prepare --output={folder}`."
            )
        records = cls(folder, files.read_versioned(folder / MANIFEST, Manifest, FORMAT_VERSION))
        present = {path.name for path in folder.iterdir()}  # One request to a remote store.
        for split in records.manifest.splits:
            for shard in records.shards(split):
                if shard.name not in present:
                    raise TfcapError(f"{shard} is missing. Run the same `tfcap prepare` again.")
        return records

    def contents(self, split: Split) -> SplitContents:
        return self.manifest.splits.get(split, SplitContents())

    def shards(self, split: Split) -> list[Location]:
        return [self.folder / name for name in self.contents(split).shards]

    def require(self, backbone: BackboneId, grid: int) -> None:
        """Refuses cached features that `backbone` did not compute, or that lack the `grid`."""
        features = self.manifest.features
        if features and not features.backbone.same_as(backbone):
            cure = "--model naming the run" if backbone.tuning else f"--backbone={backbone.name}"
            cure = "--regions" if backbone.name == REGIONS else f"{cure}, or --store=images"
            raise TfcapError(
                f"{self.folder} holds features of {features.backbone}, and the model reads "
                f"{backbone}. Prepare the data in a new folder with {cure}."
            )
        if features and self.manifest.store != "text" and grid not in (0, features.grid):
            raise TfcapError(
                f"{self.folder} has a grid of side {features.grid}, and model.grid is {grid}. "
                f"Prepare the data in a new folder with --grid={grid}."
            )
