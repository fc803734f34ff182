"""A tiny random SmolVLM checkpoint, and its forward pass in plain NumPy."""

import json
import re

import ml_dtypes
import numpy as np
import safetensors.numpy

SIZE, PATCH, FACTOR, DEPTH = 32, 8, 2, 16
WIDTH, HEADS, KEY_HEADS, LAYERS = 24, 6, 2, 2
MARKS = ["<|im_start|>", "<|im_end|>"]
MARKS += ["<global-img>", "<fake_token_around_image>", "<image>", "<end_of_utterance>"]
TEXT = "A cat on a mat. An apple and a dog. Two red cups, the dog's ball in Oslo."


def _shown(text):
    """GPT-2's characters for a text's bytes."""
    hidden = [*range(33), *range(127, 161), 173]
    return [chr(256 + hidden.index(byte) if byte in hidden else byte) for byte in text]


# Each word of the text is merged from left to right.
_WORDS = [f"Ġ{word}" for word in re.findall(r"\w{1,5}", TEXT)]
_MERGES = list(dict.fromkeys((word[:i], word[i]) for word in _WORDS for i in range(1, len(word))))
_PIECES = [*MARKS[:2], *_shown(range(256)), *map("".join, _MERGES), *MARKS[2:]]


def encode(text):
    """Byte-pair encoding as the textbook has it."""
    joined = " ".join(_shown(text.encode())) + " "
    for left, right in _MERGES:
        joined = joined.replace(f"{left} {right} ", f"{left}{right} ")
    return [_PIECES.index(piece) for piece in joined.split(" ")[:-1]]


def write(folder):
    """Returns the tensors, as float64."""
    ids = {piece: id for id, piece in enumerate(_PIECES)}
    added = [{"id": ids[mark], "content": mark} for mark in MARKS]
    pairs = {"model": {"vocab": dict(list(ids.items())[:-4])}, "added_tokens": added}
    (folder / "tokenizer.json").write_text(json.dumps(pairs))
    tokens, narrow = len(ids), WIDTH // HEADS * KEY_HEADS
    vision = {"embeddings.patch_embedding": (DEPTH, 3, PATCH, PATCH), "post_layernorm": (DEPTH,)}
    text = {"embed_tokens": (tokens, WIDTH), "norm": (WIDTH,)}
    for index in range(LAYERS):
        own = {f"self_attn.{one}_proj": (DEPTH, DEPTH) for one in ("q", "k", "v", "out")}
        own |= {"mlp.fc1": (32, DEPTH), "mlp.fc2": (DEPTH, 32)}
        own |= dict.fromkeys(("layer_norm1", "layer_norm2"), (DEPTH,))
        vision |= {f"encoder.layers.{index}.{name}": shape for name, shape in own.items()}
        own = {f"self_attn.{p}_proj": (narrow if p in "kv" else WIDTH, WIDTH) for p in "qkvo"}
        own |= {"mlp.gate_proj": (40, WIDTH), "mlp.up_proj": (40, WIDTH)}
        own |= {"mlp.down_proj": (WIDTH, 40)}
        own |= dict.fromkeys(("input_layernorm", "post_attention_layernorm"), (WIDTH,))
        text |= {f"layers.{index}.{name}": shape for name, shape in own.items()}
    shapes = {
        "lm_head.weight": (tokens, WIDTH),
        "model.connector.modality_projection.proj.weight": (WIDTH, DEPTH * FACTOR**2),
        "model.vision_model.embeddings.position_embedding.weight": ((SIZE // PATCH) ** 2, DEPTH),
        **{f"model.text_model.{name}.weight": shape for name, shape in text.items()},
        **{f"model.vision_model.{name}.weight": shape for name, shape in vision.items()},
        **{f"model.vision_model.{name}.bias": shape[:1] for name, shape in vision.items()},
    }
    chance = np.random.default_rng(0)
    tensors = {
        name: chance.normal(name.endswith("weight") and "norm" in name, 0.25, shape)
        for name, shape in shapes.items()
    }
    tensors = {name: one.astype(ml_dtypes.bfloat16) for name, one in tensors.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    sizes = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_key_value_heads": KEY_HEADS}
    sizes |= {"num_hidden_layers": LAYERS, "rms_norm_eps": 1e-5, "rope_theta": 100}
    config = {"model_type": "idefics3", "scale_factor": FACTOR, "text_config": sizes}
    config |= {"image_token_id": ids["<image>"]}
    config |= {"vision_config": {"num_attention_heads": 2}}
    (folder / "config.json").write_text(json.dumps(config))
    return {name: one.astype(np.float64) for name, one in tensors.items()}


def _attention(queries, keys, values, causal):
    """Each is [T, H, D]."""
    scores = np.einsum("qhd,khd->hqk", queries, keys) / np.sqrt(keys.shape[2])
    shares = np.tril(np.exp(scores)) if causal else np.exp(scores)
    attended = np.einsum("hqk,khd->qhd", shares / shares.sum(2, keepdims=True), values)
    return attended.reshape(len(queries), -1)


def image_tokens(tensors, pixels):
    def own(name):
        return (tensors[f"model.vision_model.{name}.{kind}"] for kind in ("weight", "bias"))

    def linear(x, name):
        weight, bias = own(name)
        return x @ weight.reshape(len(weight), -1).T + bias

    def norm(x, name):
        scale, offset = own(name)
        return (x - x.mean(1)[:, None]) / np.sqrt(x.var(1) + 1e-6)[:, None] * scale + offset

    def squares(array, side):
        starts = range(0, len(array), side)
        return np.array([array[y : y + side, x : x + side] for y in starts for x in starts])

    patches = squares(pixels / 127.5 - 1, PATCH).transpose(0, 3, 1, 2)
    x = linear(patches.reshape(len(patches), -1), "embeddings.patch_embedding")
    x += tensors["model.vision_model.embeddings.position_embedding.weight"]
    for block in (f"encoder.layers.{index}" for index in range(LAYERS)):
        y = norm(x, f"{block}.layer_norm1")
        parts = (linear(y, f"{block}.self_attn.{p}_proj").reshape(len(x), 2, -1) for p in "qkv")
        x += linear(_attention(*parts, causal=False), f"{block}.self_attn.out_proj")
        y = linear(norm(x, f"{block}.layer_norm2"), f"{block}.mlp.fc1")
        y *= (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3))) / 2
        x += linear(y, f"{block}.mlp.fc2")
    joined = squares(norm(x, "post_layernorm").reshape(SIZE // PATCH, -1, DEPTH), FACTOR)
    weight = tensors["model.connector.modality_projection.proj.weight"]
    return joined.reshape(len(joined), -1) @ weight.T


def logits(tensors, image, ids, placeholder):
    """From one prompt's ids [T] to [T, V]."""

    def weight(name):
        return tensors[f"model.text_model.{name}.weight"]

    def norm(x, name):
        return x / np.sqrt(np.square(x).mean(1, keepdims=True) + 1e-5) * weight(name)

    def turned(x):
        half = x.shape[2] // 2
        angles = np.arange(len(x))[:, None, None] * 100.0 ** -(np.arange(half) / half)
        pairs = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * angles)
        return np.concatenate([pairs.real, pairs.imag], 2)

    x = weight("embed_tokens")[ids]
    x[np.equal(ids, placeholder)] = image
    for block in (f"layers.{index}" for index in range(LAYERS)):
        y = norm(x, f"{block}.input_layernorm")
        q, k, v = (
            (y @ weight(f"{block}.self_attn.{p}_proj").T).reshape(len(x), -1, WIDTH // HEADS)
            for p in "qkv"
        )
        k, v = (one.repeat(HEADS // KEY_HEADS, 1) for one in (turned(k), v))
        x += _attention(turned(q), k, v, causal=True) @ weight(f"{block}.self_attn.o_proj").T
        y = norm(x, f"{block}.post_attention_layernorm")
        gate, up = (y @ weight(f"{block}.mlp.{p}_proj").T for p in ("gate", "up"))
        x += (gate / (1 + np.exp(-gate)) * up) @ weight(f"{block}.mlp.down_proj").T
    return norm(x, "norm") @ tensors["lm_head.weight"].T
