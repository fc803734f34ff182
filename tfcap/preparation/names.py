"""The `names` job: captions that hold the names among their labels, and no other."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from tfcap import progress
from tfcap.schema.example import Entity, Example
from tfcap.text import label_matching
from tfcap.text.hypernyms import hypernymise
from tfcap.text.names import Named, find_names
from tfcap.text.restoring import is_hypernymised, restore

Keep = Literal["labels", "none", "all"]


@dataclass(frozen=True)
class Options:
    """The flags of `tfcap names`. A caption with no split is always rewritten."""

    keep: Keep = "labels"
    spacy: bool = True
    splits: Collection[str] = ("train",)


@dataclass
class Summary:
    """Counts of captions, and of the names in those that were to be rewritten."""

    captions: Counter[str] = field(default_factory=Counter)
    names: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        captions, outcomes = self.captions, ("restored", "kept", "hypernymised", "removed")
        lines = [
            f"Captions: {captions['changed']:,} changed, {captions['unchanged']:,} unchanged, "
            f"{captions['skipped']:,} in other splits.",
            f"Names: {', '.join(f'{self.names[outcome]:,} {outcome}' for outcome in outcomes)}.",
        ]
        if unaligned := captions["unaligned"]:
            lines.append(
                f"Alt texts not used: {unaligned:,}. Their captions have capitals, or do not "
                "align with them."
            )
        return "\n".join(lines)


def rewrite(
    examples: Sequence[Example],
    options: Options,
    labelled: Sequence[Example] | None = None,
    alt_texts: Sequence[Sequence[str]] | None = None,
) -> tuple[list[Example], Summary]:
    """Restores names, and then hypernymises those that are not to be kept.

    Args:
        examples: Their entities are known to be names.
        options: What to keep, and where.
        labelled: The same examples with the labels that a model will see, if those differ.
        alt_texts: For each caption of each example, what it was hypernymised from, or "".
    """
    results, summary = list(labelled or examples), Summary()
    chosen = [n for n, one in enumerate(examples) if one.split in (None, *options.splits)]
    captions = [caption for n in chosen for caption in examples[n].captions]
    alts = [alt for n in chosen for alt in alt_texts[n]] if alt_texts else [""] * len(captions)
    known = [
        examples[n].entities + (() if options.keep == "none" else results[n].entities)
        for n in chosen
        for _ in examples[n].captions
    ]
    named = _with_names(captions, alts, known, options.spacy, summary)
    for n in chosen:
        objects = examples[n].objects + results[n].objects
        entities = examples[n].entities + results[n].entities
        own = [_without_objects(next(named), objects, entities) for _ in examples[n].captions]
        results[n] = _select(results[n], own, options.keep, summary)
        for old, new in zip(examples[n].captions, results[n].captions, strict=True):
            summary.captions["unchanged" if old == new else "changed"] += 1
    summary.captions["skipped"] = sum(len(one.captions) for one in examples) - len(captions)
    return results, summary


def _with_names(
    captions: list[str],
    alts: list[str],
    known: list[tuple[Entity, ...]],
    spacy: bool,
    summary: Summary,
) -> Iterator[Named]:
    def find(texts: list[str], indices: list[int]) -> dict[int, Named]:
        found = find_names([texts[n] for n in indices], [known[n] for n in indices], spacy)
        return dict(zip(indices, progress.bar(found, "Names", "text", len(indices)), strict=True))

    indices = [n for n, alt in enumerate(alts) if alt and is_hypernymised(captions[n])]
    attempts = {n: restore(captions[n], alt) for n, alt in find(alts, indices).items()}
    named = {n: caption for n, caption in attempts.items() if caption}
    summary.names["restored"] = sum(len(caption.names) for caption in named.values())
    summary.captions["unaligned"] = sum(map(bool, alts)) - len(named)
    named |= find(captions, [n for n in range(len(captions)) if n not in named])
    return (named[n] for n in range(len(captions)))


def _without_objects(caption: Named, objects: Sequence[str], entities: Sequence[Entity]) -> Named:
    """In a title, spaCy takes `Navy Blue` for a name. The object labels show that it is none."""
    common = set(" ".join(objects).casefold().split())
    names = (
        name
        for name in caption.names
        if name.hypernym is not None
        or not common.issuperset(caption.spelling(name).casefold().split())
        or label_matching.match(caption.spelling(name), name.type, entities)
    )
    return Named(caption.text, tuple(names))


def _select(example: Example, captions: list[Named], keep: Keep, summary: Summary) -> Example:
    if keep == "all":
        entities = {entity.name.casefold(): entity for entity in example.entities}
        for caption in captions:
            summary.names["kept"] += len(caption.names)
            for entity in caption.entities():
                entities.setdefault(entity.name.casefold(), entity)
        texts = tuple(caption.text for caption in captions)
        labels = tuple(dict.fromkeys((*example.entities, *entities.values())))
        return replace(example, captions=texts, entities=labels)

    if keep == "labels":
        labels = tuple(label_matching.respell(example.entities, captions))
        example = replace(example, entities=labels)
    rewritten = [hypernymise(one, example.entities if keep == "labels" else ()) for one in captions]
    summary.names.update(outcome for one in rewritten for outcome in one.outcomes)
    return replace(example, captions=tuple(one.text for one in rewritten))
