"""Installs spaCy's English model, which the SPO metrics need, into this Python's environment.

    python tools/install_spacy_model.py

Tries `spacy download`, then conda-forge through micromamba, mamba or conda. Exits with status 0
even if both fail, because nothing else in tfcap needs the model.
"""

import importlib
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from tfcap.text.tagger import MODEL, available

_CONDA_PACKAGE = f"spacy-model-{MODEL}=3.8"
_PACKAGES = Path(sysconfig.get_path("purelib"))
_DOWNLOAD_SECONDS = 60
_CONDA_SECONDS = 300


def succeeds(command: list[str], seconds: float) -> bool:
    try:
        subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=True
        )
    except OSError, subprocess.SubprocessError:
        return False
    return True


def from_spacy() -> bool:
    return succeeds([sys.executable, "-m", "spacy", "download", MODEL], _DOWNLOAD_SECONDS)


def from_conda_forge() -> bool:
    for program in filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))):
        with tempfile.TemporaryDirectory(prefix="tfcap-spacy-") as folder:
            prefix = Path(folder, "prefix")
            command = [program, "create", "--yes", "--no-deps", "--prefix", str(prefix)]
            command += ["--override-channels", "-c", "conda-forge", _CONDA_PACKAGE]
            if succeeds(command, _CONDA_SECONDS) and copy_package(prefix):
                return True
    return False


def copy_package(prefix: Path) -> bool:
    """Copies the model out of a conda prefix, wherever in it the program has put it."""
    metadata = next(prefix.rglob(f"{MODEL}-*-info"), None)
    if metadata is None:
        return False
    try:
        for source in (metadata, metadata.with_name(MODEL)):
            shutil.copytree(source, _PACKAGES / source.name, dirs_exist_ok=True)
    except OSError:
        # Half a model would pass for an installed one.
        for name in (metadata.name, MODEL):
            shutil.rmtree(_PACKAGES / name, ignore_errors=True)
        return False
    return True


def main() -> None:
    if available():
        return
    for source, install in (("spaCy", from_spacy), ("conda-forge", from_conda_forge)):
        print(f"Fetching {MODEL} from {source}.", file=sys.stderr)
        if install():
            importlib.invalidate_caches()
            if available():
                print(f"Installed {MODEL}.", file=sys.stderr)
                return
    print(
        f"{MODEL} could not be installed. Everything but the SPO metrics works without it. "
        f"To add it later, run `python -m spacy download {MODEL}`.",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
