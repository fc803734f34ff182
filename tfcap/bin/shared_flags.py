"""Flags that several commands have. Each command defines only those that it uses."""

from absl import flags

from tfcap import runtime


def backbone_weights() -> flags.FlagHolder:
    return flags.DEFINE_string(
        "backbone_weights", None, "A folder or Hugging Face name with the backbone's weights."
    )


def precision(default: str = "auto") -> flags.FlagHolder:
    return flags.DEFINE_enum(
        "precision",
        default,
        runtime.PRECISIONS,
        "The arithmetic of the backbone and of training. auto is bfloat16 where the processor has it.",
    )


def model() -> flags.FlagHolder:
    return flags.DEFINE_string("model", None, "The run directory of a trained model.")


def beam_size() -> flags.FlagHolder:
    return flags.DEFINE_integer("beam_size", None, "In place of the model's own beam size.")


def scoring() -> tuple[flags.FlagHolder, flags.FlagHolder, flags.FlagHolder]:
    """Returns --baseline, --meteor and --spice."""
    return (
        flags.DEFINE_string("baseline", None, "Another system's predictions, for a paired test."),
        flags.DEFINE_bool("meteor", False, "Adds METEOR, which needs Java and pycocoevalcap."),
        flags.DEFINE_bool("spice", False, "Adds SPICE, which needs those and CoreNLP."),
    )
