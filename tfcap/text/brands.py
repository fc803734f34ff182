"""Finding brands in captions through their aliases, whatever the case or punctuation."""

import unicodedata
from collections.abc import Iterable, Iterator

import msgspec
import regex

from tfcap.errors import TfcapError
from tfcap.schema.example import NO_BRAND, Example

# Symbols that are spoken, as in Disney+, C# and @Home. A plus between two words is only an "and".
_SYMBOLS = r"[+#%°\p{Sc}]++"
_WORD = regex.compile(
    rf"[\p{{L}}\p{{N}}]+|(?<=\w){_SYMBOLS}(?!\w)|(?<=\w) {_SYMBOLS}$|^[+@\p{{Sc}}]+(?=\w)"
)
_LETTER = regex.compile(r"[\p{L}\p{N}]")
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

    A symbol counts only where it tells two of them apart. With Disney+ alone, "Disney" names it.

    Attributes:
        brands: In the order in which they were first given, each once.
    """

    def __init__(self, listed: Iterable[Brand] = (), seen: Iterable[str | None] = ()) -> None:
        """Takes the `listed` brands, and any other in `seen`, the values of a `brand` column."""
        self.brands: list[Brand] = []
        self._indices: dict[str, int] = {}
        self._namesakes: dict[str, set[int]] = {}
        for brand in listed:
            self.add(brand)
        for name in dict.fromkeys(seen):
            if name and name != NO_BRAND and _key(name) not in self._indices:
                self.add(Brand(name))

    def add(self, brand: Brand) -> None:
        """Adds a brand or, if it is known, its new aliases."""
        index = self._indices.get(_key(brand.name), len(self.brands))
        known = self.brands[index] if index < len(self.brands) else Brand(brand.name)
        for spelling in (brand.name, *brand.aliases):
            if _bare(spelling) in ("", NO_BRAND):
                raise TfcapError(f"'{spelling}' cannot be a brand's name. Remove it.")
            owner = self._indices.setdefault(_key(spelling), index)
            if owner != index or _key(known.name) != _key(brand.name):
                raise TfcapError(
                    f"'{spelling}' stands for both {self.brands[owner].name} and {brand.name}. "
                    "Keep it for one of them."
                )
            self._namesakes.setdefault(_bare(spelling), set()).add(index)
        aliases = tuple(dict.fromkeys((*known.aliases, *brand.aliases)))
        self.brands[index : index + 1] = [Brand(known.name, aliases)]
        self._pattern: regex.Pattern | None = None

    @property
    def spellings(self) -> list[str]:
        return [spelling for brand in self.brands for spelling in (brand.name, *brand.aliases)]

    def place(self, name: str) -> int | None:
        """Returns the index in `brands` of a brand or alias, however it is written."""
        namesakes = self._namesakes.get(_bare(name), set())
        return min(namesakes) if len(namesakes) == 1 else self._indices.get(_key(name))

    def split(self, caption: str) -> Iterator[str | int]:
        """Yields the caption's text, with each brand's index in place of its name."""
        text, end = unicodedata.normalize("NFD", caption), 0
        if self.brands:
            # The longest first, so that "Coca-Cola Zero" is not taken for Coca-Cola.
            if self._pattern is None:
                words = {one: self._distinguishing_words(one) for one in self.spellings}
                self._ordered = sorted(words, key=lambda one: -len("".join(words[one])))
                choices = "|".join(f"({_pattern(words[one])})" for one in self._ordered)
                self._pattern = regex.compile(rf"(?<!\w)(?:{choices})\p{{M}}*+(?!\w)", regex.I)
            for found in self._pattern.finditer(text):
                yield text[end : found.start()]
                yield self._indices[_key(self._ordered[(found.lastindex or 0) - 1])]
                end = found.end()
        yield text[end:]

    def find(self, caption: str) -> set[int]:
        """Returns the indices of the brands that the caption names."""
        return {part for part in self.split(caption) if isinstance(part, int)}

    def _distinguishing_words(self, spelling: str) -> list[str]:
        return _words(spelling, symbols=len(self._namesakes[_bare(spelling)]) > 1)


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


def _words(spelling: str, *, symbols: bool) -> list[str]:
    """Without case, accents and punctuation, and without an "and" that could be an ampersand."""
    words = _WORD.findall(_MARK.sub("", unicodedata.normalize("NFD", spelling.lower())))
    words = [word for word in words if symbols or _LETTER.match(word)]
    return [word for i, word in enumerate(words) if word != "and" or i in (0, len(words) - 1)]


def _key(spelling: str) -> str:
    return "".join(_words(spelling, symbols=True)).replace(" ", "")


def _bare(spelling: str) -> str:
    return "".join(_words(spelling, symbols=False))


def _pattern(words: list[str]) -> str:
    pattern = ""
    for word in words:
        if _LETTER.match(word):
            pattern += _BETWEEN_WORDS * bool(pattern) + _BETWEEN_LETTERS.join(word)
        else:  # A symbol touches its word unless it is listed otherwise: "Disney + Pixar".
            pattern += r"\p{M}*" + " ?" * word.startswith(" ") + regex.escape(word.strip())
    return pattern
