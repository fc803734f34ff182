"""The annotation table's `alt_text` column, which only `tfcap names` reads."""

from collections import defaultdict, deque
from pathlib import Path

from tfcap.photos.ids import identity, locate
from tfcap.readers.annotations import Annotations
from tfcap.readers.columns import COLUMNS
from tfcap.schema.example import Example
from tfcap.tables.reading import read_table

_COLUMN = "alt_text"


def read_alt_texts(path: Path, annotations: Annotations) -> list[list[str]]:
    """Returns the alt text of each caption of the `annotations` of `path`. It may be empty."""
    examples = annotations.examples
    pictured = {identity(example.image) for example in examples if example.image}
    # Many rows may have one caption, such as `person`. They are read in the same order.
    queues: dict[object, deque[str]] = defaultdict(deque)
    for row in read_table(path, COLUMNS).rows if annotations.is_table else ():
        image = identity(locate(annotations.root, row.key("image")))
        queues[image if image in pictured else None, row.text("caption")].append(row.text(_COLUMN))

    def take(example: Example, caption: str) -> str:
        queue = queues[identity(example.image) if example.image else None, caption]
        return queue.popleft() if queue else ""

    return [[take(example, caption) for caption in example.captions] for example in examples]
