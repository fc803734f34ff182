"""The one exception that stands for a user's mistake."""

import difflib
from collections.abc import Iterable, Sequence


class TfcapError(Exception):
    """A job cannot be done. The message names the cause and the cure, and needs no traceback."""


def some(items: Sequence[object], most: int = 5) -> str:
    """Lists the first few items for a message: `a, b and 12 more`."""
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """Returns a sentence that offers the nearest choice, or else all of them."""
    choices = list(choices)
    nearest = difflib.get_close_matches(wrong, choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(choices)}."
