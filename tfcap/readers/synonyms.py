"""Synonym tables for the subjects and objects of triples."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from tfcap import limits
from tfcap.errors import TfcapError
from tfcap.tables.fields import parse_name
from tfcap.tables.text import numbered_lines, placed

_SIGN = re.compile("(->|→|=)")
_WORD = re.compile(r"\w+(?:[-&'’]\w+)*")
_FORMS = "Write `ad = advertisement`, or `man, boy -> guy` for one way only."


def read_synonyms(path: Path) -> dict[str, frozenset[str]]:
    """Returns, for a word in a reference, the words that a caption may have in its place.

    `ad = advertisement` holds both ways. `man, boy -> guy` lets a caption say `guy` where the
    reference says `man` or `boy`, and not the reverse. `#` starts a comment. Words are put in
    lower case; the metric finds their lemmas and follows chains.
    """
    synonyms: dict[str, set[str]] = defaultdict(set)
    for number, line in numbered_lines(path, limits.LIST_FILE):
        if not (rule := line.partition("#")[0].strip()):
            continue
        with placed(f"{path}, line {number}"):
            pairs = _pairs(rule)
        for word, other in pairs:
            synonyms[word].add(other)
    if not synonyms:
        raise TfcapError(f"{path} holds no synonyms. {_FORMS}")
    return {word: frozenset(others) for word, others in synonyms.items()}


def _pairs(rule: str) -> list[tuple[str, str]]:
    limits.CELL.check(len(rule), "the rule")
    pieces = _SIGN.split(rule)
    signs = {sign.replace("→", "->") for sign in pieces[1::2]}
    if not signs:
        raise TfcapError(f"{rule[:60]!r} has neither `=` nor `->`. {_FORMS}")
    if len(signs) > 1:
        raise TfcapError(f"{rule[:60]!r} has both `=` and `->`. Give each a line of its own.")
    sides = [[_word(text) for text in side.split(",")] for side in pieces[::2]]
    limits.SYNONYMS.check(sum(map(len, sides)), "the rule")
    if signs == {"="}:
        sides = [[word for side in sides for word in side]] * 2
    return [
        (word, other)
        for left, right in pairwise(sides)
        for word in left
        for other in right
        if word != other
    ]


def _word(text: str) -> str:
    word = parse_name(text).lower()
    if not word:
        raise TfcapError(f"a word is missing beside a sign or a comma. {_FORMS}")
    if " " in word:
        # Shortening it silently would make `hot dog = sausage` hold for every dog.
        raise TfcapError(
            f"{word[:60]!r} is not one word. A triple has only the head noun, such as `phone` "
            "for `cell phone`. Put commas between words, and hyphens within a name."
        )
    if not _WORD.fullmatch(word):
        raise TfcapError(f"{word[:60]!r} is not a word. {_FORMS}")
    return word
