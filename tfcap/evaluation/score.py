"""Scoring anyone's predictions against references. It needs no TensorFlow."""

import dataclasses
import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from tfcap import scales
from tfcap.errors import TfcapError
from tfcap.example import Example
from tfcap.files import PathLike
from tfcap.metrics import scoring
from tfcap.metrics.brands import BrandAccuracy
from tfcap.metrics.people import score_people
from tfcap.metrics.ratings import RatingAgreement
from tfcap.metrics.scores import Scores
from tfcap.metrics.spo import Spo, Synonyms
from tfcap.outputs import Output, Rating
from tfcap.readers.annotations import read_annotations
from tfcap.readers.brands import read_brands
from tfcap.readers.ids import check_distinct
from tfcap.readers.predictions import match, read_outputs
from tfcap.readers.synonyms import read_synonyms
from tfcap.text.brands import Brand, BrandFinder

Predictions = PathLike | Mapping[Any, str] | Sequence[str]
References = PathLike | Mapping[Any, str | Sequence[str]] | Sequence[str | Sequence[str]]
Pairs = Sequence[tuple[Example, Output]]


@dataclasses.dataclass(frozen=True)
class Options:
    """What to measure. `score` explains the fields."""

    baseline: Predictions | None = None
    resamples: int = 1000
    meteor: bool = False
    spice: bool = False
    spo: bool = False
    people: bool = False
    synonyms: Synonyms = dataclasses.field(default_factory=dict)
    brands: Sequence[Brand] = ()

    @classmethod
    def read(cls, synonyms: PathLike | None, brands: PathLike | None, **fields: Any) -> "Options":
        return cls(
            synonyms=read_synonyms(Path(synonyms)) if synonyms else {},
            brands=read_brands(Path(brands)) if brands else (),
            **fields,
        )


def score(
    predictions: Predictions,
    references: References,
    *,
    baseline: Predictions | None = None,
    allow_missing: bool = False,
    resamples: int = 1000,
    meteor: bool = False,
    spice: bool = False,
    spo: bool = False,
    people: bool = False,
    synonyms: PathLike | None = None,
    brands: PathLike | None = None,
) -> Scores:
    """Returns BLEU, ROUGE-L and CIDEr-D, with intervals and a signature.

    Where the references have brands, or votes for the predictions' ratings, those are scored too.

    Args:
        predictions: A file, captions by id, or a list of captions.
        references: A file, one or more captions by id, or a list in the predictions' order.
        baseline: Another system's predictions for the same images, for a paired test.
        allow_missing: Leaves out the images that have no prediction, instead of refusing.
        resamples: For the intervals and the paired test. 0 skips both.
        meteor: Adds METEOR, or a note that says why it cannot run.
        spice: Likewise for SPICE.
        spo: Likewise for the SPO accuracies. Synonyms, or triples in the references, imply it.
        people: Also scores each reference against the others.
        synonyms: A synonym table for SPO.
        brands: A brands file, for aliases.
    """
    options = Options.read(
        synonyms,
        brands,
        baseline=baseline,
        resamples=resamples,
        meteor=meteor,
        spice=spice,
        spo=spo,
        people=people,
    )
    if isinstance(references, str | os.PathLike):
        examples = read_annotations(Path(references)).examples
    else:
        examples = [
            Example(id, captions=(texts,) if isinstance(texts, str) else tuple(texts))
            for id, texts in _by_id(references).items()
        ]
    pairs = _match(predictions, examples, allow_missing)
    if options.synonyms or any(example.triples for example, _ in pairs):
        options = dataclasses.replace(options, spo=True)
    outputs = [output for _, output in pairs]
    writes = any(one.caption for one in outputs) or not any(
        one.ratings or one.brands for one in outputs
    )
    return score_pairs(pairs, options, writes)


def score_pairs(pairs: Pairs, options: Options, writes: bool = True) -> Scores:
    """Like `measure_pairs`, with the people's row, and an error if nothing can be measured."""
    scores = measure_pairs(pairs, options, writes)
    if not scores.values:
        raise TfcapError(
            "These images have no reference captions, brands or votes that the predictions can "
            "be scored against. Check the references."
        )
    if not options.people:
        return scores
    alone = dataclasses.replace(options, baseline=None)
    people = score_people(
        [example for example, _ in pairs],
        lambda held_out: measure_pairs([(one, Output(text)) for one, text in held_out], alone),
    )
    notes = tuple(dict.fromkeys((*scores.notes, *people.notes)))
    return dataclasses.replace(scores, people=people, notes=notes)


def measure_pairs(pairs: Pairs, options: Options, writes: bool = True) -> Scores:
    """Takes each metric over the images that have what it needs.

    Args:
        pairs: Each example with its prediction.
        options: What to measure.
        writes: Whether the model writes captions at all.
    """
    examples = [example for example, _ in pairs]
    systems = [[output for _, output in pairs]]
    if options.baseline is not None:
        theirs = {one.id: output for one, output in _match(options.baseline, examples, False)}
        systems.append([theirs.get(example.id, Output("")) for example in examples])
    finder = BrandFinder(options.brands, (example.brand for example in examples))
    captioned = [index for index, example in enumerate(examples) if example.captions and writes]
    scores = Scores({}, len(pairs), scoring.signature([[]] * len(pairs), options.resamples, 0))
    if captioned:
        chosen = [[system[index] for index in captioned] for system in systems]
        scores = _score_text([examples[index] for index in captioned], chosen, finder, options)

    branded = [index for index, example in enumerate(examples) if example.brand]
    if branded and finder.brands:
        truths = [examples[index].brand or "" for index in branded]
        captions = [[_answer(system[index], writes) for index in branded] for system in systems]
        scores |= scoring.measure([BrandAccuracy(finder, truths)], captions, options.resamples)
    for agreement, ratings in rated(examples, systems):
        scores |= scoring.measure([agreement], ratings, options.resamples)
    return scores


def rated(
    examples: Sequence[Example], systems: Sequence[Sequence[Output]]
) -> Iterator[tuple[RatingAgreement, list[list[Rating]]]]:
    """Yields each scale that has both votes and ratings, with the systems that rate on it."""
    for name in dict.fromkeys(name for output in systems[0] for name in output.ratings):
        chosen = [
            i
            for i, one in enumerate(examples)
            if one.votes.get(name) and name in systems[0][i].ratings
        ]
        able = [system for system in systems if all(name in system[i].ratings for i in chosen)]
        for index in chosen:
            for system in able:
                ends = system[index].ratings[name].ends
                levels = range(min(ends), max(ends) + 1)
                scales.check_votes(examples[index].votes[name], levels, name, examples[index].id)
        if chosen:
            votes = [examples[index].votes[name] for index in chosen]
            ratings = [[system[index].ratings[name] for index in chosen] for system in able]
            yield RatingAgreement(name, votes), ratings


def _answer(output: Output, writes: bool) -> str:
    """A classifier has no caption, so its likeliest brand is scored in place of one."""
    return output.caption if writes or not output.brands else output.brands[0].name


def _score_text(
    examples: Sequence[Example],
    systems: Sequence[Sequence[Output]],
    finder: BrandFinder,
    options: Options,
) -> Scores:
    extra = []
    if options.spo:
        names = [*finder.spellings, *(entity.name for one in examples for entity in one.entities)]
        beams = [output.beams for output in systems[0]]
        triples = [example.triples for example in examples]
        extra.append(Spo(triples, options.synonyms, names, beams if all(beams) else None))
    ours, *theirs = ([output.caption for output in system] for system in systems)
    scores = scoring.score_captions(
        ours,
        [example.captions for example in examples],
        baseline=theirs[0] if theirs else None,
        resamples=options.resamples,
        meteor=options.meteor,
        spice=options.spice,
        extra=extra,
    )
    if not options.synonyms:
        return scores
    table = msgspec.json.encode(options.synonyms, order="sorted")
    digest = hashlib.sha256(table).hexdigest()[:8]
    return dataclasses.replace(scores, signature=f"{scores.signature}|synonyms:{digest}")


def _match(
    predictions: Predictions, examples: Sequence[Example], allow_missing: bool
) -> list[tuple[Example, Output]]:
    if not isinstance(predictions, str | os.PathLike):
        outputs = {id: Output(caption) for id, caption in _by_id(predictions).items()}
        return match(outputs, examples, allow_missing=allow_missing)
    outputs = read_outputs(Path(predictions))
    try:
        return match(outputs, examples, allow_missing=allow_missing)
    except TfcapError as error:
        raise TfcapError(f"{predictions}: {error}") from None


def _by_id(items: Mapping[Any, Any] | Sequence[Any]) -> dict[str, Any]:
    """Ids are text, so that 42 and "42" match. A list's ids are its positions."""
    pairs = list(items.items() if isinstance(items, Mapping) else enumerate(items))
    check_distinct([str(id) for id, _ in pairs], Path("The mapping"))
    return {str(id): value for id, value in pairs}
