"""Opening a model for captioning. TensorFlow starts only once the run is found."""

import functools
import logging
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import msgspec

from tfcap.compute import arithmetic, runtime
from tfcap.readers.configs import read_stored_config
from tfcap.runs.directory import STARTER, RunDirectory
from tfcap.schema.backbones import SMOLVLM
from tfcap.storage.files import Location, PathLike

if TYPE_CHECKING:
    from tfcap.inference.captioner import Captioner

_log = logging.getLogger(__name__)


ONLY_SMOLVLM_OPENS = "Only SmolVLM has an open vocabulary. Leave that out, or use --model=smolvlm."


def find_run(model: PathLike | Location | None) -> RunDirectory:
    return RunDirectory.starter() if model is None else RunDirectory.trained(model)


def run_behind(model: PathLike | Location | None) -> RunDirectory:
    """Like `find_run`, where the model may be SmolVLM, which the starter assists."""
    if model != SMOLVLM:
        return find_run(model)
    RunDirectory.require_absent(SMOLVLM)
    return RunDirectory.starter()


def load(
    model: PathLike | Location | None = None,
    *,
    precision: str = "auto",
    backbone_weights: str | None = None,
    smolvlm_weights: str | None = None,
    eager: bool = False,
) -> "Captioner":  # noqa: UP037, or `inspect.signature` would fail on it.
    """Returns a captioner.

    Args:
        model: `starter`, `smolvlm`, or a run directory that `tfcap train` wrote. Without it, the
            starter captions every picture, and SmolVLM those that the starter is unsure of.
        precision: The arithmetic: `float32`, `bfloat16`, `int8`, or `auto` for the fastest that
            the processor has.
        backbone_weights: A folder or Hugging Face name, if the backbone's weights have moved.
        smolvlm_weights: Likewise for SmolVLM, or for another size of it.
        eager: Traces no graph for what computes in float32, which is quicker for up to about
            eight photos in all. The commands choose this by themselves.
    """
    run = run_behind(model)
    runtime.start_tensorflow()
    from tfcap.inference.captioner import Captioner
    from tfcap.inference.second_look import SecondLook
    from tfcap.runs import loading, smolvlm

    config = read_stored_config(run.config)
    # A run that has only learnt to rate computes as the starter does, and so has its captions.
    only_rates = run.read_info().examples == {} and run.parent.read_info().checks
    # A model that has learnt from photos' features can lean on what int8 rounds away.
    from_photos = (config.model.pooled or config.backbone.tune) and not only_rates
    plan = arithmetic.for_captioning(precision, not from_photos, config.search.int8)
    if eager:
        plan = arithmetic.Plan(plan.backbone.for_few(), plan.network.for_few())
    first = loading.load(run, plan, backbone_weights)
    if model not in (None, SMOLVLM):
        return Captioner(first, str(model))
    plan = arithmetic.for_smolvlm(precision)
    second = functools.partial(smolvlm.load, first, plan, smolvlm_weights)
    return Captioner(first, STARTER, SecondLook(second, alone=model == SMOLVLM))


def load_rows(
    model: str | None, settings: Mapping[str, Any], **options: Any
) -> Callable[..., Iterator[dict[str, object]]]:
    """Returns what gives each photo its row of a table. It takes `load`'s and `stream`'s."""
    captioner = load(model, **settings)
    _log.info("Running on %s.", runtime.device())
    return lambda photos, **own: map(
        msgspec.to_builtins, captioner.stream(photos, **options, **own)
    )
