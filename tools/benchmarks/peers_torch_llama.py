"""llama.cpp's server, with SmolVLM in Q8_0. `llama-server` must be on PATH.

conda-forge's build has no converter, so the two GGUF files are written here.
"""

import base64
import contextlib
import io
import json
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from tools.benchmarks import smolvlm
from tools.benchmarks.worker import CORES, Work


def server(photos: list[str], batch: int, folder: str) -> Work:
    """It has no beam search, and so does less work than the others."""
    text, vision = Path(folder, "smolvlm.gguf"), Path(folder, "smolvlm_vision.gguf")
    if not vision.exists():
        _convert(text, vision)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = {"model": text, "mmproj": vision, "port": port, "threads": CORES, "parallel": batch}
    flags |= {"ctx-size": 256 * batch, "cache-ram": 0}
    line = [str(part) for name, value in flags.items() for part in (f"--{name}", value)]
    # conda-forge's own kernels have no AVX, so the large products had better go to MKL.
    process = subprocess.Popen(
        ["llama-server", "--host", "127.0.0.1", "--flash-attn", "off", *line],
        env=os.environ | {"MTMD_BACKEND_DEVICE": "BLAS"},
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        kind = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/{path}", data, kind)
        return json.load(opener.open(request))

    properties = None
    while properties is None and process.poll() is None:
        time.sleep(0.5)
        with contextlib.suppress(OSError):
            properties = ask("props")
    assert properties, "The server did not start."
    prompt = f"<|im_start|>User:{properties['media_marker']}{smolvlm.REQUEST}<end_of_utterance>"
    prompt += f"\nAssistant:{smolvlm.BEGINNING}"

    def one(path: str) -> str:
        smolvlm.square(path).save(file := io.BytesIO(), "BMP")
        picture = base64.b64encode(file.getvalue()).decode()
        search = {"n_predict": smolvlm.MOST_TOKENS, "temperature": 0, "stop": ["."]}
        given = {"prompt_string": prompt, "multimodal_data": [picture]}
        reply = ask("completion", {"prompt": given, "cache_prompt": False, **search})
        assert reply["tokens_evaluated"] < 128, "It has split the picture."
        return f"{smolvlm.BEGINNING}{reply['content']}.".strip()

    def caption(paths: Sequence[str]) -> list[str]:
        with ThreadPoolExecutor(batch) as pool:
            return list(pool.map(one, paths))

    return smolvlm.in_batches(caption, photos, batch)


def _convert(text_file: Path, vision_file: Path) -> None:
    import gguf
    import huggingface_hub
    import safetensors.torch

    def fetch(name: str) -> Path:
        return Path(huggingface_hub.hf_hub_download(smolvlm.NAME, name))

    config, pairs = (
        json.loads(fetch(f"{one}.json").read_bytes()) for one in ("config", "tokenizer")
    )
    tensors = safetensors.torch.load_file(fetch("model.safetensors"))
    text, vision = config["text_config"], config["vision_config"]
    depth, layers = text["head_dim"], text["num_hidden_layers"]

    writer = gguf.GGUFWriter(text_file, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(text["max_position_embeddings"])
    writer.add_embedding_length(text["hidden_size"])
    writer.add_feed_forward_length(text["intermediate_size"])
    writer.add_head_count(text["num_attention_heads"])
    writer.add_head_count_kv(text["num_key_value_heads"])
    writer.add_rope_freq_base(text["rope_theta"])
    writer.add_layer_norm_rms_eps(text["rms_norm_eps"])
    marks = {one["content"]: one["id"] for one in pairs["added_tokens"]}
    ids = pairs["model"]["vocab"] | marks
    tokens, kinds = sorted(ids, key=ids.__getitem__), gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if one in marks else kinds.NORMAL for one in tokens])
    merges = pairs["model"]["merges"]
    writer.add_token_merges([one if isinstance(one, str) else " ".join(one) for one in merges])
    writer.add_eos_token_id(marks["<end_of_utterance>"])
    writer.add_add_bos_token(False)
    own = {}
    for name, tensor in tensors.items():
        if "text_model" in name or "lm_head" in name:
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                # It turns neighbouring values together, where Transformers turns the two halves.
                halves = tensor.reshape(-1, 2, depth // 2, tensor.shape[1])
                tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
            own[name.replace("text_model.", "")] = tensor
    _write(writer, gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers), own.items())

    writer = gguf.GGUFWriter(vision_file, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type("idefics3")
    writer.add_vision_image_size(smolvlm.SIZE)
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(4 * vision["hidden_size"])
    writer.add_vision_block_count(12)
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_projection_dim(text["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    writer.add_vision_use_gelu(True)
    seeing = (one for one in tensors.items() if "vision_model" in one[0] or "connector" in one[0])
    _write(writer, gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, 12), seeing)


def _write(writer: Any, names: Any, tensors: Iterable[tuple[str, Any]]) -> None:
    import gguf

    for name, tensor in tensors:
        values, kind = np.asarray(tensor.float()), gguf.GGMLQuantizationType.F32
        if values.ndim == 2 and "position" not in name:
            kind = gguf.GGMLQuantizationType.Q8_0
        known = names.get_name(name, try_suffixes=(".weight", ".bias"))
        writer.add_tensor(known, gguf.quants.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
