"""The apostrophe that stops a spreadsheet from running a CSV cell as a formula."""

import re

# Leading apostrophes count too, so that guarding can always be undone.
_FORMULA = re.compile(r"['\s]*[=+\-@]")


def guard(text: str) -> str:
    """Puts an apostrophe before text that looks like a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """Undoes `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
