"""Captions photos with a SavedModel in a process that cannot import tfcap, and prints JSON.

Usage: call_saved_model.py SAVED_MODEL IMAGE...

The photos go in batches of 1, 2 and 7 in turn, through `tf.saved_model.load` and then through the
graph loader that servers use.
"""

import itertools
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf


def _caption_all(call: Callable[[list[bytes]], Any], files: list[bytes]) -> dict[str, Any]:
    remaining = iter(files)
    batches = (list(itertools.islice(remaining, size)) for size in itertools.cycle((1, 2, 7)))
    outputs = [call(batch) for batch in itertools.takewhile(bool, batches)]
    captions, scores = (np.hstack([one[key] for one in outputs]) for key in ("caption", "score"))
    texts = [caption.decode() for caption in captions]
    return {"caption": texts, "score": scores.tolist()}


def main(folder: str, *paths: str) -> None:
    sys.modules["tfcap"] = None  # type: ignore[assignment]
    files = [Path(path).read_bytes() for path in paths]
    model = tf.saved_model.load(folder)
    serve = model.signatures["serving_default"]
    results: dict[str, Any] = {"python": _caption_all(lambda x: serve(image=tf.constant(x)), files)}
    beams = model.signatures["beams"](image=tf.constant(files[:2]))["captions"].numpy()
    results["beams"] = [[caption.decode() for caption in row] for row in beams]
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        loaded = tf.compat.v1.saved_model.loader.load(session, ["serve"], folder)
        signature = loaded.signature_def["serving_default"]
        wanted = {key: output.name for key, output in signature.outputs.items()}
        image = signature.inputs["image"].name
        results["graph"] = _caption_all(lambda x: session.run(wanted, {image: x}), files)
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
