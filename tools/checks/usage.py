"""What a `tfcap` command takes of the machine."""

import os
import sys

from tfcap.errors import TfcapError

# The unit of `ru_maxrss`.
_BYTES = 1 if sys.platform == "darwin" else 1024


def measure(arguments: list[str]) -> tuple[float, float]:
    """Returns the command's peak resident megabytes and its CPU seconds."""
    child = os.posix_spawn(sys.executable, [sys.executable, "-m", "tfcap", *arguments], os.environ)
    _, status, usage = os.wait4(child, 0)
    if status:
        raise TfcapError(f"`tfcap {arguments[0]}` failed, as it says above.")
    return usage.ru_maxrss * _BYTES / 1e6, usage.ru_utime + usage.ru_stime
