"""From the published texts to examples: plain captions, and captions with slots."""

import collections
import random
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tfcap.schema.example import Entity, Example, Split
from tfcap.tables.reading import read_table
from tfcap.tables.text import read_text
from tfcap.text.proper_nouns import name_words
from tools.starter import cleaning, nouns, phrases
from tools.starter.slots import shows_anyone, with_slots
from tools.starter.written import written_scenes

MIN_COUNT = 8
_SCENES, _WITH_NOUNS, _WITH_NAMES = 150_000, 76_000, 55_000
_TYPES = ("BRAND", "PLACE", "ORGANIZATION", "EVENT")
_SLOT = re.compile("<([A-Z_]+)>")
# An alt text that is full of names still says what kind of picture it is for.
_KIND = re.compile(
    r"(?i)^(?:[\w-]+ ){0,3}?(map|diagram|chart|graph|screenshot|coat of arms|painting|poster|"
    r"drawing|engraving|aerial view|satellite image|statue|album cover|book cover)\b|\b(logo)\b"
)


class Scene(NamedTuple):
    """A text to embed, its plain caption and, if it has a brand, the caption with its slot."""

    source: str
    text: str
    caption: str
    branded: str = ""


def starter(coco: Path) -> Iterator[Example]:
    """Reads coco.txt and the other texts beside it. A tenth of a percent is for validation."""
    return (example for _, example in sourced_examples(coco))


def sourced_examples(coco: Path) -> list[tuple[str, Example]]:
    """Returns each example with the name of the text that it came from."""
    chance = random.Random(0)
    lines = _lines(coco)
    names = name_words(line for source, line in lines if source != "wikipedia")
    scenes = [Scene("written", *pair) for pair in written_scenes(chance)]
    own = set(_counts(scene.caption for scene in scenes))
    scenes += _cleaned(lines, names - own, chance)
    counts = _counts(scene.caption for scene in scenes)
    # Most scenes give two examples, so a word of five scenes is likely to reach the count.
    known = own | {
        word
        for word, count in counts.items()
        if count >= 5 and word not in names and cleaning.is_ordinary(word)
    }
    drafts = _drafts(scenes, known, chance)
    while True:
        counts = _counts(caption for scene, caption, _ in drafts if _split(scene) == "train")
        rare = {word for word, count in counts.items() if count < MIN_COUNT}
        if not rare:
            break
        drafts = [draft for draft in drafts if rare.isdisjoint(phrases.words(draft[1]))]
    labeller = nouns.Labeller(counts, [scene.caption for scene in scenes[::4]], chance)
    return [(draft[0].source, _example(*draft, labeller, chance)) for draft in drafts]


def _lines(coco: Path) -> list[tuple[str, str]]:
    """The published lines of 3 to 20 words. COCO's come last, as the first to be cut."""

    def read(name: str) -> list[str]:
        return read_text(coco.with_name(f"{name}.txt")).splitlines()

    wikipedia = read_table(coco.with_name("wikipedia_alt_text.csv"), ["alt_text"]).rows
    opening = ("a ", "an ", "two ", "three ")
    texts = {
        **{name: read(name) for name in ("nocaps", "crossmodal", "vizwiz", "docci")},
        "wikipedia": [row.text("alt_text") for row in wikipedia],
        "conceptual": [line for line in read("conceptual_captions") if line.startswith(opening)],
        "coco": read_text(coco).splitlines(),
    }
    return [
        (source, line)
        for source, lines in texts.items()
        for line in lines
        if 3 <= len(_key(line).split()) <= 20
    ]


def _key(line: str) -> str:
    """The line as SigLIP reads it."""
    return " ".join(re.sub(r"[^\w\s]", "", line.lower()).split())


def _cleaned(
    lines: list[tuple[str, str]], names: set[str], chance: random.Random
) -> Iterator[Scene]:
    seen = set()
    for source, line in lines:
        if _key(line) in seen:
            continue
        seen.add(_key(line))
        caption = cleaning.clean(line, names, restyle=source != "coco")
        if not caption and source == "wikipedia" and (kind := _KIND.search(line)):
            caption = cleaning.with_articles(f"a {kind[1] or kind[2]}".lower())
        if caption and "<BRAND>" in caption:
            yield Scene(source, line, cleaning.unbranded(caption), caption)
        elif caption:
            long = caption.count(" ") >= 10 and chance.random() < 0.2
            yield Scene(source, line, cleaning.cut(caption) if long else caption)


def _counts(captions: Iterable[str]) -> collections.Counter[str]:
    words = (word for caption in captions for word in phrases.words(caption))
    return collections.Counter(word for word in words if word[0] != "<")


Draft = tuple[Scene, str, nouns.Noun | None]


def _drafts(scenes: list[Scene], known: set[str], chance: random.Random) -> list[Draft]:
    """Each scene's captions: the plain one, and perhaps one with names and one with a noun slot."""

    def sayable(caption: str) -> bool:
        return all(word in known or word[0] == "<" for word in phrases.words(caption))

    plain: list[Scene] = []
    main: dict[Scene, nouns.Noun] = {}
    for scene in scenes:
        if len(plain) == _SCENES:
            break
        noun = nouns.main_noun(scene.caption, chance)
        if noun and sayable(nouns.slotted(scene.caption, noun)):
            main[scene] = noun
        if scene in main or sayable(scene.caption):
            plain.append(scene)
    plain = [scene for scene in plain if sayable(scene.caption)]
    drafts: list[Draft] = [(scene, scene.caption, None) for scene in plain]

    # A rare noun is most like the concepts that a labeller will give.
    uses = collections.Counter(noun.name for noun in main.values())
    ranked = sorted(main, key=lambda scene: chance.random() * uses[main[scene].name] ** 0.4)
    for scene in ranked[:_WITH_NOUNS]:
        caption, noun, draw = scene.caption, main[scene], chance.random()
        if draw < 0.2 and (named := _named(scene, chance)):
            again = (one for one in nouns.nouns(named) if one.name == noun.name and one.type)
            caption, noun = next(((named, one) for one in again), (caption, noun))
        short = draw > 0.9
        slotted = nouns.core(caption, noun, chance) if short else nouns.slotted(caption, noun)
        drafts.append((scene, slotted, noun))

    def urgency(scene: Scene) -> float:
        first = scene.branded or scene.source in ("written", "wikipedia")
        return 0 if first else chance.random() * (0.45 if shows_anyone(scene.caption) else 1)

    for scene in sorted(plain, key=urgency)[:_WITH_NAMES]:
        if named := _named(scene, chance):
            drafts.append((scene, named, None))
    return [draft for draft in drafts if sayable(draft[1])]


def _named(scene: Scene, chance: random.Random) -> str | None:
    if scene.branded and chance.random() < 0.85:
        return scene.branded
    tries = (with_slots(scene.branded or scene.caption, chance) for _ in range(6))
    return next(filter(None, tries), None)


def _split(scene: Scene) -> Split:
    return "val" if zlib.crc32(scene.text.encode()) % 1000 == 0 else "train"


def _example(
    scene: Scene,
    caption: str,
    noun: nouns.Noun | None,
    labeller: nouns.Labeller,
    chance: random.Random,
) -> Example:
    """Gives each slot a name, and some examples offers and labels that they do not use."""
    entities: list[Entity] = []

    def name(kind: str) -> str:
        entities.append(Entity(kind, f"Name{len(entities)}"))
        return entities[-1].name

    text = _SLOT.sub(lambda slot: name(slot[1]), cleaning.with_articles(caption))
    if chance.random() < (0.08 if len(entities) > bool(noun) else 0.015):
        name(chance.choice(_TYPES))
    # An offered person is left out where nobody is shown.
    if not shows_anyone(scene.caption) and chance.random() < 0.04:
        name("PERSON")
    chance.shuffle(entities)
    if noun:
        objects = labeller.labels_beside(scene.caption, noun)
    else:
        objects = labeller.labels(scene.caption, chance.randint(1, 4) * (chance.random() < 0.5))
    return Example(
        id="",
        split=_split(scene),
        captions=(f"{text}.",),
        objects=tuple(objects),
        entities=tuple(entities),
        alt_text=scene.text,
    )
