"""Runs the Java programs that pycocoevalcap ships.

Its own wrappers are not used: they wait for ever on a stuck child, inherit the locale, write
inside the installed package and start a download.
"""

import importlib.util
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tfcap.metrics.metric import MetricUnavailable

# The programs print and parse numbers in the default locale, and read text in its encoding.
_NEUTRAL = ("-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8")


def find_jar(metric: str, name: str) -> Path:
    """Returns a file of the installed pycocoevalcap, without importing it."""
    spec = importlib.util.find_spec("pycocoevalcap")
    for folder in (spec and spec.submodule_search_locations) or ():
        if (jar := Path(folder, name)).is_file():
            return jar
    raise MetricUnavailable(
        f"{metric} was left out: it needs pycocoevalcap's {name}. Run `pip install pycocoevalcap`."
    )


def run_java(
    metric: str, arguments: Sequence[str | Path], *, timeout: float, text: str = ""
) -> subprocess.CompletedProcess[str]:
    """Runs Java to its end with `text` as input, or stops it after `timeout` seconds."""
    java = shutil.which("java")
    if java is None:
        raise MetricUnavailable(
            f"{metric} was left out: there is no `java` on the PATH. Install a Java runtime; "
            "Java 11 suits both METEOR and SPICE."
        )
    try:
        done = subprocess.run(
            [java, *_NEUTRAL, *map(str, arguments)],
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise MetricUnavailable(
            f"{metric} was left out: Java was stopped after {timeout:.0f} s without an answer. "
            "Try again with more memory and processor time free."
        ) from None
    except OSError as error:
        raise MetricUnavailable(
            f"{metric} was left out: {java} did not start ({error.strerror}). Reinstall Java."
        ) from None
    if done.returncode:
        raise MetricUnavailable(
            f"{metric} was left out: Java ended with status {done.returncode} "
            f"({_error_line(done.stderr + done.stdout)}). "
            "Check that `java -version` works and that enough memory is free."
        )
    return done


def java_version(metric: str) -> int | None:
    """Returns the major version (8 for `1.8.0`), or None if Java does not say."""
    result = run_java(metric, ["-version"], timeout=60)
    found = re.search(r'version "(?:1\.)?(\d+)', result.stderr + result.stdout)
    return int(found[1]) if found else None


def _error_line(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["no message"]
    return next((line for line in lines if "Exception" in line or "Error" in line), lines[-1])[:200]
