"""Building the architecture that a config names."""

from tfcap import plugins
from tfcap.compute.arithmetic import EXACT, Arithmetic
from tfcap.config import ModelConfig
from tfcap.layers.base import Layer, set_arithmetic
from tfcap.layers.standardize import Standardize
from tfcap.models.base import CaptionModel, Sizes
from tfcap.models.multi_encoder import MultiEncoder
from tfcap.models.show_and_tell import ShowAndTell
from tfcap.models.top_down import TopDown
from tfcap.vision.checkpoint import Checkpoint

ARCHITECTURES: dict[str, type[CaptionModel]] = {
    "show_and_tell": ShowAndTell,
    "multi_encoder": MultiEncoder,
    "top_down": TopDown,
}


def named(name: str) -> type[CaptionModel]:
    """Returns one of ours, or one that another package adds."""
    return ARCHITECTURES.get(name) or plugins.ARCHITECTURES[name]


def build(
    config: ModelConfig,
    sizes: Sizes,
    arithmetic: Arithmetic = EXACT,
    checkpoint: Checkpoint | None = None,
) -> CaptionModel:
    """Returns a network with fresh weights, but for those that it takes from its `checkpoint`."""
    architecture = named(config.architecture)
    network = architecture(config, sizes, checkpoint) if checkpoint else architecture(config, sizes)
    for weight in network.pretrained_weights:
        weight.trainable = False
    for layer in network.layers:
        # Our layers pass their dtype on to their parts, and Keras' do not.
        for one in [layer] if isinstance(layer, Layer) else layer._flatten_layers():
            if not isinstance(one, Standardize):
                one.dtype_policy = arithmetic.policy
    set_arithmetic(network, arithmetic)
    return network
