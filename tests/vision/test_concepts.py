import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from tfcap.vision import prompts
from tfcap.vision.concepts import Concept, ConceptLabeller, Word

MOTH, INSECT = Word("moth", "moths", True, True), Word("insect", "insects", True, True, True)
CHAINS = {
    "luna": (Word("luna moth", "luna moths", True, False), MOTH, INSECT),
    "tiger": (Word("tiger moth", "tiger moths", True, False), MOTH, INSECT),
    "bee": (Word("bee", "bees", True, True), INSECT),
    "dip": (Word("guacamole", "guacamole", False, False),),
    "portrait": (),
}


def build(monkeypatch, chains, priors=None):
    """Each concept has an axis of its own, and a last axis belongs to none."""
    axes = np.eye(len(chains), len(chains) + 1, dtype=np.float16)
    monkeypatch.setattr(prompts, "embed", lambda *_: prompts.Prompts(axes, 1.0, 0.0))
    concepts = [Concept(name, (priors or {}).get(name, 0.0), chains[name]) for name in chains]
    return dataclasses.replace(
        ConceptLabeller.pretrained(concepts), temperature=0.01, threshold=0.45
    )


def picture(*chances):
    """A vector, not of unit length, whose softmax over the concepts is `chances`."""
    cosines = 0.01 * np.log(chances) + 0.05
    return tf.constant([[*cosines, np.sqrt(1 - cosines @ cosines)]], tf.float32) * 3


def texts(tensor):
    return [text.decode() for text in tensor.numpy()]


@pytest.mark.parametrize(
    ("chances", "word", "share", "everyday"),
    [
        ((0.7, 0.1, 0.15, 0.03, 0.02), "luna moth", 0.7, "moth"),
        ((0.3, 0.25, 0.4, 0.03, 0.02), "moth", 0.55, "moth"),
        ((0.2, 0.1, 0.3, 0.05, 0.35), "insect", 0.6, "insect"),
        ((0.02, 0.02, 0.1, 0.8, 0.06), "guacamole", 0.8, ""),
        ((0.02, 0.02, 0.02, 0.04, 0.9), "", 0.0, ""),
    ],
)
def test_it_writes_the_most_specific_likely_word(monkeypatch, chances, word, share, everyday):
    named = build(monkeypatch, CHAINS)(picture(*chances))
    assert texts(named.word) == [word]
    assert float(named.share[0]) == pytest.approx(share, abs=1e-4)
    assert float(named.cosine[0]) == pytest.approx(0.05 + 0.01 * np.log(max(chances)), abs=1e-6)
    assert texts(named.everyday) == [everyday]
    assert bool(named.personal[0]) == (word not in ("", "guacamole"))  # As "insect" is.


def test_the_words_of_unlikely_concepts_are_not_related(monkeypatch):
    related = texts(build(monkeypatch, CHAINS)(picture(0.02, 0.02, 0.1, 0.8, 0.06)).related[0])
    assert set(related) == {"", "guacamole", "bee", "bees", "insect", "insects"}


def test_a_prior_multiplies_the_odds(monkeypatch):
    named = build(monkeypatch, CHAINS, {"bee": np.log(6)})(picture(*[0.2] * 5))
    assert texts(named.word) == ["bee"]
    assert float(named.share[0]) == pytest.approx(0.6, abs=1e-4)


def test_a_loaded_labeller_gives_each_picture_its_forms(monkeypatch, tmp_path):
    build(monkeypatch, CHAINS).save(tmp_path / "concepts.npz")
    labeller = ConceptLabeller.load(tmp_path / "concepts.npz")
    named = labeller(tf.concat([picture(9, 1, 1, 1, 1), picture(1, 1, 1, 9, 1)], 0))
    assert (labeller.threshold, labeller.embeddings.dtype) == (0.45, np.int8)
    assert texts(named.plural) == ["luna moths", "guacamole"]
    assert named.countable.numpy().tolist() == [True, False]


def test_a_saved_model_holds_the_embeddings_outside_its_graph(monkeypatch, tmp_path):
    labeller = build(monkeypatch, {str(i): (Word(f"w{i}", "", True, True),) for i in range(200)})
    module = tf.Module()
    module.name_it = tf.function(lambda x: labeller(x).word, [tf.TensorSpec((None, 201))])
    graph = module.name_it.get_concrete_function().graph
    assert graph.as_graph_def().ByteSize() < 200 * 201 * 4 / 2
    tf.saved_model.save(module, str(tmp_path))
    assert texts(tf.saved_model.load(str(tmp_path)).name_it(tf.one_hot([77], 201))) == ["w77"]
