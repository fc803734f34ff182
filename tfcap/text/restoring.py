"""Putting names back into a hypernymised caption, from the alt text that it was made of.

This is section 3.1 of Zhao et al. (2019). The paper says only that the surrounding text serves as
anchors, so the alignment is our own.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from tfcap.text.lexicon import ARTICLES
from tfcap.text.names import COPULAS, FUNCTION_WORDS, PREPOSITIONS, Name, Named

_TOKEN = regex.compile(r"['’]s\b|\w+|\S")
_LONGEST_HYPERNYM = 5
# Of one text's tokens with the other's. Aligning takes time for each, and far more is no caption.
_MOST_PAIRS = 50_000
# An alt text that leaves more of the caption's words unexplained is about something else.
_MOST_UNEXPLAINED = 0.1
_BREAKS = frozenset(".!?|:;-–—©/")

_Path = tuple[float, tuple[range, ...]]


class _Unit(NamedTuple):
    """A token in lower case, or a whole name with its tokens."""

    start: int
    end: int
    text: str
    name: Name | None = None
    tokens: tuple[str, ...] = ()


class _Edit(NamedTuple):
    """`lead`, the name and `gap` replace `caption[start:end]`."""

    start: int
    end: int
    lead: str
    name: Name
    gap: str = ""


def is_hypernymised(caption: str) -> bool:
    """Whether the caption could be in Conceptual Captions' style, which has no capitals."""
    return caption[1:] == caption[1:].lower()


def restore(caption: str, alt_text: Named) -> Named | None:
    """Returns the caption with the alt text's names, or None if it was not made of that text.

    Each name holds the hypernym that it replaced. A name that left no hypernym comes back with
    its preposition and article, if the words beside it show where. Texts of hundreds of words
    each give None too.
    """
    words, units = _tokens(caption, 0, len(caption)), _units(alt_text)
    if len(words) * len(units) > _MOST_PAIRS:
        return None
    spans = _align([word.text for word in words], units)
    used = {position for span in spans for position in span}
    counted = {
        n for n, word in enumerate(words) if word.text.isalnum() and word.text not in ARTICLES
    }
    if len(counted - used) > _MOST_UNEXPLAINED * len(counted):
        return None
    content = [word.text for word in words if _is_content(word.text)]
    if not _is_anchored(content, alt_text.text, units):
        return None

    text, end, names = "", 0, []
    for edit in _edits(caption, words, alt_text.text, units, spans):
        text += caption[end : edit.start] + edit.lead
        spelling, end = alt_text.spelling(edit.name), edit.end
        names.append(edit.name._replace(start=len(text), end=len(text) + len(spelling)))
        text += spelling + edit.gap
    return Named(text + caption[end:], tuple(names))


def _is_anchored(content: Sequence[str], alt_text: str, units: Sequence[_Unit]) -> bool:
    """Whether the texts share a word, or the alt text has none to share: `Tom Hanks in Rome`."""
    if any(word in content for unit in units for word in (unit.text, *unit.tokens)):
        return True
    plain = (alt_text[unit.start : unit.end] for unit in units if not unit.name)
    return not any(word.isalpha() and word.islower() and _is_content(word) for word in plain)


def _is_content(token: str) -> bool:
    return token[0].isalnum() and token not in FUNCTION_WORDS and token not in COPULAS


def _tokens(text: str, start: int, end: int) -> list[_Unit]:
    found = _TOKEN.finditer(text, start, end)
    return [
        _Unit(token.start(), token.end(), token[0].lower().replace("’", "'")) for token in found
    ]


def _units(alt_text: Named) -> list[_Unit]:
    units, end = [], 0
    for name in alt_text.names:
        units += _tokens(alt_text.text, end, name.start)
        tokens = tuple(token.text for token in _tokens(alt_text.text, name.start, name.end))
        units.append(_Unit(name.start, name.end, "".join(tokens), name, tokens))
        end = name.end
    return units + _tokens(alt_text.text, end, len(alt_text.text))


def _align(words: Sequence[str], units: Sequence[_Unit]) -> list[range]:
    """Returns the caption's words that each unit stands for, in the best monotone alignment.

    Skipping a unit is free, since hypernymising drops much. Skipping a word is not. A step scores
    more right after another, which is how a hypernym finds the name beside its anchor.
    """
    # By units used, words used, and whether the last unit was aligned: the score and the spans.
    row: dict[tuple[int, bool], _Path] = {(0, True): (0.0, ())}
    row |= {(used, False): (-used, ()) for used in range(1, len(words) + 1)}
    for unit in units:
        following: dict[tuple[int, bool], _Path] = {}
        for (used, joined), (score, spans) in row.items():
            # Articles come and go, so they part no neighbours.
            steps = [(0, 0.0, joined and unit.text in ARTICLES)]
            # In `Oslo, Norway` each name has one anchor, and the hypernym is the first one's.
            bonus = joined * (0.35 if unit.name else 0.3)
            steps += [(n, gain + bonus, True) for n, gain in _steps(unit, words, used)]
            for length, gain, joins in steps:
                key = (used + length, joins)
                if key not in following or score + gain > following[key][0]:
                    following[key] = (score + gain, (*spans, range(used, used + length)))
        for used in range(len(words)):
            score, spans = max(
                (following[key] for key in ((used, True), (used, False)) if key in following),
                key=lambda path: path[0],
            )
            if score - 1 > following[used + 1, False][0]:
                following[used + 1, False] = (score - 1, spans)
        row = following
    ends = (path for (used, _), path in row.items() if used == len(words))
    return list(max(ends, key=lambda path: path[0])[1])


def _steps(unit: _Unit, words: Sequence[str], start: int) -> Iterator[tuple[int, float]]:
    """Yields how many words from `start` on the unit could stand for, each with a score."""
    if not unit.name:
        if start < len(words) and words[start] == unit.text:
            yield 1, 2.0 if _is_content(unit.text) else 1.0
        return
    if tuple(words[start : start + len(unit.tokens)]) == unit.tokens:
        yield len(unit.tokens), 2.0 * len(unit.tokens)
    for end in range(start + 1, min(start + _LONGEST_HYPERNYM, len(words)) + 1):
        word = words[end - 1]
        if _is_content(word):
            # `festival` for `Crossroads Guitar Festival` is an anchor in itself.
            # Each name costs a little, or two would share `football player` between them.
            yield end - start, (word in unit.tokens) - 0.5 - 0.1 * (end - start)
        elif not (word in ARTICLES if end == start + 1 else word == "-"):
            return


def _edits(
    caption: str, words: list[_Unit], alt_text: str, units: list[_Unit], spans: list[range]
) -> Iterator[_Edit]:
    # The last unit that is in the result, and where it ends in the caption.
    anchor, position = -1, 0
    for index, (unit, span) in enumerate(zip(units, spans, strict=True)):
        if span:
            start, before, position = words[span[0]].start, position, words[span[-1]].end
            if unit.name:
                verbatim = tuple(word.text for word in words[span.start : span.stop]) == unit.tokens
                name = unit.name._replace(hypernym=None if verbatim else caption[start:position])
                bare = not span.start or words[span.start - 1].text not in ARTICLES
                the = bare and anchor < index - 1 and units[index - 1].text == "the"
                link, between = "the " if the else "", caption[before:start].strip()
                if anchor >= 0 and units[anchor].name and between in ("", *ARTICLES):
                    # Two names must not run into one.
                    start, link = before, alt_text[units[anchor].end : unit.start].lower()
                yield _Edit(start, position, link, name)
        elif unit.name and unit.name.role == "modifier":
            if not any(spans[index + 1 : index + 2]):
                continue
            position = words[spans[index + 1][0]].start
            gap = "" if units[index + 1].name else " "
            yield _Edit(position, position, "", unit.name._replace(hypernym=""), gap)
        elif unit.name and (lead := _lead(units, anchor, index)) is not None:
            name = unit.name._replace(hypernym="")
            text = alt_text[units[lead].start : unit.start].lower()
            yield _Edit(position, position, text if text.startswith(",") else f" {text}", name)
        else:
            continue
        anchor = index


def _lead(units: list[_Unit], anchor: int, index: int) -> int | None:
    """For a name that left no hypernym, returns the first unit to bring back with it, if any."""
    if anchor < 0 or not _BREAKS.isdisjoint(unit.text for unit in units[anchor:index]):
        return None  # Credits and the site's name follow a break.
    first = index
    while first - 1 > anchor and units[first - 1].text in ARTICLES:
        first -= 1
    glue = units[first - 1].text
    if first - 1 == anchor:
        return first
    if glue in PREPOSITIONS or (glue in (",", "and") and first - 2 == anchor):
        return first - 1
    return None
