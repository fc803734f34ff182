"""Progress bars with the time left, on standard error."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

import tqdm

_log = logging.getLogger(__name__)


def bar(
    items: Iterable[Any] | None, label: str, unit: str, total: int | None = None, done: int = 0
) -> tqdm.tqdm:
    """Returns a bar that shows where tfcap logs at INFO level, as the commands do."""
    terminal = sys.stderr.isatty()
    return tqdm.tqdm(
        items,
        label,
        total,
        unit=unit,
        initial=done,
        leave=False,
        delay=1,
        smoothing=0.05,
        mininterval=0.2 if terminal else 15,  # A log file keeps every update.
        maxinterval=60,
        disable=not _log.isEnabledFor(logging.INFO),
    )
