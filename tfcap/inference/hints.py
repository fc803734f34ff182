"""What a user says of the photos: names that must appear, and labels that may."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.photos.metadata import Metadata, read_metadata
from tfcap.readers.labels import Labels
from tfcap.schema.example import Entity
from tfcap.schema.results import Name
from tfcap.tables import fields

Entities = str | Entity | Iterable[str | Entity | tuple[str, str]]


@dataclasses.dataclass(frozen=True)
class Hints:
    """One photo's labels. The model may leave out any object, and any name that is `offered`."""

    objects: tuple[str, ...] = ()
    required: tuple[Name, ...] = ()
    offered: tuple[Name, ...] = ()
    doubts: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class Sources:
    """Where a job's hints come from."""

    entities: Sequence[Entity] = ()
    labels: Labels | None = None
    require_labels: bool = False
    metadata: bool = False

    def hints(self, image: Path | bytes) -> Hints:
        listed = self.labels.of(image) if self.labels and isinstance(image, Path) else None
        metadata = read_metadata(image) if self.metadata else Metadata([], [])
        required = _names(self.entities, "entity") + _names(metadata.entities, "metadata")
        offered = _names(listed.entities if listed else (), "labels")
        if self.require_labels:
            required, offered = required + offered, ()
        return Hints(listed.objects if listed else (), required, offered, tuple(metadata.doubts))


def parse_entities(entities: Entities) -> list[Entity]:
    """Takes one or more of `TYPE:Name; TYPE:Name`, an `Entity`, or a pair of type and name."""
    found = []
    for entity in [entities] if isinstance(entities, str | Entity) else entities:
        match entity:
            case str():
                found += fields.parse_entities(entity)
            case Entity(kind, name) | (str(kind), str(name)):
                found.append(fields.entity_of(kind, name))
            case _:
                raise TfcapError(f"{entity!r} is no entity. Write it like 'PERSON:Grace Hopper'.")
    return found


def _names(entities: Iterable[Entity], source: str) -> tuple[Name, ...]:
    return tuple(Name(entity.name, entity.type, source) for entity in entities)
