"""Measures brand spotting, as `tfcap caption --brands` does it. Intervals are Wilson's, at 95%.

python -m tools.checks.brands --data_root=DATA --work_dir=DIR [--split=test] [--only=pasted,logos]

Each finding goes to DIR/findings.csv, to be looked at: a plain photo may have a true brand.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import flags
from scipy import special

from tfcap.bin import command, shared_flags
from tfcap.compute import arithmetic, runtime, threads
from tfcap.metrics.significance import wilson
from tfcap.readers.brands import read_brands
from tfcap.schema.backbones import BATCH_SIZE
from tfcap.schema.outputs import FoundBrand
from tfcap.tables.writing import write_rows
from tfcap.text.brands import Brand
from tools.checks import brand_sets
from tools.checks.brand_sets import Case
from tools.checks.logistic import logistic

_PARTS = (
    "pasted",
    "sponsors",
    "cartons",
    "taught",
    "logos",
    "unlisted",
    "shops",
    "things",
    "plain",
)
_DATA_ROOT = flags.DEFINE_string("data_root", None, "Where the data sets are.", required=True)
_WORK_DIR = flags.DEFINE_string("work_dir", None, "For the pasted photos.", required=True)
_SPLIT = flags.DEFINE_enum("split", "val", ("val", "test"), "Which half.")
_ONLY = flags.DEFINE_list("only", list(_PARTS), "Which parts to run.")
_SAMPLE = flags.DEFINE_integer("sample", None, "Of each part, to save time.", 1)
_CLOSER = shared_flags.look_closer()
_THINGS = Path(__file__).with_name("thing_brands.txt")
_SHOTS, _LEAST_OVERLAP = 5, 0.3

type Found = list[tuple[FoundBrand, ...]]


def _share(title: str, hits: Sequence[bool]) -> None:
    if count := len(hits):
        low, high = wilson(total := sum(hits), count)
        print(f"  {title}: {total}/{count} = {total / count:.1%} ({low:.1%} to {high:.1%})")


def _overlap(one: Sequence[float], other: Sequence[float]) -> float:
    """The intersection of two boxes over their union."""
    boxes = np.array([one, other])
    sides = (boxes[:, :2] + boxes[:, 2:]).min(0) - boxes[:, :2].max(0)
    shared = sides.clip(0).prod()
    return shared / (boxes[:, 2:].prod(1).sum() - shared)


@dataclasses.dataclass
class _Check:
    findings: list[dict[str, object]] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        from tfcap.vision.backbone import Backbone

        self._backbone = Backbone("siglip", None, arithmetic.for_labelling("auto"))

    def run(
        self, title: str, cases: list[Case], brands: Sequence[Brand], shown: Sequence[Case] = ()
    ) -> None:
        """The brands are also taught from the photos that are `shown`."""
        cases, listed = cases[: _SAMPLE.value], {one.name for one in brands}
        pairs = list(zip(cases, self._find(cases, brands, shown), strict=True))
        print(title)
        known = [(case, found) for case, found in pairs if case.brand in listed]
        _share("its brand first", [bool(f) and f[0].name == c.brand for c, f in known])
        own = [(c, next((one for one in f if one.name == c.brand), None)) for c, f in known]
        _share("its brand found", [bool(one) for _, one in own])
        boxed = [(c.box, one and one.box) for c, one in own if c.box]
        _share(
            "and boxed", [bool(box and _overlap(true, box) > _LEAST_OVERLAP) for true, box in boxed]
        )
        _share("any brand", [bool(found) for case, found in pairs if case.brand not in listed])
        self.findings += [
            {"part": title, "image": str(case.path), "first": not place, "brand": one.name}
            | {"right": one.name == case.brand, "confidence": one.confidence, "box": one.box}
            for case, found in pairs
            for place, one in enumerate(found)
        ]

    def _find(self, cases: list[Case], brands: Sequence[Brand], shown: Sequence[Case]) -> Found:
        from tfcap.photos.given_images import GivenImage
        from tfcap.vision import pixels
        from tfcap.vision.brand_spotter import BrandSpotter
        from tfcap.vision.photo import Photo
        from tfcap.vision.spotting import Spotting

        backbone, examples = self._backbone, dict[str, list[np.ndarray]]()
        encode = backbone.encoder(backbone.grid)
        for case in shown:
            square = pixels.load(case.path.read_bytes(), backbone.size)
            examples.setdefault(case.brand, []).append(encode(square[None])["pooled"][0].numpy())
        taught = {name: np.stack(own) for name, own in examples.items()}
        spotting = Spotting(backbone, BrandSpotter.pretrained(brands, examples=taught))
        found: Found = []
        for start in range(0, len(cases), BATCH_SIZE):
            given = (GivenImage("", one.path) for one in cases[start : start + BATCH_SIZE])
            photos = [Photo.read(one, backbone.size, detail=spotting.detail_size) for one in given]
            patches = encode(np.stack([one.square for one in photos]))["grid"]
            found += (one.brands for one in spotting.find(photos, patches, _CLOSER.value))
        return found

    def conclude(self, output: Path) -> None:
        """Only a photo's first brand has a known truth."""
        from tfcap.vision.spotting import SURE

        write_rows(self.findings, list(self.findings[0]), output, overwrite=True)
        firsts = [one for one in self.findings if one["first"]]
        right, chances = (np.array([one[key] for one in firsts]) for key in ("right", "confidence"))
        print("To review")
        _share("of the wrong findings", (chances[~right] < SURE).tolist())
        _share("of the right ones", (chances[right] < SURE).tolist())
        if right.all() or not right.any():
            return
        logits = special.logit(chances.clip(max=1 - 1e-6))
        shift, slope = logistic(np.c_[np.ones(len(logits)), logits], right)
        print(f"  The best fit to the confidence's logit x is {slope:.2f} x {shift:+.2f}")


def main(_: list[str]) -> None:
    threads.share_cores()
    runtime.start_tensorflow()
    root, folder, split = Path(_DATA_ROOT.value), Path(_WORK_DIR.value), _SPLIT.value
    worn, famous, things = map(
        read_brands, (root / "pictures/brands.txt", root / "logos/brands.txt", _THINGS)
    )
    logos = brand_sets.annotated(root / "logos/logos.csv", split)
    cartons, check = brand_sets.cartons(root, split), _Check()
    for part in _ONLY.value:
        match part:
            case "pasted":
                check.run("Pasted logos", brand_sets.pasted(root, split, folder / split), worn)
            case "sponsors":
                more = [Brand(one.brand) for one in brand_sets.sponsors(root)]
                check.run("Sponsors", brand_sets.sponsors(root), famous + more)
            case "cartons":
                check.run("Cartons", cartons, worn)
            case "taught" if split == "test":
                others = brand_sets.cartons(root, "val")
                shown = [
                    c
                    for n, c in enumerate(others)
                    if sum(o.brand == c.brand for o in others[:n]) < _SHOTS
                ]
                check.run("Cartons, with examples", cartons, worn, shown)
            case "logos":
                check.run("Logos", logos, famous)
            case "unlisted":
                others = [one for one in logos if Brand(one.brand) not in worn][:100]
                check.run("Logos that are not listed", others, worn)
            case "shops":
                check.run("Shops, with none of their brands listed", cartons, famous)
            case "things":
                own = brand_sets.things(root, split, [one.name for one in things])
                check.run("Things in coco/", own, things)
            case "plain":
                plain = brand_sets.annotated(root / "flickr8k/Flickr8k.token.txt", split)
                check.run("Flickr8k", plain, famous)
                check.run("Flickr8k, with brands named after things", plain, things)
    check.conclude(folder / "findings.csv")


if __name__ == "__main__":
    command.run(main)
