import json
import shutil

import numpy as np
import pytest

from tests.support import FIXTURES
from tfcap.compute import arithmetic
from tfcap.errors import TfcapError
from tfcap.vision import pixels
from tfcap.vision.backbone import Backbone


@pytest.mark.pretrained
@pytest.mark.parametrize("name", ["siglip", "inception_v3", "resnet50"])
def test_features_match_the_reference_implementation(name):
    """The expected values are PyTorch's; tests/fixtures/README.md says how they were made."""
    expected = json.loads((FIXTURES / "backbones.json").read_text())[name]
    backbone = Backbone(name)
    image = pixels.load((FIXTURES / "scene.png").read_bytes(), backbone.size)
    features = backbone(image[None], backbone.grid)
    found = {
        "pooled": features["pooled"][0, :64],
        "regions": np.linalg.norm(features["grid"][0], axis=1),
    }
    for key, values in found.items():
        assert np.linalg.norm(values - np.array(expected[key])) < 0.01 * np.linalg.norm(
            expected[key]
        )


def test_a_smaller_grid_averages_by_area(tiny_siglip):
    backbone = Backbone("siglip", tiny_siglip())
    images = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), np.uint8)
    full = backbone(images, 4)["grid"].numpy().reshape(2, 4, 4, 16)
    twelfths = full.repeat(3, axis=1).repeat(3, axis=2)
    expected = twelfths.reshape(2, 3, 4, 3, 4, 16).mean(axis=(2, 4)).reshape(2, 9, 16)
    np.testing.assert_allclose(backbone(images, 3)["grid"], expected, atol=1e-5)


def test_weights_are_known_by_their_values_and_not_their_place(tiny_siglip, tmp_path):
    first = Backbone("siglip", tiny_siglip(0))
    Backbone("siglip", str(shutil.copytree(first.id.weights, tmp_path / "moved"))).require(first.id)
    with pytest.raises(TfcapError, match="has other weights"):
        Backbone("siglip", tiny_siglip(1)).require(first.id)


def test_wrong_weights_are_named(tiny_siglip, tmp_path):
    with pytest.raises(TfcapError, match="another kind of model"):
        Backbone("resnet50", tiny_siglip())
    with pytest.raises(TfcapError, match=r"has no config\.json"):
        Backbone("siglip", str(tmp_path))
    with pytest.raises(TfcapError, match="weights are not at"):
        Backbone("siglip", str(tmp_path / "gone"))
    damaged = shutil.copytree(tiny_siglip(), tmp_path / "damaged")
    (damaged / "model.safetensors").write_bytes(b"half")
    with pytest.raises(TfcapError, match="damaged"):
        Backbone("siglip", str(damaged))


needs_int8 = pytest.mark.skipif(not arithmetic.has_onednn(), reason="The processor has no AVX2.")


@pytest.mark.parametrize(
    ("precision", "gap"), [("float32", 1e-5), pytest.param("int8", 0.03, marks=needs_int8)]
)
def test_the_encoder_stays_close_to_a_plain_call_in_any_batch(tiny_siglip, precision, gap):
    images = np.random.default_rng(0).integers(0, 256, (5, 32, 32, 3), np.uint8)
    exact, quick = (
        Backbone("siglip", tiny_siglip()),
        Backbone("siglip", tiny_siglip(), arithmetic.for_features(precision)),
    )
    assert quick.id.same_as(exact.id) and quick.arithmetic.name == precision
    encode, expected = quick.encoder(2), exact(images, 2)
    for name, found in encode(images).items():
        assert np.linalg.norm(found - expected[name]) < gap * np.linalg.norm(expected[name])
        np.testing.assert_allclose(encode(images[3:4])[name], found[3:4], atol=1e-5)


@needs_int8
@pytest.mark.pretrained
def test_int8_keeps_the_direction_of_a_picture_with_a_plain_background():
    """With the first block's widening in int8 too, the cosine is 0.987."""
    image = pixels.load((FIXTURES / "scene.png").read_bytes(), 224)[None]
    a, b = (
        Backbone("siglip", None, arithmetic.for_features(one)).encoder()(image)["pooled"][0]
        for one in ("float32", "int8")
    )
    assert np.dot(a, b) > 0.993 * np.linalg.norm(a) * np.linalg.norm(b)


@pytest.mark.parametrize(
    ("instructions", "floats", "quickest"),
    [
        ("avx", "float32", "float32"),
        ("avx2", "float32", "float32"),
        ("avx2 avx_vnni", "float32", "int8"),
        ("avx2 avx512_vnni avx512_bf16", "bfloat16", "int8"),
    ],
)
def test_auto_goes_by_the_processor(monkeypatch, instructions, floats, quickest):
    monkeypatch.setattr(arithmetic, "_processor", lambda: frozenset(instructions.split()))
    monkeypatch.delenv("TF_ENABLE_ONEDNN_OPTS", raising=False)
    assert (arithmetic.floats("auto"), arithmetic.for_labelling("auto").name) == (floats, quickest)
    assert arithmetic.for_smolvlm("auto").backbone.int8 == ("avx2" in instructions)
    assert arithmetic.for_labelling("float32").name == "float32"
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")
    assert arithmetic.for_labelling("auto").name == "float32"
    with pytest.raises(TfcapError, match="int8 needs"):
        arithmetic.for_labelling("int8")


def test_siglip_loads_in_bfloat16_on_any_processor(tiny_siglip):
    folder, pixels = tiny_siglip(), np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3))
    exact = Backbone("siglip", folder)(pixels)["pooled"]
    rounded = Backbone("siglip", folder, arithmetic.Arithmetic("bfloat16"))
    assert {weight.dtype for weight in rounded.model.weights} == {"bfloat16"}
    np.testing.assert_allclose(rounded(pixels)["pooled"], exact, atol=0.1)
