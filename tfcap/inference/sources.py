"""Where a photo's names and labels come from."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from tfcap.captioning import checking
from tfcap.captioning.model import Model
from tfcap.models.base import Tensors
from tfcap.readers.labels import Labels
from tfcap.records.batches import padded
from tfcap.schema.example import Entity
from tfcap.schema.outputs import FoundBrand
from tfcap.schema.results import Name
from tfcap.text.entity_types import PERSON
from tfcap.vision.photo import Photo
from tfcap.vision.spotting import Sighting, Spotting


@dataclasses.dataclass(frozen=True)
class Hints:
    """What is known of a photo. The model may leave out any object, and any `offered` name."""

    objects: tuple[str, ...] = ()
    required: tuple[Name, ...] = ()
    offered: tuple[Name, ...] = ()
    brands: tuple[FoundBrand, ...] = ()
    doubts: tuple[str, ...] = ()

    def __add__(self, more: Hints) -> Hints:
        fields = (field.name for field in dataclasses.fields(self))
        return Hints(*(getattr(self, name) + getattr(more, name) for name in fields))


class Source(Protocol):
    def __call__(self, photos: Sequence[Photo], features: Tensors) -> Iterable[Hints]:
        """Yields what it knows of each photo. Row i of the backbone's `features` is photo i's."""


def from_entities(entities: Sequence[Entity]) -> Source:
    def hints(photo: Photo) -> Hints:
        return Hints(required=_names([*entities, *photo.entities], "entity"))

    return lambda photos, _: map(hints, photos)


def from_metadata(model: Model) -> Source:
    """Photo programs file a pet's face among the people's, so the picture must tell them apart."""

    def hints(photos: Sequence[Photo], features: Tensors) -> Iterable[Hints]:
        faces = any(one.type == PERSON for photo in photos for one in photo.metadata.entities)
        pets = checking.shows_pet(model, features["pooled"]) if faces else [False] * len(photos)
        for (entities, doubts), pet in zip((one.metadata for one in photos), pets, strict=True):
            named = (
                Entity("ANIMAL", one.name) if pet and one.type == PERSON else one
                for one in entities
            )
            yield Hints(required=_names(named, "metadata"), doubts=tuple(doubts))

    return hints


def from_labels(labels: Labels, required: bool) -> Source:
    def hints(photo: Photo) -> Hints:
        if not (listed := photo.path and labels.of(photo.path)):
            return Hints()
        names = _names(listed.entities, "labels")
        return Hints(listed.objects, names) if required else Hints(listed.objects, offered=names)

    return lambda photos, _: map(hints, photos)


def from_spotter(spotting: Spotting, look_closer: bool) -> Source:
    def hints(sighting: Sighting) -> Hints:
        names = tuple(Name(brand, "BRAND", "brands") for brand in sighting.prominent)
        return Hints(required=names, brands=sighting.brands, doubts=sighting.doubts)

    return lambda photos, features: map(
        hints, spotting.find(photos, features["patches"], look_closer)
    )


def gather(sources: Sequence[Source], photos: Sequence[Photo], features: Tensors) -> list[Hints]:
    """Of a name that several sources give, the first one's spelling is written."""
    by_photo = zip(*(source(photos, features) for source in sources), strict=True)
    return [sum(hints, Hints()) for hints in by_photo]


def as_batch(hints: Sequence[Hints]) -> dict[str, np.ndarray]:
    """Returns the labels that `generation.generate` takes."""
    names = [(*own.required, *own.offered) for own in hints]
    batch = {
        "object_labels": padded([own.objects for own in hints]),
        "entity_labels": padded([[Entity(one.type, one.name) for one in own] for own in names]),
        "sources": padded([[name.source for name in own] for own in names]),
    }
    counts = np.array([len(own.required) for own in hints])
    if counts.any():
        batch["required"] = np.arange(batch["sources"].shape[1]) < counts[:, None]
    return batch


def _names(entities: Iterable[Entity], source: str) -> tuple[Name, ...]:
    return tuple(Name(entity.name, entity.type, source) for entity in entities)
