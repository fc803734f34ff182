"""The records that a run learns from, checked against each other and against its config."""

import dataclasses
import hashlib
from collections.abc import Iterator

import msgspec

from tfcap.config import Config
from tfcap.errors import TfcapError
from tfcap.records import dataset
from tfcap.records.manifest import Manifest, Records
from tfcap.run_directory import DataSource


@dataclasses.dataclass(frozen=True)
class TrainingData:
    """One or more data sets, all stored alike."""

    sets: tuple[Records, ...]

    @property
    def manifest(self) -> Manifest:
        """The first set's, which says how all are stored."""
        return self.sets[0].manifest

    @property
    def images(self) -> int:
        """In one epoch."""
        return sum(records.contents("train").images for records in self.sets)

    @property
    def captions(self) -> int:
        """In one epoch."""
        return sum(records.contents("train").captions for records in self.sets)

    def texts(self) -> Iterator[str]:
        for records in self.sets:
            for example in dataset.examples(records, "train"):
                yield from example.captions

    def sources(self) -> list[DataSource]:
        # A record file is named by its contents, so the list of files identifies the data.
        splits = (msgspec.json.encode(records.manifest.splits) for records in self.sets)
        return [
            DataSource(str(records.folder), hashlib.sha256(text).hexdigest()[:16])
            for records, text in zip(self.sets, splits, strict=True)
        ]

    def check(self, config: Config) -> None:
        """Refuses records that the run could not use."""
        first = self.sets[0]
        for records in self.sets:
            stored = records.manifest
            wanted = config.backbone.name or self.manifest.backbone
            if stored.features and stored.backbone != wanted:
                raise TfcapError(
                    f"{records.folder} holds {stored.backbone} features, and this run reads "
                    f"{wanted}. Prepare the data in a new folder with --backbone={wanted}."
                )
            if stored.features and config.needs_images:
                raise TfcapError(
                    f"{records.folder} holds cached features, but the config tunes the backbone "
                    "or augments images. Prepare the data in a new folder with --store=images, or "
                    "set backbone.tune, backbone.augment and backbone.flip to false."
                )
            if stored.store != self.manifest.store:
                raise TfcapError(
                    f"{records.folder} holds {stored.store} and {first.folder} holds "
                    f"{self.manifest.store}. Prepare both with the same --store."
                )
            if self.manifest.features:
                records.require(self.manifest.features.backbone)
        if not self.captions:
            raise TfcapError(
                f"{first.folder} has no captions in its train split. Mark some rows of the "
                "annotations as `train`, and prepare them again."
            )
