"""From the tensors that a model generates for one image to plain values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tfcap.captioning.model import Model
from tfcap.models.base import Tensors
from tfcap.schema.outputs import FoundBrand, Output, Rating
from tfcap.schema.results import Name

Row = Mapping[str, Any]


def rows(tensors: Tensors) -> Iterator[Row]:
    """Yields each image's share of a batch."""
    for values in zip(*(tensor.numpy() for tensor in tensors.values()), strict=True):
        yield dict(zip(tensors, values, strict=True))


def read(row: Row, model: Model, spotted: Sequence[FoundBrand] = ()) -> Output:
    """Returns a row of `generation.generate` as plain values, after the `spotted` brands."""
    captions = [caption.decode() for caption in row["captions"]]
    found = {one.name: FoundBrand(one.name, _short(one.confidence), one.box) for one in spotted}
    own = zip(model.vocabulary.brands, row.get("confidences", ()), strict=True)
    for brand, chance in sorted(own, key=lambda one: -one[1]):
        if chance:
            found.setdefault(brand.name, FoundBrand(brand.name, _short(chance)))
    ratings = {}
    for name, scale in model.info.scales.items():
        shares = row.get(f"distribution/{name}")
        by_level = (
            None if shares is None else dict(zip(scale.levels, map(_short, shares), strict=True))
        )
        ratings[name] = Rating(_short(row[f"expected/{name}"]), by_level, scale.ends)
    return Output(
        caption=captions[0],
        beams=tuple(filter(None, captions)),
        score=_short(row["scores"][0]) if model.writes else None,
        brands=tuple(found.values()),
        ratings=ratings,
        confidence=_short(row["confidence"]) if "confidence" in row else None,
        review=tuple(reason.decode() for reason in row.get("review", ()) if reason),
    )


def names(row: Row) -> list[Name]:
    """Returns the names that the caption holds."""
    pairs = zip(row["names"], row["sources"], strict=True)
    typed = ((label.decode().split(":", 1), source.decode()) for label, source in pairs if label)
    return [Name(name, kind, source) for (kind, name), source in typed]


def _short(value: np.ndarray | float) -> float:
    """Drops the digits that vary with the batch."""
    return round(float(value), 4)
