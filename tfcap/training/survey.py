"""What a run can learn from its data: words, brands, types of entity and rating scales."""

import collections
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence

from tfcap.config import MAX_LABELS, Config
from tfcap.errors import TfcapError, some
from tfcap.records import dataset
from tfcap.schema import scales
from tfcap.schema.example import NO_BRAND, SPLITS, Example
from tfcap.schema.run_info import CAPTIONED
from tfcap.schema.scales import Scale
from tfcap.text.brands import Brand, BrandFinder, unbranded_captions
from tfcap.text.proper_nouns import name_words
from tfcap.text.vocabulary import Vocabulary, gapped
from tfcap.training.data import TrainingData

_log = logging.getLogger(__name__)

# Of each data set, that a fine-tuned model compares pictures with. Each takes 2 KB.
_MOST_EXAMPLES = 10_000


def vocabulary(
    config: Config, data: TrainingData, listed: Sequence[Brand], before: Vocabulary
) -> Vocabulary:
    """Returns `before`, grown by the data's words and brands."""
    seen = collections.Counter(example.brand for example in _having("brand", data))
    # The commonest spelling of a brand that is not listed is taken for the true one.
    finder = BrandFinder([*before.brands, *listed], (name for name, _ in seen.most_common()))
    shown = {finder.place(name) for name in seen if name and name != NO_BRAND}
    if absent := [brand.name for place, brand in enumerate(finder.brands) if place not in shown]:
        _log.warning(
            "No training image shows %s. The model will not learn these brands, and will forget "
            "any that it knew; add their images with another --data.",
            some(absent),
        )
    grown, slots = _with_words(config, data, finder, before), config.labels.mode == "type"
    if not (slots or {"entities", "labels"} & set(config.model.sources)):
        return grown
    types = collections.Counter(
        entity.type for example in _having("entities", data) for entity in example.entities
    )
    return grown.typed(sorted(k for k, n in types.items() if n >= config.text.min_count), slots)


def _having(field: str, data: TrainingData) -> Iterable[Example]:
    """The manifests spare a pass over the records for a field that none of them fills."""
    return data.examples("train") if any(field in one.manifest.fields for one in data.sets) else ()


def _with_words(
    config: Config, data: TrainingData, finder: BrandFinder, before: Vocabulary
) -> Vocabulary:
    if not config.loss.caption:
        return before.grown([], finder.brands, 1, 0)
    if finder.brands and (lacking := unbranded_captions(data.examples("train"), finder)):
        _log.warning("%s", lacking)
    if config.text.subwords and data.captions and not before.words:
        texts = (text.replace(Vocabulary.GAP, " ") for text in _texts(config, data, finder))
        before = Vocabulary.of_subwords(texts, config.text.subwords)
    names = name_words(_texts(config, data, finder)) if config.text.without_names else ()
    limits = (config.text.min_count, config.text.max_words)
    grown = before.grown(_texts(config, data, finder), finder.brands, *limits, names)
    if data.captions and not grown.words:
        raise TfcapError(
            f"No word occurs {config.text.min_count} times in the training captions. "
            "Add captions, or use --set=text.min_count=1."
        )
    return grown


def teaches(example: Example, kind: str) -> bool:
    return bool(example.captions if kind == CAPTIONED else example.brand)


def example_counts(data: TrainingData, kind: str) -> list[int]:
    """How many of each set's training examples stand for a kind."""
    found = (sum(teaches(one, kind) for one in dataset.examples(own, "train")) for own in data.sets)
    return [min(count, _MOST_EXAMPLES) for count in found]


def rating_scales(
    config: Config, data: TrainingData, before: Mapping[str, Scale]
) -> dict[str, Scale]:
    """Returns the scales that have training votes: as declared, else as before, else as used."""
    known = {**before, **{name.lower(): scale for name, scale in config.ratings.scales.items()}}
    used: dict[str, dict[int, str]] = collections.defaultdict(dict)
    taught = set()
    for split in SPLITS if any("votes" in one.manifest.fields for one in data.sets) else ():
        for example in data.examples(split):
            for name, votes in example.votes.items():
                if name in known:
                    scales.check_votes(votes, known[name].levels, name, example.id)
                used[name].update(dict.fromkeys(votes, example.id))
                taught.update([name] if split == "train" else [])
    if unused := [name for name in config.ratings.scales if name.lower() not in taught]:
        raise TfcapError(
            f"ratings.scales has {some(unused)}, but no training image has votes in a column "
            f"rating_{unused[0]}. Correct the name, or remove the scale."
        )
    taught = taught if config.loss.ratings else set()
    if dropped := [name for name in before if name not in taught]:
        _log.warning("This run learns no votes for %s, so it gives no such rating.", some(dropped))
    return {name: known.get(name) or _infer_scale(name, used[name]) for name in sorted(taught)}


def _infer_scale(name: str, images: Mapping[int, str]) -> Scale:
    """From the lowest vote to the highest. `images` has one that got each vote."""
    lowest, highest = min(images), max(images)
    # A gap is what a slip such as 55, or a code such as 99 for "cannot say", looks like.
    if not 2 <= len(images) == highest - lowest + 1 <= scales.MAX_LEVELS:
        raise TfcapError(
            f"The scale of rating_{name} is unclear. Its votes are {some(sorted(images), 12)}; "
            f"{images[lowest]} has {lowest}, and {images[highest]} has {highest}. Correct a vote "
            f"that is off the scale, or set ratings.scales.{name}.lowest and .highest."
        )
    return Scale(lowest, highest)


def _texts(config: Config, data: TrainingData, finder: BrandFinder) -> Iterator[str]:
    """Yields the captions with a gap where a brand or a slot stands."""
    for example in data.examples("train"):
        entities = example.entities[:MAX_LABELS] if config.labels.mode == "type" else ()
        names = [entity.name for entity in entities]
        for caption in example.captions:
            yield gapped(caption, None if example.brand == NO_BRAND else finder, names)
