"""Measures how many names come back into captions that were hypernymised on purpose.

    python -m tools.checks.restoring --captions=DATA/text/wikipedia_titles.csv [--show=20]

Each caption is rewritten at random in the manner of Conceptual Captions, and then restored with
the original as its alt text. spaCy's names are the truth, so its own errors are not counted.
"""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import regex
from absl import flags

from tfcap.bin import command
from tfcap.metrics.significance import bootstrap_totals, interval
from tfcap.tables.reading import read_table
from tfcap.text import tagger
from tfcap.text.names import FUNCTION_WORDS, PREPOSITIONS, Named, find_names
from tfcap.text.restoring import restore

_CAPTIONS = flags.DEFINE_string("captions", None, "A table with captions.", required=True)
_SHOW = flags.DEFINE_integer("show", 0, "Prints this many captions that went wrong.")

# Restoring knows none of these words.
_HYPERNYMS = {
    "PERSON": "person, actor, politician, football player, hard rock artist, film director",
    "PLACE": "a city, city, the country, tourist attraction, us state, a body",
    "ORGANIZATION": "organization, sports team, a company, educational institution campus",
    "EVENT": "event, festival, military conflict, awards",
    "BRAND": "product, automobile model, consumer product, brand",
    "WORK": "film, book, historical drama film, artwork",
    "LAW": "law, the treaty",
}
_DATE = regex.compile(
    r"(?i)\s*\([^()]*\)|,?\s*\b(?:(?:in|on|from|circa|c\.) )?(?:\d\d? )?"
    r"(?:(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)\w* (?:\d\d?,? )?)?\d{4}s?\b"
)
_LEAD = regex.compile(rf"(?i)(?:\b(?:{'|'.join(sorted(PREPOSITIONS))})|,) (?:the )?$")
_TITLE = regex.compile(r"(?:\b\p{Lu}\w+ )+$")
_TOKEN = regex.compile(r"['’]s\b|\w+|\S")
_SHARES = {
    "Replaced names recovered": ("replaced_right", "replaced"),
    "Removed names recovered": ("removed_right", "removed"),
    "All names recovered": ("right", "names"),
    "Restorations that are wrong": ("wrong", "restorations"),
    "Captions with every name right and none wrong": ("whole", "captions"),
    "Captions given names from another caption's alt text": ("misled", "captions"),
}

# A name, with the number of content words before its hypernym and in it.
_Place = tuple[str, int, int]


def corrupt(original: Named, chance: random.Random) -> tuple[str, list[_Place]]:
    """Returns the hypernymised caption, and where each name belongs."""
    text, end, places = "", 0, []
    for name in original.names:
        before, end = _thin(original.text[end : name.start], chance), name.end
        spelling, hypernym = original.spelling(name), ""
        if _LEAD.search(before) and name.role == "head" and chance.random() < 0.35:
            before = _LEAD.sub("", before)
        elif name.role == "head" or chance.random() < 0.5:
            hypernym = chance.choice(_HYPERNYMS[name.type].split(", "))
            if name.type != "PERSON" and " " in spelling and chance.random() < 0.3:
                hypernym = spelling.split()[-1]
            if name.role == "apposition":
                before = _TITLE.sub("", before)
            if hypernym.startswith(("a ", "the ")) or chance.random() < 0.5:
                before = regex.sub(r"(?i)\b(?:the|an?) $", "", before)
        text += f" {before}"
        places.append((spelling, _count(text), _count(hypernym)))
        text += f" {hypernym}"
    text += " " + _thin(original.text[end:], chance)
    return " ".join(_TOKEN.findall(text.lower())), places


def _thin(text: str, chance: random.Random) -> str:
    """Drops dates and brackets, and half of the numbers and of what can only be adjectives."""

    def thinned(found: regex.Match[str]) -> str:
        word = found[0].strip().lower()
        adjective = tagger.can_be(word, "adj") and not tagger.can_be(word, "noun")
        modifier = (adjective or word.isdigit()) and word not in FUNCTION_WORDS
        return "" if modifier and chance.random() < 0.5 else found[0]

    return regex.sub(r"\w+ ", thinned, _DATE.sub("", text))


def _count(text: str) -> int:
    return sum(word not in FUNCTION_WORDS for word in regex.findall(r"\w+", text.lower()))


def _places(restored: Named) -> list[_Place]:
    places, words, end = [], 0, 0
    for name in restored.names:
        words += _count(restored.text[end : name.start])
        spelling, end = restored.spelling(name), name.end
        length = _count(spelling if name.hypernym is None else name.hypernym)
        places.append((spelling, words, length))
        words += length
    return places


def measure(originals: Sequence[Named], show: int = 0) -> list[dict[str, int]]:
    """Returns counts for each caption that has a name."""
    rows = []
    originals = [one for one in originals if one.names]
    for number, original in enumerate(originals):
        caption, truth = corrupt(original, random.Random(original.text))
        restored = restore(caption, original) or Named(caption)
        right = list((Counter(truth) & Counter(_places(restored))).elements())
        row = {"captions": 1, "names": len(truth), "right": len(right)}
        for kind, places in (("", truth), ("_right", right)):
            row[f"replaced{kind}"] = sum(length > 0 for *_, length in places)
            row[f"removed{kind}"] = len(places) - row[f"replaced{kind}"]
        row |= {"restorations": len(restored.names), "wrong": len(restored.names) - len(right)}
        unrelated = restore(caption, originals[number - 1])
        row["misled"] = bool(unrelated and unrelated.names)
        rows.append(row | {"whole": len(right) == len(truth)})
        if show and len(right) < len(truth):
            show -= 1
            print(original.text, caption, restored.text, sep="\n  ")
    return rows


def report(rows: Sequence[dict[str, int]]) -> None:
    for title, keys in _SHARES.items():
        counts = np.array([[row[key] for key in keys] for row in rows], np.float64)
        part, whole = counts.sum(axis=0)
        # Captions are resampled, because the names of one caption fail together.
        totals = bootstrap_totals(counts, resamples=1000, seed=0)
        if whole and (bounds := interval(totals[:, 0] / np.maximum(totals[:, 1], 1))):
            print(
                f"{title}: {part / whole:.1%} of {whole:,.0f} "
                f"(95% interval {bounds.low:.1%} to {bounds.high:.1%})"
            )


def main(_: list[str]) -> None:
    table = read_table(Path(_CAPTIONS.value), ["caption"])
    captions = dict.fromkeys(row.text("caption") for row in table.rows)
    report(measure(list(find_names(captions)), _SHOW.value))


if __name__ == "__main__":
    command.run(main)
