"""The records that a run learns from, checked against each other and against its config."""

import dataclasses
import math
from collections.abc import Iterator, Sequence

import msgspec

from tfcap.config import Config
from tfcap.errors import TfcapError
from tfcap.records import dataset
from tfcap.records.manifest import Manifest, Records
from tfcap.schema.example import Example, Split
from tfcap.schema.run_info import Source
from tfcap.storage import files


@dataclasses.dataclass(frozen=True)
class TrainingData:
    """One or more data sets, and how often each comes round in an epoch."""

    sets: tuple[Records, ...]
    repeats: tuple[int, ...]
    epoch_limit: int = 0

    @classmethod
    def of(cls, sets: Sequence[Records], config: Config) -> TrainingData:
        repeats = config.train.repeats or (1,) * len(sets)
        if len(repeats) != len(sets):
            raise TfcapError(
                f"train.repeats has {len(repeats)} numbers for {len(sets)} data sets. "
                "Give one for each --data, in their order."
            )
        data = cls(tuple(sets), repeats, config.train.epoch_images)
        data._check(config)
        return data

    @property
    def manifest(self) -> Manifest:
        """Says how the photos are all stored or, if there are none, the texts."""
        return (self.photos or self.texts)[0].manifest

    @property
    def photos(self) -> list[Records]:
        return [one for one in self.sets if one.manifest.store != "text"]

    @property
    def texts(self) -> list[Records]:
        return [one for one in self.sets if one.manifest.store == "text"]

    def only(self, sets: Sequence[Records]) -> TrainingData:
        """Returns those `sets`, with their share of an epoch."""
        pairs = [pair for pair in zip(self.sets, self.repeats, strict=True) if pair[0] in sets]
        part = TrainingData(tuple(one for one, _ in pairs), tuple(times for _, times in pairs))
        limit = math.ceil(self.epoch_limit * part.images / self.images)
        return dataclasses.replace(part, epoch_limit=limit)

    @property
    def images(self) -> int:
        """With repeats."""
        return sum(records.contents("train").images for records in self._repeated)

    @property
    def captions(self) -> int:
        """With repeats."""
        return sum(records.contents("train").captions for records in self._repeated)

    @property
    def epoch_images(self) -> int:
        return min(self.images, self.epoch_limit or self.images)

    @property
    def shards(self) -> list[files.Location]:
        """With repeats."""
        return [shard for records in self._repeated for shard in records.shards("train")]

    @property
    def _repeated(self) -> list[Records]:
        return [
            one for one, times in zip(self.sets, self.repeats, strict=True) for _ in range(times)
        ]

    def examples(self, split: Split) -> Iterator[Example]:
        """Without repeats."""
        for records in self.sets:
            yield from dataset.examples(records, split)

    def sources(self) -> list[Source]:
        # A record file is named by its contents, so the list of files identifies the data.
        splits = (msgspec.json.encode(records.manifest.splits) for records in self.sets)
        return [
            Source(str(records.folder), files.digest(text))
            for records, text in zip(self.sets, splits, strict=True)
        ]

    def _check(self, config: Config) -> None:
        """Refuses records that the run could not use."""
        first = (self.photos or self.texts)[0]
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
            if (stored.features is None) != (self.manifest.features is None):
                raise TfcapError(
                    f"{records.folder} holds {stored.store} and {first.folder} holds "
                    f"{self.manifest.store}. Prepare the photos with --store=features."
                )
            if self.manifest.features:
                records.require(self.manifest.features.backbone, config.model.grid)
        features = self.manifest.features
        if config.labels.labeller and not (
            features and features.backbone.name == "siglip" and not features.backbone.tuning
        ):
            raise TfcapError(
                f"labels.labeller reads SigLIP's own cached features, which {first.folder} does "
                "not hold. Set it to false, and give `tfcap prepare --labels` what `tfcap label` "
                "writes."
            )
        if self.manifest.backbone == "none" and "image" in config.model.sources:
            raise TfcapError(
                f"{first.folder} was prepared without a backbone. Prepare the data in a new folder "
                "with one, or take `image` out of model.sources."
            )
        reads_texts = config.model.recalled and (self.photos or not config.model.pooled)
        if self.texts and (config.labels.labeller or not reads_texts):
            raise TfcapError(
                f"{self.texts[0].folder} holds embeddings of text, which a model can read only "
                "through its memory. Use --config=text_only, or --init_from=starter."
            )
        if not self.images:
            raise TfcapError(
                f"{first.folder} has no images in its train split. Mark some rows of the "
                "annotations as `train`, and prepare them again."
            )
