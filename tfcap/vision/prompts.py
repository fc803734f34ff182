"""Embeddings of prompts, packaged or cached, so that only a new one needs the text tower."""

import dataclasses
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import platformdirs

from tfcap.schema.backbones import DEFAULT_WEIGHTS
from tfcap.storage import npz
from tfcap.vision.checkpoint import Checkpoint
from tfcap.vision.prompt_cache import PromptCache
from tfcap.vision.siglip_text import TextTower, logit_terms

_log = logging.getLogger(__name__)

# tfcap's own prompts, as tools/starter/prompts.py embeds them with the usual weights.
PACKAGED = Path(__file__).with_name("prompts.npz")
# A longer list takes the text tower's shortcut. A brand has four or five prompts.
_MOST_EXACT = 2000


@dataclasses.dataclass(frozen=True, eq=False)
class Prompts:
    """Float16 `embeddings` [N, D] of unit length. A logit is `scale * cosine + bias`."""

    embeddings: np.ndarray
    scale: float
    bias: float


def embed(texts: Sequence[str], weights: str | None = None) -> Prompts:
    """Embeds `texts` with SigLIP's `weights`, a folder or Hugging Face name."""
    fingerprint, scale, bias = terms(Checkpoint(weights or DEFAULT_WEIGHTS["siglip"]))
    known = _packaged(fingerprint)
    if others := [text for text in dict.fromkeys(texts) if text not in known]:
        known |= _cached(others, weights, fingerprint)
    return Prompts(np.stack([known[text] for text in texts]), scale, bias)


def terms(checkpoint: Checkpoint) -> tuple[str, float, float]:
    """Returns the text tower's fingerprint, and the scale and the bias of its logits."""
    checkpoint["text_model.head.weight"]  # The fingerprint covers the tensors that were read.
    scale, bias = logit_terms(checkpoint)
    return checkpoint.fingerprint(), scale, bias


def _packaged(fingerprint: str) -> dict[str, np.ndarray]:
    arrays = npz.read(PACKAGED, ("fingerprint", "texts", "embeddings"))
    if arrays["fingerprint"].item() != fingerprint:
        return {}
    return dict(zip(arrays["texts"].tolist(), arrays["embeddings"], strict=True))


def _cached(texts: Sequence[str], weights: str | None, fingerprint: str) -> dict[str, np.ndarray]:
    """The two ways are cached apart, so that no list's results depend on an earlier list."""
    exact = len(texts) <= _MOST_EXACT
    folder = Path(os.environ.get("TFCAP_CACHE") or platformdirs.user_cache_path("tfcap"))
    cache = PromptCache(folder / f"prompts-{fingerprint}{'' if exact else '-shortcut'}.sqlite3")
    known = cache.get(texts)
    if new := [text for text in texts if text not in known]:
        _log.info(f"Embedding {len(new):,} new prompts, which later runs will find in {folder}.")
        for indices, batch in TextTower(weights, "auto").in_batches(new, exact):
            embedded = dict(zip((new[i] for i in indices), batch.astype(np.float16), strict=True))
            cache.put(embedded)
            known |= embedded
    return known
