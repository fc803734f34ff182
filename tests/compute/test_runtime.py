"""What `tfcap.load` does to the program that calls it."""

import subprocess
import sys

from tests import support

RUN = support.FIXTURES / "format_1/run"


def python(script, **variables):
    plain = {k: v for k, v in support.ENVIRONMENT.items() if not k.startswith(("KERAS", "TF_"))}
    line = [sys.executable, "-c", script, RUN, support.FIXTURES / "scene.png"]
    return subprocess.run(line, env=plain | variables, capture_output=True, text=True)


def test_loading_and_captioning_leave_the_process_alone():
    child = python(
        "import gc, os, sys, tfcap; from PIL import Image\n"
        "def state(): return gc.get_freeze_count(), gc.isenabled(), Image.MAX_IMAGE_PIXELS, "
        "os.environ.get('KERAS_BACKEND'), os.environ.get('TF_NUM_INTRAOP_THREADS')\n"
        "before = state(); assert tfcap.load(sys.argv[1]).caption(sys.argv[2])[0].caption\n"
        "assert state() == before and os.environ.get('TF_CPP_MIN_LOG_LEVEL') != '3'"
    )
    assert child.returncode == 0, child.stderr


def test_another_backend_is_named():
    child = python("import sys, tfcap; tfcap.load(sys.argv[1])", KERAS_BACKEND="jax")
    assert "TfcapError: Keras is set to jax" in child.stderr
