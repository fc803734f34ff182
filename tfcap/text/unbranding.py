"""Taking a brand that is not in the photo out of its caption."""

from collections.abc import Iterable

import regex

from tfcap.text import mentions

_BRAND = "\0"
_END = r"(?=[,.!?]|$| (?:and|at|by|in|near|next|on|while|with)\b)"
_MARK = r"(?: (?:logos?|branding|brand|labels?))"
_RULES = [
    (rf"{_BRAND}(?:,| and) (?={_BRAND}|\p{{Lu}})", ""),
    (rf"(?<= \p{{Lu}}\S*)(?:,| and) {_BRAND}", ""),
    (rf",? (?:with|featuring|and) (?:the |an? )?{_BRAND}{_MARK}(?: on (?:it|them))?{_END}", ""),
    (rf"(?<=\w),? (?:featuring|by|from|at|in|for|and) {_BRAND}{_END}", ""),
    (rf"(?<=^|\b(?:of|with) ){_BRAND}{_END}", "a product"),
    (rf"{_BRAND}{_END}", "product"),
    (rf"{_BRAND}(?:'s)?[- ]*", "\1"),
    (r"\b([Aa])n? \x01(?=[aeiou])", r"\1n "),
    (r"\b([Aa])n? (?:\x01|(?=product\b))", r"\1 "),
    ("\1", ""),
]


def without(caption: str, brands: Iterable[str]) -> str:
    """Returns "A bike." for "A Yamaha bike." and for "A bike, with the Yamaha logo." too."""
    parts = list(mentions.split(caption, list(brands)))
    if len(parts) == 1:
        return caption
    text = "".join(part if isinstance(part, str) else _BRAND for part in parts)
    for pattern, replacement in _RULES:
        text = regex.sub(pattern, replacement, text)
    return text if parts[0] else text[:1].upper() + text[1:]
