"""Finding given names in a caption."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

# Scripts that are written without spaces have no word edges to respect.
_LETTER = regex.compile(r"(?V1)[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]")
# A no-break space or a line break within a name leaves it the same name.
_SPACE = regex.compile(r"[^\S ]")


class Mention(NamedTuple):
    """`caption[start:end]` is the name of that number."""

    start: int
    end: int
    name: int


def find(caption: str, names: Sequence[str]) -> list[Mention]:
    """Returns where the names stand whole, from left to right. The longest name has first choice.

    Both must be in NFC. A name matches in any case, unless the caption has it all in lower case
    beside other capitals: "Apple" is not found in "A boy eats an apple".
    """
    folded, cased = _fold(caption), not caption.islower()
    found: list[Mention] = []
    taken = bytearray(len(caption))
    for number in sorted(range(len(names)), key=lambda number: -len(names[number])):
        name = names[number]
        for start in _occurrences(folded, _fold(name)):
            end = start + len(name)
            common = cased and caption[start:end].islower() and not name.islower()
            inside = _mid_word(caption, start) or _mid_word(caption, end)
            if not (common or inside or 1 in taken[start:end]):
                found.append(Mention(start, end, number))
                taken[start:end] = b"\1" * len(name)
    return sorted(found)


def split(caption: str, names: Sequence[str]) -> Iterator[str | int]:
    """Yields the caption's text, with each name's number in place of the name."""
    caption, end = unicodedata.normalize("NFC", caption), 0
    for mention in find(caption, names):
        yield caption[end : mention.start]
        yield mention.name
        end = mention.end
    yield caption[end:]


def _fold(text: str) -> str:
    # İ is the one letter whose lower case is longer, which would shift every position after it.
    return _SPACE.sub(" ", text.replace("İ", "i").replace("’", "'").lower())


def _occurrences(text: str, part: str) -> Iterator[int]:
    start = text.find(part) if part else -1
    while start >= 0:
        yield start
        start = text.find(part, start + 1)


def _mid_word(text: str, position: int) -> bool:
    return 0 < position < len(text) and all(map(_LETTER.match, text[position - 1 : position + 1]))
