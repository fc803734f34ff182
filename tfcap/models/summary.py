"""A model's graph as a paper draws it: the parts that have weights, from the inputs up."""

import collections
import functools

import keras

_HEADER = ("Layer", "Type", "Reads", "Parameters")


def table(model: keras.Model) -> str:
    """A layer has a row each time that it is used, and its parameters stand in the first."""
    rows: list[tuple[str, ...]] = []
    behind: dict[str, set[str]] = collections.defaultdict(set)

    def sources(tensors: list[keras.KerasTensor]) -> list[str]:
        """Leaves out what comes by way of another, such as an encoder's mask."""
        found = dict.fromkeys(name for one in tensors for name in visit(*one._keras_history[:2]))
        return [name for name in found if not any(name in behind[other] for other in found)]

    @functools.cache
    def visit(operation: keras.Operation, use: int) -> list[str]:
        if isinstance(operation, keras.layers.InputLayer):
            return [operation.name]
        reads = sources(operation._inbound_nodes[use].input_tensors)
        if not getattr(operation, "trainable_weights", ()):
            return reads
        kind = f"{type(operation).__name__.lstrip('_')} {getattr(operation, 'about', '')}".strip()
        name = operation.name
        if earlier := sum(row[0].split()[0] == name for row in rows):
            name += f" ({earlier + 1})"
        count = "shared" if earlier else f"{operation.count_params():,}"
        rows.append((name, kind, ", ".join(reads), count))
        behind[name] = set(reads).union(*(behind[one] for one in reads))
        return [name]

    outputs = dict(sorted(model.output.items(), key=lambda one: one[0] != "logits"))
    ends = [(name, "Output", ", ".join(sources([one])), "") for name, one in outputs.items()]
    lines = [_HEADER, *rows, *ends, ("Total", "", "", f"{model.count_params():,}")]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    layout = "{:<%d}  {:<%d}  {:<%d}  {:>%d}" % tuple(widths)  # noqa: UP031
    return "\n".join([model.name, *(layout.format(*line).rstrip() for line in lines)])
