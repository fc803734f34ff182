"""METEOR and SPICE. A script stands in for Java wherever Java has to misbehave."""

import shlex
import shutil
import sys
import time
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tfcap.metrics.corpus import Corpus
from tfcap.metrics.meteor import Meteor
from tfcap.metrics.scoring import score_captions

PREDICTIONS = ["a dog runs", "two cats sleeping on a couch", "", "a café in zürich", "a bus"]
REFERENCES = [
    ["a dog runs", "a puppy is running"],
    ["two cats sleep on the sofa", "a pair of kittens"],
    ["a man on a horse"],
    ["people outside a café", ""],
    ["many people wait for a red bus"],
]
CORENLP = ["spice/lib/stanford-corenlp-3.6.0.jar", "spice/lib/stanford-corenlp-3.6.0-models.jar"]


@pytest.fixture
def fake_java(tmp_path, monkeypatch):
    """Empties the PATH, and returns a function that puts a `java` written in Python on it."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(code="", version="11.0.2"):
        # The first line of a script cannot name an interpreter whose path has a space.
        (tmp_path / "java").write_text(
            f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$0.py" "$@"'
        )
        (tmp_path / "java.py").write_text(
            "import json, sys, time\n"
            f"if '-version' in sys.argv: print('openjdk version \"{version}\"'); sys.exit()\n{code}"
        )
        (tmp_path / "java").chmod(0o755)

    return install


@pytest.fixture
def fake_package(tmp_path, monkeypatch):
    """Returns a function that replaces pycocoevalcap by a folder with the named files."""

    def install(*names):
        for name in ("meteor/meteor-1.5.jar", "spice/spice-1.0.jar", *names):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        spec = ModuleSpec("pycocoevalcap", None, is_package=True)
        spec.submodule_search_locations = [str(tmp_path)]
        monkeypatch.setitem(sys.modules, "pycocoevalcap", SimpleNamespace(__spec__=spec))

    return install


def notes_when_left_out(**options):
    scores = score_captions(PREDICTIONS[:2], REFERENCES[:2], **options)
    assert scores.values == score_captions(PREDICTIONS[:2], REFERENCES[:2]).values
    return scores.notes


@pytest.mark.skipif(not shutil.which("java"), reason="Java is not installed")
def test_meteor_equals_pycocoevalcap_despite_locale_separators_and_path(tmp_path, monkeypatch):
    module = pytest.importorskip("pycocoevalcap.meteor.meteor")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Dfile.encoding=UTF-8")
    # This one loads its paraphrases while ours runs.
    oracle = module.Meteor()

    moved = shutil.copytree(Path(module.__file__).parent, tmp_path / "my env 100% #1")
    monkeypatch.setattr("tfcap.metrics.meteor.find_jar", lambda *_: moved / "meteor-1.5.jar")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Dfile.encoding=US-ASCII")
    corpus = Corpus(
        [caption.replace(" ", "\r\u2028") for caption in PREDICTIONS],
        [[caption.replace(" ", " ||| ") for caption in group] for group in REFERENCES],
    )
    statistics = Meteor().statistics(corpus)
    actual = Meteor().aggregate(np.vstack([statistics.sum(axis=0), statistics]))["meteor"]

    whole, each = oracle.compute_score(
        dict(enumerate(REFERENCES)), {i: [caption] for i, caption in enumerate(PREDICTIONS)}
    )
    np.testing.assert_allclose(actual, [whole, *each], rtol=0, atol=1e-9)


def test_without_java_the_other_scores_still_come(fake_java, fake_package):
    fake_package()
    meteor, spice = notes_when_left_out(meteor=True, spice=True)
    assert meteor.startswith("METEOR") and "Install a Java runtime" in meteor
    assert spice.startswith("SPICE") and "Install a Java runtime" in spice


def test_without_the_package_the_note_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycocoevalcap", None)
    notes = notes_when_left_out(meteor=True, spice=True)
    assert ["pip install pycocoevalcap" in note for note in notes] == [True, True]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("sys.exit('java.lang.OutOfMemoryError\\n at Main')", "OutOfMemoryError"),
        ("print('1.0 ' * 23)", "1 of 2 images"),
    ],
)
def test_a_failing_java_becomes_a_note(fake_java, fake_package, code, expected):
    fake_package()
    fake_java(code)
    (note,) = notes_when_left_out(meteor=True)
    assert expected in note


def test_a_stuck_java_is_stopped(fake_java, fake_package):
    fake_package()
    fake_java("time.sleep(60)")
    start = time.monotonic()
    (note,) = notes_when_left_out(extra=[Meteor(timeout=0.3)])
    assert "without an answer" in note
    assert time.monotonic() - start < 30


@pytest.mark.parametrize(("version", "too_new"), [("1.8.0_392", False), ("17.0.9", True)])
def test_spice_names_every_obstacle(fake_java, fake_package, version, too_new):
    fake_package()
    fake_java(version=version)
    (note,) = notes_when_left_out(spice=True)
    assert "python -m pycocoevalcap.spice.get_stanford_models" in note
    assert ("too new" in note) == too_new


def test_spice_is_the_mean_of_what_java_says_of_the_tokens(fake_java, fake_package):
    fake_package(*CORENLP)
    fake_java(
        "items = json.load(open(sys.argv[sys.argv.index('-jar') + 2]))\n"
        "rows = [{'image_id': item['image_id'], 'scores': {'All': {'f': len(item['test']) / 100}}}"
        " for item in reversed(items)]\n"
        "json.dump(rows, open(sys.argv[sys.argv.index('-out') + 1], 'w'))"
    )
    scores = score_captions(["A dog.", "a big cat"], REFERENCES[:2], spice=True)
    assert scores.spice == pytest.approx(0.07)
    assert scores.intervals["spice"] == pytest.approx((0.05, 0.09))


def test_spice_without_an_answer_becomes_a_note(fake_java, fake_package):
    fake_package(*CORENLP)
    fake_java()
    (note,) = notes_when_left_out(spice=True)
    assert "did not give a score" in note
