import json
import shutil

import numpy as np
import pytest

from tests.support import FIXTURES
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
