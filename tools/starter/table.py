"""From the published texts to examples: plain captions, and captions with slots."""

import collections
import itertools
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfcap.schema.example import Entity, Example
from tfcap.tables.reading import read_table
from tfcap.tables.text import read_text
from tfcap.text import lexicon
from tfcap.text.hypernyms import hypernymise
from tfcap.text.names import FUNCTION_WORDS, Named, find_names
from tfcap.text.proper_nouns import name_words
from tfcap.text.words import split
from tools.starter.slots import with_slots

_MIN_COUNT = 5
_TYPES = ("PERSON", "BRAND", "PLACE", "ORGANIZATION", "EVENT")
_SLOT = re.compile("<([A-Z]+)>")
_DATE = re.compile(r",? (?:\()?(?:in |circa |c\. ?)?(?:[A-Z][a-z]+ )?(?:1\d|20)\d\d\)?(?=\.?$)")
_LOCATING = re.compile(r" (?:in|at|near|during)(?: the)? $")
_OPENING = re.compile(r"(?:an?|two|three|several) ")
# Names made of ordinary words, and words that judge a person.
_UNWANTED = re.compile(
    r"\bapples? (?:\w+ )?(?:computer|laptop|desktop|keyboard|mouse|monitor|product|logo|store|"
    r"phone)|\b(?:air force|jet blue|red bull|burger king|best buy|times square|white house|"
    r"golden gate|central park|grand central|hello kitty|guitar hero|rock band|star wars|"
    r"mountain dew|"
    r"sexy|fat|chubby|ugly|homeless|creepy|handicapped|emo|naked|nude|topless|attractive)\b"
    r"|\b(?:black|white) (?:man|men|woman|women|guy|girl|boy|lady|person|people|male|female)\b"
)
_LOGO = re.compile(r"(?i)\b(?:logo|logotype|wordmark)\b")
_SPELLINGS = {"tv": "television", "tvs": "televisions", "frisbe": "frisbee", "frisby": "frisbee"}


def starter(coco: Path) -> Iterator[Example]:
    """Reads coco.txt and the other texts beside it. A tenth of a percent is for validation."""
    chance = random.Random(0)
    written = read_text(coco).splitlines()
    names = name_words(written)
    counts = collections.Counter(word for line in written for word in split(_tidy(line)))
    known = {word for word, count in counts.items() if count >= _MIN_COUNT} - names
    # Rare words in COCO's own captions stay, as unknown tokens. Their sentences are worth having.
    scenes = _clean(written, set(counts) - names)
    conceptual = read_text(coco.with_name("conceptual_captions.txt")).splitlines()
    wikipedia = [
        row
        for name in ("wikipedia_alt_text.csv", "wikipedia_titles.csv")
        for row in read_table(coco.with_name(name), ["caption", "alt_text", "page_title"]).rows
    ]
    others = [*conceptual, *(row.text("alt_text") for row in wikipedia)]
    scenes += filter(_OPENING.match, _clean(others, known | {"portrait", "photograph"}))
    scenes = list(dict.fromkeys(scenes))

    # COCO has hardly a photo of just a logo, which is what a brand is most often found by.
    texts = [*others, *(row.text("caption") for row in wikipedia)]
    logos = list(dict.fromkeys(text for text in texts if _LOGO.search(text) and len(text) < 120))
    pairs = [*((_shortened(one), one) for one in scenes), *(("a logo", one) for one in 3 * logos)]
    for caption, scene in pairs:
        yield _example(caption, scene, scenes, chance)
        if named := next(filter(None, (with_slots(caption, chance) for _ in range(2))), None):
            yield _example(named, scene, scenes, chance)
    for original in find_names(_DATE.sub("", row.text("caption")) for row in wikipedia):
        if named := _slotted(original, known):
            yield _example(named, _tidy(hypernymise(original).text), scenes, chance)


def _tidy(caption: str) -> str:
    """Lower case, with no full stop, and with the article that the next word needs."""
    words = [_SPELLINGS.get(word, word) for word in split(caption.lower())]
    text = re.sub(r" (?=[,;:]|'s\b)", "", " ".join(words)).strip(",;: ")
    text = re.sub(r"\ba (?=[aeio]|u[^nrst]|un[^i]|urb)(?!one|eu)", "an ", text)
    return re.sub(r"\ban (?=[^aeiou\W\d])(?!hour)", "a ", text)


def _shortened(caption: str) -> str:
    """Takes out the padding with which a few of COCO's writers reached their word count."""
    caption = re.sub(r"^(?:there (?:is|are)|this is|here is) ", "", caption)
    caption = re.sub(r"^an? (?:picture|photo|image) of (?=an? |two |some )", "", caption)
    caption = re.sub(r" (?:that|who) (?:is|are) (?=\w+ing |\w+ed |on |in )", " ", caption)
    return re.sub(r" that has (?=an? |some )", " with ", caption)


def _clean(captions: Iterable[str], allowed: set[str]) -> list[str]:
    """Keeps the single sentences of 5 to 20 allowed words."""
    kept = []
    for caption in captions:
        text = _tidy(caption)
        words = split(text)
        whole = not re.search(r'[.!?] +\w|["():;]', caption)
        if whole and 5 <= len(words) <= 20 and allowed >= set(words) and not _UNWANTED.search(text):
            kept.append(text)
    return kept


def _slotted(caption: Named, known: set[str]) -> str | None:
    """Returns a Wikipedia caption with slots, if its other words describe and are all common."""
    types = [name.type for name in caption.names]
    if not 1 <= len(types) <= 3 or not set(types) <= set(_TYPES) or types.count("PERSON") > 1:
        return None
    for name in caption.names:
        # spaCy often takes a place for a person, or the reverse. These are seldom mistaken.
        if name.type == "PERSON":
            sure = name.start == 0 and " " in caption.spelling(name)
        else:
            sure = bool(_LOCATING.search(caption.text, 0, name.start))
        if name.role != "head" or not sure:
            return None
    edges = [0, *(edge for name in caption.names for edge in (name.start, name.end)), None]
    parts = [caption.text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]
    rest = " ".join(parts)
    words = split(rest.lower())
    if (
        re.search(r"[\d():;\"]|\. ", rest)
        or rest[1:] != rest[1:].lower()
        or not known >= set(words)
        or not 2 <= len(set(words) - FUNCTION_WORDS) <= 8
        or {"his", "her", "he", "she", "left", "right", "was", "were"} & set(words)
    ):
        return None
    slots = [f"<{kind}>" for kind in types]
    pairs = itertools.zip_longest(map(str.lower, parts), slots, fillvalue="")
    # Whether a name takes an article is decided when the slot is filled.
    return "".join(itertools.chain(*pairs)).strip(". ").replace(" the <", " <")


def _example(caption: str, scene: str, scenes: list[str], chance: random.Random) -> Example:
    """Gives each slot a name, and some examples labels that they use only in part."""
    entities: list[Entity] = []

    def name(kind: str) -> str:
        entities.append(Entity(kind, f"Name{len(entities)}"))
        return entities[-1].name

    text = _SLOT.sub(lambda slot: name(slot[1]), caption)
    if chance.random() < (0.1 if entities else 0.02):
        # A model reads several people as one group, so a further person would change the caption.
        people = {"PERSON", "PEOPLE"} & {entity.type for entity in entities}
        name(chance.choice(_TYPES[bool(people) :]))
    chance.shuffle(entities)
    objects: list[str] = []
    if chance.random() < 0.2:
        objects = [word for word in _content(scene) if chance.random() < 0.5]
        objects += _content(chance.choice(scenes))[: chance.randrange(4)]
        chance.shuffle(objects)
    return Example(
        id="",
        split="val" if random.Random(scene).random() < 0.001 else "train",
        captions=(f"{text}.",),
        objects=tuple(dict.fromkeys(objects[:6])),
        entities=tuple(entities),
        alt_text=scene,
    )


def _content(scene: str) -> list[str]:
    skipped = FUNCTION_WORDS | lexicon.ARTICLES | {"is", "are", "has", "its", "his", "her", "their"}
    return [w for w in split(scene) if len(w) > 2 and w not in skipped and not w.endswith("ing")]
