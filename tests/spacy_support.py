"""Helpers for the tests that use spaCy."""

import os

import pytest

from tfcap.schema.example import Triple
from tfcap.text import tagger
from tfcap.text.triples import available

# In CI a missing model must fail these tests, or they would pass unseen for ever.
needs_model = pytest.mark.skipif(
    not available() and os.environ.get("CI") != "true", reason="needs spaCy's en_core_web_sm"
)


def triple(text):
    """`dog - bed` has no predicate."""
    return Triple(*("" if part == "-" else part for part in text.split()))


def hide_model(monkeypatch):
    monkeypatch.setattr(tagger, "MODEL", "an_absent_model")
    monkeypatch.setattr(tagger, "load", tagger.load.__wrapped__)


def count_parses(monkeypatch):
    """Returns a list that gains each sentence that reaches the tagger."""
    seen, tag = [], tagger.tag

    def counting(sentences):
        sentences = list(sentences)
        seen.extend(sentences)
        return tag(sentences)

    monkeypatch.setattr(tagger, "tag", counting)
    return seen
