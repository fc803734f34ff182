"""Names and brands, in the forms in which a user may give them."""

import os
from collections.abc import Iterable
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.readers.brands import read_brands
from tfcap.schema.example import Entity
from tfcap.storage.files import PathLike
from tfcap.tables import fields
from tfcap.text.brands import Brand

Entities = str | Entity | Iterable[str | Entity | tuple[str, str]]
Brands = PathLike | Iterable[str | Brand]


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


def parse_brands(brands: Brands | None) -> tuple[Brand, ...]:
    """Takes a brands file, or the brands themselves."""
    if isinstance(brands, str | os.PathLike):
        return tuple(read_brands(Path(brands)))
    listed = brands or ()
    return tuple(one if isinstance(one, Brand) else Brand(fields.tidy_name(one)) for one in listed)
