"""One contestant's process: `python -m tools.benchmarks.worker MODULE.FUNCTION ARGUMENTS_AS_JSON`.

The function sets up, and returns the work. Each line on standard input starts a round.
"""

import importlib
import json
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
# Returns how many items it did, and what came of them.
Work = Callable[[], tuple[int, Any]]

CORES = len(os.sched_getaffinity(0))
_ROUND_SECONDS = 1.0


def batched(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def warmed(work: Work, times: int = 2) -> Work:
    """Runs `work` untimed, so that tracing and compiling count for nobody."""
    for _ in range(times):
        work()
    return work


def _peak_bytes() -> int:
    # Its own `ru_maxrss` would start from that of the process that started it.
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    states = (Path(f"/proc/{one}/status").read_text() for one in ("self", *children))
    living = (int(one.partition("VmHWM:")[2].split()[0]) for one in states if "VmHWM:" in one)
    return 1024 * max(*living, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)


def main(job: str, arguments: str) -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Libraries print.
    module, function = job.split(".")
    set_up = getattr(importlib.import_module(f"tools.benchmarks.{module}"), function)
    work = set_up(**json.loads(arguments))
    print("{}", file=replies)
    for _ in sys.stdin:
        items, began = 0, time.perf_counter()
        while (seconds := time.perf_counter() - began) < _ROUND_SECONDS:
            count, output = work()
            items += count
        reply = {"rate": items / seconds, "seconds": seconds, "output": output}
        reply["peak_bytes"] = _peak_bytes()
        print(json.dumps(reply, default=lambda array: array.tolist()), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
