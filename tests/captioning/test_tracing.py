"""Running a batch's parts side by side."""

import subprocess
import sys

from tests import support

# In a process of its own, since a hang would take TensorFlow's threads with it.
SCRIPT = """
import tensorflow as tf
tf.config.threading.set_inter_op_parallelism_threads(1)
from tfcap.captioning.tracing import traced
from tfcap.compute.arithmetic import Arithmetic

def generate(batch):
    def step(x):
        return (tf.cond(tf.reduce_max(x) < 2, lambda: x + 1, lambda: x * 2),)
    return {"x": tf.while_loop(lambda x: tf.reduce_max(x) < 5, step, (batch["x"],))[0]}

run = traced(generate, {"x": ()}, Arithmetic(frozen=True, onednn=True), fewest=1)
print(run({"x": tf.zeros(2), "object_labels": tf.fill((2, 1), "")})["x"].numpy().tolist())
"""


def test_a_branch_inside_a_loop_does_not_hang_when_no_thread_is_free():
    line = [sys.executable, "-c", SCRIPT]
    ended = subprocess.run(line, capture_output=True, timeout=120, env=support.ENVIRONMENT)
    assert ended.stdout.strip() == b"[8.0, 8.0]"
