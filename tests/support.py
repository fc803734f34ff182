"""Helpers that several test files share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import tfcap.__main__

ROOT = Path(__file__).parents[1]
FIXTURES = Path(__file__).with_name("fixtures")
# Children import the same tfcap and tools as the tests, in any folder and under Bazel too.
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}


def command_line(*arguments):
    return [sys.executable, "-m", tfcap.__main__.__package__, *map(str, arguments)]


def python(*arguments, **options):
    line = [sys.executable, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, env=ENVIRONMENT, **options)


def run(*arguments, **options):
    """Runs `tfcap ARGUMENTS` in a child process."""
    return python(*command_line(*arguments)[1:], **options)


def tool(name, *arguments):
    """Runs a module of tools/, such as `checks.kills`, in a child process."""
    return python("-m", f"tools.{name}", *arguments)


def weights(run_dir):
    with np.load(Path(run_dir, "weights.npz")) as archive:
        return dict(archive)


def assert_same_weights(first, second):
    first, second = weights(first), weights(second)
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], name)
