"""Writes an annotation table that an experiment derives from a published one.

python -m tools.experiments.derive_table --annotations=FILE --output=TABLE.jsonl
    [--rule=NAME] [--split=test]
"""

import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from absl import flags
from msgspec.structs import replace

from tfcap.bin import command
from tfcap.readers.annotations import read_annotations
from tfcap.readers.brands import read_brands
from tfcap.reports.annotations import write_annotations
from tfcap.schema.example import SPLITS, Example
from tfcap.tables.reading import read_table
from tfcap.text.brands import BrandFinder
from tools.experiments.page_titles import page_titles
from tools.starter.table import starter


def brand_later(source: Path) -> Iterator[Example]:
    """Moves each title's brand to its end, and leaves it out of a fixed third of the titles."""
    for example in _read(source):
        finder, (title,) = BrandFinder(seen=[example.brand]), example.captions
        rest = " ".join(part.strip(" .") for part in finder.split(title) if isinstance(part, str))
        left_out = random.Random(example.id).random() < 1 / 3
        caption = rest if left_out else f"{rest} by {example.brand}"
        yield replace(example, captions=(caption.strip(),))


def all_votes(source: Path) -> Iterator[Example]:
    """Puts every rater's vote, from the counts in all_votes.csv, in place of the five drawn."""
    columns = {f"votes_{level}": level for level in range(1, 8)}
    table = read_table(source.with_name("all_votes.csv"), ["image", *columns])
    rows = {Path(row.text("image")).name: row for row in table.rows}
    for example in _read(source):
        counts = {level: int(rows[example.id].text(column)) for column, level in columns.items()}
        votes = tuple(level for level, count in counts.items() for _ in range(count))
        yield replace(example, votes=dict.fromkeys(example.votes, votes))


def unseen_brands(source: Path) -> Iterator[Example]:
    """Keeps the products of the brands that unseen_brands.txt lists."""
    unseen = {brand.name for brand in read_brands(source.with_name("unseen_brands.txt"))}
    return (one for one in _read(source) if unseen & {entity.name for entity in one.entities})


def _read(source: Path) -> list[Example]:
    return list(read_annotations(source).examples)


_RULES: dict[str, Callable[[Path], Iterable[Example]]] = {
    rule.__name__: rule for rule in (brand_later, all_votes, page_titles, unseen_brands, starter)
}

_ANNOTATIONS = flags.DEFINE_string("annotations", None, "The published file.", required=True)
_OUTPUT = flags.DEFINE_string("output", None, "The table to write.", required=True)
_RULE = flags.DEFINE_enum("rule", None, list(_RULES), "What to change.")
_SPLIT = flags.DEFINE_enum("split", None, SPLITS, "Keeps only this split, and images with none.")


def main(_: list[str]) -> None:
    examples = _RULES.get(_RULE.value or "", _read)(Path(_ANNOTATIONS.value))
    if split := _SPLIT.value:
        examples = (replace(one, split=split) for one in examples if one.split in (None, split))
    write_annotations(list(examples), Path(_OUTPUT.value))


if __name__ == "__main__":
    command.run(main)
