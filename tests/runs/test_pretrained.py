"""An architecture that brings pretrained weights."""

import numpy as np
import pytest
import safetensors.numpy

import tfcap
from tests import support
from tfcap.models import architectures
from tfcap.models.show_and_tell import ShowAndTell
from tfcap.readers.configs import read_config
from tfcap.runs.directory import RunDirectory
from tfcap.training.trainer import train


def test_a_run_names_them_and_does_not_copy_them(records, photos, tmp_path, monkeypatch):
    def publish(seed):
        kernel = np.random.default_rng(seed).normal(0, 0.1, (64, 256)).astype("f4")
        safetensors.numpy.save_file({"recurrent": kernel}, tmp_path / "model.safetensors")
        (tmp_path / "config.json").write_text("{}")
        return kernel

    class Borrowing(ShowAndTell):
        pretrained = str(tmp_path)

        def __init__(self, config, sizes, checkpoint):
            super().__init__(config, sizes)
            self._lstm.recurrent_kernel.assign(checkpoint["recurrent"])

        @property
        def pretrained_weights(self):
            return [self._lstm.recurrent_kernel]

    monkeypatch.setitem(architectures.ARCHITECTURES, "show_and_tell", Borrowing)
    kernel, run = publish(0), tmp_path / "run"
    train(read_config("demo", ["train.epochs=1", "train.min_steps=0"]), [records], run)
    assert RunDirectory(run).read_info().pretrained.source == str(tmp_path.resolve())
    stored = support.weights(run)
    assert "model/lstm/kernel" in stored and "model/lstm/recurrent_kernel" not in stored
    captioner = tfcap.load(run)
    np.testing.assert_array_equal(captioner._model.network.pretrained_weights[0], kernel)
    assert captioner.caption(photos[0])[0].caption
    publish(1)
    with pytest.raises(tfcap.TfcapError, match="other weights than the model was trained with"):
        tfcap.load(run)
