"""From the tagger's tags to the few classes of word that a triple depends on.

The tagger learnt from news and conversation, so its usual mistakes on captions are mended here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tfcap.text import lexicon
from tfcap.text.tagger import can_be, lemma

NAME_TAG = "NAME"


class Kind(Enum):
    DETERMINER = auto()
    NUMBER = auto()
    ADJECTIVE = auto()
    NOUN = auto()
    NAME = auto()
    PRONOUN = auto()
    POSSESSIVE = auto()
    FINITE = auto()
    ING = auto()
    PARTICIPLE = auto()
    ADVERB = auto()
    PREPOSITION = auto()
    OF = auto()
    TO = auto()
    AND = auto()
    COMMA = auto()
    RELATIVE = auto()
    BREAK = auto()  # A full stop, or a word such as `while`.


NOUNS = (Kind.NOUN, Kind.NAME)
VERBS = (Kind.FINITE, Kind.ING, Kind.PARTICIPLE)
OPENERS = (Kind.DETERMINER, Kind.NUMBER, Kind.POSSESSIVE)
# What the tagger may take a name for.
_OPEN = (*NOUNS, *VERBS, Kind.ADJECTIVE, Kind.ADVERB)

_BY_TAG = {
    tag: kind
    for kind, tags in {
        Kind.DETERMINER: "DT PDT PRP$",
        Kind.NUMBER: "CD",
        Kind.ADJECTIVE: "JJ JJR JJS AFX",
        Kind.NOUN: "NN NNS NNP NNPS FW",
        Kind.NAME: NAME_TAG,
        Kind.PRONOUN: "PRP EX",
        Kind.POSSESSIVE: "POS",
        Kind.FINITE: "VB VBP VBZ",
        Kind.ING: "VBG",
        # Captions are in the present tense, so `parked` is a participle whatever its tag.
        Kind.PARTICIPLE: "VBN VBD",
        Kind.PREPOSITION: "IN RP",
        Kind.AND: "CC",
        Kind.BREAK: "WRB",
    }.items()
    for tag in tags.split()
}
_BY_WORD = {
    **dict.fromkeys(lexicon.PREPOSITION_WORDS, Kind.PREPOSITION),
    **dict.fromkeys(lexicon.CLAUSE_OPENERS, Kind.BREAK),
    **dict.fromkeys(("indoors", "outdoors", "onstage"), Kind.ADVERB),
    **dict.fromkeys(lexicon.RELATIVES, Kind.RELATIVE),
    **dict.fromkeys(("is", "are", "was", "were", "has"), Kind.FINITE),
    **{"of": Kind.OF, "to": Kind.TO, ",": Kind.COMMA, ".": Kind.BREAK, "a": Kind.DETERMINER},
}


@dataclass(slots=True)
class Word:
    """A lower-case word, or a whole name or compound preposition."""

    text: str
    kind: Kind

    @property
    def noun(self) -> str:
        return lemma(self.text, "noun") if self.kind is Kind.NOUN else self.text

    @property
    def verb(self) -> str:
        return lemma(self.text, "verb")

    @property
    def is_plural(self) -> bool:
        return self.noun != self.text


END = Word(".", Kind.BREAK)


def classify(texts: Sequence[str], tags: Sequence[str]) -> list[Word]:
    """Returns a sentence's words, the last of which is a break."""
    words = [Word(text, _kind(text, tag)) for text, tag in zip(texts, tags, strict=True)]
    words = _join_activities([*_join_prepositions(words), END])
    _find_named_subject(words)
    for index in range(len(words) - 1):
        words[index].kind = _in_context(words, index)
    if not any(word.kind is Kind.FINITE for word in _first_clause(words)):
        _recover_verb(words)
    return words


def _kind(text: str, tag: str) -> Kind:
    if tag == NAME_TAG:
        return Kind.NAME
    kind = _BY_WORD.get(text) or _BY_TAG.get(tag, Kind.ADVERB)
    # Rare nouns, such as `kitten` and `skateboarder`, are often tagged as adjectives.
    if kind is Kind.ADJECTIVE and not can_be(text, "adj"):
        return Kind.NOUN if can_be(text, "noun") or text.endswith("er") else kind
    return kind


def _join_prepositions(words: list[Word]) -> list[Word]:
    sentence = f" {' '.join(word.text for word in words)} "
    for phrase in lexicon.PREPOSITIONS:
        parts = phrase.split() if f" {phrase} " in sentence else []
        for start in reversed(range(len(words) if parts else 0)):
            if [word.text for word in words[start : start + len(parts)]] == parts:
                words[start : start + len(parts)] = [Word(phrase, Kind.PREPOSITION)]
    return words


def _join_activities(words: list[Word]) -> list[Word]:
    """Makes one verb of `rock climbing`, but not in `a rock climbing wall`."""
    for index in reversed(range(1, len(words) - 2)):
        before, first, second, after = words[index - 1 : index + 3]
        follows = before.kind in (*NOUNS, Kind.RELATIVE) or before.verb in ("be", "go")
        if (first.text, second.text) in lexicon.ACTIVITIES and follows and after.kind not in NOUNS:
            closed = first.text + second.text
            verb = closed if lemma(closed, "verb") in lexicon.ACTIONS else second.text
            words[index : index + 2] = [Word(verb, Kind.ING)]
    return words


def _in_context(words: list[Word], index: int) -> Kind:
    """Mends a word's class. The words before it are mended already."""
    before, word, after = words[index - 1], words[index], words[index + 1]
    continues = after.kind in (*NOUNS, Kind.ADJECTIVE)
    if word.kind is Kind.NAME:
        return word.kind
    if word.text == "can":
        is_modal = after.text in ("be", "see", "not") and before.kind not in OPENERS
        return Kind.ADVERB if is_modal else Kind.NOUN
    if (word.text, after.text.removesuffix("s")) in lexicon.COMPOUNDS:
        return Kind.ADJECTIVE
    if word.kind is Kind.RELATIVE and before.kind not in (*NOUNS, Kind.COMMA):
        return Kind.DETERMINER
    if word.text in ("inside", "outside") and before.kind is Kind.DETERMINER:
        return Kind.NOUN if after.kind is Kind.OF else Kind.ADJECTIVE
    if word.kind in VERBS and word.verb not in ("be", "have"):
        return _doubted_verb(before, word, after)
    if word.kind is Kind.NOUN and word.text.endswith("ing") and _is_action(words, index):
        return Kind.ING
    if word.kind is Kind.ADJECTIVE and word.text in lexicon.THINGS:
        return Kind.NOUN
    # `a small orange on a plate`: something must be the noun.
    is_last = not continues and after.kind not in (Kind.COMMA, Kind.AND, Kind.PARTICIPLE)
    in_phrase = before.kind in (*OPENERS, Kind.ADJECTIVE) and word.text != "other"
    is_open = word.kind in (Kind.ADJECTIVE, Kind.ADVERB) and after.kind is not Kind.ADVERB
    if is_open and is_last and in_phrase and not _modifies(after, words[(index + 2) % len(words)]):
        return Kind.NOUN if can_be(word.text, "noun") or not word.text.endswith("ly") else word.kind
    return word.kind


def _modifies(word: Word, after: Word) -> bool:
    """Whether `word` belongs to the phrase of the adjective before it: `a nice looking cake`."""
    if word.kind is Kind.ING:
        return after.kind in NOUNS and word.verb not in lexicon.ACTIONS - {"look", "smile"}
    return word.kind is Kind.FINITE and lemma(word.text, "noun") in lexicon.THINGS


def _doubted_verb(before: Word, word: Word, after: Word) -> Kind:
    continues = after.kind in (*NOUNS, Kind.ADJECTIVE)
    unknown = word.kind is Kind.FINITE and not can_be(word.text, "verb")
    is_thing = lemma(word.text, "noun") in lexicon.THINGS and after.kind not in OPENERS
    if unknown or is_thing or (word.kind is Kind.ING and after.kind is Kind.OF and before is END):
        return Kind.NOUN
    # `two playing soccer` has a verb, and `two smiling girls` has none.
    in_phrase = before.kind in (Kind.DETERMINER, Kind.POSSESSIVE, Kind.ADJECTIVE, Kind.OF)
    in_phrase |= before is END or (before.kind is Kind.NUMBER and continues)
    if word.kind is Kind.FINITE:
        in_phrase |= before.kind is Kind.PREPOSITION
        return Kind.NOUN if in_phrase and after.kind is not Kind.DETERMINER else word.kind
    if in_phrase and (continues or after.kind in (Kind.COMMA, Kind.AND, Kind.PARTICIPLE)):
        return Kind.ADJECTIVE if before.kind is not Kind.ADJECTIVE or continues else word.kind
    # `a snow covered slope`, `with stuffed animals`.
    if word.kind is Kind.PARTICIPLE and continues and before.verb not in ("be", "have"):
        return Kind.ADJECTIVE
    if word.kind is Kind.ING and before.kind is Kind.DETERMINER:
        return Kind.NOUN
    return word.kind


def _is_action(words: list[Word], index: int) -> bool:
    """Whether an -ing word that was tagged as a noun is a verb: `a man standing`."""
    before, word, after = words[index - 1], words[index], words[index + 1]
    if word.verb == word.text or not (before.kind in NOUNS or before.verb == "be"):
        return False
    if word.text not in lexicon.THINGS and after.kind not in (*NOUNS, Kind.OF):
        is_only_verb = after is END and not any(one.kind in VERBS for one in words)
        is_only_verb &= word.text not in lexicon.THINGS_IN_ING
        if is_only_verb or before.text in lexicon.CLOTHES:
            return True
    takes_object = after.kind is Kind.DETERMINER and word.text not in lexicon.THINGS
    return word.verb in lexicon.ACTIONS or takes_object or not can_be(word.text, "noun")


def _find_named_subject(words: list[Word]) -> None:
    """Reads `Ronaldo scores` as a clause, and `Toyota trucks on a road` as none."""
    for index in range(1, min(3, len(words) - 1)):
        name, word, after = words[:index], words[index], words[index + 1]
        is_name = name[0].kind is Kind.NAME or any(map(_is_unknown, name))
        if not is_name or any(one.kind not in _OPEN for one in name):
            continue
        takes_object = after.kind in (*OPENERS, Kind.ADJECTIVE, Kind.NOUN)
        acts = word.verb in lexicon.ACTIONS | lexicon.DEEDS or not can_be(word.text, "noun")
        is_verb = word.text.endswith("s") and word.verb != word.text and word.kind is not Kind.NAME
        if is_verb and (takes_object or acts):
            word.kind = Kind.FINITE
            for one in name:
                one.kind = one.kind if one.kind is Kind.NAME else Kind.NOUN
            return


def _is_unknown(word: Word) -> bool:
    return not any(can_be(word.text, part) for part in ("noun", "verb", "adj"))


def _first_clause(words: list[Word]) -> list[Word]:
    return words[: next(i for i, word in enumerate(words) if word.kind is Kind.BREAK)]


def _recover_verb(words: list[Word]) -> None:
    """Finds a verb that was tagged as a noun, by its agreement with the subject."""
    singular = words[0].text in lexicon.SINGULAR
    counted = words[0].kind is Kind.NUMBER and not singular
    passed: set[Kind] = set()
    for index, word in enumerate(_first_clause(words)):
        before, after = words[index - 1], words[index + 1]
        if word.kind in VERBS and word.verb not in lexicon.DESCRIBING:
            return
        # `a boy in yellow rides a bike`.
        in_colour = before.text in lexicon.COLOURS and words[index - 2].text in ("in", "and")
        if word.kind is Kind.NOUN and (before.kind in NOUNS or in_colour):
            at_subject = passed.isdisjoint((Kind.PREPOSITION, Kind.OF, Kind.COMMA, *VERBS))
            paired = at_subject and Kind.AND in passed
            usual = word.verb in lexicon.ACTIONS and after.kind is not Kind.ING
            likely = usual or after.text in ("a", "his", "her", "its", "their")
            if word.is_plural:
                # `a dog barks` cannot be one noun phrase.
                agrees = likely or (singular and at_subject and not paired)
            else:
                plural = before.is_plural or paired or (counted and not at_subject)
                agrees = likely and plural and word.verb == word.text
            if agrees and can_be(word.text, "verb") and after.kind is not Kind.OF:
                word.kind = Kind.FINITE
                return
        passed.add(word.kind)
