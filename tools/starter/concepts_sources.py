"""The things that a picture may show, each with its prompt, gathered from WordNet and the lists."""

import collections
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tools.starter import wordnet
from tools.starter.wordnet import Sense

_PROMPT = "a photo of a {}"
_LISTS = ("lvis", "places", "ram_tags", "open_images", "species")
_UNSEEN = {
    "taxonomic_group.n.01",
    "drug.n.01",
    "microorganism.n.01",
    "particle.n.02",
    "elementary_particle.n.01",
    "plant_tissue.n.01",
    "hominid.n.01",
}


class Candidate(NamedTuple):
    """`synset` is the meaning of `name`, or of its last words. `lists` hold the name."""

    prompt: str
    name: str
    synset: Sense
    lists: frozenset[str]


def extras() -> Iterator[tuple[str, list[str]]]:
    """The prompts and words of concepts_extra.txt, whose first lines give its format."""
    text = Path(__file__).with_name("concepts_extra.txt").read_text("utf-8")
    for group in text.split("\n\n")[1:]:
        prompt, entries = group.split("\n", 1)
        for entry in entries.split(","):
            said, _, chain = entry.strip().rpartition("=")
            words = chain.split(">") if chain else []
            yield prompt.format(said or words[0]), words


def is_visible(synset: Sense) -> bool:
    if synset.file not in wordnet.VISIBLE or synset.instance_of:
        return False
    above = synset.kinds
    return "beverage.n.01" in above or not above & _UNSEEN


def candidates(folder: Path, uses: collections.Counter[str]) -> list[Candidate]:
    """`uses` counts the words and phrases of captions."""
    listed = collections.defaultdict(set)
    for source in _LISTS:
        for line in (folder / f"{source}.txt").read_text("utf-8").lower().splitlines():
            listed[re.sub(r" \(.*|,.*", "", line)].add(source)
    pictured = set((folder / "wordnet_nouns.txt").read_text("utf-8").splitlines())
    found = []
    for synset in filter(is_visible, wordnet.all_nouns()):
        spellings = [name.lower() for name in synset.words]
        own = [name for name in spellings if _visible_senses(name)[:1] == [synset]]
        lists = {source for name in own for source in listed.get(name, ())}
        if ", ".join(synset.words) in pictured:
            lists.add("wordnet_nouns")
        # There are thousands of plants, and most are of no list but WordNet's.
        obscure = synset.file == wordnet.PLANT and len(lists) < 2 and not synset.narrower
        # A word's far-fetched meanings would take the pictures of its usual one.
        usual = own or synset in _visible_senses(spellings[0])[:2]
        if (lists and usual and not obscure) or any(uses[name] >= 3 for name in own):
            name = said = spellings[0]
            if name not in own or not is_visible(_common_senses(name)[0]):
                said = f"{name}, a type of {synset.broader[0].words[0].lower()}"
            found.append(Candidate(_PROMPT.format(said), name, synset, frozenset(lists)))
    for name, lists in listed.items():
        if not wordnet.meanings(name) and (head := _head(name, "species" in lists)):
            found.append(Candidate(_PROMPT.format(name), name, head, frozenset(lists)))
    return found


def _common_senses(name: str) -> list[Sense]:
    senses = wordnet.meanings(name)
    return [one for one in senses if not one.instance_of] or senses


def _visible_senses(name: str) -> list[Sense]:
    return list(filter(is_visible, wordnet.meanings(name)))


def _head(name: str, alive: bool) -> Sense | None:
    """The meaning of the longest known ending of `name`, if that is a thing."""
    words = name.split()
    for start in range(1, len(words)):
        if senses := _common_senses(" ".join(words[start:])):
            if alive:
                living = (one for one in senses if one.file in (wordnet.ANIMAL, wordnet.PLANT))
                return next(filter(is_visible, living), None)
            # A first word that is only a name makes a model of car, or the like.
            plain = any(one.word.islower() for one in wordnet.lemmas(wordnet.base(words[0])))
            thing = is_visible(senses[0]) and (plain or senses[0].file != wordnet.ARTIFACT)
            return senses[0] if thing else None
    return None
