"""Embeddings of prompts, kept on disk so that only a new prompt needs the text tower."""

import dataclasses
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import platformdirs

from tfcap.schema.backbones import DEFAULT_WEIGHTS
from tfcap.vision.checkpoint import Checkpoint
from tfcap.vision.prompt_cache import PromptCache
from tfcap.vision.siglip_text import TextTower, logit_terms

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, eq=False)
class Prompts:
    """Float16 `embeddings` [N, D] of unit length. A logit is `scale * cosine + bias`."""

    embeddings: np.ndarray
    scale: float
    bias: float


def embed(texts: Sequence[str], weights: str | None = None) -> Prompts:
    """Embeds `texts` with SigLIP's `weights`, a folder or Hugging Face name."""
    checkpoint = Checkpoint(weights or DEFAULT_WEIGHTS["siglip"])
    checkpoint["text_model.head.weight"]  # The fingerprint covers the tensors that were read.
    scale, bias = logit_terms(checkpoint)
    folder = Path(os.environ.get("TFCAP_CACHE") or platformdirs.user_cache_path("tfcap"))
    cache = PromptCache(folder / f"prompts-{checkpoint.fingerprint()}.sqlite3")
    known = cache.get(texts)
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        _log.info(f"Embedding {len(new):,} new prompts, which later runs will find in {folder}.")
        for indices, batch in TextTower(weights, "auto").in_batches(new):
            embedded = dict(zip((new[i] for i in indices), batch.astype(np.float16), strict=True))
            cache.put(embedded)
            known |= embedded
    return Prompts(np.stack([known[text] for text in texts]), scale, bias)
