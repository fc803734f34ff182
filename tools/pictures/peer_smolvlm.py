"""Captions a list of pictures with SmolVLM-500M in Transformers, as a baseline.

It runs in an environment of its own, with torch, transformers and pillow but without tfcap. Rows
are appended as they are written, and a second run goes on where the first stopped.
Usage: peer_smolvlm.py LIST.txt OUTPUT.jsonl [float32]
"""

import json
import sys
from pathlib import Path

import transformers
from PIL import Image, ImageOps

_NAME = "HuggingFaceTB/SmolVLM-500M-Instruct"
_REQUEST = "Write a short caption for this photo."
# Without this beginning it answers with "In this image" or with a list.
_BEGINNING = " A"
_BATCH, _MOST_TOKENS = 8, 40


def main(listed: Path, output: Path, dtype: str = "bfloat16") -> None:
    output.touch()
    done = {json.loads(line)["image"] for line in output.read_text().splitlines()}
    paths = [path for path in listed.read_text().splitlines() if path not in done]

    processor = transformers.AutoProcessor.from_pretrained(_NAME, do_image_splitting=False)
    model = transformers.AutoModelForImageTextToText.from_pretrained(_NAME, dtype=dtype)
    chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": _REQUEST}]}]
    prompt = processor.apply_chat_template(chat, add_generation_prompt=True) + _BEGINNING

    for start in range(0, len(paths), _BATCH):
        batch = paths[start : start + _BATCH]
        images = [[ImageOps.exif_transpose(Image.open(path)).convert("RGB")] for path in batch]
        inputs = processor(text=[prompt] * len(batch), images=images, return_tensors="pt")
        ids = model.generate(**inputs.to(model.dtype), do_sample=False, max_new_tokens=_MOST_TOKENS)
        texts = processor.batch_decode(ids[:, inputs["input_ids"].shape[1] :], True)
        with output.open("a") as file:
            for path, text in zip(batch, texts, strict=True):
                row = {"image": path, "caption": (_BEGINNING + text).strip()}
                print(json.dumps(row), file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
