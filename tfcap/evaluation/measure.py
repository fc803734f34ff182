"""Which metrics a set of predictions gets, and over which of its images."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec

from tfcap import plugins
from tfcap.metrics import scoring
from tfcap.metrics.brands import BrandAccuracy
from tfcap.metrics.coverage import Coverage
from tfcap.metrics.ratings import RatingAgreement
from tfcap.metrics.scores import Scores
from tfcap.metrics.spo import Spo, Synonyms
from tfcap.readers.brands import read_brands
from tfcap.readers.synonyms import read_synonyms
from tfcap.schema import scales
from tfcap.schema.example import Example
from tfcap.schema.outputs import Output, Rating
from tfcap.storage import files
from tfcap.storage.files import PathLike
from tfcap.storage.lazy import Mapped, Spool, at, column, where
from tfcap.text.brands import Brand, BrandFinder

Pairs = Sequence[tuple[Example, Output]]


@dataclasses.dataclass(frozen=True)
class Options:
    """What to measure. `tfcap.score` explains the fields."""

    resamples: int = 1000
    meteor: bool = False
    spice: bool = False
    spo: bool = False
    people: bool = False
    synonyms: Synonyms = dataclasses.field(default_factory=dict)
    brands: Sequence[Brand] = ()
    metrics: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in self.metrics:
            plugins.METRICS.require(name)

    @classmethod
    def read(cls, synonyms: PathLike | None, brands: PathLike | None, **fields: Any) -> Options:
        return cls(
            synonyms=read_synonyms(Path(synonyms)) if synonyms else {},
            brands=read_brands(Path(brands)) if brands else (),
            **fields,
        )


def measure_pairs(pairs: Pairs, options: Options, baseline: Sequence[Output] = ()) -> Scores:
    """Takes each metric over the images that have what it needs.

    Args:
        pairs: Each example with its prediction. They are read many times, and never all kept.
        options: What to measure.
        baseline: Another system's predictions, in the same order.
    """
    examples, outputs = sides(pairs)
    systems = [outputs, baseline] if baseline else [outputs]
    # Brands or ratings without a single caption come from a model that writes none.
    writes = any(one.caption for one in outputs) or not any(
        one.ratings or one.brands for one in outputs
    )
    finder = BrandFinder(options.brands, (example.brand for example in examples))
    captioned = where(writes and example.captions for example in examples)
    scores = Scores({}, len(pairs), scoring.signature([[]] * len(pairs), options.resamples, 0))
    if captioned:
        chosen = [at(captioned, system) for system in systems]
        scores = _score_text(at(captioned, examples), chosen, finder, options)

    labelled = where(one.objects or one.entities for one in examples)
    if labelled and writes:
        objects = column("objects", at(labelled, examples))
        names = Mapped(lambda one: [entity.name for entity in one.entities], at(labelled, examples))
        captions = [column("caption", at(labelled, system)) for system in systems]
        scores |= scoring.measure([Coverage(objects, names)], captions, options.resamples)

    branded = where(example.brand for example in examples)
    if branded and finder.brands:
        truths = column("brand", at(branded, examples))
        captions = [Mapped(lambda one: _answer(one, writes), at(branded, each)) for each in systems]
        scores |= scoring.measure([BrandAccuracy(finder, truths)], captions, options.resamples)
    for agreement, ratings in rated(examples, systems):
        scores |= scoring.measure([agreement], ratings, options.resamples)
    return scores


def spooled(pairs: Iterable[tuple[Example, Output]]) -> Pairs:
    """Keeps pairs on disk. The examples must have no `image`, like those of records."""
    # Unlike JSON, MessagePack keeps a score that is not finite.
    decoder = msgspec.msgpack.Decoder(tuple[Example, Output])
    return Spool(pairs, msgspec.msgpack.encode, decoder.decode)


def sides(pairs: Pairs) -> tuple[Sequence[Example], Sequence[Output]]:
    return Mapped(itemgetter(0), pairs), Mapped(itemgetter(1), pairs)


def rated(
    examples: Sequence[Example], systems: Sequence[Sequence[Output]]
) -> Iterator[tuple[RatingAgreement, list[Sequence[Rating]]]]:
    """Yields each scale that has both votes and ratings, with the systems that rate on it."""
    for name in dict.fromkeys(name for output in systems[0] for name in output.ratings):
        pairs = zip(examples, systems[0], strict=True)
        chosen = where(one.votes.get(name) and name in output.ratings for one, output in pairs)
        voted = at(chosen, examples)
        by_scale = [column("ratings", at(chosen, system)) for system in systems]
        able = [Mapped(itemgetter(name), one) for one in by_scale if all(name in r for r in one)]
        for example, *ratings in zip(voted, *able, strict=True):
            for rating in ratings:
                scales.check_votes(example.votes[name], rating.levels, name, example.id)
        if chosen:
            yield RatingAgreement(name, Mapped(itemgetter(name), column("votes", voted))), [*able]


def _answer(output: Output, writes: bool) -> str:
    """A classifier has no caption, so its likeliest brand is scored in place of one."""
    return output.caption if writes or not output.brands else output.brands[0].name


def _score_text(
    examples: Sequence[Example],
    systems: Sequence[Sequence[Output]],
    finder: BrandFinder,
    options: Options,
) -> Scores:
    extra = [plugins.METRICS[name]() for name in options.metrics]
    if options.spo:
        names = {entity.name for one in examples for entity in one.entities}.union(finder.spellings)
        beams, triples = column("beams", systems[0]), column("triples", examples)
        extra.append(Spo(triples, options.synonyms, names, beams if all(beams) else None))
    ours, *theirs = (column("caption", system) for system in systems)
    scores = scoring.score_captions(
        ours,
        column("captions", examples),
        baseline=theirs[0] if theirs else None,
        resamples=options.resamples,
        meteor=options.meteor,
        spice=options.spice,
        extra=extra,
    )
    if not options.synonyms:
        return scores
    table = msgspec.json.encode(options.synonyms, order="sorted")
    digest = files.digest(table, length=8)
    return dataclasses.replace(scores, signature=f"{scores.signature}|synonyms:{digest}")
