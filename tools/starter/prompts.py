"""Embeds tfcap's own prompts, so that no user has to. Run it after changing one.

python -m tools.starter.prompts
"""

import numpy as np

from tfcap.bin import command
from tfcap.compute import runtime, threads
from tfcap.schema.backbones import DEFAULT_WEIGHTS
from tfcap.storage import npz


def main(_: list[str]) -> None:
    threads.share_cores()
    runtime.start_tensorflow()
    from tfcap.vision import brand_spotter, labeller, prompts
    from tfcap.vision.checkpoint import Checkpoint
    from tfcap.vision.siglip_text import TextTower

    texts = sorted({*labeller.own_prompts(), *brand_spotter.own_prompts()})
    arrays = {
        "fingerprint": np.array(prompts.terms(Checkpoint(DEFAULT_WEIGHTS["siglip"]))[0]),
        "texts": np.array(texts),
        "embeddings": TextTower().embed(texts).astype(np.float16),
    }
    npz.write(prompts.PACKAGED, arrays)


if __name__ == "__main__":
    command.run(main)
