"""Runs SigLIP's text tower in Transformers, for tools/checks/text_tower.py.

It runs in an environment of its own, with torch, transformers, sentencepiece and protobuf.
Usage: reference_text_tower.py WEIGHTS OUTPUT.npy < TEXTS.json
"""

import json
import sys

import numpy as np
import torch
import transformers


@torch.inference_mode()
def main(weights: str, output: str) -> None:
    tokenizer = transformers.SiglipTokenizer.from_pretrained(weights)
    ids = tokenizer(json.load(sys.stdin), padding="max_length", truncation=True)["input_ids"]
    model = transformers.SiglipTextModel.from_pretrained(weights).eval()
    pooled = model(torch.tensor(ids)).pooler_output
    np.save(output, torch.nn.functional.normalize(pooled).numpy())


if __name__ == "__main__":
    main(*sys.argv[1:])
