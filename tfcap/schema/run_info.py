"""What a run records of its origin."""

import msgspec

from tfcap.schema.backbones import BackboneId
from tfcap.schema.scales import Scale

FORMAT_VERSION = 1
# The kinds of training example that a fine-tuned model compares pictures with.
CAPTIONED, BRANDED = "captioned", "branded"


class Source(msgspec.Struct, frozen=True):
    """Records or weights that a run came from: where they were, and a hash of what they held."""

    folder: str
    fingerprint: str


class Pretrained(msgspec.Struct, frozen=True):
    """Weights that a run names: a folder or `NAME@COMMIT`, and a hash of what they hold."""

    source: str
    fingerprint: str


class Calibration(msgspec.Struct, frozen=True):
    """What turns evidence into a confidence.

    Attributes:
        weights: Of each kind of evidence, in the logit of the confidence.
        review: Below this confidence, a row needs a look.
    """

    weights: dict[str, float]
    review: float


class Checks(Calibration, frozen=True):
    """The settings of a run that has concepts and a checker. docs/starter.md says how they are set.

    Attributes:
        margin: By how much a concept's cosine must beat that of every text, for it to be named.
        match_weight: What a caption's cosine with the picture counts for, beside its score.
        nobody: Below this chance that anyone is shown, nobody is.
    """

    margin: float
    match_weight: float
    nobody: float


class RunInfo(msgspec.Struct, frozen=True):
    """The contents of run.json.

    Attributes:
        backbone: The pretrained weights. What tuning changed is in the run's own weights.
        feature_width: The length of the backbone's vectors.
        data: The training data.
        versions: Of tfcap and the libraries that trained it.
        scales: The rating scales that it has heads for.
        parent: The run that it started from.
        listed_brands: A hash of the brands file that it was given.
        memories: How many texts its memory has room for.
        pretrained: The weights that its architecture brings.
        checks: Set if the run has concepts and a checker.
        examples: Set if the run holds its parent: how many it has of each kind.
    """

    format_version: int
    backbone: BackboneId
    feature_width: int
    data: list[Source]
    versions: dict[str, str]
    scales: dict[str, Scale] = {}
    parent: Source | None = None
    listed_brands: str = ""
    memories: int = 0
    pretrained: Pretrained | None = None
    checks: Checks | None = None
    examples: dict[str, int] | None = None
