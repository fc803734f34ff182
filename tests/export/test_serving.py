import base64
import contextlib
import http.server
import io
import json
import re
import shutil
import threading

import pytest
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

import tfcap
from tests import support
from tfcap.errors import TfcapError
from tfcap.export import replay, saved_model
from tfcap.runs.directory import RunDirectory
from tfcap.runs.loading import load
from tfcap.storage import files


@pytest.fixture(scope="module")
def version(trained, tmp_path_factory):
    """Exported, and checked, beside a version 9 and what a killed export left."""
    folder = tmp_path_factory.mktemp("export")
    (folder / ".tfcap-export-versions").touch()
    for name in ("9", ".partial"):
        (folder / name).mkdir()
        (folder / name / "saved_model.pb").write_text("earlier")
    return saved_model.export(load(RunDirectory(trained)), folder)


@pytest.fixture(scope="module")
def captioner(trained):
    return tfcap.load(trained, precision="float32")


def test_an_export_adds_the_next_version_and_keeps_the_others(version):
    assert sorted(path.name for path in version.parent.iterdir() if path.is_dir()) == ["10", "9"]
    assert (version.parent / "9/saved_model.pb").read_text() == "earlier"


def test_every_signature_has_a_warm_up_request(version):
    records = tf.data.TFRecordDataset(str(version / "assets.extra/tf_serving_warmup_requests"))
    logs = map(prediction_log_pb2.PredictionLog.FromString, records.as_numpy_iterator())
    names = {log.predict_log.request.model_spec.signature_name for log in logs}
    assert names == {"serving_default", "beams", "describe", "with_labels"}


def test_the_saved_model_agrees_in_a_process_without_tfcap(version, captioner, photos):
    chosen = photos[:20:2]
    child = support.python(support.ROOT / "tests/export/call_saved_model.py", version, *chosen)
    assert child.returncode == 0, child.stderr
    served, expected = json.loads(child.stdout), captioner.caption(chosen)
    for loader in ("python", "graph"):
        assert served[loader]["caption"] == [result.caption for result in expected]
        assert served[loader]["score"] == pytest.approx([one.score for one in expected], abs=2e-4)
    assert [row[0] for row in served["beams"]] == [result.caption for result in expected[:2]]
    assert all(len(set(row)) == 3 for row in served["beams"])


def test_every_input_has_a_batch_dimension_and_a_bad_row_fails_alone(version, captioner, photos):
    good, signatures = photos[0].read_bytes(), tf.saved_model.load(str(version)).signatures
    (expected,) = captioner.caption(good)
    given = {"image": [good[:80], good, b"text"], "entities": [[""], [""], ["X:zork"]]}
    given |= dict.fromkeys(("offers", "objects"), [[""]] * 3)
    given |= dict.fromkeys(("object_boost", "entity_boost"), [1.0] * 3)
    for signature in signatures.values():
        specs = signature.structured_input_signature[1]
        assert all(spec.shape.rank and spec.shape[0] is None for spec in specs.values())
        outputs = signature(**{name: tf.constant(given[name]) for name in specs})
        lists = {name: one.numpy().tolist() for name, one in outputs.items()}
        reply = json.loads(json.dumps(lists, default=bytes.decode, allow_nan=False))
        assert {len(one) for one in reply.values()} == {3}
        assert [one[:12] for one in reply["error"]] == ["the image is", "", "it is not JP"]
        captions = reply.get("caption") or [row[0] for row in reply["captions"]]
        assert captions == ["", expected.caption, ""]


def test_in_a_remote_store_the_graphs_file_comes_last(tmp_path, monkeypatch):
    store, moved = files.locate(f"ram://{tmp_path.name}"), []
    names = ["assets.extra/a", "fingerprint.pb", "saved_model.pb", "variables/v", "z"]
    for name in names:
        (store / ".partial" / name).parent.mkdir()
        (store / ".partial" / name).write_bytes(name.encode())
    move = files.move
    monkeypatch.setattr(files, "move", lambda old, new: (moved.append(new.name), move(old, new)))
    saved_model._publish(store / ".partial", store / "1")
    assert moved[-1] == "saved_model.pb"
    assert [(store / "1" / name).read_bytes().decode() for name in names] == names


def save_echo(folder, echo):
    """Saves a model whose caption is what `echo` makes of the input."""

    def serve(image):
        return {"caption": echo(image), "score": tf.zeros(1)}

    signature = tf.function(serve).get_concrete_function(tf.TensorSpec([None], tf.string))
    tf.saved_model.save(tf.Module(), str(folder), signature)
    request = {"serving_default": {"image": tf.constant(["A cat."])}}
    saved_model._write_warm_up(folder / replay.WARM_UP, request)


def test_the_check_refuses_other_captions(tmp_path):
    save_echo(tmp_path, tf.identity)
    with pytest.raises(TfcapError, match="other captions"):
        saved_model._check(
            tmp_path, {"caption": tf.constant(["A dog."]), "score": [0]}, subwords=False
        )


def test_the_check_refuses_a_python_op(tmp_path):
    save_echo(tmp_path, lambda image: tf.numpy_function(lambda x: x, [image], tf.string))
    with pytest.raises(SystemExit, match="no op PyFunc"):
        replay.main(str(tmp_path))


def test_the_documented_request_goes_through_the_signature(
    version, captioner, photos, tmp_path, monkeypatch
):
    """The server is a stand-in that reads and writes the column format of the REST API."""
    signatures = tf.saved_model.load(str(version)).signatures

    class Predict(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            request = json.loads(
                body, object_hook=lambda one: base64.b64decode(one["b64"]) if "b64" in one else one
            )
            inputs = {name: tf.constant(value) for name, value in request["inputs"].items()}
            outputs = signatures[request["signature_name"]](**inputs)
            reply = {"outputs": {name: one.numpy().tolist() for name, one in outputs.items()}}
            self.send_response(200 if self.path == "/v1/models/captioner:predict" else 404)
            self.end_headers()
            self.wfile.write(json.dumps(reply, default=bytes.decode).encode())

    (code,) = re.findall(
        r"```python\n(.*?urllib.*?)```", (support.ROOT / "docs/serving.md").read_text(), re.S
    )
    shutil.copy(photos[0], tmp_path / "photo.jpg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Predict) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert code.count("localhost:8501") == 1
        # The demo's model has no slots, so it can be made to write only its own words.
        code = code.replace("localhost:8501", f"127.0.0.1:{server.server_port}")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code.replace("PERSON:Grace Hopper", "THING:green"), {})
    (expected,) = captioner.caption(photos[0], entities="THING:green")
    assert "green" in expected.caption and printed.getvalue() == f"{expected.caption}\n"
