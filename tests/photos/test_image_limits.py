import json
import os
import subprocess
import sys
import threading
import time

import pytest
from PIL import Image

from tests import image_support as make
from tfcap.photos import images
from tfcap.vision import pixels

# It prints each file's outcome and seconds, with room for 256 MB more than it starts with.
CHILD = """
import json, pathlib, resource, sys, time, warnings
import numpy, PIL.Image
before = PIL.Image.MAX_IMAGE_PIXELS, list(warnings.filters)
from tfcap.photos import images
assert before == (PIL.Image.MAX_IMAGE_PIXELS, warnings.filters)
assert "pillow_heif" not in sys.modules
used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
for path in pathlib.Path(sys.argv[1]).iterdir():
    start = time.process_time()
    try:
        outcome = str(images.decode(images.read_bytes(path), 448).shape)
    except images.UnreadableImageError as error:
        outcome = str(error)
    print(json.dumps([path.name, outcome, time.process_time() - start]))
"""


def flat_jpeg(width, height):
    """Repeats the coded form of four grey 16x16 blocks, which is far quicker than encoding."""
    data = make.encode(Image.new("RGB", (64, 16), (128,) * 3), "JPEG")
    size, scan = data.index(b"\xff\xc0") + 5, data.index(b"\xff\xda") + 14
    header = data[:size] + height.to_bytes(2) + width.to_bytes(2) + data[size + 4 : scan]
    return header + data[scan:-2] * (width * height // (64 * 16)) + data[-2:]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_limits_hold_within_a_second_under_a_memory_cap(tmp_path):
    for name, data in (make.bombs() | {"phone": flat_jpeg(16320, 12240), "long": b""}).items():
        (tmp_path / name).write_bytes(data)
    os.truncate(tmp_path / "long", images.MAX_BYTES + 1)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", CHILD, tmp_path]
    child = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (child.returncode, child.stderr) == (0, "")
    rows = {name: rest for name, *rest in map(json.loads, child.stdout.splitlines())}
    assert rows.pop("phone")[0] == "(1530, 2040, 3)"
    for name, (outcome, seconds) in rows.items():
        assert "over the limit" in outcome and seconds < 1, name


def test_large_images_take_turns(monkeypatch):
    monkeypatch.setattr(images, "LARGE_PIXELS", 100)
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    resize, alone = pixels.resize, threading.Lock()

    def slow(image, size):
        assert alone.acquire(blocking=False)
        time.sleep(0.01)
        alone.release()
        return resize(image, size)

    monkeypatch.setattr(pixels, "resize", slow)
    data = make.encode(make.noise(), "PNG")
    (batch,) = pixels.in_batches([data, data[:900]] * 4, bytes, 8, 8)
    assert [image.shape for _, image in batch[::2]] == [(8, 8, 3)] * 4
    # An error that kept its traceback would keep the half-decoded image too.
    assert all(not (error.__traceback__ or error.__context__) for _, error in batch[1::2])
