"""Rewording a caption without its guesses at gender. The patterns are RE2's."""

import tensorflow as tf

_WORDS = {
    "couple": "bride and groom",
    "person": "man|woman|lady|guy|gentleman|bride|dude",
    "people": "men|women|ladies|guys|gentlemen|brides|males|females",
    "child": "boy|girl|son|daughter|schoolboy|schoolgirl",
    "children": "boys|girls|sons|daughters|schoolboys|schoolgirls",
    "parent": "mother|father|mom|dad",
    "grandparent": "grandmother|grandfather|grandma|grandpa",
    "partner": "wife|husband|girlfriend|boyfriend",
    "sibling": "brother|sister",
    "businessperson": "business(?:wo)?man",
    "businesspeople": "business(?:wo)?men",
    "police officer": "police(?:wo)?man",
    "police officers": "police(?:wo)?men",
    "firefighter": "fireman",
    "firefighters": "firemen",
    "fisher": "fisherman",
    "fishers": "fishermen",
    "server": "waiter|waitress",
    "actor": "actress",
    "themselves": "himself|herself",
    "them": "him",
    "they are": "s?he is",
    "they have": "s?he has",
}
_NO_NOUN = r"[,.!?]|$| (?:a|an|the|and|as|at|by|from|in|is|on|to|while|with)\b"
_RULES = [
    (r"\b([Aa]) (?:fe)?male ([aeiou])", r"\1n \2"),
    (rf"\b(?:fe)?male({_NO_NOUN}| \w+ing\b)", r"person\1"),
    (r"\b(?:fe)?male ", ""),
    *(
        rule
        for new, old in _WORDS.items()
        for rule in (
            (rf"\b(?:{old})\b", new),
            (rf"^(?i:{old})\b", new.capitalize()),
        )
    ),
    (rf"\bher({_NO_NOUN})", r"them\1"),
    (r"\b(?:his|her)\b", "their"),
    (r"\bs?he (\w+(?:ch|sh|ss|x))es\b|\bs?he (\w+)s\b", r"they \1\2"),
    (r"\bs?he\b", "they"),
    (r"\b([Pp]eople) and people\b|\b([Cc]hildren) and children\b", r"\1\2"),
    *(
        (rf"{article} {one} and (?:a )?{one}\b", f"{two} {many}")
        for one, many in (("person", "people"), ("child", "children"))
        for article, two in (("^A", "Two"), (r"\ba", "two"))
    ),
]


def shielded(pieces: tf.Tensor) -> tf.Tensor:
    """Marks text, such as "Iron Man", that `neutral` must leave as it is."""
    return tf.strings.regex_replace(pieces, r"\pL", "\\0\0")


def neutral(texts: tf.Tensor) -> tf.Tensor:
    for pattern, replacement in _RULES:
        texts = tf.strings.regex_replace(texts, pattern, replacement)
    return tf.strings.regex_replace(texts, r"\x00", "")
