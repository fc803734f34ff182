import json
import os

import numpy as np
import pytest
import safetensors.numpy

from tests import support
from tfcap import drawings
from tfcap.compute import runtime

runtime.own_process()
runtime.start_tensorflow()

from tfcap.preparation.prepare import Options, prepare  # noqa: E402
from tfcap.readers.annotations import read_annotations  # noqa: E402
from tfcap.readers.configs import read_config  # noqa: E402
from tfcap.training.trainer import train  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Keeps embedded prompts out of the user's own cache."""
    os.environ["TFCAP_CACHE"] = str(tmp_path_factory.mktemp("prompts"))
    support.ENVIRONMENT["TFCAP_CACHE"] = os.environ["TFCAP_CACHE"]


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    """The drawn set's annotation table."""
    return drawings.write(tmp_path_factory.mktemp("drawings"))


@pytest.fixture(scope="session")
def photos(table):
    return sorted((table.parent / "test").iterdir())


@pytest.fixture(scope="session")
def records(table, tmp_path_factory):
    options = Options(backbone="thumbnail")
    return prepare(read_annotations(table), tmp_path_factory.mktemp("features"), options).records


@pytest.fixture(scope="session")
def image_records(table, tmp_path_factory):
    options = Options(backbone="thumbnail", store="images")
    return prepare(read_annotations(table), tmp_path_factory.mktemp("images"), options).records


@pytest.fixture(scope="session")
def trained(records, tmp_path_factory):
    """The run directory of the demo's model."""
    folder = tmp_path_factory.mktemp("run")
    train(read_config("demo"), [records], folder)
    return folder


@pytest.fixture(scope="session")
def tiny_siglip(tmp_path_factory):
    """Makes a folder of random SigLIP weights: two layers of width 16 over 32x32 pixels."""

    def make(seed=0):
        width, norms = 16, ["post_layernorm", "head.layernorm"]
        linear = {"head.attention.out_proj": (width, width)}
        for block in ("encoder.layers.0", "encoder.layers.1", "head"):
            linear |= {f"{block}.mlp.fc1": (32, width), f"{block}.mlp.fc2": (width, 32)}
            if block != "head":
                norms += [f"{block}.layer_norm1", f"{block}.layer_norm2"]
                for part in ("q", "k", "v", "out"):
                    linear[f"{block}.self_attn.{part}_proj"] = (width, width)
        linear["embeddings.patch_embedding"] = (width, 3, 8, 8)
        shapes = {
            "embeddings.position_embedding.weight": (16, width),
            "head.probe": (1, 1, width),
            "head.attention.in_proj_weight": (3 * width, width),
            "head.attention.in_proj_bias": (3 * width,),
        }
        for name, shape in (linear | dict.fromkeys(norms, (width,))).items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
        chance = np.random.default_rng(seed)
        tensors = {
            f"vision_model.{name}": chance.normal(name[:-7] in norms, 0.2, shape).astype("f4")
            for name, shape in shapes.items()
        }
        folder = tmp_path_factory.mktemp("siglip")
        safetensors.numpy.save_file(tensors, folder / "model.safetensors")
        (folder / "config.json").write_text(
            json.dumps({"vision_config": {"num_attention_heads": 2}})
        )
        return str(folder)

    return make
