"""Splitting captions and labels into words.

The patterns mean the same to `regex` and to RE2, so the graph splits a label by these very rules.
Quotes, brackets and full stops are no tokens: a decoder cannot be trusted to close them.
"""

import unicodedata

import regex

_LETTER = "[\\pL\\pN\\pM\\p{Sc}\\p{Sm}_%‰°#@\u200c\u200d]"
_PART = rf"(?:\pN(?:[.,:]\pN)*|{_LETTER})"  # 2.5  1,000  10:30
_TOKEN = "|".join(
    (
        r"'[sS] ",
        # -5°C  .22  U.S, and then t-shirt  AT&T  isn't  4×4  10–20
        rf"(?:(?:-\p{{Sc}}?|(?:^| )\.)\pN(?:[.,:]\pN)*|\pL(?:\.\pL)+|{_PART})"
        rf"(?:[-–&/'*]?{_PART})*",
        "\\p{So}(?:[\\pM\\p{Sk}]|\u200d\\p{So})*",  # ® and emoji
        "[,;:&]",
    )
)

# Each pattern with its replacement. After the last, spaces alone part the tokens.
REWRITES = (
    ("’", "'"),
    ("[\ufffc\ufffd]|</?(\\pL+)>", r" \1 "),
    (r"('[sS])([^\pL\pN]|$)", r" \1 \2"),  # "dog's" and Flickr8k's "dog 's" alike
    (f"(?s)({_TOKEN})|.", r"\1 "),
)
# These are written with no space before them.
JOINS_PREVIOUS = ("'s", ",", ";", ":", "®", "™")

_COMPILED = [(regex.compile(pattern), replacement) for pattern, replacement in REWRITES]
_WITHOUT_SYMBOLS = regex.compile(
    r"""
      '[sS]\b
    | \p{Sc}?\d+(?:[.,:]\d+)+%?
    | [\p{Sc}\#@]?\w+(?:(?:[-&/]|'(?![sS]\b)|(?<=\b\w)\.(?=\w\b))\w+)*[%+]?
    | [,;:&]
    """,
    regex.VERBOSE,
)


def split(text: str, symbols: bool = True) -> list[str]:
    """Returns the tokens in their own case. Older vocabularies were made without `symbols`."""
    text = unicodedata.normalize("NFC", text)
    if not symbols:
        return _WITHOUT_SYMBOLS.findall(text.replace("’", "'"))
    *first, (token, _) = _COMPILED
    for pattern, replacement in first:
        text = pattern.sub(replacement, text)
    return " ".join(token.findall(text)).split()
