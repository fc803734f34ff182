"""Reads a config from a preset or a TOML file, with `--set` overrides."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from tfcap import limits, plugins
from tfcap.config import Config
from tfcap.errors import TfcapError, suggest
from tfcap.storage.files import Location
from tfcap.tables.text import placed, read_text

PRESETS = {path.stem: path for path in sorted(Path(__file__).parents[1].glob("presets/*.toml"))}

Tree = dict[str, Any]


def read_stored_config(path: Location) -> Config:
    """Returns a run's own config, which names every setting and may lie in a remote store."""
    try:
        return _convert(tomllib.loads(path.read_bytes().decode("utf-8-sig")), str(path))
    except (FileNotFoundError, ValueError) as error:
        raise TfcapError(f"{path} is missing or damaged ({error}). Restore it.") from None


def read_config(source: str | Path, overrides: Sequence[str] = ()) -> Config:
    """Returns the preset or file `source`, on top of what it `extends`, under `key=value`s."""
    tree = _read(str(source), Path(), ())
    for override in overrides:
        tree = _merge(tree, _parse_override(override))
    # Checked together, since a scale's two ends come as two overrides.
    return _convert(tree, "--set")


def differences(old: Config, new: Config) -> list[str]:
    """Returns `key: old, now new` for each setting that differs."""
    before, after = _flat(old), _flat(new)
    return [
        f"{key} was {before.get(key)} and is now {after.get(key)}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def _read(source: str, folder: Path, children: tuple[Path, ...]) -> Tree:
    path = PRESETS.get(source, folder / source)
    if not path.is_file():
        raise TfcapError(f"'{path}' is no config file and no preset. {suggest(source, PRESETS)}")
    if path.resolve() in children:
        raise TfcapError(f"{path} extends itself. Remove one of the `extends` lines.")
    try:
        tree = tomllib.loads(read_text(path, limits.LIST_FILE))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise TfcapError(f"{path} is not valid TOML: {error}.") from None
    parent = tree.pop("extends", None)
    if parent is not None:
        tree = _merge(_read(str(parent), path.parent, (*children, path.resolve())), tree)
    _convert(tree, str(path))
    return tree


def _parse_override(override: str) -> Tree:
    key, equals, text = override.partition("=")
    if not equals:
        raise TfcapError(f"--set={override} has no value. Write it as --set=train.epochs=5.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:  # The shell has taken the quotes off a word.
        value = {"True": True, "False": False}.get(text.strip(), text.strip())
    for name in reversed(key.strip().split(".")):
        value = {name: value}
    return value


def _merge(base: Tree, changes: Tree) -> Tree:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged


def _convert(tree: Tree, origin: str) -> Config:
    try:
        config = msgspec.convert(tree, Config)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        place = place.rstrip("`")
        if unknown := re.fullmatch("Object contains unknown field `(.*)`", problem):
            key = f"{place}.{unknown[1]}".lstrip(".")
            known = list(_flat(Config()))
            # A known name in the wrong table is a likelier mistake than a misspelling.
            near = [name for name in known if name.endswith(f".{unknown[1]}")] or known
            raise TfcapError(f"{origin}: unknown key '{key}'. {suggest(key, near)}") from None
        raise TfcapError(
            f"{origin}: '{place}' has a wrong value. {problem}. See docs/configuration.md."
        ) from None
    with placed(origin):
        plugins.ARCHITECTURES.require(config.model.architecture)
        plugins.BACKBONES.require(config.backbone.name or "siglip")
    return config


def _flat(config: Config) -> dict[str, Any]:
    def leaves(tree: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in tree.items():
            if isinstance(value, dict) and value:
                yield from leaves(value, f"{prefix}{key}.")
            else:
                yield f"{prefix}{key}", value

    return dict(leaves(msgspec.to_builtins(config), ""))
