"""From SmolVLM's published weights to a model that captions."""

from tfcap.captioning.byte_pairs import BytePairs
from tfcap.captioning.model import Model
from tfcap.captioning.vlm import Vlm
from tfcap.compute.arithmetic import ALL_EXACT, Plan
from tfcap.errors import TfcapError
from tfcap.layers.base import set_arithmetic
from tfcap.models.smolvlm import SmolVlm
from tfcap.runs import smolvlm_files
from tfcap.schema.backbones import SMOLVLM
from tfcap.schema.run_info import Calibration
from tfcap.storage import files
from tfcap.vision.backbone import Backbone
from tfcap.vision.checkpoint import Checkpoint


def load(starter: Model, plan: Plan = ALL_EXACT, weights: str | None = None) -> Vlm:
    """`weights` is a folder or Hugging Face name, by default SmolVLM-500M's."""
    source = smolvlm_files.fetch(weights)
    checkpoint = Checkpoint(source)
    if checkpoint.config.get("model_type") != "idefics3":
        raise TfcapError(f"{source} holds another kind of model than SmolVLM.")
    pairs = BytePairs(checkpoint.file(smolvlm_files.TOKENIZER))
    links, words = map(str.split, smolvlm_files.WORDS.read_text("utf-8").split("\n\n"))
    network = SmolVlm(checkpoint, plan.network.name)
    set_arithmetic(network, plan.network)
    return Vlm(
        starter,
        Backbone(SMOLVLM, source, plan.backbone),
        network,
        plan.network,
        pairs,
        pairs.closed(words, links),
        links,
        files.read_json(smolvlm_files.CALIBRATION, Calibration),
    )
