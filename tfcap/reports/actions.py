"""What the captions of a group of photos say: who does what, and what a brand is on and with."""

import dataclasses
import random
from collections import Counter
from collections.abc import Mapping, Sequence

from tfcap.schema.example import Triple
from tfcap.schema.results import Result
from tfcap.text import lexicon, triples
from tfcap.text.clauses import main_clause
from tfcap.text.word_classes import Kind, Word

# Parsing is the slowest step for each row, so past this many distinct captions it takes a sample.
MOST_CAPTIONS = 3000
# What is said of fewer photos may be one caption's mistake.
FEWEST_PHOTOS = 2
# These words only say that the brand is there.
_MARKS = frozenset(("logo", "branding", "brand", "label", "product"))
_NO_THINGS = _MARKS | lexicon.FRAMES | lexicon.TRANSPARENT
_NO_THINGS |= {"background", "close-up", "front", "side", "top", "surface", "text"}
_NO_ACTIONS = ("", "be", "feature", "have")


@dataclasses.dataclass(frozen=True)
class Actions:
    """Photos by what recurs, among `read` of a group's `usable` captions.

    Attributes:
        on: By the noun that the brand's name describes, or else that bears its logo.
        beside: By each other noun.
    """

    counts: Counter[Triple]
    on: Counter[str]
    beside: Counter[str]
    read: int
    usable: int


def count_actions(groups: Mapping[str, Sequence[Result]]) -> list[Actions]:
    """Takes sound rows by brand. Raises `TfcapError` if spaCy's model is missing."""
    usable = [[result for result in group if result.caption] for group in groups.values()]
    samples = usable
    if len({result.caption for group in usable for result in group}) > MOST_CAPTIONS:
        each = MOST_CAPTIONS // len(groups)
        samples = [random.Random(0).sample(group, min(each, len(group))) for group in usable]
    names = {name for sample in samples for result in sample for name in _names(result)}
    captions = list(dict.fromkeys(result.caption or "" for sample in samples for result in sample))
    parsed = dict(zip(captions, triples.parse(captions, names) if captions else [], strict=True))
    found = []
    for brand, sample, group in zip(groups, samples, usable, strict=True):
        counts, on, beside = Counter[Triple](), Counter[str](), Counter[str]()
        for result in sample:
            words = parsed[result.caption or ""]
            counts.update(filter(None, [_action(main_clause(words), result)]))
            things, bearer = _things(words, _folded(brand))
            on.update(bearer)
            beside.update(one for one in things if one not in bearer)
        recurring = _recurring(counts), _recurring(on), _recurring(beside)
        found.append(Actions(*recurring, len(sample), len(group)))
    return found


def _recurring[T](counts: Counter[T]) -> Counter[T]:
    return Counter({one: count for one, count in counts.items() if count >= FEWEST_PHOTOS})


def _names(result: Result) -> list[str]:
    return [*(one.name for one in result.names), *result.all_brands]


def _folded(name: str) -> str:
    return " ".join(name.lower().split())


def _action(triple: Triple, result: Result) -> Triple | None:
    """Gives names their capitals back, and drops what tells nothing."""
    if triple.subject in ("", *_NO_THINGS) or triple.predicate in _NO_ACTIONS:
        return None
    spelt = {_folded(name): name for name in _names(result)}
    object_ = "" if triple.object in _NO_THINGS else spelt.get(triple.object, triple.object)
    return Triple(spelt.get(triple.subject, triple.subject), triple.predicate, object_)


def _things(words: Sequence[Word], brand: str) -> tuple[list[str], list[str]]:
    """Returns the heads of a caption's noun phrases, and the one that has the brand, if any."""
    heads = {
        at: word.noun
        for at, word in enumerate(words[:-1])
        if word.kind is Kind.NOUN and words[at + 1].kind is not Kind.NOUN
    }
    things = {at: noun for at, noun in heads.items() if noun not in _NO_THINGS}
    nouns, bearer = list(dict.fromkeys(things.values())), None
    if (named := next((at for at, one in enumerate(words) if one.text == brand), None)) is not None:
        end = named + 1
        while words[end].kind in (Kind.NOUN, Kind.ADJECTIVE):
            end += 1
        earlier = [at for at in things if at < end]
        later = [at for at in things if at >= end and words[end].text == "on"]
        # "Nike shoes", else "a Nike logo on a cap", else "a cap with the Nike logo".
        bearer = end - 1 if end - 1 in things else next(iter(later or earlier[::-1]), None)
    return nouns, [] if bearer is None else [things[bearer]]
