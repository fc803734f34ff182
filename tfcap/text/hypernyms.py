"""Selective hypernymisation, as in section 3.1.2 of Zhao et al. (2019).

A name stays if it is among the labels. Otherwise its hypernym takes its place, or else it goes.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import regex

from tfcap.schema.example import Entity
from tfcap.text import label_matching
from tfcap.text.entity_types import plain_word
from tfcap.text.names import COPULAS, FUNCTION_WORDS, PREPOSITIONS, YEAR, Name, Named

Outcome = Literal["kept", "hypernymised", "removed"]

_PLURALS = {"person": "people"}
# `With a person` tells something about the picture. `At a place` and `by a person` do not.
_NEED_OBJECT = frozenset(("with", "against", "between", "beside", "behind"))
_NEED_PERSON = _NEED_OBJECT | {"of", "to", "for"}
_NEED_PLACE = COPULAS | {"located", "situated", "next", "close", "front", "one", "part"}
_DETERMINERS = r"(?:the|an?|this|his|her|its|their|our|my)\b"

_NOT_FUNCTION = rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS | COPULAS))})\b)"
# Only a determiner shows where a phrase starts, as in `at the famous`.
_PHRASE = rf"\b{_DETERMINERS}\s+(?:{_NOT_FUNCTION}[\w-]+(?<!ing|[^u]s)\s+){{0,2}}"
_ADJECTIVE = r"(?:\w+(?:ern|ous|al|ic|\d)|\w*(?:north|south|east|west)|downtown|old|nearby)\s+"
# A participle after a comma goes too, as in `, published by`.
_GOVERNED = regex.compile(
    rf"(?i)(?:, \w+ed )?\b(?P<word>{'|'.join(sorted(PREPOSITIONS))})\s+(?:{_PHRASE}|{_ADJECTIVE})?$"
)
_DETERMINED = regex.compile(rf"(?i)(?:\b{_DETERMINERS}|['’]s)\s+(?:{_ADJECTIVE})?$|\bthe \w+ $")
_DATE = regex.compile(rf" {YEAR}\b(?![-–/])")
_COMPOUND = regex.compile(r"-(?:\p{Ll}+\b)?")
_LIST = regex.compile(r"\s*(?:,|,?\s*(?P<and>and|&))\s+(?:the\s+)?")
_POSSESSIVE = regex.compile(r"\s?['’]s\b|(?<=s)['’](?=\s)")
_ASIDE = regex.compile(r"(?i)(?<!\s)\s*+[,(:;–—]\s*+(?:the\s+)?$")
_CLOSES = regex.compile(r"\s*(?:[,.;:!?()\[]|$)")
_SENTENCE_START = regex.compile(r"(?:^|[.!?]\s)\s*$")
_ARTICLE = regex.compile(r"(?:\ban?|(?<=^|[.!?] )An?)(?=\s+$)")
_VOWEL_SOUND = regex.compile(r"(?i)(?!uni|us[eu]|eu|one\b)[aeiou]|hour|hono|heir|8|1[18]\b")


class Rewritten(NamedTuple):
    """The new caption, and what became of each name of the old one."""

    text: str
    outcomes: tuple[Outcome, ...]


def hypernymise(caption: Named, labels: Sequence[Entity] = ()) -> Rewritten:
    """Keeps the names that are among `labels`, in the labels' spelling. By default, keeps none."""
    draft, end = _Draft(), 0
    outcomes: list[Outcome] = []
    for group in _lists(caption):
        draft.add(caption.text[end : group[0].start])
        end = group[-1].end
        matches = [label_matching.match(caption.spelling(n), n.type, labels) for n in group]
        if any(matches) or any(name.hypernym for name in group):
            outcomes += _write_list(draft, caption, group, matches)
        else:
            outcome, end = _write_without(draft, caption, group)
            outcomes += [outcome] * len(group)
    draft.add(caption.text[end:])
    text = draft.done + draft.tail
    if caption.names and not regex.search(r"\w", text):
        word = _indefinite(plain_word(caption.names[0].type))
        return Rewritten(word.capitalize(), ("hypernymised", *outcomes[1:]))
    return Rewritten(text.strip(), tuple(outcomes))


class _Draft:
    """The caption so far. Edits reach only `tail`, so a name that was kept stays whole."""

    def __init__(self) -> None:
        self.done = self.tail = ""
        self._cut = self._capital = False

    def add(self, text: str, is_name: bool = False) -> None:
        if self._cut and text:
            text = self._join(text)
        if self._capital and text.strip():
            text, self._capital = text if is_name else text[0].upper() + text[1:], False
        if is_name:
            self.done, self.tail = self.done + self.tail + text, ""
        else:
            self.tail += text

    def cut(self, start: int, capital: bool) -> None:
        """Drops `tail[start:]`. What comes next is fitted to what is left."""
        self.tail, self._cut = self.tail[:start], True
        self._capital = capital and self.starts_sentence()

    def starts_sentence(self) -> bool:
        return bool(_SENTENCE_START.search(self.done + self.tail))

    def _join(self, text: str) -> str:
        for opening, closing in ("()", '""', "“”", "[]"):
            if self.tail.rstrip().endswith(opening) and text.lstrip().startswith(closing):
                self.tail, text = self.tail.rstrip()[:-1], text.lstrip()[1:]
        if self.starts_sentence() or self.tail.endswith("("):
            text = text.lstrip(" ,.;:-–—")
        elif regex.match(r"\s*[,.;:!?)]|$", text):
            self.tail = self.tail.rstrip(" ,;:")
        elif self.tail[-1:].isspace():
            text = text.lstrip()
        elif text[0].isalnum():
            self.tail += " "
        if text.strip():
            self._cut = False
            ending = "n" if _VOWEL_SOUND.match(text) else ""
            self.tail = _ARTICLE.sub(lambda article: article[0][0] + ending, self.tail)
        return text


def _lists(caption: Named) -> Iterator[list[Name]]:
    """Groups the names that share a preposition: `Oslo and Bergen`, `Deer Park, Wisconsin`."""
    group: list[Name] = []
    for name in caption.names:
        if group:
            gap = _LIST.fullmatch(caption.text, group[-1].end, name.start)
            owns = _POSSESSIVE.match(caption.text, name.end)
            within = name.type == "PLACE" and name.role == "head"
            alike = (name.type == group[-1].type or within) and not owns
            if not (gap and (gap["and"] or alike)):
                yield group
                group = []
        group.append(name)
    if group:
        yield group


def _write_list(
    draft: _Draft, caption: Named, group: list[Name], matches: list[Entity | None]
) -> Iterator[Outcome]:
    """Writes names of which some leave words, so the preposition stays."""
    written = False
    for index, (name, label) in enumerate(zip(group, matches, strict=True)):
        word = label.name if label else name.hypernym
        if word is None and name.type == "PERSON" and _is_joined(caption, group):
            word = _indefinite(plain_word(name.type))
        if word:
            if written:
                draft.add(caption.text[group[index - 1].end : name.start])
            if not label:
                own = word.startswith(("a ", "an ", "the "))
                article = regex.search(r"(?i)\b(?:the|an?) $", draft.tail) if own else None
                draft.cut(article.start() if article else len(draft.tail), name.hypernym is None)
            draft.add(word, is_name=bool(label))
            written = True
        yield "kept" if label else "hypernymised" if word else "removed"


def _is_joined(caption: Named, group: list[Name]) -> bool:
    gap = len(group) > 1 and _LIST.fullmatch(caption.text, group[-2].end, group[-1].start)
    return bool(gap and gap["and"])


def _write_without(draft: _Draft, caption: Named, group: list[Name]) -> tuple[Outcome, int]:
    """Replaces or removes names that have no hypernym. Also returns where the caption goes on."""
    first, end, tail = group[0], group[-1].end, draft.tail
    # Restored captions are in lower case.
    capital, person = first.hypernym is None, first.type == "PERSON"
    owner = _POSSESSIVE.match(caption.text, end)
    if group[-1].role == "modifier":
        draft.cut(len(tail), capital)
        # `London-based` means nothing without its first half.
        return "removed", _past(_COMPOUND, caption, end)
    if first.role == "apposition":
        draft.cut(len(tail.rstrip()), capital)
        if owner:
            draft.tail += "'s"
        return "removed", owner.end() if owner else end
    if owner and not person:
        determined = _DETERMINED.search(tail)
        draft.cut(len(tail), capital)
        draft.add("" if determined else "the")
        return "removed", owner.end()
    if not owner and (start := _removable(tail, caption, group)) is not None:
        draft.cut(start, capital)
        return "removed", _past(_DATE, caption, end)

    word = plain_word(first.type)
    if _is_joined(caption, group):
        word = _PLURALS.get(word, f"{word}s")
    elif not _DETERMINED.search(tail):
        word = _indefinite(word)
    draft.cut(len(tail), capital)
    draft.add(word)
    return "hypernymised", end


def _removable(before: str, caption: Named, group: list[Name]) -> int | None:
    """Returns where in `before` the names' phrase starts, if the caption reads well without it."""
    first = group[0]
    if governed := _GOVERNED.search(before):
        needed = _NEED_PERSON if first.type == "PERSON" else _NEED_OBJECT
        previous = "".join(before[: governed.start("word")].lower().split()[-1:])
        stays = governed["word"].lower() in needed or previous in _NEED_PLACE
        return None if stays and first.hypernym is None else governed.start()
    aside = _ASIDE.search(before)
    if aside and _CLOSES.match(caption.text, group[-1].end):
        return aside.start() + (aside[0].index("(") + 1 if "(" in aside[0] else 0)
    if first.hypernym == "":
        return len(regex.sub(r"(?i)(?:\band )?(?:\bthe )?$", "", before, count=1))
    return None


def _past(pattern: regex.Pattern[str], caption: Named, place: int) -> int:
    """Steps over `pattern` if it stands at `place`, but never into a name."""
    limit = min((name.start for name in caption.names if name.start >= place), default=None)
    found = pattern.match(caption.text, place, limit)
    return found.end() if found else place


def _indefinite(noun: str) -> str:
    return f"{'an' if _VOWEL_SOUND.match(noun) else 'a'} {noun}"
