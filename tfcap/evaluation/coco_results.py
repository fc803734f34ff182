"""Writing predictions in COCO's results format."""

import re
from collections.abc import Iterable

import msgspec

from tfcap.metrics.chunks import chunks
from tfcap.schema.example import Example
from tfcap.schema.outputs import Output
from tfcap.storage import edits, files


def write_results(
    path: files.Location, pairs: Iterable[tuple[Example, Output]], overwrite: bool = False
) -> None:
    """Writes a chunk at a time, and the file whole or not at all."""
    with edits.replacing(path, overwrite) as scratch:
        # A remote file that is opened to write waits in memory, and one opened to append does not.
        scratch.write_bytes(b"[")
        with scratch.open("ab") as file:
            for index, chunk in enumerate(chunks(_result(*pair) for pair in pairs)):
                items = msgspec.json.format(msgspec.json.encode(chunk), indent=1)
                file.write(b"," * bool(index) + items.removeprefix(b"[").removesuffix(b"\n]"))
            file.write(b"\n]\n")


def _result(example: Example, output: Output) -> dict[str, object]:
    more = {"beams": output.beams, "brands": output.brands, "ratings": output.ratings}
    result = {"image_id": _id(example.id), "caption": output.caption}
    return result | {key: value for key, value in more.items() if value}


def _id(id: str) -> int | str:
    """The COCO toolkit matches ids by type, and its own are integers."""
    return int(id) if re.fullmatch("0|[1-9][0-9]{0,14}", id) else id
