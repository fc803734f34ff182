"""A closed vocabulary of words and brands, which remembers how they are spelt."""

import functools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import ClassVar

import msgspec
import regex

from tfcap import files
from tfcap.text.brands import Brand, BrandFinder

PAD, START, END, UNKNOWN = range(4)
_RESERVED = ("<pad>", "<start>", "<end>", "<unknown>")

# Quotes and brackets are no tokens: a decoder cannot be trusted to close them.
_TOKEN = regex.compile(
    r"""
      '[sS]\b                                         # "dog's" and Flickr8k's "dog 's" alike
    | \p{Sc}?\d+(?:[.,:]\d+)+%?                       # 2.5  1,000  10:30
    | [\p{Sc}\#@]?\w+(?:(?:[-&/]|'(?![sS]\b)|(?<=\b\w)\.(?=\w\b))\w+)*[%+]?  # t-shirt  AT&T  U.S
    | [,;:&]
    """,
    regex.VERBOSE,
)
_JOINS_PREVIOUS = ("'s", ",", ";", ":")


def split(caption: str) -> list[str]:
    """Returns the caption's tokens, in their own case."""
    return _TOKEN.findall(unicodedata.normalize("NFC", caption).replace("’", "'"))


class Vocabulary(msgspec.Struct, frozen=True, dict=True):
    """Maps captions to ids, and holds the pieces from which ids are written out again.

    Attributes:
        tokens: By id, in their usual spelling. Case makes no other token.
        ending: What closes a sentence: a full stop if most captions have one.
        brands: Each is one token, its classword, however it is written.
        classwords: The id of each brand.
    """

    # Stands for a brand in the captions that words are counted in. It makes no token.
    GAP: ClassVar[str] = " \ufffc "

    tokens: tuple[str, ...] = _RESERVED
    ending: str = ""
    brands: tuple[Brand, ...] = ()
    classwords: tuple[int, ...] = ()

    def grown(
        self, captions: Iterable[str], brands: Sequence[Brand], min_count: int, max_words: int
    ) -> "Vocabulary":
        """Adds the commonest words seen `min_count` times, and new brands. No id changes.

        Args:
            captions: With `GAP` in place of each brand.
            brands: Those that it has, in order, and then any others.
            min_count: For a new word.
            max_words: For old and new words together.
        """
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        counts: Counter[str] = Counter()
        stops = 0
        for caption in captions:
            stops += 1 if caption.rstrip().endswith(".") else -1
            for position, token in enumerate(split(caption), caption.startswith(self.GAP)):
                counts[token.lower()] += 1
                # A capital at the start of a sentence says little about the word.
                spellings[token.lower()][token] += 1000 if position else 1
        fresh = [
            key for key, count in counts.items() if count >= min_count and key not in self._ids
        ]
        fresh.sort(key=lambda key: (-counts[key], key))
        room = max(0, max_words - len(self.words))
        tokens = (*self.tokens, *(spellings[key].most_common(1)[0][0] for key in fresh[:room]))
        names = [brand.name for brand in brands[len(self.brands) :]]
        return Vocabulary(
            tokens=(*tokens, *names),
            ending="." * (stops > 0) if counts else self.ending,
            brands=tuple(brands),
            classwords=(*self.classwords, *range(len(tokens), len(tokens) + len(names))),
        )

    def __len__(self) -> int:
        return len(self.tokens)

    @functools.cached_property
    def finder(self) -> BrandFinder:
        return BrandFinder(self.brands)

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        """Of the ordinary words. A classword may be spelt like one."""
        special = {*range(len(_RESERVED)), *self.classwords}
        return {token.lower(): id for id, token in enumerate(self.tokens) if id not in special}

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.tokens[id] for id in self._ids.values())

    def encode(self, caption: str, with_brands: bool = True) -> list[int]:
        """Returns the ids to be predicted: the caption's tokens, then `END`."""
        ids = []
        for part in self.finder.split(caption) if with_brands else [caption]:
            if isinstance(part, int):
                ids.append(self.classwords[part])
            else:
                ids += [self._ids.get(token.lower(), UNKNOWN) for token in split(part)]
        return [*ids, END]

    def pieces(self) -> tuple[list[str], list[str]]:
        """Returns, by id, the text that a token adds: as a sentence's first, and later on."""
        first = ["" if id < len(_RESERVED) else token for id, token in enumerate(self.tokens)]
        later = [text if text.lower() in ("", *_JOINS_PREVIOUS) else f" {text}" for text in first]
        for id in self._ids.values():  # Not the classwords: "adidas" keeps its spelling.
            if first[id].islower():
                first[id] = first[id][0].title() + first[id][1:]
        return first, later

    def fingerprint(self) -> str:
        return files.digest(msgspec.json.encode(self.tokens))
