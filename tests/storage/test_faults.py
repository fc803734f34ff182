"""Kills, full disks and files that do not belong together."""

import base64
import io
import json
import shutil
import zipfile

import msgspec
import numpy as np
import pytest

from tests import support
from tests.fault_support import contents, running_out_of_room
from tfcap.errors import TfcapError
from tfcap.export.saved_model import export
from tfcap.layers.parts import Dropout
from tfcap.runs import archives, weights
from tfcap.runs.directory import RunDirectory
from tfcap.runs.loading import load
from tfcap.storage import files
from tfcap.text import subwords
from tfcap.text.vocabulary import Vocabulary
from tfcap.training import checkpoints
from tfcap.training.optimization import Learner
from tfcap.training.summaries import Summaries

STORED = support.FIXTURES / "format_1_multi_encoder"


@pytest.fixture
def run(tmp_path):
    return RunDirectory(shutil.copytree(STORED / "run", tmp_path / "run"))


def test_killed_commands_end_as_unbroken_ones_do():
    """test_train.py kills `train`, which takes the longest to start."""
    small = ["--commands=prepare,caption", f"--model={support.FIXTURES}/format_1/run"]
    done = support.tool("checks.kills", "--kills=2", "--photos=400", *small)
    assert done.returncode == 0 and done.stdout.count("same result after 2 kills") == 2, done.stderr


@pytest.mark.parametrize("part", ["brands", "classwords", "types", "slots", "bpe"])
def test_all_of_the_vocabulary_must_belong_to_the_weights(run, part):
    own = files.read_json(run.vocabulary, Vocabulary)
    weights.read(run, own)
    edited = json.loads(run.vocabulary.read_bytes())
    edited[part] = {
        "brands": [{"name": "Other"}],
        "classwords": [5],
        "types": own.types[::-1],
        "slots": own.slots[::-1],
        "bpe": base64.b64encode(subwords.learn(["other words"], 300)).decode(),
    }[part]
    with pytest.raises(TfcapError, match="is not the vocabulary"):
        weights.read(run, msgspec.convert(edited, Vocabulary))


def test_weights_that_the_config_has_no_place_for_are_refused(run):
    archive = archives.Archive.read(run.weights, dict)
    archives.save(run.weights, archive.arrays | {"model/layer_1/kernel": np.zeros(2)}, archive.note)
    with pytest.raises(TfcapError, match=r"does not fit the model .* model/layer_1/kernel"):
        load(run)


def test_loading_unpickles_nothing(run, tmp_path):
    class Touching:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(pickled := io.BytesIO(), np.array([Touching()]), allow_pickle=True)
    with zipfile.ZipFile(run.weights, "a") as archive:
        archive.writestr("extra.npy", pickled.getvalue())
    with pytest.raises(TfcapError, match="damaged"):
        load(run)
    assert not (tmp_path / "ran").exists()


def test_no_flipped_bit_in_an_archive_changes_what_is_read(tmp_path):
    values, path = np.arange(3000, dtype=np.float32), tmp_path / "a.npz"
    archives.save(path, {"a": values}, 7)
    whole = path.read_bytes()
    for place in (*range(200), *range(len(whole) - 350, len(whole))):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            archive = archives.Archive.read(path, int)
        except TfcapError:
            continue
        assert archive.note == 7 and np.array_equal(archive.arrays["a"], values)


def test_a_checkpoint_holds_the_seed_of_every_dropout_layer(run):
    model = load(run, with_backbone=False)
    layers = [one for one in model.network._flatten_layers() if isinstance(one, Dropout)]
    saved = set(map(id, Learner(model, {}).variables().values()))
    assert len(layers) > 3 and all(id(layer.seeds.state) in saved for layer in layers)


def test_a_damaged_checkpoint_does_not_push_out_the_whole_one(tmp_path):
    for step in (1, 2):
        checkpoints.save(tmp_path, {}, checkpoints.Position(step=step))
    max(tmp_path.iterdir()).write_bytes(b"")
    (tmp_path / ".step-000000003.npz.partial").touch()
    assert checkpoints.restore(tmp_path, {}).step == 1
    checkpoints.save(tmp_path, {}, checkpoints.Position(step=4))
    assert sorted(path.name[-5] for path in tmp_path.iterdir()) == ["1", "4"]


def test_a_full_disk_keeps_the_checkpoints(tmp_path):
    for step in (1, 2):
        checkpoints.save(tmp_path, {}, checkpoints.Position(step=step))
    before = contents(tmp_path)
    with running_out_of_room(5000):
        checkpoints.save(tmp_path, {"a": np.zeros(5000)}, checkpoints.Position(step=3))
    assert contents(tmp_path) == before


def test_tensorboard_tells_of_a_full_disk(tmp_path):
    with running_out_of_room(5000), files.owning(tmp_path, "train"):
        summaries = Summaries(tmp_path / "tensorboard", "", 0)
        for step in range(200):
            summaries.scalars("train", {"loss": 1.0}, step)


def test_a_full_disk_keeps_the_earlier_export(tmp_path):
    with files.owning(tmp_path, "export", "versions"):
        (tmp_path / "1").write_text("earlier")
    before = contents(tmp_path)
    model = load(RunDirectory(support.FIXTURES / "format_1/run"))
    with running_out_of_room(100_000):
        export(model, tmp_path)
    assert contents(tmp_path) == before
