"""Starting TensorFlow, and naming the device that it computes on."""

import gc
import os
import subprocess
import sys
import tempfile

from tfcap.errors import TfcapError

_own_process = False


def own_process() -> None:
    """Says that the process is a command's or a worker's, and not a program that calls tfcap.

    Only then does tfcap set Keras' backend, silence TensorFlow and spare the garbage collector.
    """
    global _own_process
    _own_process = True
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


def pool_memory() -> None:
    """Has TensorFlow use its freed tensors' memory again. Call it before TensorFlow starts.

    malloc leaves a hole for each layer of SmolVLM.
    """
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")


def start_tensorflow() -> None:
    """Imports TensorFlow and Keras. Call it before importing a module that needs them."""
    if "keras" not in sys.modules:
        _require_tensorflow(os.environ.get("KERAS_BACKEND") or "tensorflow")
    if _own_process and "tensorflow" not in sys.modules:
        _import_quietly()
    import keras

    _require_tensorflow(keras.backend.backend())


def _require_tensorflow(backend: str) -> None:
    if backend != "tensorflow":
        raise TfcapError(
            f"Keras is set to {backend}, and tfcap needs TensorFlow. Set KERAS_BACKEND=tensorflow "
            "before Keras is imported."
        )


def _import_quietly() -> None:
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as noise:
        if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3":
            os.dup2(noise.fileno(), 2)  # The C++ library writes before it has read its log level.
        gc.disable()
        try:
            import tensorflow as tf

            tf.config.list_physical_devices()
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
            gc.freeze()  # Searching its million objects for garbage would take a second in all.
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
    except OSError, subprocess.TimeoutExpired:
        return False
    return listed.stdout.startswith(b"GPU ")
