"""Measures the brand spotter on photos of logos, and on photos that mostly have none.

Both are records of SigLIP features, from `tfcap prepare`. Intervals are Wilson's, at 95%.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import flags

from tfcap.bin import command
from tfcap.compute import runtime
from tfcap.metrics.significance import wilson
from tfcap.readers.brands import read_brands
from tfcap.records.manifest import Records
from tfcap.schema.example import SPLITS
from tfcap.tables.fields import parse_split
from tfcap.text.brands import Brand

_LOGOS = flags.DEFINE_string("logos", None, "Records with a brand for each photo.", required=True)
_PLAIN = flags.DEFINE_string("plain", None, "Records of ordinary photos.", required=True)
_BRANDS = flags.DEFINE_string("brands", None, "The brands of --logos.", required=True)
_SPLIT = flags.DEFINE_enum("split", "val", SPLITS, "Of both.")
# Well-known names, listed by a language model, to make a long list.
_OTHERS = Path(__file__).with_name("other_brands.txt")
_SHOTS = 3


def _read(folder: str) -> tuple[np.ndarray, np.ndarray]:
    from tfcap.records import codec, dataset

    records, split = Records.open(folder), parse_split(_SPLIT.value)
    stored = dataset.serialized(records, split).batch(512)
    pooled = np.concatenate([codec.parse(batch, records.manifest)["pooled"] for batch in stored])
    return pooled, np.array([one.brand for one in dataset.examples(records, split)])


def _share(hits: np.ndarray) -> str:
    low, high = wilson(int(hits.sum()), len(hits))
    return f"{hits.sum()}/{len(hits)} = {hits.mean():.1%} ({low:.1%} to {high:.1%})"


def main(_: list[str]) -> None:
    runtime.start_tensorflow()
    from tfcap.vision.brand_spotter import BrandSpotter

    (logos, truth), (plain, _brands) = _read(_LOGOS.value), _read(_PLAIN.value)
    brands = read_brands(Path(_BRANDS.value))

    def report(title: str, spotters: Sequence[BrandSpotter], kept: np.ndarray) -> None:
        right, unlisted, alarms = [], [], []
        for spotter in spotters:
            best, listed = spotter(logos)[0][:, 0].numpy(), np.isin(truth, spotter.names)
            right.append((best == np.char.encode(truth))[listed & kept])
            unlisted.append((best != b"")[~listed])
            alarms.append(spotter(plain)[0][:, 0].numpy() != b"")
        print(title)
        rows = {"right brand first": right, "any, on another's logo": unlisted}
        for name, parts in (rows | {"any, on a plain photo": alarms}).items():
            if len(hits := np.concatenate(parts)):
                print(f"  {name}: {_share(hits)}")

    def taught(listed: list[Brand]) -> BrandSpotter:
        """Knows the brands by their first photos alone, as if SigLIP had never seen the names."""
        photos = {one.name: logos[shown & (truth == one.name)] for one in listed}
        spotter = BrandSpotter.pretrained(listed, examples=photos)
        return dataclasses.replace(spotter, bias=-np.inf)

    every, threes = np.ones(len(logos), bool), [brands[i : i + 3] for i in range(0, len(brands), 3)]
    report("The list", [BrandSpotter.pretrained(brands)], every)
    report("In lists of 3", [BrandSpotter.pretrained(one) for one in threes], every)
    longer = BrandSpotter.pretrained(brands + read_brands(_OTHERS))
    report(f"In a list of {len(longer.names)}", [longer], every)
    usable, shown = ~longer.people(logos).numpy(), ~every
    for brand in brands:
        shown[np.flatnonzero(usable & (truth == brand.name))[:_SHOTS]] = True
    report(f"From {_SHOTS} examples alone, in lists of 3", list(map(taught, threes)), ~shown)


if __name__ == "__main__":
    command.run(main)
