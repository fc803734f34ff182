"""Image captions that name things.

>>> tfcap.load("run").caption("photo.jpg")[0].caption
>>> tfcap.score(predictions, references).cider
"""

import importlib
from typing import TYPE_CHECKING

from tfcap.errors import TfcapError
from tfcap.version import __version__

if TYPE_CHECKING:
    from tfcap.evaluation.score import score
    from tfcap.inference.loading import load
    from tfcap.metrics.scores import Scores
    from tfcap.plugins import register_architecture, register_backbone, register_metric
    from tfcap.schema.results import Result

__all__ = [
    "Result",
    "Scores",
    "TfcapError",
    "__version__",
    "load",
    "register_architecture",
    "register_backbone",
    "register_metric",
    "score",
]

# Imported on first use, so that `tfcap --help` waits for none of them.
_HOMES = {
    "load": "tfcap.inference.loading",
    "register_architecture": "tfcap.plugins",
    "register_backbone": "tfcap.plugins",
    "register_metric": "tfcap.plugins",
    "Result": "tfcap.schema.results",
    "score": "tfcap.evaluation.score",
    "Scores": "tfcap.metrics.scores",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'tfcap' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)
