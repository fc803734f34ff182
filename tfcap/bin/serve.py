"""Captions photos over HTTP, with the code and the rows of `tfcap caption`.

  tfcap serve [--model=NAME] [--brands=FILE] [--host=127.0.0.1] [--port=8000]
  curl -F image=@photo.jpg -F 'entity=PERSON:Grace Hopper' http://127.0.0.1:8000/caption

It describes itself at /docs. It asks for no password, so put a proxy that does in front of it
before you give another --host.
"""

import importlib.util

import numpy as np
from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.compute import runtime, threads
from tfcap.errors import TfcapError
from tfcap.inference.hints import parse_brands
from tfcap.inference.loading import load

_HOST = flags.DEFINE_string("host", "127.0.0.1", "The address to listen on.")
_PORT = flags.DEFINE_integer("port", 8000, "The port, or 0 for any free one.", 0, 65535)
_CAPTIONING = shared_flags.Captioning()


def main(_: list[str]) -> None:
    if not all(map(importlib.util.find_spec, ("fastapi_offline", "uvicorn", "python_multipart"))):
        raise TfcapError("FastAPI is not installed. Install tfcap with its extra `serve`.")
    from tfcap.service import app, server

    threads.share_cores()
    runtime.pool_memory()
    options = _CAPTIONING.options()
    brands = parse_brands(options.pop("brands"))
    with server.bound(_HOST.value, _PORT.value) as listener:
        captioner = load(_CAPTIONING.model.value, **_CAPTIONING.settings())
        options["brands"] = captioner.spotter(brands, options.pop("brand_examples")) or ()
        for names in ((), "PLACE:Oslo"):  # Each has a graph, which a client should not wait for.
            captioner.caption(np.zeros((8, 8)), entities=names, **options)
        routes = app.make_app(lambda images: captioner.caption(images, **options))
        listener.listen()
        command.tell(f"Serving on {server.url_of(listener)}, and describing itself at /docs.")
        server.serve(routes, listener)


if __name__ == "__main__":
    command.run(main)
