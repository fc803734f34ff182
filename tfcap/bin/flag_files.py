"""Reads `--flagfile`. absl would use the locale's encoding, and keep a byte-order mark."""

from collections.abc import Iterable
from pathlib import Path

from tfcap import limits
from tfcap.errors import TfcapError
from tfcap.tables.text import numbered_lines


def expand(arguments: Iterable[str], parents: tuple[Path, ...] = ()) -> list[str]:
    """Puts each file's lines in place of its `--flagfile`, by absl's rules."""
    expanded = []
    rest = iter(arguments)
    for argument in rest:
        flag, equals, value = argument.partition("=")
        if argument == "--":
            expanded += [argument, *rest]
        elif flag not in ("--flagfile", "-flagfile"):
            expanded.append(argument)
        elif name := (value if equals else next(rest, "")).strip():
            expanded += _read(Path(name).expanduser(), parents)
        elif not equals:
            raise TfcapError("--flagfile names no file. Write it as --flagfile=FILE.")
    return expanded


def _read(path: Path, parents: tuple[Path, ...]) -> list[str]:
    if path.resolve() in parents:
        raise TfcapError(f"{path} includes itself. Remove one of the --flagfile lines.")
    lines = (line for _, line in numbered_lines(path, limits.LIST_FILE))
    flags = (line for line in lines if not line.startswith(("#", "//")))
    return expand(flags, (*parents, path.resolve()))
