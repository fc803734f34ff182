"""Reads anyone's predicted captions, and pairs them with their references."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tfcap.errors import TfcapError, some
from tfcap.photos.ids import check_distinct, identity, locate, spreadsheet_damage
from tfcap.photos.matching import Listing, Place
from tfcap.readers.coco import captions_by_id, tidied
from tfcap.readers.results import sheet_entries
from tfcap.schema.example import Example
from tfcap.schema.outputs import FoundBrand, Output, Rating
from tfcap.tables.fields import parse_caption
from tfcap.tables.reading import Table, from_json, read_table
from tfcap.tables.result_sheets import FOUND
from tfcap.tables.rows import Row
from tfcap.tables.text import read_json

_KEYS = ("image_id", "image")
_COLUMNS = (*_KEYS, "caption", "error", "beams", "brands", "ratings")


def read_predictions(path: Path) -> dict[str, str]:
    """Returns the captions of `read_outputs`."""
    return {key: output.caption for key, output in read_outputs(path).items()}


def read_outputs(path: Path) -> dict[str, Output]:
    """Returns predictions by id or image path, in file order.

    The file is COCO results JSON, a JSON object of captions by id, or a table with `image_id` or
    `image`, and `caption`. A row with an `error` counts as an empty caption. A row may also have
    `beams`, `brands` and `ratings`, as tfcap writes them.
    """
    if path.suffix.lower() != ".json":
        return _from_table(read_table(path, _COLUMNS))
    document = read_json(path)
    if not isinstance(document, dict):
        return _from_table(from_json(document, path, _COLUMNS))
    captions = captions_by_id(document, path)
    if wrong := [id_ for id_, texts in captions.items() if len(texts) != 1]:
        raise TfcapError(
            f"{path} does not have exactly one caption for {some(wrong)}. "
            "Keep one for each, or check that these are not the references."
        )
    return {id_: Output("".join(tidied(texts, id_, path))) for id_, texts in captions.items()}


def match[T](
    predictions: Mapping[str, T],
    examples: Sequence[Example],
    *,
    allow_missing: bool = False,
    root: Path | None = None,
) -> Iterator[tuple[Example, T]]:
    """Pairs each predicted caption with its example, in the examples' order.

    A key is an id, or else a path or file name that fits one image best. Every split that has a
    prediction must be covered whole, so that no score comes from a part by accident.

    Args:
        predictions: Captions by key.
        examples: The references. Those with nothing to score need no prediction, and neither do
            captions without an image in a data set that has images.
        allow_missing: Leave out examples that lack a prediction, instead of refusing.
        root: Where the references' image paths start; by default the folder that they all share.
    """
    if not predictions:
        raise TfcapError("There are no predictions to score. Check the predictions file.")
    keys, extra = _resolve(predictions, examples, root)
    splits = {example.split for example in examples if example.id in keys}
    has_images = any(example.image for example in examples)
    missing = [
        example.id
        for example in examples
        if example.id not in keys
        and (example.split in splits or not keys)
        and (example.captions or example.brand or example.votes)
        and (example.image or not has_images)
    ]
    problems = []
    if extra:
        problems.append(
            f"Predictions with no reference ({len(extra):,}): {some(extra)}. "
            "Remove them, or check that both files use the same ids, or the same folders."
        )
    if missing and not allow_missing:
        problems.append(
            f"References with no prediction ({len(missing):,}): {some(missing)}. "
            "Add their predictions, or pass --allow_missing to score without them."
        )
    if problems:
        raise TfcapError(" ".join([*problems, *spreadsheet_damage(extra, missing)]))
    return ((example, predictions[keys[example.id]]) for example in examples if example.id in keys)


def _from_table(table: Table) -> dict[str, Output]:
    key = next((column for column in _KEYS if column in table.columns), None)
    if key is None or "caption" not in table.columns:
        raise TfcapError(
            f"{table.path} has the columns {some(table.columns)}. "
            "Predictions need 'caption', and 'image' or 'image_id'."
        )
    rows = table.rows
    if FOUND in table.columns:
        both = zip(rows, sheet_entries(table), strict=True)
        rows = [replace(row, cells={**row.cells, "brands": None, **own}) for row, own in both]
    pairs = [_prediction(row, key) for row in rows]
    check_distinct([id_ for id_, _ in pairs], table.path)
    return dict(pairs)


def _prediction(row: Row, key: str) -> tuple[str, Output]:
    if not (id_ := row.key(key)):
        raise row.error(f"'{key}' is empty. Say which image the caption is for.")
    if row.text("error"):
        return id_, Output("")
    if "caption" not in row.cells:
        raise row.error(f"there is no 'caption' for {id_}. Add one, even if it is empty.")
    beams = row.structured("beams", tuple[str, ...]) or ()
    return id_, Output(
        row.parse(parse_caption, row.text("caption")),
        beams=tuple(row.parse(parse_caption, beam) for beam in beams),
        brands=row.structured("brands", tuple[FoundBrand, ...]) or (),
        ratings=row.structured("ratings", dict[str, Rating]) or {},
    )


def _resolve(
    keys: Collection[str], examples: Sequence[Example], root: Path | None
) -> tuple[dict[str, str], list[str]]:
    """Returns the key of each id that has one, and the keys that fit no example."""
    ids = {example.id for example in examples}
    found = {key: key for key in keys if key in ids}
    if not (paths := [key for key in keys if key not in ids]):
        return found, []
    listing, extra = _listing(examples, root), []
    fits = listing.fits([locate(Path(), key) for key in paths])
    for key, fit in zip(paths, fits, strict=True):
        if not fit.entries or fit.elsewhere:
            extra.append(key)
            continue
        nearest = [listing.entries[number][1] for number in fit.entries]
        if not fit.sure:
            which = f"any of {some(nearest)}" if nearest[1:] else f"{nearest[0]}, as could another"
            raise TfcapError(f"The prediction '{key}' could be for {which}. Give its id instead.")
        if found.setdefault(id_ := nearest[0], key) != key:
            raise TfcapError(
                f"The predictions '{found[id_]}' and '{key}' are both for {id_}. Keep one."
            )
    return found, extra


def _listing(examples: Sequence[Example], root: Path | None) -> Listing[str]:
    if root is None:
        folders = {identity(example.image).parent for example in examples if example.image}
        root = Path(os.path.commonpath(folders or [""]))

    def place(example: Example) -> Place:
        if example.image:
            return Place.of(example.image, root)
        return Place.of(locate(Path(), example.id), Path())

    return Listing([(place(example), example.id) for example in examples])
