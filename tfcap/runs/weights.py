"""The weights that a run stores, tied to the vocabulary that they were trained with."""

import msgspec
import numpy as np

from tfcap.captioning.model import Model
from tfcap.errors import TfcapError
from tfcap.runs import archives
from tfcap.runs.directory import RunDirectory
from tfcap.text.vocabulary import Vocabulary


class _Note(msgspec.Struct):
    whole_vocabulary: str


def named(model: Model) -> archives.Variables:
    """Returns the model's own weights and the backbone's that it tunes, but no pretrained ones."""
    pretrained = set(map(id, model.network.pretrained_weights))
    own = (one for layer in model.layers for one in layer.weights if id(one) not in pretrained)
    tuned = model.backbone.model.trainable_weights if model.backbone else []
    return archives.by_path("model", own) | archives.by_path("backbone", tuned)


def save(model: Model, run: RunDirectory, halved: bool = False) -> None:
    """`halved` stores the matrices that it has learnt in float16."""
    values = {
        name: one.numpy().astype(np.float16) if halved and one.trainable and one.ndim > 1 else one
        for name, one in named(model).items()
    }
    archives.save(run.weights, {**model.tuned, **values}, _Note(model.vocabulary.fingerprint()))


def read(run: RunDirectory, vocabulary: Vocabulary) -> archives.Archive:
    """Returns the run's best weights, if they were trained with this vocabulary."""
    archive = archives.Archive.read(run.weights, _Note)
    if archive.note.whole_vocabulary != vocabulary.fingerprint():
        raise TfcapError(
            f"{run.vocabulary} is not the vocabulary that {run.weights} was trained with. "
            "Restore the files that were written together."
        )
    return archive


def inherit(model: Model, parent: Model) -> None:
    """Takes an earlier stage's weights. Those of new words, brands and heads stay fresh."""
    ours = named(model)
    # A parent may read the memory of its own parent, and has examples of its own.
    memory = archives.by_path("model", parent.memory.weights if parent.memory else ())
    examples = {id(one) for layer in parent.examples.values() for one in layer.weights}
    for name, variable in {**named(parent), **memory}.items():
        if name in ours and id(variable) not in examples:
            value = np.array(ours[name].numpy())
            value[tuple(map(slice, variable.shape))] = variable.numpy()
            ours[name].assign(value)
