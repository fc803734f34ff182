"""What the starter's table needs from WordNet, as Debian's package wordnet-base installs it."""

import functools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FOLDER = Path("/usr/share/wordnet")
# The numbers of WordNet's lexicographer files.
ANIMAL, ARTIFACT, COMMUNICATION, FOOD, OBJECT, PERSON, PLANT = 5, 6, 10, 13, 17, 18, 20
_ENDINGS = (("ies", "y"), ("s", ""), ("es", ""), ("men", "man"))
_IRREGULAR = {"people": "person", "cookies": "cookie", "leaves": "leaf", "bases": "base"}


class Sense(NamedTuple):
    file: int
    words: tuple[str, ...]
    broader: tuple[str, ...]
    narrower: tuple[str, ...]


def words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _rows(name: str) -> Iterator[list[str]]:
    lines = (FOLDER / name).read_text("utf-8").splitlines()
    return (line.partition(" | ")[0].split() for line in lines if not line.startswith(" "))


@functools.cache
def _index() -> dict[str, list[str]]:
    return {row[0].replace("_", " "): row[-int(row[2]) :] for row in _rows("index.noun")}


@functools.cache
def _data() -> bytes:
    return (FOLDER / "data.noun").read_bytes()


@functools.cache
def _forms(part: str) -> dict[str, str]:
    return {row[0].replace("_", " "): row[1].replace("_", " ") for row in _rows(f"{part}.exc")}


@functools.cache
def _lemmas(part: str) -> frozenset[str]:
    return frozenset(row[0] for row in _rows(f"index.{part}"))


@functools.cache
def _uses() -> Counter[tuple[str, bool]]:
    """How often a word is a noun, or an adjective or adverb, in WordNet's tagged texts."""
    uses: Counter[tuple[str, bool]] = Counter()
    for key, _, count in _rows("cntlist.rev"):
        word, _, part = key.partition("%")
        uses[word, part[0] == "1"] += int(count) * (part[0] != "2")
    return uses


@functools.cache
def sense(offset: str) -> Sense:
    start = int(offset)
    row = _data()[start : _data().index(b" | ", start)].decode().split()
    end = 4 + 2 * int(row[3], 16)
    links = list(zip(row[end + 1 :: 4], row[end + 2 :: 4], strict=True))
    return Sense(
        int(row[1]),
        tuple(word.replace("_", " ") for word in row[4:end:2]),
        tuple(to for kind, to in links if kind == "@"),
        tuple(to for kind, to in links if kind == "~"),
    )


@functools.cache
def singular(noun: str) -> str:
    # WordNet takes "cola" and "graffiti" for Latin and Italian plurals.
    if found := _IRREGULAR.get(noun) or (noun[-1] not in "ai" and _forms("noun").get(noun)):
        return found
    stems = (noun.removesuffix(old) + new for old, new in _ENDINGS if noun.endswith(old))
    plural = not noun.endswith(("ss", "us")) and len(noun) > 3
    return next((stem for stem in stems if plural and stem in _index()), noun)


@functools.cache
def senses(noun: str) -> tuple[Sense, ...]:
    """The senses in which it is no name, commonest first."""
    lemma = singular(noun)
    return tuple(one for one in map(sense, _index().get(lemma, ())) if lemma in one.words)


@functools.cache
def is_adjective(word: str) -> bool:
    """Whether it is more often an adjective or an adverb than a noun."""
    listed = word in _lemmas("adj") or word in _lemmas("adv")
    return listed and (not senses(word) or _uses()[word, False] > _uses()[word, True])


@functools.cache
def is_ordinary(word: str) -> bool:
    """Whether it is a form of a dictionary word that is no name."""
    if senses(word) or any(word in _forms(part) for part in ("verb", "adj")):
        return True
    if word in _index():
        return word in _lemmas("verb")
    stems = {word}
    for ending in ("s", "es", "ed", "ing", "er", "est"):
        if word.endswith(ending):
            stems |= {word.removesuffix(ending), word.removesuffix(ending) + "e"}
    return any(stems & _lemmas(part) for part in ("verb", "adj", "adv"))


def broader(start: Sense) -> Iterator[Sense]:
    """Yields ever broader senses."""
    while start.broader:
        start = sense(start.broader[0])
        yield start


def is_listed(name: str) -> bool:
    """Whether WordNet has the word at all. It has places and peoples, but hardly a brand."""
    return singular(name) in _index() or is_ordinary(name) or name in _lemmas("adj")
