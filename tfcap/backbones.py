"""Which backbones there are, and how one set of features is told from another."""

import msgspec

# Each backbone's usual weights, by Hugging Face name.
DEFAULT_WEIGHTS = {
    "siglip": "google/siglip-base-patch16-224",
    "inception_v3": "timm/inception_v3.tv_in1k",
    "resnet50": "timm/resnet50.a1_in1k",
    "thumbnail": "",
}


class BackboneId(msgspec.Struct, frozen=True):
    """A backbone with its weights.

    Attributes:
        name: A key of `DEFAULT_WEIGHTS`.
        weights: Where they came from: a Hugging Face name or a folder.
        fingerprint: What they are. Two places may hold the same weights.
    """

    name: str
    weights: str
    fingerprint: str

    def same_as(self, other: "BackboneId") -> bool:
        return (self.name, self.fingerprint) == (other.name, other.fingerprint)

    def __str__(self) -> str:
        return f"{self.name} ({self.weights}, {self.fingerprint})" if self.weights else self.name
