"""Putting a slot in the place of a caption's main thing, and making up the labels beside it."""

import functools
import random
from collections.abc import Container
from typing import NamedTuple

from tfcap.text import lexicon, things
from tools.starter import phrases, wordnet
from tools.starter.people import PEOPLE

_CONTAINERS = wordnet.words_of(
    "plate bowl box bag basket tray cup glass bottle jar can carton vase"
)
_VAGUE = wordnet.words_of("""
    entity object whole artifact unit organism being matter substance solid instrumentality
    instrumentation thing means medium system set body part piece creation covering young setup
    nutrition transport craft
""")


class Noun(NamedTuple):
    """A thing in a caption: its phrase, its singular, and its slot's type if it can have one."""

    phrase: phrases.Phrase
    name: str
    type: str | None


def _type(said: list[str], phrase: phrases.Phrase, sense: wordnet.Sense) -> str | None:
    head, first = said[phrase.end - 1], said[phrase.start]
    if said[phrase.end : phrase.end + 1] == ["'s"]:
        return None
    if head in phrases.UNCOUNTED:
        counted = first in phrases.DETERMINERS - {"the", "some", "his", "her", "their"}
        return None if counted else things.STUFF
    plural = phrases.is_plural(head)
    if not plural and (first == "some" or first not in phrases.DETERMINERS):
        served = first == "some" or said[phrase.start - 1] == "of"
        return things.STUFF if served and sense.file == wordnet.FOOD else None
    return things.THING if things.is_plural(said[: phrase.noun]) == plural else None


def nouns(caption: str) -> list[Noun]:
    """The caption's visible things, in order."""
    said, found = phrases.words(caption), []
    for phrase in phrases.phrases(caption):
        *before, head = said[phrase.noun : phrase.end]
        name = " ".join([*before, head if head in phrases.UNCOUNTED else wordnet.singular(head)])
        if said[phrase.end - 1 : phrase.end + 2] == ["coat", "of", "arms"]:
            found.append(Noun(phrase._replace(end=phrase.end + 2), "coat of arms", things.THING))
        elif len(before) < 3 and (sense := phrases.thing(name)):
            found.append(Noun(phrase, name, _type(said, phrase, sense)))
    return found


def main_noun(caption: str, chance: random.Random) -> Noun | None:
    """The subject or, where that is a person, what they use or wear."""
    said, found = phrases.words(caption), nouns(caption)
    if not found:
        return None
    before = [one for one in phrases.phrases(caption) if one.end <= found[0].phrase.start]
    heads = [said[one.end - 1] for one in before]
    subjects = [head for head in heads if wordnet.singular(head) not in lexicon.TRANSPARENT]
    if subjects and subjects[0] not in PEOPLE:
        return None  # What comes after an unknown subject is only its setting.
    if not subjects:
        holds = said[found[0].phrase.end :][:1] == ["of"] and found[0].name in _CONTAINERS
        chosen = found[1] if holds and len(found) > 1 and chance.random() < 0.7 else found[0]
    else:
        linked = [(one, said[one.phrase.start - 1]) for one in found]
        used = [one for one, link in linked if link not in phrases.LINKS and link != "wearing"]
        near = [one for one in found if one.name.rpartition(" ")[2] not in lexicon.SETTINGS]
        chosen = next(iter(used or near), found[0])
    return chosen if chosen.type else None


def slotted(caption: str, noun: Noun) -> str:
    said = phrases.words(caption)
    return phrases.joined([*said[: noun.phrase.noun], f"<{noun.type}>", *said[noun.phrase.end :]])


def core(caption: str, noun: Noun, chance: random.Random) -> str:
    """Cuts the caption down to the slot, with at most its colour and where it is."""
    said, (start, at, end) = phrases.words(caption), noun.phrase
    if not PEOPLE.isdisjoint(said[:start]):
        if said[start - 1] in ("holding", "wearing", "using", "playing", "riding"):
            return phrases.joined(["a person", *said[start - 1 : at], f"<{noun.type}>"])
        return slotted(caption, noun)
    one = noun.type == things.THING and not things.is_plural(said[:at])
    described = said[start:at]
    colours = [word for word in described if word in lexicon.COLOURS]
    slot = (
        ["a"] * one + colours * (len(colours) == 1 and chance.random() < 0.6) + [f"<{noun.type}>"]
    )
    following = next((other for other in phrases.phrases(caption) if other.start > end), None)
    if following and chance.random() < 0.4 and phrases.thing(said[following.end - 1]):
        link, rest = said[following.start - 1], said[following.end :][:1]
        if link in ("on", "in") and rest != ["of"] and following.start - end <= 2:
            return phrases.joined([*slot, link, *said[following.start : following.end]])
    return phrases.joined(["a close-up of"] * (chance.random() < 0.35) + slot)


class Labeller:
    """Makes up what a zero-shot labeller might say, in known words."""

    def __init__(self, known: Container[str], captions: list[str], chance: random.Random) -> None:
        self._known, self._chance = known, chance
        self._seen = [self._names(caption) for caption in captions]
        self._seen = [names for names in self._seen if names]
        self._beside: dict[str, list[str]] = {}
        for names in self._seen:
            for name in names:
                self._beside.setdefault(name, []).extend(one for one in names if one != name)
        self._relatives = functools.cache(self._find_relatives)

    def _knows(self, name: str) -> bool:
        return all(word in self._known for word in name.split())

    def _everyday(self, name: str) -> str:
        return name if wordnet.senses(name) else name.rpartition(" ")[2]

    def _names(self, caption: str) -> list[str]:
        names = (self._everyday(noun.name) for noun in nouns(caption))
        return [name for name in dict.fromkeys(names) if self._knows(name)]

    def _find_relatives(self, name: str) -> tuple[list[str], list[str]]:
        """The nearest broader words, and the siblings."""

        def usable(senses: list[wordnet.Sense]) -> list[str]:
            pairs = ((word, one) for one in senses for word in one.words)
            fitting = (word for word, one in pairs if one.is_like(phrases.thing(word)))
            return [w for w in fitting if w != name and w not in _VAGUE and w in self._beside]

        sense = phrases.thing(name)
        above = list(wordnet.broader(sense)) if sense else []
        head = [word for word in name.split()[1:][-1:] if self._knows(word)]
        siblings = [other for one in above[:2] for other in one.narrower]
        return [*head, *usable(above)][:2], usable(siblings)

    def _wrong(self, own: list[str]) -> str:
        near = self._chance.choice(own) if own else ""
        draw = self._chance.random()
        pool = self._relatives(near)[1] if near and draw < 0.3 else self._beside.get(near)
        return self._chance.choice(pool if pool and draw < 0.9 else self._chance.choice(self._seen))

    def labels(self, caption: str, count: int) -> list[str]:
        """The caption's own things, most prominent first, among wrong ones."""
        own = self._names(caption)
        left = list(own)
        drawn = [
            left.pop(0) if left and self._chance.random() < 0.7 else self._wrong(own)
            for _ in range(min(count, len(own) + 1))
        ]
        return list(dict.fromkeys(drawn))

    def labels_beside(self, caption: str, noun: Noun) -> list[str]:
        """First the everyday word for the slot's thing, and then up to three others."""
        name, draw = self._everyday(noun.name), self._chance.random()
        broader, siblings = self._relatives(name)
        if draw >= 0.95:
            return []
        pools = [[name] * self._knows(name), broader]
        pools = pools if draw < 0.55 else pools[::-1] if draw < 0.85 else [siblings, *pools]
        first = next((self._chance.choice(pool) for pool in pools if pool), None)
        others = [one for one in self.labels(caption, self._chance.randrange(5)) if one != name]
        return list(dict.fromkeys([first, *others[:3]])) if first else []
