"""Telling which of a corpus's words are names, so that a vocabulary can leave them out."""

import functools
import importlib.resources
from collections import Counter
from collections.abc import Iterable

from tfcap.text.words import split

# People who write captions in a hurry leave most capitals off, even for London.
_CAPITALISED = 0.3


def name_words(captions: Iterable[str]) -> set[str]:
    """Returns, in lower case, the words that often have a capital in mid-sentence.

    The lists in proper_nouns.txt add names that people write without one, and take out ordinary
    words that they write with one.
    """
    uses: Counter[str] = Counter()
    capitals: Counter[str] = Counter()
    for caption in captions:
        words = split(caption)[1:]
        marked = [word for word in words if word != word.lower()]
        if 2 * len(marked) <= len(words):  # Title Case and shouting say nothing about a word.
            uses.update(map(str.lower, words))
            capitals.update(map(str.lower, marked))
    names, ordinary = _lists()
    found = {word for word, count in capitals.items() if count >= _CAPITALISED * uses[word]}
    return (found | names) - ordinary


@functools.cache
def _lists() -> tuple[set[str], set[str]]:
    text = importlib.resources.files("tfcap.text").joinpath("proper_nouns.txt").read_text("utf-8")
    names, ordinary = (set(part.split("\n", 1)[1].split()) for part in text.split("\n\n"))
    return names, ordinary
