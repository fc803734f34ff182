"""Starting TensorFlow without its noise, and choosing the arithmetic that suits the processor."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Literal

from tfcap.errors import TfcapError, suggest

Precision = Literal["float32", "bfloat16"]
PRECISIONS = ("auto", "float32", "bfloat16")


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
        try:
            import tensorflow as tf

            tf.config.list_physical_devices()
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
    tf.get_logger().setLevel("ERROR")


def resolve_precision(precision: str) -> Precision:
    """Turns `auto` into bfloat16 where the processor computes it natively, else float32."""
    if precision not in PRECISIONS:
        raise TfcapError(f"There is no precision '{precision}'. {suggest(precision, PRECISIONS)}")
    native = precision == "auto" and _has_bfloat16()
    return "bfloat16" if native or precision == "bfloat16" else "float32"


def _has_bfloat16() -> bool:
    # Without oneDNN, TensorFlow emulates bfloat16, which is far slower than float32.
    cpuinfo = Path("/proc/cpuinfo")
    if os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "0" or not cpuinfo.exists():
        return False
    return "avx512_bf16" in cpuinfo.read_text()
