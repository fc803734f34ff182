"""Measures what each faster arithmetic of `tfcap caption` costs, against the first one named.

  python -m tools.checks.precision --captions=FILE... --logos=TABLE --brands=FILE [--model=RUN]...

The models must all read SigLIP's own features, which are computed once for all of them.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import flags

from tfcap.bin import command
from tfcap.compute import arithmetic, runtime, threads
from tfcap.evaluation.measure import Options, measure_pairs
from tfcap.photos.images import read_bytes
from tfcap.readers.annotations import read_annotations
from tfcap.readers.brands import read_brands
from tfcap.runs.directory import STARTER, RunDirectory
from tfcap.schema.backbones import DEFAULT_GRID
from tfcap.schema.example import SPLITS, Example
from tfcap.schema.outputs import Output

_CAPTIONS = flags.DEFINE_multi_string("captions", [], "Annotations with captions; repeatable.")
_LOGOS = flags.DEFINE_string("logos", None, "A table with each photo's brand.", required=True)
_BRANDS = flags.DEFINE_string("brands", None, "The brands of --logos.", required=True)
_MODELS = flags.DEFINE_multi_string("model", [STARTER], "A run; repeatable.")
_SPLIT = flags.DEFINE_enum("split", "val", SPLITS, "Of the annotations that have splits.")
_PRECISIONS = flags.DEFINE_list("precisions", "float32,bfloat16,int8", "The reference first.")

Features = list[dict[str, np.ndarray]]


def _examples(path: str) -> list[Example]:
    examples = read_annotations(Path(path)).examples
    return [one for one in examples if one.split in (_SPLIT.value, None)]


def _encode(sets: Sequence[Sequence[Example]], precision: str) -> list[Features]:
    from tfcap.schema.backbones import BATCH_SIZE
    from tfcap.vision import pixels
    from tfcap.vision.backbone import Backbone

    backbone = Backbone("siglip", None, arithmetic.for_features(precision))
    encode, found = backbone.encoder(DEFAULT_GRID), []
    for examples in sets:
        paths = [one.image for one in examples if one.image]
        batches = pixels.in_batches(paths, read_bytes, backbone.size, BATCH_SIZE)
        found.append([encode(np.stack([np.asarray(one) for _, one in batch])) for batch in batches])
    return found


def _caption(model: str, features: Features, precision: str) -> list[str]:
    from tfcap.captioning import generation
    from tfcap.records.batches import labels_of
    from tfcap.runs.loading import load

    plan = arithmetic.for_captioning(precision, rounds_backbone=False)
    loaded = load(RunDirectory.trained(model), plan, with_backbone=False)
    generate, captions = generation.generator(loaded, loaded.config.search), []
    for batch in features:
        outputs = generate(batch | labels_of([Example("")] * len(batch["pooled"])))
        captions += [caption.decode() for caption in outputs["captions"].numpy()[:, 0]]
    return captions


def _compared(examples: Sequence[Example], captions: list[str], baseline: list[str]) -> str:
    pairs = list(zip(examples, map(Output, captions), strict=True))
    scores = measure_pairs(pairs, Options(), list(map(Output, baseline))).as_dict()
    parts = [f"{sum(a == b for a, b in zip(captions, baseline, strict=True))} the same"]
    for key in filter(scores.get, ("cider", "brand_overall_accuracy")):
        change, low, high = (scores[f"{key}_difference{end}"] for end in ("", "_low", "_high"))
        parts.append(f"{key} {scores[key]:.4f}, {change:+.4f} ({low:+.3f} to {high:+.3f})")
    return "; ".join(parts)


def main(_: list[str]) -> None:
    threads.share_cores()
    runtime.start_tensorflow()
    from tfcap.vision.brand_spotter import BrandSpotter

    logos, *sets = map(_examples, [_LOGOS.value, *_CAPTIONS.value])
    spotter = BrandSpotter.pretrained(read_brands(Path(_BRANDS.value)))
    first: dict[tuple[str, str], list[str]] = {}

    def spotted(features: Features) -> list[str]:
        found = (one for batch in features for one in spotter.find(batch["pooled"]))
        return [one[0].name if one else "" for one in found]

    for precision in _PRECISIONS.value:
        branded, *encoded = _encode([logos, *sets], precision)
        right = sum(name == one.brand for name, one in zip(spotted(branded), logos, strict=True))
        print(f"{precision}: the right brand for {right} of {len(logos)}")
        for path, examples, features in zip(_CAPTIONS.value, sets, encoded, strict=True):
            print(f"  {path}: any brand for {sum(map(bool, spotted(features)))} of {len(examples)}")
            for model in _MODELS.value:
                captions = _caption(model, features, precision)
                baseline = first.setdefault((path, model), captions)
                print(f"    {model}: {_compared(examples, captions, baseline)}", flush=True)


if __name__ == "__main__":
    command.run(main)
