"""The slots for a common noun that a model has no word for, and the number that it takes there."""

from collections.abc import Sequence

# "A moth" and "two moths"; "some guacamole" and "scissors", which never change.
THING, STUFF = "COUNT_NOUN", "MASS_NOUN"

# The last of these words before a slot decides its number. With none, it is plural.
SINGULAR = frozenset("a an one another the this each its his her their".split())  # noqa: SIM905
PLURAL = frozenset(
    "two three four five six seven eight nine ten several some many few various multiple "  # noqa: SIM905
    "assorted of with in on".split()
)


def is_plural(before: Sequence[str]) -> bool:
    """Whether a `THING` is plural after these words, which are in lower case."""
    return next((word in PLURAL for word in reversed(before) if word in SINGULAR | PLURAL), True)
