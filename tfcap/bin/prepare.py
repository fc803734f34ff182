"""Turns annotations and photos into records to train and evaluate on.

  tfcap prepare --annotations=FILE --output=DATA [--images=DIR] [--backbone=NAME]
                [--labels=FILE_OR_FOLDER]...

Run it again after a stop or an edit, and only features that are missing are computed.
"""

import dataclasses
from pathlib import Path

from absl import flags

from tfcap import plugins
from tfcap.bin import command, shared_flags
from tfcap.compute import runtime, threads
from tfcap.errors import TfcapError
from tfcap.jobs.beam import Beam
from tfcap.preparation.refusals import USUAL_COUNT, USUAL_SHARE
from tfcap.readers.annotations import read_annotations
from tfcap.readers.labels import read_labels
from tfcap.runs.directory import RunDirectory
from tfcap.schema.backbones import DEFAULT_GRID, DEFAULT_WEIGHTS, MAX_GRID
from tfcap.schema.example import NO_BRAND, SPLITS
from tfcap.storage import files
from tfcap.storage.lazy import Spool
from tfcap.tables.fields import tidy_name

_ANNOTATIONS = flags.DEFINE_string(
    "annotations",
    None,
    "A table (CSV, TSV, XLSX, JSON Lines), COCO or Karpathy JSON, Flickr8k.token.txt, or "
    "Conceptual Captions' TSV.",
    required=True,
)
_OUTPUT = flags.DEFINE_string("output", None, "The folder for the records.", required=True)
_IMAGES = flags.DEFINE_string("images", None, "The photos' folder, if not beside the annotations.")
_LABELS = shared_flags.labels()
_BACKBONE = flags.DEFINE_string(
    "backbone",
    "siglip",
    f"The image encoder: {', '.join(DEFAULT_WEIGHTS)}, or one that another package adds. `none` is "
    "for models that read labels alone, and needs no photos.",
)
_REGIONS = flags.DEFINE_string(
    "regions", None, "In place of a backbone, a folder with each image's features as .npy or .npz."
)
_WEIGHTS = shared_flags.backbone_weights()
_STORE: flags.FlagHolder = flags.DEFINE_enum(
    "store",
    "features",
    ["features", "images", "text"],
    "Store images to tune or augment the backbone, or text to train from captions alone.",
)
_GRID = flags.DEFINE_integer(
    "grid",
    None,
    f"The side of the grid of regions kept beside the pooled vector: by default {DEFAULT_GRID}, or "
    "the smallest that holds the --regions.",
    lower_bound=0,
    upper_bound=MAX_GRID,
)
_PRECISION = shared_flags.precision(int8=True)
_BEAM = shared_flags.beam_options()
_SPLIT: flags.FlagHolder = flags.DEFINE_enum(
    "split", None, SPLITS, "Puts every image into this split."
)
_REUSE = flags.DEFINE_multi_string("reuse", [], "Other records to take features from; repeatable.")
_DEFAULT_BRAND = flags.DEFINE_string(
    "default_brand", None, "The brand of images that have none given; `none` for general photos."
)
_MODEL = flags.DEFINE_string("model", None, "A run whose backbone, tuned or not, is to be used.")
_MAX_REFUSED = flags.DEFINE_float(
    "max_refused",
    None,
    "Stops before encoding if more than this share of the images, from 0 to 1, cannot be read. By "
    f"default {USUAL_SHARE}, or {USUAL_COUNT} images if that is more.",
    lower_bound=0,
    upper_bound=1,
)


def main(_: list[str]) -> int:
    threads.share_cores()
    plugins.BACKBONES.require(_BACKBONE.value)
    beam = Beam.of(_BEAM.value)
    if _REGIONS.value and _BACKBONE.present:
        raise TfcapError("--regions stands in for a backbone. Leave out --backbone.")
    images = Path(_IMAGES.value) if _IMAGES.value else None
    annotations = read_annotations(Path(_ANNOTATIONS.value), images, Spool)
    if _LABELS.value:
        paths = [Path(path) for path in _LABELS.value]
        examples = read_labels(paths, images).apply(annotations.examples, Spool, annotations.root)
        annotations = dataclasses.replace(annotations, examples=examples)
    model = RunDirectory.trained(_MODEL.value) if _MODEL.value else None
    brand = tidy_name(_DEFAULT_BRAND.value or "")
    runtime.start_tensorflow()
    from tfcap.preparation.prepare import Options, prepare

    options = Options(
        backbone=_BACKBONE.value,
        backbone_weights=_WEIGHTS.value,
        store=_STORE.value,
        grid=_GRID.value,
        precision=_PRECISION.value,
        split=_SPLIT.value,
        reuse=list(map(files.locate, _REUSE.value)),
        default_brand=NO_BRAND if brand.lower() == NO_BRAND else brand or None,
        model=model,
        regions=Path(_REGIONS.value) if _REGIONS.value else None,
        max_refused=_MAX_REFUSED.value,
        beam=beam,
    )
    summary = prepare(annotations, files.locate(_OUTPUT.value), options)
    command.tell(summary)
    return command.SOME_INPUTS_FAILED if summary.refused else 0


if __name__ == "__main__":
    command.run(main)
