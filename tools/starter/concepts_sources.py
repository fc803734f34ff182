"""The things that a picture may show, each with its prompt, gathered from WordNet and the lists."""

import collections
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nltk.corpus.reader.wordnet import Synset

from tools.starter.concepts_wordnet import VISIBLE, WordNet, ancestors, names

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
    synset: Synset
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


def is_visible(synset: Synset) -> bool:
    if synset.lexname() not in VISIBLE or synset.instance_hypernyms():
        return False
    above = ancestors(synset)
    return "beverage.n.01" in above or not above & _UNSEEN


def candidates(wordnet: WordNet, folder: Path, uses: collections.Counter[str]) -> list[Candidate]:
    """`uses` counts the words and phrases of captions."""
    listed = collections.defaultdict(set)
    for source in _LISTS:
        for line in (folder / f"{source}.txt").read_text("utf-8").lower().splitlines():
            listed[re.sub(r" \(.*|,.*", "", line)].add(source)
    pictured = set((folder / "wordnet_nouns.txt").read_text("utf-8").splitlines())
    found = []
    for synset in filter(is_visible, wordnet.all_synsets("n")):
        spellings = [name.lower() for name in names(synset)]
        own = [name for name in spellings if _visible_senses(wordnet, name)[:1] == [synset]]
        lists = {source for name in own for source in listed.get(name, ())}
        if ", ".join(names(synset)) in pictured:
            lists.add("wordnet_nouns")
        # There are thousands of plants, and most are of no list but WordNet's.
        obscure = synset.lexname() == "plant" and len(lists) < 2 and not synset.hyponyms()
        # A word's far-fetched meanings would take the pictures of its usual one.
        usual = own or synset in _visible_senses(wordnet, spellings[0])[:2]
        if (lists and usual and not obscure) or any(uses[name] >= 3 for name in own):
            name = said = spellings[0]
            if name not in own or not is_visible(_common_senses(wordnet, name)[0]):
                said = f"{name}, a type of {names(synset.hypernyms()[0])[0].lower()}"
            found.append(Candidate(_PROMPT.format(said), name, synset, frozenset(lists)))
    for name, lists in listed.items():
        if not wordnet.senses(name) and (head := _head(wordnet, name, "species" in lists)):
            found.append(Candidate(_PROMPT.format(name), name, head, frozenset(lists)))
    return found


def _common_senses(wordnet: WordNet, name: str) -> list[Synset]:
    senses = wordnet.senses(name)
    return [one for one in senses if not one.instance_hypernyms()] or senses


def _visible_senses(wordnet: WordNet, name: str) -> list[Synset]:
    return list(filter(is_visible, wordnet.senses(name)))


def _head(wordnet: WordNet, name: str, alive: bool) -> Synset | None:
    """The meaning of the longest known ending of `name`, if that is a thing."""
    words = name.split()
    for start in range(1, len(words)):
        if senses := _common_senses(wordnet, " ".join(words[start:])):
            if alive:
                living = (one for one in senses if one.lexname() in ("animal", "plant"))
                return next(filter(is_visible, living), None)
            # A first word that is only a name makes a model of car, or the like.
            plain = any(
                lemma.name().islower() for lemma in wordnet.lemmas(wordnet.morphy(words[0]) or "")
            )
            thing = is_visible(senses[0]) and (plain or senses[0].lexname() != "artifact")
            return senses[0] if thing else None
    return None
