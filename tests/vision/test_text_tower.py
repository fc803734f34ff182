import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import sentencepiece
from scipy.special import softmax

from tests.siglip_support import BLOCKS, HEADS, LENGTH, add_text_tower
from tfcap.errors import TfcapError
from tfcap.vision import siglip_text
from tfcap.vision.siglip_text import TextTower

TEXTS = ["a dog", "red fox", "a cat", "", "the lazy dog " * 9]


@pytest.fixture(scope="module")
def folder(tiny_siglip):
    return add_text_tower(tiny_siglip())


@pytest.fixture(scope="module")
def tower(folder):
    return TextTower(folder)


def plain_transformer(folder, text):
    tensors = safetensors.numpy.load_file(Path(folder, "model.safetensors"))
    w = {name.removeprefix("text_model."): value.astype(float) for name, value in tensors.items()}

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    pieces = sentencepiece.SentencePieceProcessor(f"{folder}/spiece.model")
    ids = (pieces.encode(text)[: LENGTH - 1] + [pieces.eos_id()] * LENGTH)[:LENGTH]
    x = w["embeddings.token_embedding.weight"][ids] + w["embeddings.position_embedding.weight"]
    for block in (f"encoder.layers.{index}" for index in range(BLOCKS)):
        y = norm(x, f"{block}.layer_norm1")
        parts = (np.split(linear(y, f"{block}.self_attn.{p}_proj"), HEADS, 1) for p in "qkv")
        heads = [
            softmax(q @ k.T / q.shape[1] ** 0.5, 1) @ v for q, k, v in zip(*parts, strict=True)
        ]
        x = x + linear(np.hstack(heads), f"{block}.self_attn.out_proj")
        y = linear(norm(x, f"{block}.layer_norm2"), f"{block}.mlp.fc1")
        y = y / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (y + 0.044715 * y**3)))
        x = x + linear(y, f"{block}.mlp.fc2")
    pooled = linear(norm(x[-1], "final_layer_norm"), "head")
    return pooled / np.linalg.norm(pooled)


def test_embeddings_equal_those_of_a_plain_transformer(folder, tower):
    expected = [plain_transformer(folder, text) for text in TEXTS]
    np.testing.assert_allclose(tower.embed(TEXTS), expected, atol=1e-5)
    assert (tower.width, tower.scale, tower.bias) == pytest.approx((16, 10, 12))
    assert tower.embed([]).shape == (0, 16)


def test_case_and_punctuation_are_dropped(tower):
    assert tower.tokenize([" A  DOG's!\n"]) == tower.tokenize(["a dogs"])


def test_the_shortcut_is_close_and_ignores_its_neighbours(tower):
    together = tower.embed(TEXTS, exact=False)
    alone = [tower.embed([text], exact=False)[0] for text in TEXTS]
    np.testing.assert_allclose(together, alone, atol=1e-5)
    assert 1e-5 < np.abs(together - tower.embed(TEXTS)).max() < 0.02


def test_the_shortcut_is_exact_for_the_only_text_that_it_was_fitted_to(folder, monkeypatch):
    monkeypatch.setattr(siglip_text, "_SAMPLES", ("red fox",))
    found = TextTower(folder).embed(["red fox"], exact=False)
    np.testing.assert_allclose(found[0], plain_transformer(folder, "red fox"), atol=1e-5)


def test_a_missing_or_damaged_tokenizer_is_named(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "spiece.model").write_bytes(b"half")
    with pytest.raises(TfcapError, match="damaged"):
        TextTower(str(copy))
    (copy / "spiece.model").unlink()
    with pytest.raises(TfcapError, match=r"has no spiece\.model"):
        TextTower(str(copy))


@pytest.mark.pretrained
def test_embeddings_match_transformers():
    """The expected values are the first that tools/checks/reference_text_tower.py gives."""
    expected = [
        [0.01294, -0.02099, 0.0257, -0.02608, -0.0133, -0.0083],
        [-0.0253, -0.00306, -0.02611, 0.0105, 0.03547, 0.02155],
    ]
    tower, texts = TextTower(), ["A dog runs on the beach.", "M&M's at the Café"]
    found = tower.embed(texts)
    np.testing.assert_allclose(found[:, :6], expected, atol=1e-4)
    assert tower.embed(texts[:1], exact=False)[0] @ found[0] > 0.97
