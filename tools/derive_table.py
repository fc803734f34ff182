"""Writes an annotation table that an experiment derives from a published one.

python tools/derive_table.py --annotations=FILE --output=TABLE.jsonl [--rule=NAME] [--split=test]
"""

import random
from collections.abc import Iterator, Mapping
from pathlib import Path

from absl import flags
from msgspec.structs import replace

from tfcap.bin import command
from tfcap.example import SPLITS, Example
from tfcap.readers.annotations import read_annotations
from tfcap.readers.tables import read_table
from tfcap.reports.tables import write_rows
from tfcap.text.brands import BrandFinder


def brand_later(examples: list[Example], _: Path) -> Iterator[Example]:
    """Moves each title's brand to its end, and leaves it out of a fixed third of the titles."""
    for example in examples:
        finder, (title,) = BrandFinder(seen=[example.brand]), example.captions
        rest = " ".join(part.strip(" .") for part in finder.split(title) if isinstance(part, str))
        left_out = random.Random(example.id).random() < 1 / 3
        caption = rest if left_out else f"{rest} by {example.brand}"
        yield replace(example, captions=(caption.strip(),))


def all_votes(examples: list[Example], source: Path) -> Iterator[Example]:
    """Puts every rater's vote, from the counts in all_votes.csv, in place of the five drawn."""
    columns = {f"votes_{level}": level for level in range(1, 8)}
    table = read_table(source.with_name("all_votes.csv"), ["image", *columns])
    rows = {Path(row.text("image")).name: row for row in table.rows}
    for example in examples:
        counts = {level: int(rows[example.id].text(column)) for column, level in columns.items()}
        votes = tuple(level for level, count in counts.items() for _ in range(count))
        yield replace(example, votes=dict.fromkeys(example.votes, votes))


_RULES = {rule.__name__: rule for rule in (brand_later, all_votes)}

_ANNOTATIONS = flags.DEFINE_string("annotations", None, "The published file.", required=True)
_OUTPUT = flags.DEFINE_string("output", None, "The table to write.", required=True)
_RULE = flags.DEFINE_enum("rule", None, list(_RULES), "What to change.")
_SPLIT = flags.DEFINE_enum("split", None, SPLITS, "Keeps only this split.")


def _rows(example: Example) -> Iterator[Mapping[str, object]]:
    assert example.image
    shared = {"image": str(example.image.resolve()), "split": example.split, "brand": example.brand}
    for caption in example.captions:
        yield {**shared, "caption": caption}
    for name, votes in example.votes.items():
        yield from ({**shared, f"rating_{name}": vote} for vote in votes)


def main(_: list[str]) -> None:
    source = Path(_ANNOTATIONS.value)
    examples = [
        one for one in read_annotations(source).examples if _SPLIT.value in (None, one.split)
    ]
    if _RULE.value:
        examples = list(_RULES[_RULE.value](examples, source))
    rows = [row for example in examples for row in _rows(example)]
    write_rows(rows, list(dict.fromkeys(key for row in rows for key in row)), Path(_OUTPUT.value))


if __name__ == "__main__":
    command.run(main)
