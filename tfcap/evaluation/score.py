"""Scoring anyone's predictions against references. It needs no TensorFlow."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tfcap.errors import TfcapError
from tfcap.evaluation.measure import Options, Pairs, measure_pairs, sides
from tfcap.metrics.people import score_people
from tfcap.metrics.scores import Scores
from tfcap.photos.ids import check_distinct
from tfcap.readers.annotations import read_annotations
from tfcap.readers.predictions import match, read_outputs
from tfcap.schema.example import Example
from tfcap.schema.outputs import Output
from tfcap.storage.files import PathLike
from tfcap.storage.lazy import Mapped

Predictions = PathLike | Mapping[Any, str] | Sequence[str]
References = PathLike | Mapping[Any, str | Sequence[str]] | Sequence[str | Sequence[str]]


@dataclasses.dataclass(frozen=True)
class System:
    """One system's predictions by key, and what to start a message about them with."""

    outputs: Mapping[str, Output]
    source: str = ""

    @classmethod
    def read(cls, predictions: Predictions) -> System:
        if isinstance(predictions, str | os.PathLike):
            return cls(read_outputs(Path(predictions)), f"{predictions}: ")
        return cls({id: Output(caption) for id, caption in _by_id(predictions).items()})

    def match(
        self, examples: Sequence[Example], allow_missing: bool = False, root: Path | None = None
    ) -> Iterator[tuple[Example, Output]]:
        try:
            return match(self.outputs, examples, allow_missing=allow_missing, root=root)
        except TfcapError as error:
            raise TfcapError(f"{self.source}{error}") from None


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
    metrics: Sequence[str] = (),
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
        metrics: The names of more metrics, which are registered or come from other packages.
    """
    wanted = {"meteor": meteor, "spice": spice, "spo": spo, "people": people}
    options = Options.read(synonyms, brands, resamples=resamples, metrics=metrics, **wanted)
    root = None
    if isinstance(references, str | os.PathLike):
        annotations = read_annotations(Path(references))
        examples, root = annotations.examples, annotations.root
    else:
        examples = [
            Example(id, captions=(texts,) if isinstance(texts, str) else tuple(texts))
            for id, texts in _by_id(references).items()
        ]
    pairs = list(System.read(predictions).match(examples, allow_missing, root))
    if options.synonyms or any(example.triples for example, _ in pairs):
        options = dataclasses.replace(options, spo=True)
    return score_pairs(pairs, options, None if baseline is None else System.read(baseline), root)


def score_pairs(
    pairs: Pairs, options: Options, baseline: System | None = None, root: Path | None = None
) -> Scores:
    """Like `measure_pairs`, with the people's row, and an error if nothing can be measured."""
    examples, _ = sides(pairs)
    theirs = []
    if baseline is not None:
        found = {one.id: output for one, output in baseline.match(examples, root=root)}
        theirs = [found.get(example.id, Output("")) for example in examples]
    scores = measure_pairs(pairs, options, theirs)
    if not scores.values:
        raise TfcapError(
            "These images have no reference captions, brands or votes that the predictions can "
            "be scored against. Check the references."
        )
    if not options.people:
        return scores
    people = score_people(
        examples,
        lambda held: measure_pairs(Mapped(lambda one: (one[0], Output(one[1])), held), options),
    )
    notes = tuple(dict.fromkeys((*scores.notes, *people.notes)))
    return dataclasses.replace(scores, people=people, notes=notes)


def _by_id(items: Mapping[Any, Any] | Sequence[Any]) -> dict[str, Any]:
    """Ids are text, so that 42 and "42" match. A list's ids are its positions."""
    if not isinstance(items, Mapping):
        return {str(position): value for position, value in enumerate(items)}
    check_distinct([str(id) for id in items], Path("The mapping"))
    return {str(id): value for id, value in items.items()}
