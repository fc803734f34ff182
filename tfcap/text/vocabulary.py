"""A closed vocabulary of words, which remembers how its captions spell them."""

import collections
import functools
import hashlib
import unicodedata
from collections.abc import Iterable

import msgspec
import regex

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
    """

    tokens: tuple[str, ...]
    ending: str

    @classmethod
    def build(cls, captions: Iterable[str], min_count: int, max_words: int) -> "Vocabulary":
        """Keeps the `max_words` commonest of the words seen `min_count` times."""
        spellings: dict[str, collections.Counter[str]] = collections.defaultdict(
            collections.Counter
        )
        counts: collections.Counter[str] = collections.Counter()
        stops = 0
        for caption in captions:
            stops += 1 if caption.rstrip().endswith(".") else -1
            for position, token in enumerate(split(caption)):
                counts[token.lower()] += 1
                # A capital at the start of a sentence says little about the word.
                spellings[token.lower()][token] += 1000 if position else 1
        kept = sorted(
            (key for key in counts if counts[key] >= min_count), key=lambda k: (-counts[k], k)
        )
        words = (spellings[key].most_common(1)[0][0] for key in kept[:max_words])
        return cls((*_RESERVED, *words), "." if stops > 0 else "")

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def words(self) -> tuple[str, ...]:
        return self.tokens[len(_RESERVED) :]

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return {token.lower(): id for id, token in enumerate(self.tokens)}

    def encode(self, caption: str) -> list[int]:
        """Returns the ids to be predicted: the caption's tokens, then `END`."""
        return [*(self._ids.get(token.lower(), UNKNOWN) for token in split(caption)), END]

    def pieces(self) -> tuple[list[str], list[str]]:
        """Returns, by id, the text that a token adds: as a sentence's first, and later on."""
        silent = [""] * len(_RESERVED)
        first = [word[0].title() + word[1:] if word.islower() else word for word in self.words]
        later = [word if word.lower() in _JOINS_PREVIOUS else f" {word}" for word in self.words]
        return silent + first, silent + later

    def fingerprint(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.tokens)).hexdigest()[:16]
