"""Whole processes, from start to exit, as a person waits for them."""

import os
import subprocess
import sys
import tempfile

from tools.benchmarks.worker import Work


def python(arguments: list[str], items: int = 1, status: int = 0) -> Work:
    def work() -> tuple[int, None]:
        ended = subprocess.run([sys.executable, *arguments], stdin=subprocess.DEVNULL, check=False)
        if ended.returncode != status:
            raise RuntimeError(f"{arguments} ended with status {ended.returncode}.")
        return items, None

    return work


def uncached(arguments: list[str]) -> Work:
    def work() -> tuple[int, None]:
        with tempfile.TemporaryDirectory() as os.environ["TFCAP_CACHE"]:
            return python(arguments)()

    return work
