import contextlib
import dataclasses
import re
import sqlite3

import numpy as np
import pytest
import tensorflow as tf

from tests.siglip_support import add_text_tower
from tfcap.compute import threads
from tfcap.errors import TfcapError
from tfcap.vision import brand_spotter, labeller, prompts, siglip_text
from tfcap.vision.labeller import ObjectLabeller
from tfcap.vision.prompt_cache import PromptCache
from tfcap.vision.siglip_text import TextTower


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TFCAP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def weights(tiny_siglip):
    return add_text_tower(tiny_siglip())


def by_hand(**changes):
    """Each word has an axis, except that a puppy is nearly a dog. A cosine of 0.1 is needed."""
    embeddings = np.eye(5, dtype="f2")
    embeddings[1, :2] = 0.96, 0.28
    words, groups = ("dog", "puppy", "cat", "grass", "café"), np.array([0, 0, 0, 1, 1], "i4")
    plain = ObjectLabeller(
        words, embeddings, np.full(5, -1, "f4"), groups, np.full(5, 9, "i4"), 10.0, 0.0, 5
    )
    return dataclasses.replace(plain, **changes)


def labels(model, pooled):
    return [
        [word.decode() for word in row] for row in model(tf.constant(pooled, "float32")).numpy()
    ]


DOG = [[7, 0, 5, 4.5, 0]]


def test_labels_come_by_score_until_none_fits():
    assert labels(by_hand(), [*DOG, [0, 0, 0, 0, 99], [0] * 5]) == [
        ["dog", "puppy", "cat", "grass", ""],
        ["café", "", "", "", ""],
        [""] * 5,
    ]


def test_a_near_synonym_goes_to_the_back():
    assert labels(by_hand(redundancy=5.0), DOG) == [["dog", "cat", "grass", "puppy", ""]]


def test_a_group_gives_no_more_than_its_limit():
    limited = by_hand(limits=np.array([2, 2, 2, 1, 1], "i4"))
    assert labels(limited, DOG) == [["dog", "puppy", "grass", "", ""]]


def test_a_file_and_a_saved_model_give_the_same_labels(tmp_path):
    model = by_hand(redundancy=5.0)
    pooled = np.random.default_rng(0).normal(size=(50, 5)).astype("f4")
    model.save(tmp_path / "labeller.npz")
    assert labels(ObjectLabeller.load(tmp_path / "labeller.npz"), pooled) == labels(model, pooled)
    module = tf.Module()
    module.label = tf.function(model.__call__, [tf.TensorSpec((None, 5))])
    tf.saved_model.save(module, str(tmp_path / "saved"))
    loaded = tf.saved_model.load(str(tmp_path / "saved"))
    assert labels(loaded.label, pooled) == labels(model, pooled)


def test_a_damaged_file_is_named(tmp_path):
    path = tmp_path / "labeller.npz"
    by_hand(words=("dog",)).save(path)
    whole = path.read_bytes()
    for content in (whole, whole[:-40], whole[:200] + bytes(50) + whole[250:], b""):
        path.write_bytes(content)
        with pytest.raises(TfcapError, match=r"labeller\.npz is .*damaged"):
            ObjectLabeller.load(path)


def test_known_prompts_need_no_text_tower(weights, tiny_siglip, monkeypatch):
    first = ObjectLabeller.pretrained(weights, ["dog", "cat", "dog", " "])
    expected = TextTower(weights).embed(["a photo of dog", "a photo of cat"])
    np.testing.assert_allclose(first.embeddings, expected, atol=0.03)
    other = ObjectLabeller.pretrained(add_text_tower(tiny_siglip(), seed=1), ["dog"])
    assert other.embeddings[0] @ first.embeddings[0] < 0.9
    monkeypatch.setattr(prompts, "TextTower", None)
    again = ObjectLabeller.pretrained(weights, ["cat", "dog"])
    np.testing.assert_array_equal(again.embeddings, first.embeddings[::-1])
    with pytest.raises(TfcapError, match="no words"):
        ObjectLabeller.pretrained(weights, [])


def test_a_damaged_or_unusable_cache_costs_only_time(weights, cache, monkeypatch):
    first = prompts.embed(["dog"], weights).embeddings
    (path,) = cache.iterdir()
    whole = path.read_bytes()
    for damaged in (
        b"half" * 999,
        whole[: len(whole) // 2],
        whole.replace(first.tobytes(), bytes(first.nbytes)),
        whole.replace(b"vector BLOB", b"vectar BLOB"),
        whole.replace(b"CREATE TABLE", b"CREATE \xffABLE"),
    ):
        assert damaged != whole
        path.write_bytes(damaged)
        np.testing.assert_array_equal(prompts.embed(["dog"], weights).embeddings, first)
        assert "dog" in PromptCache(path).get(["dog"])
    monkeypatch.setenv("TFCAP_CACHE", str(path / "below a file"))
    np.testing.assert_array_equal(prompts.embed(["dog"], weights).embeddings, first)


def test_a_locked_cache_is_kept(tmp_path, monkeypatch):
    path, connect = tmp_path / "prompts.sqlite3", sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path: connect(path, timeout=0))
    PromptCache(path).put({"dog": np.ones(2)})
    with contextlib.closing(connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        PromptCache(path).put({"cat": np.ones(2)})
    assert list(PromptCache(path).get(["dog", "cat"])) == ["dog"]


def test_a_stop_keeps_the_prompts_embedded_so_far(weights, monkeypatch):
    monkeypatch.setattr(siglip_text, "_BATCH_ROWS", 32)
    texts = [f"brand {'x' * count}" for count in range(1, 4 * threads.COUNT + 1)]
    embed, sizes = TextTower._embed, []

    def stopping(tower, ids, plan):
        sizes.append(len(ids))
        if len(sizes) == 3:
            raise KeyboardInterrupt
        return embed(tower, ids, plan)

    monkeypatch.setattr(TextTower, "_embed", stopping)
    with pytest.raises(KeyboardInterrupt):
        prompts.embed(texts, weights)
    resumed = prompts.embed(texts, weights).embeddings
    assert sum(sizes[3:]) == len(texts) // 2
    np.testing.assert_allclose(resumed, TextTower(weights).embed(texts), atol=0.03)


def test_the_vocabulary_is_of_distinct_lower_case_words():
    words = [entry.word for entry in labeller._vocabulary()]
    assert len(set(words)) == len(words) > 1500
    assert all(re.fullmatch(r"[a-z]+([ -][a-z]+)*", word) for word in words)


@pytest.mark.pretrained
def test_the_packaged_prompts_are_all_there_and_the_text_towers(monkeypatch):
    texts = [*labeller.own_prompts(), *brand_spotter.own_prompts()]
    expected = TextTower().embed(texts[::400])
    monkeypatch.setattr(prompts, "TextTower", None)
    np.testing.assert_allclose(prompts.embed(texts).embeddings[::400], expected, atol=1e-3)


def test_a_long_list_takes_the_shortcut_and_leaves_a_short_one_exact(weights, monkeypatch):
    monkeypatch.setattr(prompts, "_MOST_EXACT", 1)
    tower, texts = TextTower(weights, "auto"), ["red fox", "a dog"]
    short, exact = (tower.embed(texts, one).astype(np.float16) for one in (False, True))
    assert (short[0] != exact[0]).any()
    np.testing.assert_array_equal(prompts.embed(texts, weights).embeddings, short)
    alone = tower.embed(texts[:1]).astype(np.float16)
    np.testing.assert_array_equal(prompts.embed(texts[:1], weights).embeddings, alone)
