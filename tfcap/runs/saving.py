"""Describing a model in a run directory."""

import msgspec

from tfcap.captioning.model import Model
from tfcap.runs.directory import RunDirectory
from tfcap.storage import files


def describe(model: Model, run: RunDirectory) -> None:
    """Writes all but the weights. run.json comes last, and marks the rest as whole."""
    with files.replacing(run.config) as scratch:
        scratch.write_bytes(msgspec.toml.encode(model.config))
    files.write_json(run.vocabulary, model.vocabulary)
    if model.labeller:
        model.labeller.save(run.labeller)
    if model.concepts:
        model.concepts.save(run.concepts)
    files.write_json(run.info, model.info)
