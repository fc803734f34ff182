"""Running a function of a batch as a graph, with the batch shared out among threads."""

import functools
from collections.abc import Callable, Mapping

import tensorflow as tf

from tfcap.compute import threads
from tfcap.compute.arithmetic import Arithmetic
from tfcap.models.base import Tensors

# Handing one of oneDNN's ops to another thread takes longer than running it.
_ONE_THREAD = "SINGLE_THREADED_EXECUTOR"
_GIVEN = {
    "object_labels": tf.TensorSpec((None, None), tf.string),
    "entity_labels": tf.TensorSpec((None, None), tf.string),
    "sources": tf.TensorSpec((None, None), tf.string),
    "required": tf.TensorSpec((None, None), tf.bool),
    "boosts": tf.TensorSpec((2,)),
}


def traced(
    generate: Callable[[Tensors], Tensors],
    features: Mapping[str, tuple[int, ...]],
    arithmetic: Arithmetic,
    fewest: int,
) -> Callable[[Tensors], Tensors]:
    """Traces it once for any batch size. A thread gets at least `fewest` images."""
    if arithmetic.eager:
        return lambda batch: generate(tf.nest.map_structure(tf.convert_to_tensor, batch))
    specs = {name: tf.TensorSpec((None, *shape)) for name, shape in features.items()} | _GIVEN
    usual = _ONE_THREAD if arithmetic.onednn else None

    @functools.cache
    def graph(*names: str) -> tuple[Callable[..., Tensors], str | None]:
        def run(*tensors: tf.Tensor) -> Tensors:
            return generate(dict(zip(names, tensors, strict=True)))

        with tf.experimental.function_executor_type(usual):
            inputs = map(specs.get, names)
            function = tf.function(run, autograph=False).get_concrete_function(*inputs)
        return function, None if usual and _branches(function.graph) else usual

    def call(batch: Tensors) -> Tensors:
        wanted = {name: batch[name] for name in specs if name in batch}
        function, executor = graph(*wanted)

        def run(part: slice) -> Tensors:
            rows = (one if name == "boosts" else one[part] for name, one in wanted.items())
            with tf.experimental.function_executor_type(executor):
                return function(*map(tf.convert_to_tensor, rows))

        parts = threads.in_parts(run, len(batch["object_labels"]), fewest)
        if len(parts) == 1:
            return parts[0]
        return {name: tf.concat([one[name] for one in parts], 0) for name in parts[0]}

    return call


def _branches(graph: tf.Graph) -> bool:
    """On one thread, a branch waits for another thread. With all of them waiting, it would hang."""
    inner = (node.op for one in graph._functions.values() for node in one.definition.node_def)
    kinds = {*inner, *(op.type for op in graph.get_operations())}
    return any(kind.endswith(("If", "Case")) for kind in kinds)
