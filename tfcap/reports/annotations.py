"""Writes examples as an annotation table that reads back the same."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import asdict

from tfcap.readers.columns import RATING, TRIPLE
from tfcap.schema.example import Example
from tfcap.tables.rows import ABSENT
from tfcap.tables.writing import write_rows


def write_annotations(examples: Sequence[Example], output: Path, overwrite: bool = False) -> None:
    """Writes a `.csv`, `.xlsx` or `.jsonl` table.

    The table has no ids, so an example is named after its image when it is read again.
    """
    folder = output.parent.resolve()
    rows = (row for example in examples for row in _rows(example, folder))
    write_rows(rows, _columns(examples), output, overwrite)


def _columns(examples: Sequence[Example]) -> list[str]:
    scales = sorted({RATING + scale for example in examples for scale in example.votes})
    triple = TRIPLE if any(example.triples for example in examples) else ()
    alt_text = ["alt_text"] * any(example.alt_text for example in examples)
    usual = ["image", "split", "caption", "brand", "objects", "entities"]
    return [*usual, *triple, *alt_text, *scales]


def _rows(example: Example, folder: Path) -> Iterator[Mapping[str, object]]:
    shared = {
        "image": _spelling(example.image, folder) if example.image else None,
        "split": example.split,
        "brand": example.brand and _items([example.brand]),
        "objects": _items(example.objects),
        "entities": _items([str(entity) for entity in example.entities]),
        "alt_text": example.alt_text,
    }
    triples = example.triples or [None] * len(example.captions)
    own: list[Mapping[str, object]] = [
        {"caption": caption, **(asdict(triple) if triple else {})}
        for caption, triple in zip(example.captions, triples, strict=True)
    ]
    own += [{RATING + scale: vote} for scale, votes in example.votes.items() for vote in votes]
    if example.image and not own:
        own.append({})
    return ({**shared, **cells} for cells in own)


def _spelling(image: Path, folder: Path) -> str:
    """Relative where it can be, so that a folder with its table and photos may move."""
    # The file itself may be a link, and its name is its id.
    path = image.parent.resolve() / image.name
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _items(items: Sequence[str]) -> str | list[str]:
    """`a; b` for people, or a JSON list where that would not read back."""
    plain = not any(";" in item or item.startswith("[") or item in ABSENT for item in items)
    return "; ".join(items) if plain else list(items)
