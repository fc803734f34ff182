"""What other packages add. The researcher's guide installs one, in tests/bin/test_guides.py."""

import re
import shutil
import sys

import keras
import numpy as np
import pytest

import tfcap
from tests.support import FIXTURES, ROOT
from tfcap import plugins
from tfcap.errors import TfcapError
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import Annotations, read_annotations
from tfcap.readers.configs import read_config
from tfcap.records.batches import Fields, in_order
from tfcap.vision.backbone import Backbone
from tfcap.vision.network import Network


@pytest.fixture(autouse=True)
def forgetting():
    yield
    for registry in (plugins.ARCHITECTURES, plugins.BACKBONES, plugins.METRICS):
        registry._registered.clear()


@pytest.fixture
def declare(tmp_path, monkeypatch):
    def write(package, line):
        (folder := tmp_path / f"{package}-1.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {package}\nVersion: 1")
        (folder / "entry_points.txt").write_text(f"[tfcap.architectures]\n{line}")
        monkeypatch.syspath_prepend(tmp_path)

    return write


@pytest.mark.parametrize("name", ["payload", "payload:Model", "payload.Model"])
def test_loading_a_run_never_imports_what_it_names(name, tmp_path, monkeypatch):
    run = shutil.copytree(FIXTURES / "format_1/run", tmp_path / "run")
    (config := run / "config.toml").write_text(config.read_text().replace("show_and_tell", name))
    (tmp_path / "payload.py").write_text("Model = None")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TfcapError, match=r"config\.toml: There is no architecture .* install that"):
        tfcap.load(run)
    assert "payload" not in sys.modules


def test_an_entry_point_that_is_broken_or_taken_twice_is_named(declare):
    declare("first", "mine = absent:Model")
    config = read_config("demo", ["model.architecture=mine", "model.options.depth=2"])
    assert config.model.options == {"depth": 2}
    with pytest.raises(TfcapError, match="declared as absent:Model, which does not load"):
        plugins.ARCHITECTURES["mine"]
    with pytest.raises(TfcapError, match="Did you mean 'mine'"):
        read_config("demo", ["model.architecture=mein"])
    declare("second", "mine = other:Model")
    with pytest.raises(TfcapError, match="could be absent:Model or other:Model"):
        plugins.ARCHITECTURES["mine"]


def test_our_own_names_and_settings_stay_ours():
    with pytest.raises(TfcapError, match="its own backbone 'siglip'"):
        tfcap.register_backbone("siglip", print)
    with pytest.raises(TfcapError, match="options is for an architecture of your own"):
        read_config("demo", ["model.options.depth=2"])


def test_the_documented_metric_gets_an_interval(capsys):
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)[-1]
    exec(code, {})
    assert capsys.readouterr().out == "2.0 Interval(low=2.0, high=2.0)\n"
    with pytest.raises(TfcapError, match=r"no metric 'wrods'\. Did you mean 'words'"):
        tfcap.score(["a"], ["a"], metrics=["wrods"])


def test_a_backbone_fills_records_and_other_weights_are_refused(table, tmp_path):
    def register(gain):
        def build(weights):
            pixels, kernel = keras.Input((8, 8, 3)), keras.initializers.Constant(gain)
            grid = keras.layers.Dense(2, kernel_initializer=kernel)(0 * pixels + 1)
            return Network(pixels, keras.ops.mean(grid, (1, 2)), grid)

        tfcap.register_backbone("flat", build)

    register(2.0)
    few = Annotations([one for one in read_annotations(table).examples if one.split == "val"][:2])
    records = prepare(few, tmp_path / "data", Options("flat")).records
    (batch,) = in_order(records, "val", Fields(grid=True, size=0))
    np.testing.assert_array_equal(batch["grid"], np.full((2, 16, 2), 6))
    Backbone("flat").require(records.manifest.features.backbone)
    register(3.0)
    with pytest.raises(TfcapError, match="has other weights"):
        Backbone("flat").require(records.manifest.features.backbone)
