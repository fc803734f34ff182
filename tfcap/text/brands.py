"""Finding brands in captions through their aliases, whatever the case or punctuation."""

import unicodedata
from collections.abc import Iterable, Iterator

import msgspec
import regex

from tfcap.errors import TfcapError
from tfcap.example import NO_BRAND, Example

_WORD = regex.compile(r"[\p{L}\p{N}]+")
_MARK = regex.compile(r"\p{M}")
# Between an alias's words may stand anything but a word, or nothing: Coca-Cola, cocacola. Within
# one there is never a space, or "a toll" would name Atoll.
_BETWEEN_WORDS = r"[^\p{L}\p{N}]*+(?:and[^\p{L}\p{N}]++)*"
_BETWEEN_LETTERS = r"\p{M}*['’.\-]?"


class Brand(msgspec.Struct, frozen=True):
    """A brand in its true spelling, with the other names that people call it."""

    name: str
    aliases: tuple[str, ...] = ()


class BrandFinder:
    """Knows a list of brands.

    Attributes:
        brands: In the order in which they were first given, each once.
    """

    def __init__(self, listed: Iterable[Brand] = (), seen: Iterable[str | None] = ()) -> None:
        """Takes the `listed` brands, and any other in `seen`, the values of a `brand` column."""
        self.brands: list[Brand] = []
        self._places: dict[str, int] = {}
        for brand in listed:
            self.add(brand)
        for name in dict.fromkeys(seen):
            if name and name != NO_BRAND and _key(name) not in self._places:
                self.add(Brand(name))

    def add(self, brand: Brand) -> None:
        """Adds a brand or, if it is known, its new aliases."""
        place = self._places.get(_key(brand.name), len(self.brands))
        known = self.brands[place] if place < len(self.brands) else Brand(brand.name)
        for spelling in (brand.name, *brand.aliases):
            if not _key(spelling) or _key(spelling) == NO_BRAND:
                raise TfcapError(f"'{spelling}' cannot be a brand's name. Remove it.")
            owner = self._places.setdefault(_key(spelling), place)
            if owner != place or _key(known.name) != _key(brand.name):
                raise TfcapError(
                    f"'{spelling}' stands for both {self.brands[owner].name} and {brand.name}. "
                    "Keep it for one of them."
                )
        aliases = tuple(dict.fromkeys((*known.aliases, *brand.aliases)))
        self.brands[place : place + 1] = [Brand(known.name, aliases)]
        self._pattern: regex.Pattern | None = None

    @property
    def spellings(self) -> list[str]:
        return [spelling for brand in self.brands for spelling in (brand.name, *brand.aliases)]

    def place(self, name: str) -> int | None:
        """Returns the index in `brands` of a brand or alias, however it is written."""
        return self._places.get(_key(name))

    def split(self, caption: str) -> Iterator[str | int]:
        """Yields the caption's text, with each brand's index in place of its name."""
        text, end = unicodedata.normalize("NFD", caption), 0
        if self.brands:
            # The longest first, so that "Coca-Cola Zero" is not taken for Coca-Cola.
            if self._pattern is None:
                self._ordered = sorted(self.spellings, key=lambda one: -len(_key(one)))
                choices = "|".join(f"({_pattern(spelling)})" for spelling in self._ordered)
                self._pattern = regex.compile(rf"(?<!\w)(?:{choices})\p{{M}}*+(?!\w)", regex.I)
            for found in self._pattern.finditer(text):
                yield text[end : found.start()]
                yield self._places[_key(self._ordered[(found.lastindex or 0) - 1])]
                end = found.end()
        yield text[end:]

    def find(self, caption: str) -> set[int]:
        """Returns the indices of the brands that the caption names."""
        return {part for part in self.split(caption) if isinstance(part, int)}


def unbranded_captions(examples: Iterable[Example], finder: BrandFinder) -> str:
    """Counts and shows the captions that lack their image's brand. Empty if there are none."""
    total, lacking, shown = 0, 0, ""
    for example in examples:
        if example.brand and example.brand != NO_BRAND:
            total += len(example.captions)
            for caption in example.captions:
                if finder.place(example.brand) not in finder.find(caption):
                    lacking += 1
                    shown += f"\n  {example.id} ({example.brand}): {caption!r}" * (lacking <= 5)
    return shown and (
        f"{lacking:,} of {total:,} captions of branded images do not name the brand. If they use "
        f"another name for it, give that alias to `tfcap train --brands`.{shown}"
    )


def _words(spelling: str) -> list[str]:
    """Without case, accents and punctuation, and without an "and" that could be an ampersand."""
    words = _WORD.findall(_MARK.sub("", unicodedata.normalize("NFD", spelling.lower())))
    return [word for i, word in enumerate(words) if word != "and" or i in (0, len(words) - 1)]


def _key(spelling: str) -> str:
    return "".join(_words(spelling))


def _pattern(spelling: str) -> str:
    return _BETWEEN_WORDS.join(_BETWEEN_LETTERS.join(word) for word in _words(spelling))
