"""Finding all the names in captions, with their types."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import regex

from tfcap.schema.example import Entity
from tfcap.text import lexicon, mentions, tagger

# spaCy's other labels are for dates, amounts and adjectives such as `French`.
TYPES = {
    "PERSON": "PERSON",
    **dict.fromkeys(("GPE", "LOC", "FAC"), "PLACE"),
    "ORG": "ORGANIZATION",
    "EVENT": "EVENT",
    "PRODUCT": "BRAND",
    "WORK_OF_ART": "WORK",
    "LAW": "LAW",
}

PREPOSITIONS = lexicon.PREPOSITION_WORDS | {"of", "to", "during", "via", "among", "upon", "since"}
FUNCTION_WORDS = (
    PREPOSITIONS | lexicon.ARTICLES | lexicon.CLAUSE_OPENERS | lexicon.RELATIVES | {"and", "or"}
)
COPULAS = frozenset(("is", "are", "was", "were", "be", "been"))
YEAR = r"(?:1\d|20)\d\d"

_JUNK = regex.compile(
    r"^(?:(?i:the|an?)\s+|[^\w(])+|(?:\s?['’]s| (?:at|in|of|on|and|the)|[^\w.)!+])+$"
)
_INITIALS = regex.compile(r"(?:\b\p{L}|\b(?:Inc|Ltd|Co|Corp|Jr|Sr|St|Bros))\.$")
_DATED = regex.compile(rf"(?i)\bthe ({YEAR} )$")
_PREVIOUS = regex.compile(r"(?r)(\p{L}+) $")
_NEXT = regex.compile(r"([ -])(\w+)")

Role = Literal["head", "modifier", "apposition"]


class Name(NamedTuple):
    """`caption[start:end]` is a name.

    Attributes:
        type: As in `Entity`.
        role: `modifier` as in `a Nike shirt`, `apposition` as in `the painter Mary Cassatt`, or
            else `head`. Only a head leaves a hole when it goes.
        hypernym: For a restored name, the words that it replaced, which are empty if it had
            been removed. None for any other name.
    """

    start: int
    end: int
    type: str
    role: Role = "head"
    hypernym: str | None = None


class Named(NamedTuple):
    """A caption in NFC, and its names from left to right. They never overlap."""

    text: str
    names: tuple[Name, ...] = ()

    def spelling(self, name: Name) -> str:
        return self.text[name.start : name.end]

    def entities(self) -> list[Entity]:
        """Returns the names as labels, each spelling once."""
        types = {self.spelling(name): name.type for name in self.names}
        return [Entity(type_, " ".join(spelling.split())) for spelling, type_ in types.items()]


def find_names(
    captions: Iterable[str], known: Iterable[Sequence[Entity]] | None = None, spacy: bool = True
) -> Iterator[Named]:
    """Yields each caption with its names.

    Args:
        captions: With their capitals, on which spaCy relies.
        known: For each caption, names that it may hold. They win over any that spaCy finds there.
        spacy: If False, only the known names are found, and their roles are guessed.
    """
    texts = [unicodedata.normalize("NFC", caption) for caption in captions]
    analyses = tagger.recognise(texts) if spacy else itertools.repeat(tagger.Analysis([], {}))
    known = itertools.repeat(()) if known is None else known
    for text, analysis, entities in zip(texts, analyses, known, strict=False):
        given = mentions.find(text, [entity.name for entity in entities])
        names = [Name(start, end, entities[number].type) for start, end, number in given]
        names += [
            name
            for name in _recognised(text, analysis.entities)
            if not any(name.start < other.end and other.start < name.end for other in given)
        ]
        roles = (name._replace(role=_role(text, name, analysis.tags)) for name in sorted(names))
        yield Named(text, tuple(roles))


def _recognised(text: str, spans: Iterable[tuple[int, int, str]]) -> list[Name]:
    names: list[Name] = []
    for start, end, label in spans:
        spelling = _tidy(text[start:end])
        # What spaCy finds in lower case is nearly always a common noun.
        if label in TYPES and regex.search(r"[\p{Lu}\p{Lo}]", spelling):
            start = text.index(spelling, start)
            end = start + len(spelling)
            if names and text[names[-1].end : start] == " ":  # As in `Downtown` `Seattle`.
                start = names.pop().start
            elif dated := _DATED.search(text, 0, start):
                start = dated.start(1)
            names.append(Name(start, end, TYPES[label]))
    return names


def _tidy(span: str) -> str:
    """Takes off an article, a possessive and the sentence's own punctuation."""
    for opening, closing in ("()", "[]", "“”", '""'):
        if (span.count(opening) + span.count(closing) * (opening != closing)) % 2:
            parts = regex.split(f"[{regex.escape(opening + closing)}]", span)
            span = next(filter(str.strip, parts), "")
    span = _JUNK.sub("", span)
    return span if _INITIALS.search(span) else span.rstrip(". ")


def _role(text: str, name: Name, tags: Mapping[int, str]) -> Role:
    previous, following = _PREVIOUS.search(text, 0, name.start), _NEXT.match(text, name.end)
    before = previous[1].lower() if previous else ""
    if following and not tags and name.type == "BRAND" and following[2].istitle():
        return "modifier"  # Even before a preposition, as in `Scullers For Her Blue Shirt`.
    if following and (word := following[2]).lower() not in FUNCTION_WORDS | COPULAS:
        if following[1] == "-" or before in ("a", "an"):
            return "modifier"
        # The tagger takes `performs` for a noun as readily as `shoes`.
        acts = name.type == "PERSON" and before != "the" and word.islower()
        if word.islower() and word.endswith("ing") and before != "the":
            acts = True
        if tags:
            noun = tags.get(following.start(2), "").startswith(("NN", "JJ"))
            if noun and not (acts and word.endswith(("s", "ing", "ed"))):
                return "modifier"
        elif not (acts or word.isdigit() or (word.islower() and word.endswith("ed"))):
            return "modifier"
    if previous and tags.get(previous.start(1), "").startswith("NN"):
        # A plural here is often a verb, as in `Clapton meets Beck`.
        plural = tags[previous.start(1)].endswith("S")
        return "head" if plural or before in FUNCTION_WORDS else "apposition"
    return "head"
