"""The annotation table, in which the rows of one image merge into one example."""

import array
import itertools
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfcap import limits
from tfcap.errors import TfcapError, some
from tfcap.photos.ids import identity_text, locate, namer
from tfcap.readers.columns import RATING, TRIPLE, check_columns, scales
from tfcap.schema.example import NO_BRAND, Entity, Example, Split, Triple
from tfcap.storage.index import Index
from tfcap.storage.lazy import Mapped, Spool
from tfcap.tables.fields import parse_caption, parse_entity, parse_name, parse_split, parse_vote
from tfcap.tables.reading import Table
from tfcap.tables.rows import ABSENT, Row

_log = logging.getLogger(__name__)


def read(table: Table, root: Path) -> Iterator[Example]:
    """Yields an example for each image, and one for each caption that has no image."""
    check_columns(table)
    _warn_of_commas(table)
    rows = Mapped(_without_absent, table.rows)
    keys = Spool(_key(row, root) for row in rows)
    groups = Index(os.path.normcase(key) or n for n, key in enumerate(keys)).groups()
    id_of = namer(filter(None, (keys[positions[0]] for positions in groups)), root)
    numbers, unsplit, any_split = itertools.count(1), array.array("q"), False
    for first, draft in _merged(rows, groups, root, scales(table)):
        if draft.image and draft.split:
            any_split = True
        elif draft.image:
            unsplit.append(first)
        yield draft.finish(id_of(keys[first]) if draft.image else f"text-{next(numbers)}")
    if any_split and unsplit:
        names = Mapped(lambda n: rows[n].text("image"), unsplit)
        raise rows[unsplit[0]].error(
            f"'split' is empty for {some(names)}, but not for other images. Fill it in for all, "
            "or remove the column."
        )


def has_failed(row: Row) -> bool:
    """Whether the job that wrote the row gave an error in place of its result."""
    return bool(_without_absent(row).text("error"))


@dataclass
class _Draft:
    """What the rows so far say about one image, and where, for messages on conflicts."""

    image: Path | None
    first: Row
    split: Split | None = None
    split_place: str = ""
    brand: str | None = None
    brand_place: str = ""
    captions: list[str] = field(default_factory=list)
    triples: list[Triple | None] = field(default_factory=list)
    objects: dict[str, None] = field(default_factory=dict)
    entities: dict[Entity, None] = field(default_factory=dict)
    votes: dict[str, list[int]] = field(default_factory=dict)

    def add(self, row: Row, rated: list[str]) -> None:
        self._add_split(row)
        self._add_brand(row)
        self._add_caption(row)
        self.objects |= dict.fromkeys(_names(row, "objects"))
        self.entities |= dict.fromkeys(_entity(item, row) for item in row.items("entities"))
        if len(self.objects) + len(self.entities) > limits.LABELS.most:
            raise row.error(str(limits.LABELS.error(row.text("image") or "the caption")))
        for scale in rated:
            if text := row.text(RATING + scale):
                self.votes.setdefault(scale, []).append(row.parse(parse_vote, text))

    def finish(self, id_: str) -> Example:
        alt_text = "" if self.image else self.first.text("alt_text")
        return Example(
            id=id_,
            image=self.image,
            split=self.split,
            captions=tuple(self.captions),
            triples=tuple(self.triples) if any(self.triples) else (),
            brand=self.brand,
            objects=tuple(self.objects),
            entities=tuple(self.entities),
            votes={scale: tuple(votes) for scale, votes in self.votes.items()},
            alt_text=self.first.parse(parse_caption, alt_text),
        )

    def _add_split(self, row: Row) -> None:
        if not (text := row.text("split")):
            return
        split = row.parse(parse_split, text)
        if self.split is None:
            self.split, self.split_place = split, row.place
        elif split != self.split:
            raise row.error(
                f"{row.text('image')} is in '{split}' here but in '{self.split}' on "
                f"{self.split_place}. Keep each image in one split."
            )

    def _add_brand(self, row: Row) -> None:
        for brand in _names(row, "brand"):
            if self.brand is None:
                self.brand = NO_BRAND if brand.lower() == NO_BRAND else brand
                self.brand_place = row.place
            elif brand.casefold() != self.brand.casefold():
                raise row.error(
                    f"{row.text('image') or 'the caption'} has two brands: '{brand}' here and "
                    f"'{self.brand}' on {self.brand_place}. Keep the main one."
                )

    def _add_caption(self, row: Row) -> None:
        parts = [row.text(column) for column in TRIPLE]
        if caption := row.parse(parse_caption, row.text("caption")):
            self.captions.append(caption)
            self.triples.append(Triple(*parts) if any(parts) else None)
        elif any(parts):
            raise row.error("there is a triple but no caption. Put it on its caption's row.")


def _key(row: Row, root: Path) -> str:
    """Is equal for the rows of one image, and empty for a row that names none."""
    try:
        return identity_text(locate(root, spelling)) if (spelling := row.key("image")) else ""
    except TfcapError:  # `_merged` raises it in its turn.
        return ""


def _merged(
    rows: Sequence[Row], groups: Iterable[Sequence[int]], root: Path, rated: list[str]
) -> Iterator[tuple[int, _Draft]]:
    """Yields each group's first position and draft. Raises the error of the topmost bad row."""
    first_error, end = None, len(rows)
    for positions in groups:
        if (position := positions[0]) >= end:
            break
        try:
            spelling = (first := rows[position]).key("image")
            if not spelling and not _is_caption_alone(first, rated):
                continue
            draft = _Draft(locate(root, spelling) if spelling else None, first)
            draft.add(first, rated)
            for position in positions[1:]:
                draft.add(rows[position], rated)
        except TfcapError as error:
            if position < end:
                first_error, end = error, position
        if not first_error:
            yield positions[0], draft
    if first_error:
        raise first_error


def _without_absent(row: Row) -> Row:
    cells = {k: v for k, v in row.cells.items() if not (isinstance(v, str) and v in ABSENT)}
    return Row(row.source, row.place, cells)


def _warn_of_commas(table: Table) -> None:
    """`dog, grass` may be two labels, but ImageNet's `tabby, tabby cat` is one."""
    warning = None
    for row in table.rows if "objects" in table.columns else ():
        if not isinstance(cell := row.cells.get("objects"), str):
            continue
        if ";" in cell or cell.startswith("["):
            return
        if not warning and ("," in cell or "|" in cell):
            problem = f"{cell!r:.60} is read as one label. Put semicolons between labels."
            warning = row.error(problem)
    if warning:
        _log.warning("%s", warning)


def _is_caption_alone(row: Row, rated: list[str]) -> bool:
    """For a row with no image: True if it is a caption, False if it says nothing."""
    needs_image = [RATING + scale for scale in rated]
    if not (caption := row.text("caption")):
        needs_image += ["brand", "objects", "entities", *TRIPLE]
    if column := next(filter(row.items, needs_image), None):
        raise row.error(f"'{column}' is filled in, but 'image' is empty. Name the image.")
    return bool(caption)


def _names(row: Row, column: str) -> list[str]:
    names = []
    for item in row.items(column):
        if not isinstance(item, str):
            raise row.error(
                f"'{column}' holds {item!r:.60}, which is not text. Give just the name."
            )
        names.append(row.parse(parse_name, item))
    return [name for name in names if name]


def _entity(item: object, row: Row) -> Entity:
    if isinstance(item, dict):
        item = f"{str(item.get('type') or '').strip().lower()}:{item.get('name') or ''}"
    return row.parse(parse_entity, str(item))
