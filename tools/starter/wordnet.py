"""WordNet 3.0, as Debian's package wordnet-base installs it.

NLTK's reader gives related senses in an order that changes from run to run, so it is not used.
"""

import dataclasses
import functools
import operator
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FOLDER = Path("/usr/share/wordnet")
# The numbers of WordNet's lexicographer files.
ANIMAL, ARTIFACT, COMMUNICATION, FOOD, OBJECT, PERSON, PLANT = 5, 6, 10, 13, 17, 18, 20
VISIBLE = (ANIMAL, ARTIFACT, FOOD, OBJECT, PLANT)
_PARTS = ("noun", "verb", "adj", "adv")
_ENDINGS = (("ies", "y"), ("s", ""), ("es", ""), ("men", "man"))
_IRREGULAR = {"people": "person", "cookies": "cookie", "leaves": "leaf", "bases": "base"}
# WordNet's own rules for a base form, as ending>replacement.
_RULES = {
    "noun": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "verb": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "adj": "er> est> er>e est>e",
    "adv": "",
}


@dataclasses.dataclass(frozen=True, eq=False)
class Sense:
    """A synset. `links` are each a symbol, an offset, and the number of its word or 0 for all."""

    part: str
    offset: str
    file: int
    satellite: bool
    words: tuple[str, ...]
    word_ids: tuple[int, ...]
    links: tuple[tuple[str, str, int], ...]

    def _linked(self, symbol: str, word: int = 0, part: str = "noun") -> list[Sense]:
        return [_sense(to, part) for kind, to, of in self.links if (kind, of) == (symbol, word)]

    @functools.cached_property
    def name(self) -> str:
        """The usual id of a noun's sense, such as "hot_dog.n.02"."""
        word = self.words[0].lower()
        return f"{word.replace(' ', '_')}.n.{_index('noun')[word].index(self.offset) + 1:02}"

    @functools.cached_property
    def broader(self) -> list[Sense]:
        return self._linked("@")

    @functools.cached_property
    def narrower(self) -> list[Sense]:
        return self._linked("~")

    @functools.cached_property
    def instance_of(self) -> list[Sense]:
        return self._linked("@i")

    @functools.cached_property
    def ancestors(self) -> frozenset[Sense]:
        """Itself, and all that it is a kind or an instance of."""
        return frozenset([self]).union(*(one.ancestors for one in self.broader + self.instance_of))

    @functools.cached_property
    def kinds(self) -> frozenset[str]:
        """The names of its ancestors."""
        return frozenset(one.name for one in self.ancestors)

    @functools.cached_property
    def depth(self) -> int:
        return max((one.depth + 1 for one in self.broader + self.instance_of), default=0)

    def is_like(self, other: Sense | None) -> bool:
        """Whether they have the same words and place, as two senses of "cannon" do."""
        outline = operator.attrgetter("file", "words", "broader", "narrower")
        return other is not None and outline(self) == outline(other)

    def usages(self, word: str | None = None) -> set[str]:
        """The marks, such as slang, on the whole sense or else on `word` alone."""
        return {one.name for one in self._linked(";u", self.words.index(word) + 1 if word else 0)}

    def count(self, word: str) -> int:
        """How often `word` has this sense in WordNet's tagged texts."""
        part, head = _PARTS.index(self.part) + 1, ":"
        if self.satellite:
            first = self._linked("&", part="adj")[0]
            part, head = 5, f"{first.words[0]}:{first.word_ids[0]:02}"
        key = f"{word}%{part}:{self.file:02}:{self.word_ids[self.words.index(word)]:02}:{head}"
        return _counts().get(key.lower().replace(" ", "_"), 0)


class Lemma(NamedTuple):
    """A sense, and a word as it is spelt there."""

    word: str
    sense: Sense


def words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _rows(name: str) -> Iterator[list[str]]:
    lines = (FOLDER / name).read_text("utf-8").splitlines()
    return (line.partition(" | ")[0].split() for line in lines if not line.startswith(" "))


@functools.cache
def _index(part: str) -> dict[str, list[str]]:
    return {row[0].replace("_", " "): row[-int(row[2]) :] for row in _rows(f"index.{part}")}


@functools.cache
def _data(part: str) -> bytes:
    return (FOLDER / f"data.{part}").read_bytes()


@functools.cache
def _forms(part: str) -> dict[str, str]:
    return {row[0].replace("_", " "): row[1].replace("_", " ") for row in _rows(f"{part}.exc")}


@functools.cache
def _counts() -> dict[str, int]:
    return {key: int(count) for key, _, count in _rows("cntlist.rev")}


@functools.cache
def _uses() -> Counter[tuple[str, bool]]:
    """How often a word is a noun, or an adjective or adverb, in WordNet's tagged texts."""
    uses: Counter[tuple[str, bool]] = Counter()
    for key, count in _counts().items():
        word, _, part = key.partition("%")
        uses[word, part[0] == "1"] += count * (part[0] != "2")
    return uses


@functools.cache
def _sense(offset: str, part: str) -> Sense:
    start, data = int(offset), _data(part)
    row = data[start : data.index(b" | ", start)].decode().split()
    end = 4 + 2 * int(row[3], 16)
    links = range(end + 1, end + 1 + 4 * int(row[end]), 4)
    return Sense(
        part,
        offset,
        int(row[1]),
        row[2] == "s",
        # An adjective may end in a mark of where it stands, as in "galore(ip)".
        tuple(word.partition("(")[0].replace("_", " ") for word in row[4:end:2]),
        tuple(int(number, 16) for number in row[5:end:2]),
        tuple((row[at], row[at + 1], int(row[at + 3][:2], 16)) for at in links),
    )


def all_nouns() -> Iterator[Sense]:
    return (_sense(row[0], "noun") for row in _rows("data.noun"))


def lemmas(word: str, parts: tuple[str, ...] = _PARTS) -> list[Lemma]:
    """The meanings of just this spelling, in any case, the commonest of each part first."""
    word = word.lower()
    found = (_sense(offset, part) for part in parts for offset in _index(part).get(word, ()))
    return [Lemma(spelt, one) for one in found for spelt in one.words if spelt.lower() == word]


def meanings(noun: str) -> list[Sense]:
    """The senses of just this spelling, names among them."""
    return [one.sense for one in lemmas(noun, ("noun",))]


def base(word: str) -> str:
    """The first listed word that it is a form of, or else itself."""
    for part in _PARTS:
        rules = (rule.split(">") for rule in _RULES[part].split())
        stems = [word.removesuffix(old) + new for old, new in rules if word.endswith(old)]
        for stem in (word, *([_forms(part)[word]] if word in _forms(part) else stems)):
            if stem in _index(part):
                return stem
    return word


@functools.cache
def singular(noun: str) -> str:
    # WordNet takes "cola" and "graffiti" for Latin and Italian plurals.
    if found := _IRREGULAR.get(noun) or (noun[-1] not in "ai" and _forms("noun").get(noun)):
        return found
    stems = (noun.removesuffix(old) + new for old, new in _ENDINGS if noun.endswith(old))
    plural = not noun.endswith(("ss", "us")) and len(noun) > 3
    return next((stem for stem in stems if plural and stem in _index("noun")), noun)


@functools.cache
def senses(noun: str) -> tuple[Sense, ...]:
    """The senses in which it is no name, commonest first."""
    lemma = singular(noun)
    return tuple(one.sense for one in lemmas(lemma, ("noun",)) if one.word == lemma)


@functools.cache
def is_adjective(word: str) -> bool:
    """Whether it is more often an adjective or an adverb than a noun."""
    listed = word in _index("adj") or word in _index("adv")
    return listed and (not senses(word) or _uses()[word, False] > _uses()[word, True])


@functools.cache
def is_ordinary(word: str) -> bool:
    """Whether it is a form of a dictionary word that is no name."""
    if senses(word) or any(word in _forms(part) for part in ("verb", "adj")):
        return True
    if word in _index("noun"):
        return word in _index("verb")
    stems = {word}
    for ending in ("s", "es", "ed", "ing", "er", "est"):
        if word.endswith(ending):
            stems |= {word.removesuffix(ending), word.removesuffix(ending) + "e"}
    return any(stems & _index(part).keys() for part in ("verb", "adj", "adv"))


def broader(start: Sense) -> Iterator[Sense]:
    """Yields ever broader senses."""
    while start.broader:
        start = start.broader[0]
        yield start


def is_listed(name: str) -> bool:
    """Whether WordNet has the word at all. It has places and peoples, but hardly a brand."""
    return singular(name) in _index("noun") or is_ordinary(name) or name in _index("adj")
