"""Writes SmolVLM's pixels, greedy captions and logits from Transformers 5, in float32.

It runs in an environment of its own. Transformers 4.57 misplaces the patches in float32.
Usage: reference_smolvlm.py NAME REQUEST TOKENS OUTPUT.npz PHOTO...
"""

import sys

import numpy as np
import torch
import transformers
from PIL import Image, ImageOps

# Logits take 15 MB a photo.
_WITH_LOGITS = 10


def main(name: str, request: str, tokens: str, output: str, *paths: str) -> None:
    processor = transformers.AutoProcessor.from_pretrained(name, do_image_splitting=False)
    model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=torch.float32)
    chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": request}]}]
    prompt = processor.apply_chat_template(chat, add_generation_prompt=True) + " A"
    pixels, captions, logits = [], [], []
    for start in range(0, len(paths), _WITH_LOGITS):
        batch = paths[start : start + _WITH_LOGITS]
        images = [[ImageOps.exif_transpose(Image.open(path)).convert("RGB")] for path in batch]
        inputs = processor(text=[prompt] * len(batch), images=images, return_tensors="pt")
        pixels += list(((inputs["pixel_values"][:, 0] + 1) * 127.5).round().byte().numpy())
        ids = model.generate(**inputs, do_sample=False, max_new_tokens=int(tokens) - 1)
        captions += processor.batch_decode(ids[:, inputs["input_ids"].shape[1] - 1 :], True)
        if not start:
            with torch.no_grad():
                logits = model(**inputs).logits.numpy()
    squares, ids = np.transpose(pixels, (0, 2, 3, 1)), inputs["input_ids"][0].numpy()
    own = processor.tokenizer([" " + one.strip() for one in captions])["input_ids"]
    flat = np.concatenate(own)
    np.savez(output, pixels=squares, ids=ids, captions=captions, tokens=flat, logits=logits)


if __name__ == "__main__":
    main(*sys.argv[1:])
