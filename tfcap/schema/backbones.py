"""Which backbones there are, and how one set of features is told from another."""

import msgspec

# The features of `none` are one zero. Those of `regions` come from the user, not from a network.
NONE, REGIONS = "none", "regions"
# The name of a model that writes captions, and of its image tower.
SMOLVLM = "smolvlm"
DEFAULT_GRID, MAX_GRID = 4, 32
# Larger batches are no faster on a CPU, and take more memory.
BATCH_SIZE = 16
# Doubtful pictures from among so many photos may share one of SmolVLM's batches.
HANDOVER_SIZE = 64
# How many photos `label` takes together. A photo's row depends on none outside its chunk.
LABEL_CHUNK = 256

_SIGLIP, _INCEPTION, _RESNET, _SMOLVLM = (
    "google/siglip-base-patch16-224",
    "timm/inception_v3.tv_in1k",
    "timm/resnet50.a1_in1k",
    "HuggingFaceTB/SmolVLM-500M-Instruct",
)
# What these names stand for without `@REVISION`. Stored runs and records rely on it.
PINNED_COMMITS = {
    _SIGLIP: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    _INCEPTION: "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    _RESNET: "767268603ca0cb0bfe326fa87277f19c419566ef",
    _SMOLVLM: "753c1752602b5e739af7a7fa6947a635051897a3",
}
# Each backbone's usual weights, by Hugging Face name.
DEFAULT_WEIGHTS = {
    "siglip": _SIGLIP,
    "inception_v3": _INCEPTION,
    "resnet50": _RESNET,
    SMOLVLM: _SMOLVLM,
    "thumbnail": "",
    NONE: "",
}


def feature_shapes(width: int, grid: int) -> dict[str, tuple[int, ...]]:
    """Returns the shapes of one image's features: `pooled`, and any `grid` of that side."""
    return {"pooled": (width,), "grid": (grid**2, width)} if grid else {"pooled": (width,)}


class BackboneId(msgspec.Struct, frozen=True):
    """A backbone with its weights.

    Attributes:
        name: A key of `DEFAULT_WEIGHTS`, `REGIONS`, or one that another package adds.
        weights: Where they came from: a folder, or `NAME@COMMIT` on Hugging Face. Older files
            have the name alone.
        fingerprint: What they are. Two places may hold the same weights.
        tuning: The fingerprint of the weights that a run has put in place of some of them.
    """

    name: str
    weights: str
    fingerprint: str
    tuning: str = ""

    @property
    def pretrained(self) -> BackboneId:
        return msgspec.structs.replace(self, tuning="")

    def same_as(self, other: BackboneId) -> bool:
        return self == msgspec.structs.replace(other, weights=self.weights)

    def __str__(self) -> str:
        tuned = f", tuned to {self.tuning}" if self.tuning else ""
        return (
            f"{self.name} ({self.weights}, {self.fingerprint}{tuned})"
            if self.weights
            else self.name
        )
