"""Which words may be written for a concept: lower-case common nouns for things that can be seen."""

import collections
import functools
import re
from collections.abc import Iterable
from pathlib import Path

import inflect
from wordfreq import zipf_frequency

from tfcap.vision.concepts import Word
from tools.starter import wordnet
from tools.starter.concepts_sources import Candidate, is_visible
from tools.starter.wordnet import Sense

_EVERYDAY = 30
# The uses in captions that show a phrase to be a layperson's.
_LAY = 3
_LONGEST_CHAIN = 5
# On Zipf's scale: a synonym that is rarer than this tells a reader nothing.
_RAREST_SYNONYM = 2.0
_HARMLESS_USAGE = {"plural.n.01", "colloquialism.n.01"}
_STUFF = {"fabric.n.01", "substance.n.01", "substance.n.07", "food.n.02", "building_material.n.01"}
_STUFF |= {"grass.n.01", "moss.n.01", "coating.n.01", "alga.n.01", "wood.n.01", "lichen.n.02"}
_PIECES = {"edible_fruit.n.01", "sandwich.n.01", "cake.n.03", "bun.n.01", "mixed_drink.n.01"}
_PIECES |= {"root_vegetable.n.01", "pastry.n.02", "edible_nut.n.01", "squash.n.02", "steak.n.01"}
_PIECES |= {"piece_of_cloth.n.01", "sausage.n.01", "lollipop.n.02", "pepper.n.04", "fish.n.02"}
_MASS_ENDINGS = ("ware", "wear", "work", "gear", "equipment", "ing", "ery", "paper", "grass")
# The bird that is meat, and the plant that is a factory.
_MISLEADING = {"bird.n.02", "plant.n.01"}
_AFTER_A_NOUN = r"(?=\s*[.,\n]| (?:is|are|in|on|with|and|at|of|that|next|near|sits|sitting)\b)"


def _screen() -> dict[str, set[str]]:
    text = Path(__file__).with_name("concepts_screen.txt").read_text("utf-8")
    groups = (group.split("\n", 1) for group in text.split("\n\n")[1:])
    return {head.split()[0]: set(re.split(r",\s+", body.strip())) for head, body in groups}


class Usage:
    """How captions use words and phrases of up to three words."""

    def __init__(self, texts: Iterable[str]) -> None:
        text = "\n".join(texts)
        self.capitals = collections.Counter(re.findall(r"(?<=[a-z] )[A-Z][a-z]+", text))
        self.lower = collections.Counter(re.findall(r"\b[a-z]+", text))
        text = text.lower()
        words = re.findall(r"[a-z]+(?:-[a-z]+)*|[.,\n]", text)
        self.uses = collections.Counter(words)
        for length in (2, 3):
            runs = zip(*(words[start:] for start in range(length)), strict=False)
            self.uses.update(map(" ".join, runs))
        self.as_noun = collections.Counter(re.findall(rf"\b([a-z]+){_AFTER_A_NOUN}", text))
        one = rf"\ban? (?:[a-z]+ )?([a-z]+){_AFTER_A_NOUN}"
        self.as_one = collections.Counter(re.findall(one, text))


class Lexicon:
    """Gives each concept its chain of words. `things` are names known to be those of objects."""

    def __init__(self, usage: Usage, things: Iterable[str]) -> None:
        self._usage, self._screen = usage, _screen()
        self._things = set(things)
        self._english = inflect.engine()
        self._english.classical(herd=True, names=False)
        self._words: dict[str, Word] = {}
        self._lay_word = functools.cache(self._best_name)

    def chain(self, candidate: Candidate) -> tuple[Word, ...]:
        """From specific to broad. It is empty if there is nothing fit to write."""
        synset, name = candidate.synset, candidate.name
        if synset.kinds & self._screen["kinds"]:
            return ()
        found = [(self._lay_word(synset) or self._without_name(synset), synset)]
        if name not in map(str.lower, synset.words):
            # Only its last words are known, and a "dot-tailed whiteface" is no cow.
            if not found[0][0] or name.split()[-1] != found[0][0].split()[-1]:
                return ()
            if name.split()[0] in self._screen["makes"]:
                return ()
            name = name.removeprefix("common ")
            attested = "species" in candidate.lists or self._usage.uses[name] >= _LAY
            if attested and self._is_clean(name):
                found.insert(0, (name, synset))
        kinds = sorted(synset.ancestors - {synset}, key=lambda one: (-one.depth, one.name))
        for above in (one for one in kinds if one.name not in _MISLEADING):
            first = above.words[0].replace("cattle", "cow")
            word = first if first in self._screen["broad"] else self._lay_word(above)
            if word in self._screen["broad"] or (is_visible(above) and name.endswith(f" {word}")):
                found.append((word, above))
        chain = list(dict.fromkeys(self.word(text, one) for text, one in found if text))
        return (*chain[:-1][: _LONGEST_CHAIN - 1], *chain[-1:])

    def word(self, text: str, synset: Sense | None = None) -> Word:
        """`synset` tells whether a word that captions seldom use is countable."""
        if text not in self._words:
            last = text.split(" of ")[0].split()[-1]
            countable = not self._is_plural(last) and self._is_countable(last, synset)
            plural = self._plural(text) if countable else text
            everyday = self._usage.uses[text] >= _EVERYDAY
            personal = any(one.file == wordnet.PERSON for one in wordnet.senses(text))
            self._words[text] = Word(text, plural, countable, everyday, personal)
        return self._words[text]

    def _plural(self, text: str) -> str:
        phrase, of, rest = text.partition(" of ")
        start, space, last = phrase.rpartition(" ")
        forms = [self._english.plural_noun(last), f"{last}s", f"{last}es"]
        # Captions know better, as with "cameras", unless the plural is the word itself.
        best = max(forms, key=lambda form: self._usage.uses[form])
        return start + space + best + of + rest

    def _uses(self, text: str) -> int:
        return self._usage.uses[text] + self._usage.uses[f"{text}s"]

    def _is_plural(self, word: str) -> bool:
        ending = word.endswith("s") and not word.endswith(("ss", "us", "is", "os", "as", "lens"))
        return ending or word in ("cattle", "dice", "bermudas", "pajamas")

    def _is_countable(self, word: str, synset: Sense | None) -> bool:
        plural = self._plural(word)
        many = self._usage.as_noun[plural] if plural != word else 0
        above = synset.kinds if synset else frozenset()
        stuff = (bool(above & _STUFF) and not above & _PIECES) or word.endswith(_MASS_ENDINGS)
        if (seen := self._usage.as_noun[word] + many) >= 20:
            return (self._usage.as_one[word] + many) / seen > (0.2 if stuff else 0.04)
        return not stuff

    def _best_name(self, synset: Sense) -> str | None:
        """WordNet's first name for `synset`, unless captions much prefer another."""
        if synset.usages() - _HARMLESS_USAGE:
            return None
        fit = [name for name in synset.words if self._is_fit(name, synset)]
        own = [name for name in fit if wordnet.meanings(name)[0] == synset]
        own = [name for name in own if zipf_frequency(name, "en") >= _RAREST_SYNONYM]
        first = synset.words[0]
        if first.islower() and first not in fit:
            own = [name for name in own if not synset.narrower or name in self._things]
        choices = [first] * (first in fit) + own
        weights = {name: self._uses(name) for name in own} | {first: 3 * self._uses(first) + 4}
        return max(choices, key=weights.__getitem__, default=None)

    def _without_name(self, synset: Sense) -> str | None:
        """A Siberian husky is a "husky", but a Tasmanian devil is no "devil"."""
        near = {one for above in synset.broader for one in (above, *above.broader)}
        last = synset.words[0].split()[-1]
        for word, sense in wordnet.lemmas(last, ("noun",)):
            if word == last and sense.ancestors & near and self._is_fit(word, sense):
                return last
        return None

    def _is_fit(self, text: str, synset: Sense) -> bool:
        twins = [name for name in synset.words if name.lower() == text]
        if len(twins) != 1 or synset.usages(text) or not self._is_clean(text):
            return False
        if text in self._screen["allowed"]:
            return True
        # A reader takes a word in its commonest meaning.
        meanings = [one for one in wordnet.lemmas(text) if one.word.islower()]
        nouns = [one.sense for one in meanings if one.sense.part == "noun"]
        if nouns[0].file == wordnet.PERSON:
            return False
        if synset.file in (wordnet.ARTIFACT, wordnet.ANIMAL) and text not in self._things:
            colour = any("color.n.01" in one.kinds for one in nouns)
            named = len(wordnet.lemmas(text)) > len(meanings)
            rare = self._usage.lower[text] <= self._usage.capitals[text.title()]
            if colour or (named and rare and synset.file == wordnet.ARTIFACT):
                return False
        if self._usage.capitals[text.title()] > 3 * self._usage.lower[text] + 10:
            return False
        seen = sum(one.sense.count(one.word) for one in meanings if is_visible(one.sense))
        unseen = sum(one.sense.count(one.word) for one in meanings) - seen
        return text in self._things or unseen <= 2 * seen + 2

    def _is_clean(self, text: str) -> bool:
        tokens = {*text.split(), *re.findall("[a-z]+", text)}
        if text in self._screen["words"] or tokens & self._screen["tokens"]:
            return False
        if not re.fullmatch(r"[a-z]{3,}|[a-z]+([ -][a-z]+){1,3}", text):
            return False
        return text.isalpha() or not any(map(self._is_name, re.findall("[a-z]+", text)))

    def _is_name(self, token: str) -> bool:
        spellings = [one.word for one in wordnet.lemmas(token)]
        if not any(name[0].isupper() for name in spellings):
            return self._usage.capitals[token.title()] > 3 * self._usage.lower[token] + 3
        common = token in spellings or self._usage.lower[token] > 1000
        return not common or self._usage.capitals[token.title()] > self._usage.lower[token]
