"""Which of an image's labels a name in its caption stands for."""

from collections.abc import Sequence

import regex

from tfcap.schema.example import ANY_TYPE, Entity
from tfcap.text import mentions
from tfcap.text.lexicon import ARTICLES
from tfcap.text.names import YEAR, Named

_WORD = regex.compile(r"\w+")
# As in `Deer Park, Wisconsin` and `Vertigo (film)`.
_QUALIFIER = regex.compile(r"(?:, | \().*")
_SUFFIXES = frozenset(("inc", "ltd", "llc", "plc", "co", "corp", "gmbh", "jr", "sr"))


def match(spelling: str, type_: str, labels: Sequence[Entity]) -> Entity | None:
    """Returns the first label with the name's words, else the first that it shortens, if any."""
    words = _words(spelling)
    same = (label for label in labels if sorted(_words(label.name)) == sorted(words))
    near = (label for label in labels if _is_near(words, type_, label))
    exact = (label for label in labels if label.name == spelling)
    return next(exact, None) or next(same, None) or next(near, None)


def respell(labels: Sequence[Entity], captions: Sequence[Named]) -> list[Entity]:
    """Gives a label the order of words that the captions have, unless one has the label's own.

    The paper keeps `the 2013 Crossroads Guitar Festival` for `Crossroads Guitar Festival 2013`.
    A label must stand in the caption letter for letter, and the caption's order is the fluent one.
    """
    spellings = [entity.name for caption in captions for entity in caption.entities()]

    def spelling(label: str) -> str:
        if any(mentions.find(caption.text, [label]) for caption in captions):
            return label
        words = _words(label)
        same = (other for other in spellings if sorted(_words(other)) == sorted(words))
        return next((other for other in same if _words(other) != words), label)

    return list(dict.fromkeys(Entity(label.type, spelling(label.name)) for label in labels))


def _words(name: str) -> list[str]:
    return [word for word in _WORD.findall(name.casefold()) if word not in ARTICLES] or [name]


def _is_near(words: list[str], type_: str, label: Entity) -> bool:
    """Shared words are not enough, or `York` would pass for `New York`."""
    full = _words(label.name)
    years = [{word for word in side if regex.fullmatch(YEAR, word)} for side in (words, full)]
    if all(years) and years[0] != years[1]:
        return False
    optional = _SUFFIXES.union(*years)
    short = _words(_QUALIFIER.sub("", label.name))
    core, label_core = set(words) - optional, [word for word in short if word not in optional]
    if not core or not label_core:
        return False
    if (type_ if label.type == ANY_TYPE else label.type) != "PERSON":
        return core == set(label_core)
    # spaCy gives a bare surname any type, but `Washington` the place is not George.
    if core <= set(label_core):
        return type_ != "PLACE" and (len(core) > 1 or core <= {label_core[0], label_core[-1]})
    return len(label_core) > 1 and core > set(label_core) and words[-1] == label_core[-1]
