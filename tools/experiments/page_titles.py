"""Wikipedia captions without images, with labels, split by their page's title.

An example's labels are its page's title, its caption's names, and two names from other captions of
its split, shuffled with a fixed seed.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfcap.schema.example import ANY_TYPE, SPLITS, Entity, Example, Split
from tfcap.tables.fields import tidy_name
from tfcap.tables.reading import read_table
from tfcap.text import mentions
from tfcap.text.names import find_names

# Of each training caption, with other names in place of its own. On 7,000 captions alone, a model
# learns the names by heart before it has learnt to take them from its labels.
_RENAMED_COPIES = 7


def page_titles(source: Path) -> Iterator[Example]:
    rows = list(read_table(source, ["page_title", "caption"]).rows)
    captions = list(find_names(row.text("caption") for row in rows))
    titles = [tidy_name(row.text("page_title")) for row in rows]
    splits = [random.Random(title).choices(SPLITS, (8, 1, 1))[0] for title in titles]
    pools: dict[Split, list[Entity]] = {split: [] for split in SPLITS}
    for caption, split in zip(captions, splits, strict=True):
        pools[split] += caption.entities()
    by_type: dict[str, list[Entity]] = defaultdict(list)
    for one in pools["train"]:
        by_type[one.type].append(one)
    by_type[ANY_TYPE] = [
        Entity(ANY_TYPE, title) for title, own in zip(titles, splits, strict=True) if own == "train"
    ]

    chance, renaming = random.Random(0), random.Random(1)
    for caption, title, split in zip(captions, titles, splits, strict=True):
        own = [Entity(ANY_TYPE, title), *caption.entities()]
        yield _example(caption.text, own, split, pools[split], chance)
        own = list({one.name: one for one in own}.values())
        for _ in range(_RENAMED_COPIES if split == "train" else 0):
            yield _example(
                *_renamed(caption.text, own, by_type, renaming), split, pools[split], renaming
            )


def _renamed(
    caption: str, labels: list[Entity], by_type: dict[str, list[Entity]], chance: random.Random
) -> tuple[str, list[Entity]]:
    """Replaces the labels that stand whole in the caption and share no word with another."""
    words = [set(one.name.lower().split()) for one in labels]
    parts = list(mentions.split(caption, [one.name for one in labels]))
    labels = [
        chance.choice(by_type[one.type])
        if index in parts and sum(bool(words[index] & other) for other in words) == 1
        else one
        for index, one in enumerate(labels)
    ]
    return "".join(part if isinstance(part, str) else labels[part].name for part in parts), labels


def _example(
    caption: str, own: list[Entity], split: Split, pool: Sequence[Entity], chance: random.Random
) -> Example:
    labels = {one.name: one for one in own}
    wanted = len(labels) + 2
    while len(labels) < wanted:
        other = chance.choice(pool)
        labels.setdefault(other.name, other)
    entities = tuple(chance.sample(list(labels.values()), wanted))
    return Example("", split=split, captions=(caption,), entities=entities)
