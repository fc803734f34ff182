"""Writes a SavedModel: a batch of image files' bytes in, captions out.

  tfcap export --output=DIR [--model=NAME] [--brands=FILE]

Each call adds the next numbered version, such as DIR/1, as TensorFlow Serving expects.
"""

from pathlib import Path

from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.compute import arithmetic, runtime
from tfcap.errors import TfcapError
from tfcap.inference.loading import ONLY_SMOLVLM_OPENS, run_behind
from tfcap.readers.brands import read_brands
from tfcap.schema.backbones import SMOLVLM
from tfcap.storage import files

_MODEL = shared_flags.model("smolvlm or a trained run, in place of the starter model.")
_SMOLVLM, _OPEN = shared_flags.smolvlm()
_OUTPUT = flags.DEFINE_string("output", None, "The folder for the versions.", required=True)
_BRANDS = shared_flags.brands()
_EXAMPLES = shared_flags.brand_examples()
_CLOSER = shared_flags.look_closer()
_NEUTRAL = shared_flags.gender_neutral()
_BEAM_SIZE = shared_flags.beam_size()
_WEIGHTS = shared_flags.backbone_weights()
# The machine that serves the model may have no bfloat16.
_PRECISION = shared_flags.precision("float32")


def main(_: list[str]) -> None:
    run = run_behind(_MODEL.value)
    if _OPEN.value and _MODEL.value != SMOLVLM:
        raise TfcapError(ONLY_SMOLVLM_OPENS)
    brands = tuple(read_brands(Path(_BRANDS.value))) if _BRANDS.value else ()
    runtime.start_tensorflow()
    from tfcap.export.saved_model import export
    from tfcap.runs import smolvlm
    from tfcap.runs.loading import load
    from tfcap.vision.spotting import spotting_for

    model = load(run, arithmetic.for_export(_PRECISION.value), _WEIGHTS.value)
    output = files.locate(_OUTPUT.value)
    spotting = spotting_for(model.backbone, brands, _EXAMPLES.value)
    vlm = None
    if _MODEL.value == SMOLVLM:
        floats = arithmetic.for_export(_PRECISION.value).backbone
        vlm = smolvlm.load(model, arithmetic.Plan(floats, floats), _SMOLVLM.value)
        vlm = vlm.opened() if _OPEN.value else vlm
    options = {flag.name: flag.value for flag in (_BEAM_SIZE, _CLOSER, _NEUTRAL)}
    version = export(model, output, spotting=spotting, vlm=vlm, **options)
    command.tell(f"Wrote a SavedModel to {version}, and checked it in a fresh process.")


if __name__ == "__main__":
    command.run(main)
