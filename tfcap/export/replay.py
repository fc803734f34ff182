"""Does with a SavedModel what a server does: loads its graph and runs its warm-up requests.

It runs as a script, in a process without tfcap or Keras' layers: `replay.py FOLDER [--text]`.
It prints what `serving_default` gave, as JSON.
"""

import importlib
import json
import sys

import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

WARM_UP = "assets.extra/tf_serving_warmup_requests"


def main(folder: str, *options: str) -> None:
    if "--text" in options:
        importlib.import_module("tensorflow_text")  # TensorFlow Serving has its ops built in.
    records = list(tf.data.TFRecordDataset(f"{folder}/{WARM_UP}").as_numpy_iterator())
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        loaded = tf.compat.v1.saved_model.loader.load(session, ["serve"], folder)
        graph, replies = loaded.graph_def, {}
        inner = (node for function in graph.library.function for node in function.node_def)
        kinds = {node.op for node in (*graph.node, *inner)}
        if alien := sorted(kind for kind in kinds if "PyFunc" in kind or kind.startswith("_")):
            sys.exit(f"a server has no op {', '.join(alien)}")
        for record in records:
            request = prediction_log_pb2.PredictionLog.FromString(record).predict_log.request
            name = request.model_spec.signature_name
            inputs, outputs = loaded.signature_def[name].inputs, loaded.signature_def[name].outputs
            given = {inputs[key].name: tf.make_ndarray(one) for key, one in request.inputs.items()}
            replies[name] = session.run({key: one.name for key, one in outputs.items()}, given)
    best = replies["serving_default"]
    captions = [caption.decode() for caption in best["caption"]]
    print(json.dumps({"caption": captions, "score": best["score"].tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
