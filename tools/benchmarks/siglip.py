"""What the peers share to embed photos with SigLIP."""

import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image

from tools.benchmarks.worker import CORES, Work, batched, warmed

BATCH = 16


def tower(weights: str) -> Any:
    import transformers

    return transformers.SiglipVisionModel.from_pretrained(weights).eval()


def load(path: str) -> np.ndarray:
    image = Image.open(path).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)
    return np.asarray(image, np.float32).transpose(2, 0, 1) / 127.5 - 1


def embedding(encode: Callable[[np.ndarray], Any], photos: Sequence[str]) -> Work:
    """Files are decoded by threads, ahead of the model."""

    def work(photos: Sequence[str] = photos) -> tuple[int, np.ndarray]:
        with ThreadPoolExecutor(CORES) as pool:
            loaded = pool.map(load, photos)
            batches = (list(itertools.islice(loaded, BATCH)) for _ in batched(photos, BATCH))
            return len(photos), np.concatenate([encode(np.stack(one)) for one in batches])

    warmed(lambda: work(photos[:BATCH]), 1)
    return work
