"""What a fine-tuned model has gained over the one that it started from, and what it has kept."""

from collections.abc import Callable, Mapping

import numpy as np

from tfcap.captioning.model import Model
from tfcap.schema.run_info import CAPTIONED

_SCENES = 4000

Metrics = Mapping[str, float]


def describe(model: Model, of_parent: Callable[[], Metrics], metrics: Metrics) -> str:
    """Takes what measures the parent on the validation images, and the model's own `metrics`."""
    if CAPTIONED not in model.examples:
        return "Kept: every caption is as it was, since this run learnt none."
    if "cider" not in metrics:
        gained = "not measured, which takes two validation photos with captions."
    else:
        before, after = of_parent()["cider"], metrics["cider"]
        gained = f"validation CIDEr went from {before:.3f} to {after:.3f}."
        if after <= before:
            gained += " That is no gain, so add photos or go on with the earlier model."
    return (
        f"Gained: {gained}\nKept: a picture unlike yours gets exactly the caption that it got "
        f"before. That is so for about {kept_share(model):.0%} of the starter's training texts."
    )


def kept_share(model: Model) -> float:
    """Of the texts in the memory, those that are unlike all of the captioned examples."""
    assert model.memory is not None
    scenes = model.memory.sample(_SCENES)
    unseen = np.zeros((len(scenes), model.info.feature_width), np.float32)
    covered = model.examples[CAPTIONED].cover(unseen, scenes, np.full(len(scenes), b"", object))
    return 1 - float(np.mean(covered))
