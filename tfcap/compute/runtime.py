"""Starting TensorFlow without its noise, and choosing the arithmetic that suits the processor."""

import functools
import gc
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

from tfcap.errors import TfcapError, suggest

Precision = Literal["float32", "bfloat16"]
PRECISIONS = ("auto", "float32", "bfloat16", "int8")


def start_tensorflow() -> None:
    """Imports TensorFlow and Keras. Call it before importing a module that needs them."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if "tensorflow" in sys.modules or os.environ["TF_CPP_MIN_LOG_LEVEL"] != "3":
        return
    # The C++ library writes to descriptor 2 before it has read its log level.
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as noise:
        os.dup2(noise.fileno(), 2)
        collecting = gc.isenabled()
        gc.disable()
        try:
            import tensorflow as tf

            tf.config.list_physical_devices()
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
            gc.freeze()  # Searching its million objects for garbage would take a second in all.
            if collecting:
                gc.enable()
    tf.get_logger().setLevel("ERROR")


def device() -> str:
    """Names what TensorFlow computes on, to follow "on": `the CPU`, `the GPU` or `2 GPUs`."""
    start_tensorflow()
    import tensorflow as tf

    if count := len(tf.config.get_visible_devices("GPU")):
        return "the GPU" if count == 1 else f"{count} GPUs"
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or tf.config.list_physical_devices("GPU") or not _has_nvidia_gpu():
        return "the CPU"
    cure = (
        "it needs WSL 2" if sys.platform == "win32" else "run `pip install 'tensorflow[and-cuda]'`"
    )
    return f"the CPU, as TensorFlow cannot use this machine's NVIDIA GPU ({cure})"


def _has_nvidia_gpu() -> bool:
    """Asks the driver's own tool, which needs no CUDA libraries."""
    try:
        listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return listed.stdout.startswith(b"GPU ")


def resolve_precision(precision: str) -> Precision:
    """Turns `auto` into bfloat16 where the processor computes it natively, else float32.

    `int8` is for large products alone, and leaves the rest to `auto`.
    """
    if precision not in PRECISIONS:
        raise TfcapError(f"There is no precision '{precision}'. {suggest(precision, PRECISIONS)}")
    if precision == "int8" and not has_onednn():
        raise TfcapError("int8 needs Linux, a processor with VNNI, oneDNN, and no GPU. Use auto.")
    native = precision != "float32" and "avx512_bf16" in _instructions()
    return "bfloat16" if native or precision == "bfloat16" else "float32"


def mixed_policy(precision: str) -> str:
    """Returns the Keras policy that computes in `precision`, and keeps the weights in float32."""
    return "mixed_bfloat16" if resolve_precision(precision) == "bfloat16" else "float32"


def quickest(precision: str) -> str:
    """Like `resolve_precision`, for the jobs whose `auto` is int8 where the processor has it."""
    floats = resolve_precision(precision)
    return "int8" if precision in ("auto", "int8") and has_onednn() else floats


def has_onednn() -> bool:
    """Without VNNI, oneDNN's sums of bytes would saturate, and TensorFlow leaves it off."""
    return bool({"avx512_vnni", "avx_vnni"} & _instructions())


def _instructions() -> frozenset[str]:
    # Without oneDNN, TensorFlow emulates bfloat16, which is far slower than float32.
    unused = os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "0"
    tensorflow = sys.modules.get("tensorflow")
    on_gpu = tensorflow and tensorflow.config.get_visible_devices("GPU")
    return frozenset() if unused or on_gpu else _processor()


@functools.cache
def _processor() -> frozenset[str]:
    cpuinfo = Path("/proc/cpuinfo")
    return frozenset(cpuinfo.read_text().split() if cpuinfo.exists() else ())
