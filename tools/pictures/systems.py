"""One system's captions, read from a results table."""

import dataclasses
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.tables.fields import parse_number
from tfcap.tables.reading import read_table
from tfcap.tables.rows import Row
from tools.pictures.sets import Picture


@dataclasses.dataclass(frozen=True)
class Answer:
    """What a system said of a picture. A field is None where the system does not give it."""

    caption: str
    confidence: float | None = None
    review: bool | None = None


class System:
    """Finds answers by a picture's folder and file name, so that any data root will do."""

    def __init__(self, path: Path) -> None:
        table = read_table(path, ("image", "caption", "confidence", "review"))
        if not {"image", "caption"} <= set(table.columns):
            raise TfcapError(f"{path} needs the columns 'image' and 'caption'.")
        self.name = path.stem
        self._answers: dict[tuple[str, ...], Answer] = {}
        for row in table.rows:
            if (tail := _tail(row.text("image"))) in self._answers:
                raise row.error(f"{'/'.join(tail)} has a row already. Give each system a table.")
            self._answers[tail] = Answer(
                " ".join(row.text("caption").split()),
                _confidence(row),
                bool(row.items("review")) if "review" in table.columns else None,
            )

    def answers(self, pictures: list[Picture]) -> dict[Picture, Answer]:
        """Leaves out the pictures that have no row. A failed row has an empty caption."""
        found = ((one, self._answers.get(_tail(one.key))) for one in pictures)
        return {picture: answer for picture, answer in found if answer}


def _tail(image: str) -> tuple[str, ...]:
    return Path(image).parts[-2:]


def _confidence(row: Row) -> float | None:
    try:
        return parse_number(text) if (text := row.text("confidence")) else None
    except ValueError:
        raise row.error("'confidence' is no number. Correct or clear the cell.") from None
