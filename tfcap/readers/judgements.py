"""Reads the file that a rater saves from the side-by-side page."""

from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec

from tfcap import limits
from tfcap.errors import TfcapError
from tfcap.tables.text import read_json

FORMAT = "tfcap side-by-side ratings 1"

Dimension = Literal["informativeness", "correctness", "fluency"]
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)


class Judgement(msgspec.Struct, frozen=True):
    """One rater's votes on one photo.

    Attributes:
        photo: The key of the pair of captions.
        left: The caption that was on the left. The page knows no more of whose it was.
        votes: From -2, the left caption is much better, to 2, the right one is.
    """

    photo: str
    left: str
    votes: dict[Dimension, Annotated[int, msgspec.Meta(ge=-2, le=2)]]


class Judgements(msgspec.Struct, frozen=True):
    """A saved file. `study` names the two sets of results, and `rater` is a random id.

    Attributes:
        saved: When, in seconds since 1970. Where the file does not say, it is the file's own time.
    """

    format: str
    study: str
    rater: str
    ratings: list[Judgement]
    saved: float = 0


def read_judgements(path: Path) -> Judgements:
    """Reads one rater's file."""
    cure = "Give a file that 'Save ratings' wrote on this version's rating page."
    if path.suffix.lower() != ".json":
        raise TfcapError(f"{path} is no .json file of ratings. {cure}")
    try:
        saved = msgspec.convert(read_json(path, limits.LIST_FILE), Judgements, strict=False)
    except msgspec.ValidationError as error:
        raise TfcapError(f"{path} holds no saved ratings ({error}). {cure}") from None
    if saved.format != FORMAT:
        raise TfcapError(f"{path} has the format {saved.format!r:.60}, not '{FORMAT}'. {cure}")
    return msgspec.structs.replace(saved, saved=saved.saved or path.stat().st_mtime)
