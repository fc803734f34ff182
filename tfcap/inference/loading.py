"""Opening a model for captioning. TensorFlow starts only once the run is found."""

import logging
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from tfcap.compute import arithmetic, runtime
from tfcap.readers.configs import read_stored_config
from tfcap.runs.directory import RunDirectory
from tfcap.storage.files import Location, PathLike

if TYPE_CHECKING:
    from tfcap.inference.captioner import Captioner

_log = logging.getLogger(__name__)


def find_run(model: PathLike | Location | None) -> RunDirectory:
    return RunDirectory.starter() if model is None else RunDirectory.trained(model)


def load(
    model: PathLike | Location | None = None,
    *,
    precision: str = "auto",
    backbone_weights: str | None = None,
) -> "Captioner":  # noqa: UP037, or `inspect.signature` would fail on it.
    """Returns a captioner.

    Args:
        model: A run directory that `tfcap train` wrote. Without it, the starter model.
        precision: The arithmetic: `float32`, `bfloat16`, `int8`, or `auto` for the fastest that
            the processor has.
        backbone_weights: A folder or Hugging Face name, if the backbone's weights have moved.
    """
    run = find_run(model)
    runtime.start_tensorflow()
    from tfcap.inference.captioner import Captioner
    from tfcap.runs import loading

    config = read_stored_config(run.config)
    plan = arithmetic.for_captioning(precision, config.model.pooled or config.backbone.tune)
    return Captioner(loading.load(run, plan, backbone_weights))


def load_rows(
    model: str | None, precision: str, backbone_weights: str | None, **options: Any
) -> Callable[..., Iterator[dict[str, object]]]:
    """Returns what gives each photo its row of a table. `options` are those of `stream`."""
    captioner = load(model, precision=precision, backbone_weights=backbone_weights)
    _log.info("Running on %s.", runtime.device())
    return lambda photos, **own: map(
        msgspec.to_builtins, captioner.stream(photos, **options, **own)
    )
