"""OpenVINO, through Optimum, which holds it to an earlier Transformers than the other peers."""

from pathlib import Path
from typing import Any

from tools.benchmarks import siglip, smolvlm
from tools.benchmarks.worker import Work


def smolvlm_int8(photos: list[str], batch: int, beams: int, folder: str) -> Work:
    """8-bit weights, and activations that are rounded as they come where the processor can."""
    from optimum.intel import OVModelForVisualCausalLM

    saved = Path(folder, "smolvlm_openvino")
    if not (saved / "config.json").exists():
        exported = OVModelForVisualCausalLM.from_pretrained(
            smolvlm.NAME, export=True, load_in_8bit=True, compile=False
        )
        exported.save_pretrained(saved)
    model = OVModelForVisualCausalLM.from_pretrained(saved)
    embed = model.get_vision_embeddings

    def once_for_all_beams(pixel_values: Any, input_ids: Any, **given: Any) -> Any:
        given["pixel_attention_mask"] = None
        tokens = embed(pixel_values[::beams], input_ids, **given)
        return None if tokens is None else tokens.repeat(beams, 0)

    model.get_vision_embeddings = once_for_all_beams
    return smolvlm.in_batches(smolvlm.generating(model, beams), photos, batch)


def siglip_int8(photos: list[str], samples: list[str], weights: str, folder: str) -> Work:
    """NNCF's quantization for Transformers, calibrated on `samples`."""
    import openvino

    path = Path(folder, "siglip_openvino.xml")
    if not path.exists():
        import nncf
        import torch

        pixels = [siglip.load(one)[None] for one in samples]
        example, tower = torch.from_numpy(pixels[0]), siglip.tower(weights)
        model = openvino.convert_model(tower, example_input=example, input=[-1, 3, 224, 224])
        kind = nncf.ModelType.TRANSFORMER
        data = nncf.Dataset(pixels)
        rounded = nncf.quantize(model, data, model_type=kind, subset_size=len(pixels))
        openvino.save_model(rounded, path)
    model = openvino.Core().read_model(path)
    model.reshape([1, 3, 224, 224])
    queue = openvino.AsyncInferQueue(
        openvino.compile_model(model, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"})
    )

    def encode(pixels: Any) -> list[Any]:
        found: list[Any] = [None] * len(pixels)

        def keep(request: Any, index: int) -> None:
            found[index] = request.get_output_tensor(1).data[0].copy()

        queue.set_callback(keep)
        for index, one in enumerate(pixels):
            queue.start_async(one[None], index)
        queue.wait_all()
        return found

    return siglip.embedding(encode, photos)
