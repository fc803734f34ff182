"""The peers that come with PyTorch: Transformers, CTranslate2 and ONNX Runtime.

Each imports its own library, so that its memory and its threads are its own.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from tools.benchmarks import siglip, smolvlm
from tools.benchmarks.worker import CORES, Work, warmed


def ctranslate(shape: dict[str, int], batch: int, compute_type: str, replicas: int) -> Work:
    import ctranslate2

    width, random = shape["width"], np.random.default_rng(0)
    spec = ctranslate2.specs.TransformerSpec.from_config((1, shape["layers"]), shape["heads"])

    def matrix(rows: int, columns: int = width) -> np.ndarray:
        return random.standard_normal((rows, columns), np.float32) * columns**-0.5

    def fill(norm: Any, *linears: tuple[Any, int, int]) -> None:
        norm.gamma, norm.beta = np.ones(width, np.float32), np.zeros(width, np.float32)
        for linear, outputs, inputs in linears:
            linear.weight, linear.bias = matrix(outputs, inputs), np.zeros(outputs, np.float32)

    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        parts: list[tuple[Any, tuple[int, ...]]] = [(layer.self_attention, (3, 1))]
        parts += [(layer.attention, (1, 2, 1))] if hasattr(layer, "attention") else []
        for part, sizes in parts:
            linears = zip(part.linear, sizes, strict=True)
            fill(part.layer_norm, *((one, size * width, width) for one, size in linears))
        feed, inner = layer.ffn, shape["feed_forward"]
        fill(feed.layer_norm, (feed.linear_0, inner, width), (feed.linear_1, width, inner))
    fill(spec.encoder.layer_norm)
    fill(spec.decoder.layer_norm, (spec.decoder.projection, shape["tokens"], width))
    spec.encoder.embeddings[0].weight = matrix(shape["tokens"])
    spec.decoder.embeddings.weight = spec.decoder.projection.weight
    words = ["<unk>", "<s>", "</s>", *map(str, range(shape["tokens"] - 3))]
    spec.register_source_vocabulary(words)
    spec.register_target_vocabulary(words)
    spec.validate()
    spec.optimize(quantization=compute_type)
    with tempfile.TemporaryDirectory() as folder:
        spec.save(folder)
        translator = ctranslate2.Translator(
            folder,
            compute_type=compute_type,
            inter_threads=replicas,
            intra_threads=CORES // replicas,
        )
    sources = random.choice(words[3:], (batch, shape["places"])).tolist()

    def work() -> tuple[int, int]:
        results = translator.translate_batch(
            sources,
            max_batch_size=batch // replicas,
            beam_size=shape["beams"],
            min_decoding_length=shape["steps"],
            max_decoding_length=shape["steps"],
        )
        return batch, min(len(one.hypotheses[0]) for one in results)

    return warmed(work)


def generate(shape: dict[str, int], batch: int, dtype: str) -> Work:
    import torch
    import transformers

    sizes = {"attention_heads": shape["heads"], "ffn_dim": shape["feed_forward"]}
    config = transformers.BartConfig(
        vocab_size=shape["tokens"],
        d_model=shape["width"],
        encoder_layers=1,
        decoder_layers=shape["layers"],
        activation_function="relu",
        forced_eos_token_id=None,
        **{f"{half}_{key}": size for half in ("encoder", "decoder") for key, size in sizes.items()},
    )
    model = transformers.BartForConditionalGeneration(config).eval().to(getattr(torch, dtype))
    sources = torch.randint(4, shape["tokens"], (batch, shape["places"]))
    steps = {"min_new_tokens": shape["steps"], "max_new_tokens": shape["steps"]}

    @torch.inference_mode()
    def work() -> tuple[int, int]:
        return batch, model.generate(sources, num_beams=shape["beams"], **steps).shape[1] - 1

    return warmed(work, 1)


def siglip_torch(weights: str, photos: list[str], dtype: str, compiled: bool) -> Work:
    import torch

    floats = getattr(torch, dtype)
    model = siglip.tower(weights).to(floats)
    model = torch.compile(model, options={"freezing": True}) if compiled else model

    @torch.inference_mode()
    def encode(pixels: np.ndarray) -> np.ndarray:
        return model(torch.from_numpy(pixels).to(floats)).pooler_output.float().numpy()

    return siglip.embedding(encode, photos)


def siglip_onnx(weights: str, photos: list[str], folder: str, int8: bool, vnni: bool) -> Work:
    """Without `vnni`, its documentation advises 7-bit weights, as sums of bytes would saturate."""
    import onnxruntime

    exact = Path(folder, "siglip.onnx")
    path = exact.with_stem("siglip_int8") if int8 else exact
    if not exact.exists():
        import torch

        example = (torch.zeros(siglip.BATCH, 3, 224, 224),)
        torch.onnx.export(siglip.tower(weights), example, output_names=["grid", "pooled"]).save(
            exact
        )
    if not path.exists():
        from onnxruntime.quantization import quantize_dynamic

        quantize_dynamic(exact, path, ["MatMul"], per_channel=True, reduce_range=not vnni)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    session = onnxruntime.InferenceSession(path, options)
    name = session.get_inputs()[0].name
    return siglip.embedding(lambda pixels: session.run(["pooled"], {name: pixels})[0], photos)


def smolvlm_torch(photos: list[str], batch: int, beams: int, dtype: str) -> Work:
    """`int8` is PyTorch's dynamic quantization of every linear layer."""
    import torch
    import transformers

    floats = "float32" if dtype == "int8" else dtype
    model = transformers.AutoModelForImageTextToText.from_pretrained(smolvlm.NAME, dtype=floats)
    if dtype == "int8":
        torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}, inplace=True)

    return smolvlm.in_batches(smolvlm.generating(model, beams), photos, batch)


def train(batches: str, shape: dict[str, Any], dtype: str) -> Work:
    """Learns from the batches that tfcap's own input pipeline made, which it holds in memory."""
    import torch
    from torch import nn

    width, stored = shape["width"], np.load(batches)
    data = [
        [torch.from_numpy(stored[f"{key}{index}"]) for key in ("features", "tokens", "owners")]
        for index in range(len(stored) // 3)
    ]
    layer = nn.TransformerDecoderLayer(
        width,
        shape["heads"],
        shape["feed_forward"],
        shape["dropout"],
        batch_first=True,
        norm_first=True,
    )
    decoder = nn.TransformerDecoder(layer, shape["layers"], nn.LayerNorm(width))
    image = nn.Sequential(
        nn.Dropout(shape["feature_dropout"]),
        nn.Linear(data[0][0].shape[2], width),
        nn.Dropout(shape["dropout"]),
        nn.LayerNorm(width),
    )
    words, places = nn.Embedding(shape["tokens"], width), nn.Embedding(128, width)
    nn.init.normal_(words.weight, std=width**-0.5)
    model = nn.ModuleList([decoder, image, words, places])
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, weight_decay=0.1, fused=True)

    def step(features: torch.Tensor, tokens: torch.Tensor, owners: torch.Tensor) -> float:
        previous = nn.functional.pad(tokens[:, :-1], (1, 0), value=1)
        causal = nn.Transformer.generate_square_subsequent_mask(tokens.shape[1])
        with torch.autocast("cpu", torch.bfloat16, enabled=dtype == "bfloat16"):
            rows = words(previous) * width**0.5 + places.weight[: tokens.shape[1]]
            hidden = decoder(rows, image(features)[owners], causal, tgt_is_causal=True)
            logits = (hidden @ words.weight.T).flatten(0, 1)
            targets = tokens.flatten().long()
            loss = nn.functional.cross_entropy(logits, targets, ignore_index=0, label_smoothing=0.1)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        return loss.item()

    return warmed(lambda: (sum(len(one[1]) for one in data), [step(*one) for one in data]), 1)
