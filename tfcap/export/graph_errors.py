"""Letting one file of a batch fail, with its cause, while the others go on.

Only tf.data lets a graph outlive an op that fails, and it drops the failure's text. So each check
first notes its own in a table that lasts for one call.
"""

import contextvars
from collections.abc import Callable, Sequence

import tensorflow as tf

# While a file's work is traced: the table, and the file's key in it.
_NOTES = contextvars.ContextVar[tuple[tf.Tensor, tf.Tensor]]("notes")


def each(
    function: Callable[[tf.Tensor], Sequence[tf.Tensor]], files: tf.Tensor, otherwise: str
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Stacks the results for `files` [B], which have fixed shapes and are zeros where it failed.

    Also returns each file's error or "". It is `otherwise` where an op failed, and no check.
    """
    rows = tf.range(tf.size(files, tf.int64))
    notes = tf.raw_ops.AnonymousMutableHashTable(key_dtype=tf.int64, value_dtype=tf.string)

    def one(row: tf.Tensor, file: tf.Tensor) -> tuple[tf.Tensor, ...]:
        with _NOTES.set((notes, row)):
            return row, *function(file)

    # One at a time, or a batch of large images would be held all at once.
    done = tf.data.Dataset.from_tensor_slices((rows, files)).map(one).ignore_errors()
    zeros = tuple(tf.zeros(spec.shape, spec.dtype) for spec in done.element_spec)
    batches = (
        tf.data.Dataset.from_tensors(zeros).concatenate(done).batch(tf.size(rows, tf.int64) + 1)
    )
    options = tf.data.Options()
    options.autotune.enabled = options.experimental_optimization.apply_default_optimizations = False
    sound, *results = batches.with_options(options).get_single_element()
    places = tf.scatter_nd(sound[1:, None], tf.range(1, tf.size(sound)), tf.shape(rows, tf.int64))
    with tf.control_dependencies([sound]):
        noted = tf.raw_ops.LookupTableFindV2(table_handle=notes, keys=rows, default_value=otherwise)
    errors = tf.where(places > 0, "", tf.reshape(noted, [-1]))
    return [tf.gather(result, places) for result in results], errors


def checked(value: tf.Tensor, condition: tf.Tensor, message: str) -> tf.Tensor:
    """Fails the file unless `condition` holds. Whatever reads the returned `value` waits for it."""
    notes, row = _NOTES.get()

    def refuse() -> tf.Tensor:
        noted = tf.raw_ops.LookupTableInsertV2(table_handle=notes, keys=row, values=message)
        with tf.control_dependencies([noted]):
            return tf.identity(condition)

    passed = tf.cond(condition, lambda: condition, refuse)
    with tf.control_dependencies([tf.raw_ops.Assert(condition=passed, data=[message])]):
        return tf.identity(value)
