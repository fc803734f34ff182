"""A file that only fails to be read is not damaged, and is never deleted."""

import errno
import io
import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.runs import archives
from tfcap.storage import files
from tfcap.training import checkpoints
from tfcap.vision.labeller import ObjectLabeller


def two_checkpoints(folder):
    for step in (1, 2):
        checkpoints.save(folder, {"a": np.ones(9)}, checkpoints.Position(step=step))


def fail(*_, **__):
    raise OSError(errno.EIO, os.strerror(errno.EIO))


class Failing(io.FileIO):
    read = fail


@pytest.mark.parametrize(
    "read",
    [
        lambda folder: checkpoints.restore(folder, {}),
        lambda folder: archives.Archive.read(max(folder.iterdir()), dict),
        lambda folder: ObjectLabeller.load(max(folder.iterdir())),
    ],
)
def test_a_mount_that_fails_is_named_as_such(tmp_path, monkeypatch, read):
    two_checkpoints(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(TfcapError) as raised:
        patch.setattr(Path, "open", lambda path, *_, **__: Failing(path))
        read(tmp_path)
    assert "could not be read (Input/output error)" in str(raised.value)
    assert "damaged" not in str(raised.value) and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("fault", ["503", "cut short"])
def test_a_store_that_fails_keeps_its_checkpoints(tmp_path, monkeypatch, fault):
    folder, read = files.locate(f"ram://{tmp_path.name}"), tf.io.gfile.GFile.read
    two_checkpoints(folder)

    def failing(file, *size):
        if fault == "503":
            raise tf.errors.UnavailableError(None, None, "503")
        return read(file, *size)[:-1]

    with monkeypatch.context() as patch, pytest.raises(TfcapError, match="could not be read"):
        patch.setattr(tf.io.gfile.GFile, "read", failing)
        checkpoints.restore(folder, {})
    assert len(folder.iterdir()) == 2 and checkpoints.restore(folder, {}).step == 2


def test_a_folder_that_cannot_be_listed_is_not_taken_for_empty(tmp_path, monkeypatch):
    def refuse(_):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    two_checkpoints(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(os, "scandir", refuse)
        patch.setattr(os, "listdir", refuse)
        checkpoints.restore(tmp_path, {})


def test_a_whole_checkpoint_of_another_kind_is_kept(tmp_path):
    archives.save(tmp_path / "step-1.npz", {}, {"step": "first"})
    with pytest.raises(TfcapError, match="is whole"):
        checkpoints.restore(tmp_path, {})
    assert (tmp_path / "step-1.npz").exists()


def test_a_store_that_tensorflow_lacks_is_told_with_what_works(monkeypatch):
    def unimplemented(_):
        raise tf.errors.UnimplementedError(None, None, "File system scheme not implemented")

    assert set(tf.io.gfile.get_registered_schemes()) - {"", "file", "ram"} == {"gs"}
    monkeypatch.setattr(tf.io.gfile, "exists", unimplemented)
    with pytest.raises(TfcapError, match=r"only remote store is gs://\. Mount"):
        files.locate("nostore://bucket/run").exists()
