"""Several devices, several workers, Beam and remote stores each give what one process does."""

import contextlib
import json
import socket
import subprocess
import tempfile
import time

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader

import tfcap
from tests import support
from tests.fault_support import running_out_of_room
from tfcap.errors import TfcapError
from tfcap.evaluation import evaluate
from tfcap.jobs.beam import Beam
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import read_annotations
from tfcap.readers.configs import read_config
from tfcap.records.manifest import Records
from tfcap.runs.directory import RunDirectory
from tfcap.storage import files
from tfcap.storage.lazy import Spool
from tfcap.training import setup
from tfcap.training.cluster import Cluster
from tfcap.training.trainer import train

# Batches of three images divide unevenly, and what a bucket has left may leave a replica none.
SETTINGS = [
    *("model.dropout=0", "model.feature_dropout=0", "model.width=16", "train.precision=float32"),
    *("train.epochs=2", "train.min_steps=0", "train.batch_size=7", "train.epoch_images=121"),
    *("optimizer.name=sgd", "optimizer.learning_rate=1", "optimizer.clip_norm=1"),
    "train.validation_images=4",
]
TWO_PROCESSES = "--beam_options=--direct_num_workers=2 --direct_running_mode=multi_processing"


def training(records, run, *more):
    flags = [f"--set={setting}" for setting in SETTINGS]
    return ["train", f"--data={records.folder}", "--config=demo", f"--run_dir={run}", *flags, *more]


def curve(run):
    """The losses and gradient norms that TensorBoard shows, by step."""
    events = (
        e for path in sorted(run.glob("tensorboard/*")) for e in EventFileLoader(str(path)).Load()
    )
    return {
        (value.tag, event.step): np.frombuffer(value.tensor.tensor_content, np.float32)[0]
        for event in events
        for value in event.summary.value
        if value.tag.endswith(("_loss", "_norm"))
    }


@pytest.fixture(scope="module")
def alone(records, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    train(read_config("demo", SETTINGS), [records], folder)
    assert len(curve(folder)) >= 12
    return folder


def assert_same_training(run, alone):
    assert curve(run) == pytest.approx(curve(alone), rel=1e-3)
    for name, value in support.weights(alone).items():
        np.testing.assert_allclose(support.weights(run)[name], value, atol=1e-4, err_msg=name)


@contextlib.contextmanager
def two_workers(arguments):
    with socket.socket() as first, socket.socket() as second:
        for one in (first, second):
            one.bind(("127.0.0.1", 0))
        cluster = {"worker": [f"127.0.0.1:{one.getsockname()[1]}" for one in (first, second)]}
    workers = []
    try:
        for index in range(2):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            variables = support.ENVIRONMENT | {"TF_CONFIG": config, "no_grpc_proxy": "127.0.0.1"}
            line = support.command_line(*arguments)
            workers.append(subprocess.Popen(line, env=variables, stderr=subprocess.PIPE, text=True))
        yield workers
    finally:
        for worker in workers:
            worker.kill()
            worker.communicate()


def finish(arguments):
    with two_workers(arguments) as workers:
        messages = [worker.communicate(timeout=200)[1] for worker in workers]
        assert [worker.returncode for worker in workers] == [0, 0], messages
    return messages


def test_two_devices_train_as_one_does(records, alone, tmp_path):
    result = support.run(*training(records, tmp_path, "--devices=2"))
    assert result.returncode == 0 and "on 2 devices" in result.stderr, result.stderr
    assert_same_training(tmp_path, alone)


@pytest.mark.slow
def test_two_workers_train_as_one_does_and_resume_after_a_kill(records, alone, tmp_path):
    arguments = training(records, tmp_path, "--set=train.checkpoint_seconds=0")
    with two_workers(arguments) as (chief, other):
        while not any(path.name > "step-000000045" for path in tmp_path.glob("checkpoints/step*")):
            assert chief.poll() is None, chief.stderr.read()
            time.sleep(0.005)
        other.kill()
        assert "Another worker has stopped" in chief.communicate(timeout=200)[1]
    assert len(list(tmp_path.glob("tensorboard/*"))) == 1  # Only the chief writes.
    first_epoch = curve(tmp_path)
    assert first_epoch == pytest.approx({key: curve(alone)[key] for key in first_epoch}, rel=1e-3)
    assert len(first_epoch) >= 6
    assert all("Resuming at step" in message for message in finish(arguments))
    last = max(tmp_path.glob("checkpoints/step*")).name
    with (
        np.load(tmp_path / "checkpoints" / last) as ours,
        np.load(alone / "checkpoints" / last) as single,
    ):
        for name in set(single) - {"note"}:
            np.testing.assert_allclose(ours[name], single[name], atol=1e-4, err_msg=name)


def test_a_tf_config_without_this_process_is_refused(monkeypatch):
    monkeypatch.setenv("TF_CONFIG", '{"task": {"type": "evaluator", "index": 0}}')
    with pytest.raises(TfcapError, match="TF_CONFIG does not name"):
        Cluster.join()


def test_float16_with_its_loss_scale_follows_float32(records, alone, tmp_path):
    config = read_config("demo", [*SETTINGS, "train.precision=mixed_float16"])
    train(config, [records], tmp_path, setup.Options())
    found = curve(tmp_path)
    assert found != curve(alone) and found == pytest.approx(curve(alone), rel=0.05)


@pytest.mark.slow
def test_beam_writes_the_records_of_the_local_path(table, records, tmp_path):
    flags = [f"--annotations={table}", f"--output={tmp_path}", "--backbone=thumbnail"]
    result = support.run("prepare", *flags, TWO_PROCESSES)
    assert result.returncode == 0, result.stderr
    ours, local = (
        {path.name: path.read_bytes() for path in folder.iterdir()}
        for folder in (tmp_path, records.folder)
    )
    assert ours == local and len(ours) >= 5


def test_beam_writes_the_captions_of_the_local_path(trained, photos, tmp_path):
    inputs = [*photos, tmp_path / "gone.jpg", *photos[:12]]
    output, labels = tmp_path / "rows.jsonl", tmp_path / "labels.csv"
    listed = [*photos, *(f"{number}.jpg" for number in range(2000))]
    labels.write_text("image,objects\n" + "".join(f"{one},shape\n" for one in listed))
    flags = [f"--model={trained}", f"--output={output}", "--precision=float32", TWO_PROCESSES]
    result = support.run("caption", *inputs, *flags, f"--labels={labels}", "--require_labels")
    assert result.returncode == 1 and "gone.jpg" in result.stderr, result.stderr
    rows = [json.loads(line) for line in output.read_text().splitlines()]
    expected = tfcap.load(trained, precision="float32").caption(inputs)
    assert [(row["image"], row["caption"], row["error"]) for row in rows] == [
        (one.image, one.caption, one.error) for one in expected
    ]
    assert not (tmp_path / ".rows.jsonl.beam").exists()


def test_beam_passes_on_a_mistake_and_keeps_what_was_done(tmp_path):
    def start():
        def work(task):
            if task < 0:
                raise TfcapError("It is negative.")
            return task * 2

        return work

    beam, scratch = Beam(()), tmp_path / "scratch"
    scratch.mkdir()
    (scratch / "a").write_text('"earlier"')
    with pytest.raises(TfcapError, match="It is negative"):
        list(beam.run(start, [("a", 1), ("b", -1)], scratch))
    assert list(beam.run(start, [("a", 1), ("b", 2)], scratch)) == [("a", "earlier"), ("b", 4)]
    assert not scratch.exists()


def test_records_runs_and_results_may_lie_in_a_remote_store(table, alone, tmp_path, monkeypatch):
    """`ram://` is TensorFlow's store in memory, which nothing but its own file layer can open."""
    monkeypatch.chdir(tmp_path)
    store = files.locate(f"ram://{tmp_path.name}/")
    for _ in range(2):  # The second finds the first one's work.
        prepare(read_annotations(table), store / "data", Options(backbone="thumbnail"))
        records = Records.open(f"{store}/data")
        train(read_config("demo", SETTINGS), [records], store / "run")
    run = RunDirectory.trained(f"{store}/run")
    with run.weights.open("rb") as file, np.load(file) as remote:
        for name, value in support.weights(alone).items():
            np.testing.assert_array_equal(remote[name], value)
    scores = evaluate.evaluate(run, records, store / "results", evaluate.Options())
    assert json.loads((store / "results/metrics.json").read_bytes()) == scores.as_dict()
    assert len(run.checkpoints.iterdir()) == 2 and run.tensorboard.iterdir()
    assert not any(tmp_path.iterdir())


def test_a_url_is_never_taken_for_a_local_folder(tmp_path, photos):
    with pytest.raises(TfcapError, match="cannot reach nostore://bucket"):
        Records.open("nostore://bucket/data")
    result = support.run("caption", photos[0], "--output=nostore://bucket/a.csv", cwd=tmp_path)
    assert "cannot go to nostore://" in result.stderr and not any(tmp_path.iterdir())


def test_a_full_disk_names_the_temporary_folder():
    with running_out_of_room(1000) as raised:
        Spool([bytes(1000)] * 1000)
    assert raised.value.filename == tempfile.gettempdir()


def test_a_spool_behaves_as_a_list():
    items, spool = ["a", "", "ccc"], Spool(["a", ""], str.encode, bytes.decode)
    assert spool[0] == "a"
    spool.extend(["ccc"])
    assert (list(spool), spool[-1], spool[::-2], len(spool)) == (items, "ccc", items[::-2], 3)
