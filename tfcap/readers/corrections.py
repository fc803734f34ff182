"""A person's corrections to the brands in results: typed into cells, or saved from the report."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from tfcap import limits
from tfcap.errors import TfcapError, some
from tfcap.schema.outputs import FoundBrand
from tfcap.schema.results import Result, doubt_about
from tfcap.storage.files import PathLike, digest
from tfcap.tables.fields import tidy_name
from tfcap.tables.rows import ABSENT
from tfcap.tables.text import read_json
from tfcap.text import unbranding
from tfcap.text.brands import Brand, BrandFinder

_log = logging.getLogger(__name__)

FORMAT = "tfcap brand corrections 1"
_NO_BRAND = re.compile(
    r"[\W_]*(none|no|no brands?|no logo|nothing|unbranded|n\.?a|nil)?[\W_]*", re.I
)


class Corrected(Result, frozen=True):
    """A result whose brands a person has confirmed or changed."""


class Spellings:
    """Gives a typed brand the spelling that it has in the results, or was first typed in."""

    def __init__(self, known: Iterable[str]) -> None:
        self._finder = BrandFinder()
        for name in dict.fromkeys(known):
            self._spelt(name)

    def of(self, texts: Iterable[str]) -> list[str]:
        """Reads cells such as `hp`, `n/a`, `Nike; Puma` and, if both are known, `Nike, Puma`."""
        names: list[str] = []
        for text in (tidy_name(part) for one in texts for part in re.split("[;\n]", one)):
            parts = re.split(r" ?[,/] ?| (?:and|&|\+) ", text)
            names += parts if not self._knows(text) and all(map(self._knows, parts)) else [text]
        return list(dict.fromkeys(filter(None, map(self._spelt, filter(self._is_brand, names)))))

    def _knows(self, name: str) -> bool:
        return self._finder.place(name) is not None

    def _is_brand(self, name: str) -> bool:
        return self._knows(name) or not (name in ABSENT or _NO_BRAND.fullmatch(name))

    def _spelt(self, name: str) -> str:
        if (place := self._finder.place(name)) is not None:
            return self._finder.brands[place].name
        try:
            self._finder.add(Brand(name))
        except TfcapError:  # It has no letter or digit.
            return ""
        return name


def corrected(result: Result, brands: Sequence[str]) -> Corrected:
    """Returns the result with just these brands, the first leading, and no other in its caption."""
    boxes = {one.name: one.box for one in result.brands}
    wrong = [name for name in result.all_brands if name not in brands]
    settled = set(map(doubt_about, result.all_brands))
    changes: dict[str, Any] = {
        "caption": result.caption and unbranding.without(result.caption, wrong),
        "names": [one for one in result.names if one.type != "BRAND" or one.name not in wrong],
        "brand": next(iter(brands), None),
        "brands": [FoundBrand(name, 1.0, boxes.get(name)) for name in brands],
        "review": [reason for reason in result.review if reason not in settled],
    }
    return Corrected(**msgspec.structs.asdict(result) | changes)


def key_of(result: Result) -> str:
    """Stands for the photo in the report, which shows no paths."""
    return digest(result.image.encode(errors="backslashreplace"))


class _Correction(msgspec.Struct):
    photo: str
    image: str
    brands: list[str]


class _Saved(msgspec.Struct):
    format: str
    photos: list[_Correction]


def with_saved(results: list[Result], paths: Sequence[PathLike], known: Spellings) -> list[Result]:
    """Applies files that the report has saved. Of two for one photo, the later one counts."""
    keys, brands = list(map(key_of, results)) if paths else [], dict[str, list[str]]()
    present = set(keys)
    for path in map(Path, paths):
        saved = _read(path)
        if strays := [one.image for one in saved if one.photo not in present]:
            if len(strays) == len(saved):
                raise TfcapError(
                    f"{path} corrects other photos than these results have, such as "
                    f"{strays[0]}. Give the results that its report was made from."
                )
            _log.warning("%s also corrects photos that the results lack: %s.", path, some(strays))
        brands |= {one.photo: known.of(one.brands) for one in saved}
    for row, key in enumerate(keys):
        if key in brands:
            results[row] = corrected(results[row], brands[key])
    return results


def _read(path: Path) -> list[_Correction]:
    cure = "Give a file that 'Save corrections' wrote in this version's report."
    try:
        saved = msgspec.convert(read_json(path), _Saved)
    except msgspec.ValidationError as error:
        raise TfcapError(f"{path} holds no corrections ({error}). {cure}") from None
    if saved.format != FORMAT:
        raise TfcapError(f"{path} has the format {saved.format!r:.60}, not '{FORMAT}'. {cure}")
    for one in saved.photos:
        limits.LABELS.check(len(one.brands), f"{path}: {one.image}")
    return saved.photos
