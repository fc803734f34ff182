"""Running the parts of a batch side by side.

Most ops of a search, or of one photo, are over before a second thread has woken. So a job that
only runs a model gives each part of a batch a core, instead of giving each op all of them.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# More would leave a part of a batch too few rows.
COUNT = min(CORES, 8)


def share_cores() -> None:
    """Shares the cores out among the threads. Call it before TensorFlow starts."""
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(CORES // COUNT))


def in_parts[T](
    function: Callable[[slice], T], rows: int, fewest: int = 1, most: int = 0
) -> list[T]:
    """Returns `function` of each part of so many `rows`, in order.

    Each thread gets one part of at least `fewest` rows, or else all take turns at parts of `most`.
    """
    size = most or -(-rows // max(1, min(COUNT, rows // fewest)))
    if size >= rows:
        return [function(slice(0, rows))]
    return list(_pool().map(function, [slice(at, at + size) for at in range(0, rows, size)]))


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(COUNT)
