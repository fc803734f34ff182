"""What the peers share to caption with SmolVLM-500M: its best prompt, and tfcap's search."""

from collections.abc import Callable, Sequence
from typing import Any

from PIL import Image

from tools.benchmarks.worker import Work, batched

NAME = "HuggingFaceTB/SmolVLM-500M-Instruct"
REQUEST = "Write a short caption for this photo."
# Without this beginning it answers with "In this image" or with a list.
BEGINNING = " A"
SIZE, MOST_TOKENS = 512, 30


def square(path: str) -> Image.Image:
    return Image.open(path).convert("RGB").resize((SIZE, SIZE), Image.Resampling.LANCZOS)


def generating(model: Any, beams: int) -> Callable[..., list[str]]:
    """Captions through Transformers' `generate`, up to the first full stop."""
    import transformers

    processor = transformers.AutoProcessor.from_pretrained(NAME, do_image_splitting=False)
    chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": REQUEST}]}]
    prompt = processor.apply_chat_template(chat, add_generation_prompt=True) + BEGINNING
    ends = processor.tokenizer.convert_tokens_to_ids([".", "<end_of_utterance>"])
    search = {"num_beams": beams, "length_penalty": 0.5, "max_new_tokens": MOST_TOKENS}

    def caption(paths: Sequence[str]) -> list[str]:
        images, texts = [[square(path)] for path in paths], [prompt] * len(paths)
        inputs = processor(text=texts, images=images, do_resize=False, return_tensors="pt")
        ids = model.generate(**inputs, eos_token_id=ends, do_sample=False, **search)
        written = processor.batch_decode(ids[:, inputs["input_ids"].shape[1] :], True)
        return [(BEGINNING + text).strip() for text in written]

    return caption


def in_batches(caption: Callable[..., list[str]], photos: Sequence[str], batch: int) -> Work:
    """One photo warms it up. Loading the model is not timed."""
    caption(photos[:1])
    return lambda: (
        len(photos),
        [text for some in batched(photos, batch) for text in caption(some)],
    )
