"""The Makefile's environment, and the device that is named. Scripts stand in for the programs."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
import tensorflow as tf

from tests import support
from tfcap.compute import runtime

needs_make = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")

# Like the real one, its `venv` leaves an interpreter that is there already.
PYTHON = """case "$1 $2" in
  "-c "*) exec {real} -S -c "import sys; sys.version_info = (3, {minor}, 0)
sys.modules['pip'] = sys
$2";;
  "--version ") echo Python 3.{minor}.0;;
  "-m venv") [ "$3" = --clear ] && rm -rf .venv; mkdir -p .venv/bin
    [ -e .venv/bin/python ] || cp "$0" .venv/bin/python;;
  "-m pip") [ {minor} -eq 14 ];;
esac
"""


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}")
    path.chmod(0o755)


def python(path, minor):
    program(path, PYTHON.format(real=shlex.quote(sys.executable), minor=minor))


def make(folder, minor):
    for name in ("Makefile", ".python-version"):
        shutil.copy(support.ROOT / name, folder)
    for name in ("setup.cfg", "constraints.txt"):
        (folder / name).touch()
    python(folder / "python", minor)
    line = ["make", ".venv/ready", "PYTHON=./python"]
    environment = {"PATH": os.environ["PATH"]}  # Without the flags of a make that runs the tests.
    return subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True)


@needs_make
@pytest.mark.parametrize("minor", [13, 15])
def test_another_python_is_refused_before_anything_is_made(tmp_path, minor):
    done = make(tmp_path, minor)
    assert done.returncode and f"3.14, and ./python is Python 3.{minor}.0" in done.stderr
    assert not (tmp_path / ".venv").exists()


@needs_make
@pytest.mark.parametrize(("before", "kept"), [(15, False), (14, True)])
def test_only_an_unusable_environment_is_cleared(tmp_path, before, kept):
    python(tmp_path / ".venv/bin/python", before)
    (tmp_path / ".venv/package").touch()
    assert make(tmp_path, 14).returncode == 0 and (tmp_path / ".venv/ready").exists()
    assert (tmp_path / ".venv/package").exists() == kept


@pytest.mark.parametrize(
    ("gpus", "driver", "visible", "expected"),
    [
        (0, None, None, "the CPU"),
        (0, "No devices were found", None, "the CPU"),
        (0, "GPU 0: Tesla T4", "-1", "the CPU"),
        (0, "GPU 0: Tesla T4", None, "the CPU, as TensorFlow cannot use this machine's NVIDIA GPU"),
        (1, "GPU 0: Tesla T4", None, "the GPU"),
        (2, None, None, "2 GPUs"),
    ],
)
def test_the_device_is_named(tmp_path, monkeypatch, gpus, driver, visible, expected):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    if driver:
        program(tmp_path / "nvidia-smi", f"echo '{driver}'")
    for name in ("get_visible_devices", "list_physical_devices"):
        monkeypatch.setattr(tf.config, name, lambda _: ["GPU"] * gpus)
    phrase, _, cure = runtime.device().partition(" (")
    assert phrase == expected and ("and-cuda" in cure) == ("NVIDIA" in expected)
