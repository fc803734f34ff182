"""Finding a pretrained model's files: in a folder, or on Hugging Face as `NAME[@REVISION]`."""

import contextlib
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

from tfcap.errors import TfcapError
from tfcap.schema.backbones import PINNED_COMMITS

CONFIG, WEIGHTS, TOKENIZER = "config.json", "model.safetensors", "spiece.model"


def exact(source: str) -> str:
    """Spells `source` so that it means the same files at any time, in any working directory.

    It needs no network, so a name that is neither pinned nor downloaded stays as it is.
    """
    if Path(source).is_dir():
        return str(Path(source).resolve())
    name, revision = _split(source)
    with contextlib.suppress(ValueError):  # `locate` explains what is no name.
        if config := _cached(name, revision, CONFIG):
            revision = config.parent.name
    return f"{name}@{revision}" if revision else source


def locate(source: str, file: str, flag: str = "backbone_weights") -> Path:
    """Returns one of the model's files. What is downloaded already needs no network.

    `flag` is the one that a message advises.
    """
    folder, needed = Path(source), ", ".join(dict.fromkeys((CONFIG, WEIGHTS, file)))
    if folder.is_dir():
        if not (folder / file).is_file():
            raise TfcapError(f"{folder} has no {file}. A weights folder holds {needed}.")
        return folder / file
    if folder.is_absolute() or source.startswith("."):
        raise TfcapError(f"The weights are not at {source}. Give their folder with --{flag}.")
    name, revision = _split(source)
    try:
        return _cached(name, revision, file) or _download(name, revision, file)
    except Exception as error:  # The hub's client raises its HTTP library's errors, which vary.
        cause = next(iter(str(error).splitlines()), type(error).__name__)
        raise TfcapError(
            f"'{source}' is no folder, and its {file} could not be downloaded from Hugging Face "
            f"({cause}). Check the name and the connection, or give --{flag} a folder "
            f"with {needed}."
        ) from None


def _split(source: str) -> tuple[str, str | None]:
    name, _, revision = source.partition("@")
    return name, revision or PINNED_COMMITS.get(name)


def _cached(name: str, revision: str | None, file: str) -> Path | None:
    path = huggingface_hub.try_to_load_from_cache(name, file, revision=revision)
    return Path(path) if isinstance(path, str) else None


def _download(name: str, revision: str | None, file: str) -> Path:
    """Fetches all the model's files from one commit, and returns `file`."""

    def fetch(one: str, revision: str | None) -> Path:
        cached = _cached(name, revision, one)
        return cached or Path(huggingface_hub.hf_hub_download(name, one, revision=revision))

    # The cache names each snapshot's folder by its commit.
    commit = fetch(CONFIG, revision).parent.name
    # Only a model with a text tower has one, and mirrors differ in how they say so.
    with contextlib.suppress(errors.EntryNotFoundError, errors.HfHubHTTPError):
        fetch(TOKENIZER, commit)
    # The weights come last, so that a stopped download does not pass for a whole one.
    fetch(WEIGHTS, commit)
    return fetch(file, commit)
