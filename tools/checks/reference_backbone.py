"""Runs a backbone's reference implementation in PyTorch, for tools/checks/backbones.py.

It runs in an environment of its own, with torch, transformers and timm but without tfcap.
Usage: reference_backbone.py NAME WEIGHTS OUTPUT.npz IMAGE...
"""

import sys

import numpy as np
import torch
from PIL import Image

_BATCH = 16


def main(name: str, weights: str, output: str, *paths: str) -> None:
    if name == "siglip":
        import transformers

        model = transformers.SiglipVisionModel.from_pretrained(weights).eval()
        size, mean, deviation = model.config.image_size, [0.5] * 3, [0.5] * 3
    else:
        import timm

        model = timm.create_model(f"hf_hub:{weights}", pretrained=True).eval()
        settings = model.pretrained_cfg
        size, mean, deviation = settings["input_size"][1], settings["mean"], settings["std"]

    @torch.inference_mode()
    def encode(batch: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
        photos = [Image.open(path).convert("RGB") for path in batch]
        pixels = np.stack(
            [np.asarray(photo.resize((size, size), Image.Resampling.BICUBIC)) for photo in photos]
        )
        x = (torch.from_numpy(pixels) / 255 - torch.tensor(mean)) / torch.tensor(deviation)
        x = x.permute(0, 3, 1, 2)
        if name == "siglip":
            outputs = model(x)
            pooled, grid = outputs.pooler_output, outputs.last_hidden_state
        else:
            maps = model.forward_features(x)
            pooled, grid = model.forward_head(maps, pre_logits=True), maps.permute(0, 2, 3, 1)
        return pooled.numpy(), grid.numpy()

    results = [encode(paths[start : start + _BATCH]) for start in range(0, len(paths), _BATCH)]
    pooled, grid = (np.concatenate(part) for part in zip(*results, strict=True))
    np.savez(output, pooled=pooled, grid=grid)


if __name__ == "__main__":
    main(*sys.argv[1:])
