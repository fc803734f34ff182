"""Finds a caption's main clause, reading its classified words from left to right.

Most captions are a noun phrase with a participle, or with no verb. They keep a strict order,
though, so rules over word classes serve in place of a dependency parse.
"""

from collections.abc import Iterator
from typing import NamedTuple

from tfcap.schema.example import Triple
from tfcap.text import lexicon
from tfcap.text.word_classes import NOUNS, OPENERS, VERBS, Kind, Word

_MODIFIERS = (*OPENERS, Kind.ADJECTIVE, Kind.ADVERB)
_JOINS = (Kind.AND, Kind.COMMA)
_LINKS = (Kind.PREPOSITION, Kind.TO, Kind.OF)


class _Phrase(NamedTuple):
    """A noun phrase: the lemma of its head, and the index of the word after it."""

    head: str
    end: int


class _Verb(NamedTuple):
    """A verb with its auxiliaries: the main word, and the index of the word after it."""

    word: Word
    end: int
    is_finite: bool


def main_clause(words: list[Word]) -> Triple:
    """Returns the triple of the first clause. `words` end with a break."""
    if words[0].kind is Kind.ING:  # `flying a kite`.
        return Triple("", words[0].verb, _object(words, 1))
    subject = _subject(words)
    if subject is None:
        return Triple()
    verb = _predicate(words, subject)
    if verb is None:
        return Triple(subject.head, "", _object(words, subject.end))
    if agent := _agent(words, verb):
        return Triple(agent, verb.word.verb, subject.head)
    return Triple(subject.head, verb.word.verb, _object(words, verb.end))


def _phrase(words: list[Word], start: int) -> _Phrase | None:
    """Reads the noun phrase that begins at `start`, if one does."""
    if words[start].kind is Kind.PRONOUN:
        return _Phrase(words[start].text, start + 1)
    head = None
    index = start
    while _extends(words, index, start, head):
        word = words[index]
        # In `a Heinz bottle` and `a soda Coke` alike, the thing counts and not its name.
        has_thing = head is not None and head.kind is Kind.NOUN
        if word.kind is Kind.NOUN or (word.kind is Kind.NAME and not has_thing):
            head = word
        elif word.kind is Kind.POSSESSIVE and words[index + 1].kind in (*NOUNS, *_MODIFIERS):
            head = None
        index += 1
    is_amount = index > start if head is None else head.noun in lexicon.TRANSPARENT
    # Whoever takes a picture of a dog does not take the dog.
    is_amount &= not (head and head.noun in lexicon.FRAMES and words[start - 1].verb == "take")
    if is_amount and words[index].kind is Kind.OF and (inner := _phrase(words, index + 1)):
        return inner
    return _Phrase(head.noun, index) if head else None


def _extends(words: list[Word], index: int, start: int, head: Word | None) -> bool:
    word = words[index]
    if word.kind is Kind.BREAK:
        return False
    before, after = words[index - 1], words[index + 1]
    if head is None:
        joins = word.kind in _JOINS and before.kind is Kind.ADJECTIVE
        return word.kind in (*NOUNS, *_MODIFIERS) or (joins and index > start)
    if head.text in lexicon.INDEFINITES:
        return False
    # `an orange and white cat`, where the first colour was tagged as a noun.
    if word.kind in _JOINS:
        return before.text in lexicon.COLOURS and after.text in lexicon.COLOURS
    if word.kind is Kind.ADJECTIVE:
        return after.kind in (*NOUNS, Kind.ADJECTIVE)
    return word.kind in (*NOUNS, Kind.POSSESSIVE)


def _subject(words: list[Word]) -> _Phrase | None:
    phrases = list(_phrases(words))
    for start, phrase in phrases:
        after = words[phrase.end]
        introduces = after.kind is Kind.FINITE and after.verb in lexicon.SHOWS
        if phrase.head in lexicon.FRAMES and introduces:
            continue
        # `in a kitchen, a man cooks`.
        if start == 0 or words[start - 1].kind not in _LINKS:
            return phrase
    return phrases[0][1] if phrases else None


def _phrases(words: list[Word]) -> Iterator[tuple[int, _Phrase]]:
    """Yields each noun phrase with the index of its first word."""
    index = 0
    while index < len(words):
        if phrase := _phrase(words, index):
            yield index, phrase
        index = phrase.end if phrase else index + 1


def _predicate(words: list[Word], subject: _Phrase) -> _Verb | None:
    """Prefers a finite verb to a participle, an action to `be` or `wear`, and else the first."""
    verbs = list(_verbs(words, subject))
    weak = {"be", *lexicon.DESCRIBING}
    return min(verbs, key=lambda v: (v.word.verb in weak, not v.is_finite), default=None)


def _verbs(words: list[Word], subject: _Phrase) -> Iterator[_Verb]:
    """Yields the verbs of the subject's clause that may be the subject's own."""
    index = subject.end
    found = False
    after_with = False
    while words[index].kind is not Kind.BREAK:
        before, word = words[index - 1], words[index]
        if word.kind in _JOINS and found and _opens_clause(words, index + 1):
            return
        if word.kind not in VERBS:
            after_with |= word.text == "with"
            index += 1
            continue
        verb = _verb(words, index)
        is_second = found and before.kind in _JOINS and verb.is_finite
        is_aside = before.text in lexicon.SUBORDINATORS and word.verb != "be"
        if not (is_second or is_aside or (after_with and _is_of_possession(words, subject, verb))):
            found = True
            yield verb
        index = verb.end


def _is_of_possession(words: list[Word], subject: _Phrase, verb: _Verb) -> bool:
    """Whether a verb after `with X` tells of X: `a dog with a hat strapped to its head`."""
    if verb.is_finite:
        return False
    refers_back = any(word.text == "it" for word in words[verb.end : verb.end + 2])
    is_state = verb.word.kind is not Kind.ING and verb.word.verb != "park"
    return is_state or refers_back or subject.head in lexicon.SETTINGS


def _opens_clause(words: list[Word], index: int) -> bool:
    """Whether a new subject with its verb begins here: `a man cooks and a woman watches`."""
    phrase = _phrase(words, index)
    if phrase is None:
        return False
    return words[index].kind in (*OPENERS, Kind.PRONOUN) and words[phrase.end].kind is Kind.FINITE


def _verb(words: list[Word], start: int) -> _Verb:
    """Reads `is being held` or `tries to catch` up to its main verb."""
    # The verb of `a man who is running` describes him as a participle would.
    is_finite = words[start].kind is Kind.FINITE and words[start - 1].kind is not Kind.RELATIVE
    index = start
    while True:
        word, ahead = words[index], index + 1
        while words[ahead].kind is Kind.ADVERB or words[ahead].text in ("ready", "about", "all"):
            ahead += 1
        kind = words[ahead].kind
        infinitive = kind is Kind.TO and words[ahead + 1].kind is Kind.FINITE
        helps = word.verb in lexicon.AUXILIARIES and kind in (Kind.ING, Kind.PARTICIPLE)
        if helps or (word.verb == "go" and words[index + 1].kind is Kind.ING):  # `goes fishing`.
            index = ahead
        elif word.verb in lexicon.CATENATIVES and infinitive:
            index = ahead + 1
        else:
            return _Verb(word, index + 1, is_finite)


def _agent(words: list[Word], verb: _Verb) -> str:
    """Returns who does it in a passive: the boy of `a kite flown on the beach by a boy`."""
    if verb.word.kind is not Kind.PARTICIPLE or verb.word.verb in lexicon.PLACING:
        return ""
    for index in range(verb.end, len(words)):
        if words[index].kind in (*VERBS, Kind.BREAK, Kind.RELATIVE):
            break
        if words[index].text == "by" and (phrase := _phrase(words, index + 1)):
            return "" if phrase.head == "itself" else phrase.head
    return ""


def _object(words: list[Word], start: int) -> str:
    """Returns the direct object, or else the object of the first preposition."""
    index = start
    # With no verb, `a cat and a dog on a bed` has two subjects before its object.
    needs_link = words[start - 1].kind not in VERBS
    while words[index].kind not in (Kind.BREAK, Kind.RELATIVE):
        word = words[index]
        if word.kind in VERBS and not needs_link:
            # `sits and reads a book`: the book is not what is sat.
            shared = words[index - 1].kind in _JOINS or index == start
            if not (shared and words[index + 1].kind is Kind.PREPOSITION):
                break
        needs_link &= word.kind not in (Kind.PREPOSITION, Kind.TO)
        phrase = _phrase(words, index)
        if phrase and not needs_link and words[phrase.end - 1].kind is not Kind.PRONOUN:
            return phrase.head
        index = phrase.end if phrase else index + 1
    return ""
