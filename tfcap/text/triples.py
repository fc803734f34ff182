"""The subject, predicate and object of captions (Harzig et al. 2019, sections IV and V-F)."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

import regex

from tfcap import progress
from tfcap.schema.example import Triple
from tfcap.text import lexicon, tagger
from tfcap.text.clauses import main_clause
from tfcap.text.tagger import available, lemma
from tfcap.text.treebank import one_line
from tfcap.text.word_classes import NAME_TAG, Word, classify

__all__ = ["available", "extract", "normalise", "normalise_noun", "parse"]

# Hyphens and apostrophes inside a word stay, but for that of `'s`.
_TOKEN = regex.compile(r"'s\b|\w+(?:(?:[-&]|'(?!s\b)|(?<=\d)[.,:](?=\d))\w+)*|[,.;:!?&]")
_SPELLINGS = {";": ".", "!": ".", "?": ".", ":": ",", "&": "and"}
# Flickr8k and other tokenized text: `t - shirt`, `dog ' s`.
_SPACED = regex.compile(r"(?<=\w) (-) (?=\w)|(') (?=s\b)")
_CLOSE_UP = regex.compile(r"\bclose\s+up\b")
# What the tagger sees in place of a name.
_MASK = "Acme"
_LONGEST_CAPTION = 200  # In words. The main clause comes early, and a chain of `of` recurses.
_CACHE_SIZE = 500_000


def extract(captions: Sequence[str], names: Collection[str] = ()) -> list[Triple]:
    """Returns each caption's triple as lower-case lemmas. A part that is absent is empty.

    A caption is parsed once in a process, however often it is asked for with the same names.

    Args:
        captions: Raw text, in any case and with any spacing of its punctuation.
        names: Brands, aliases and entities. Each is read as one noun, whatever words it has.

    Raises:
        TfcapError: spaCy or its model is not installed.
    """
    return _extractor(frozenset(names)).extract(captions)


def parse(captions: Sequence[str], names: Collection[str] = ()) -> Iterator[list[Word]]:
    """Yields each caption's words with their classes. The arguments are those of `extract`."""
    return _extractor(frozenset(names)).parse(captions)


def normalise(triple: Triple, names: Collection[str] = ()) -> Triple:
    """Brings a triple that people wrote to the form that `extract` gives."""
    subject, object_ = (normalise_noun(part, names) for part in (triple.subject, triple.object))
    return Triple(subject, _main_verb(triple.predicate), object_)


def normalise_noun(text: str, names: Collection[str] = ()) -> str:
    """Returns the lemma of a noun phrase's head: `racket` for `two tennis rackets`."""
    return _extractor(frozenset(names)).head(text)


class _Extractor:
    """Holds one set of names, and the triples found with them so far."""

    def __init__(self, names: frozenset[str]) -> None:
        # Sorted, so that of two spellings of one name the same one wins in every process.
        spelt = (name for name in sorted(names) if _letters(name))
        self._names = {_letters(name): " ".join(name.lower().split()) for name in spelt}
        self._longest = max(map(len, self._names), default=0)
        self._known: dict[str, Triple] = {}

    def extract(self, captions: Sequence[str]) -> list[Triple]:
        if len(self._known) > _CACHE_SIZE:
            self._known.clear()
        new = [caption for caption in dict.fromkeys(captions) if caption not in self._known]
        self._known.update(zip(new, map(main_clause, self.parse(new)), strict=True))
        return [self._known[caption] for caption in captions]

    def parse(self, captions: Sequence[str]) -> Iterator[list[Word]]:
        sentences = [self._words(caption) for caption in captions]
        # The tagger leans on a final stop, which generated captions lack.
        masked = (
            [*(_MASK if named else text for text, named in words), "."] for words in sentences
        )
        tagged = progress.bar(tagger.tag(masked), "Triples", "caption", len(captions))
        for tags, words in zip(tagged, sentences, strict=True):
            tags = [
                NAME_TAG if named else tag for (_, named), tag in zip(words, tags[:-1], strict=True)
            ]
            yield classify([text for text, _ in words], tags)

    def head(self, text: str) -> str:
        """Needs no tagger, since the text is known to be a noun phrase."""
        head = ""
        is_thing = False
        for word, named in self._words(text):
            ends = word in lexicon.PREPOSITION_WORDS or word in ("of", "and", ",")
            if word == "of" and head in lexicon.TRANSPARENT:
                head, is_thing = "", False
            elif ends and head:
                break
            elif not named and word not in lexicon.ARTICLES and word not in ("'s", "."):
                head, is_thing = lemma(word, "noun"), True
            elif named and not is_thing:
                head = word
        return head

    def _words(self, text: str) -> list[tuple[str, bool]]:
        """Returns each word, and whether it is a name. The longest name wins."""
        tokens = _tokens(text)[:_LONGEST_CAPTION]
        words = []
        start = 0
        while start < len(tokens):
            name, end = self._name_at(tokens, start)
            words.append((name or _SPELLINGS.get(tokens[start], tokens[start]), bool(name)))
            start = end
        while words and words[-1] == (".", False):
            words.pop()
        return words

    def _name_at(self, tokens: list[str], start: int) -> tuple[str, int]:
        found = "", start + 1
        letters = ""
        for end in range(start, len(tokens) if self._names else 0):
            more = _letters(tokens[end])
            letters += more
            if not letters or len(letters) > self._longest:
                break
            if more and letters in self._names:
                found = self._names[letters], end + 1
        return found


@lru_cache(maxsize=4)
def _extractor(names: frozenset[str]) -> _Extractor:
    return _Extractor(names)


def _main_verb(text: str) -> str:
    """Returns `look` for `is looking at`."""
    tokens = _tokens(text)
    words = [word for word in tokens if word not in lexicon.PREPOSITION_WORDS] or tokens
    verbs = [lemma(word, "verb") for word in words if tagger.can_be(word, "verb")] or words
    helpers = lexicon.AUXILIARIES | lexicon.CATENATIVES
    return next((verb for verb in verbs if verb not in helpers), verbs[-1] if verbs else "")


def _tokens(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", one_line(text)).lower().replace("’", "'")
    text = _SPACED.sub(lambda found: found[1] or found[2], text)
    return _TOKEN.findall(_CLOSE_UP.sub("close-up", text))


def _letters(text: str) -> str:
    """`Coca-Cola`, `coca cola` and `cocacola` are one name."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text).lower()))
