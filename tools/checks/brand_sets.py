"""The photos that brand spotting is fitted to and measured on."""

import math
import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from tfcap.readers.annotations import read_annotations
from tfcap.storage.files import digest
from tfcap.tables.reading import read_table

_PASTED_AREA = 0.015
# Legible sponsors in coco/, model-labelled.
SPONSORS = {
    885: "J.P. Morgan",
    12120: "Mirvac",
    127530: "Rolex",
    194724: "Coca-Cola",
    323895: "Continental Airlines",
}


class Case(NamedTuple):
    """A photo, with its brand and that one's box as shares of the sides, where it has them."""

    path: Path
    brand: str = ""
    box: tuple[float, float, float, float] | None = None


def shuffled(cases: list[Case]) -> list[Case]:
    """In a fixed order, of which any start is a fair sample."""
    return sorted(cases, key=lambda one: digest(one.path.name.encode()))


def annotated(table: Path, split: str) -> list[Case]:
    examples = read_annotations(table).examples
    return shuffled(
        [Case(one.image, one.brand or "") for one in examples if one.split == split and one.image]
    )


def cartons(root: Path, split: str) -> list[Case]:
    every = annotated(root / "pictures/branded.csv", split)
    return [one for one in every if one.path.name.startswith("carton")]


def coco(root: Path, split: str) -> list[Case]:
    """Half of coco/, without the photos of `SPONSORS`."""
    paths = [
        one for one in sorted((root / "coco/images").iterdir()) if int(one.stem) not in SPONSORS
    ]
    return shuffled(list(map(Case, paths[split == "test" :: 2])))


def things(root: Path, split: str, names: Sequence[str]) -> list[Case]:
    """The photos of `coco` whose captions have a word of one of the names."""
    words = {word for name in names for word in name.lower().split()} - {"king", "peak"}
    said = re.compile(rf"\b({'|'.join(words)})s?\b", re.IGNORECASE)
    examples = read_annotations(root / "coco/captions.json").examples
    shown = {
        Path(str(one.image)).name
        for one in examples
        if len(said.findall(" ".join(one.captions))) > 2
    }
    return [one for one in coco(root, split) if one.path.name in shown]


def sponsors(root: Path) -> list[Case]:
    paths = (one for one in sorted((root / "coco/images").iterdir()) if int(one.stem) in SPONSORS)
    return [Case(one, SPONSORS[int(one.stem)]) for one in paths]


def pasted(root: Path, split: str, folder: Path) -> list[Case]:
    """Writes each fashion photo's first logo into a photo of coco/, at a random place."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = read_table(root / "pictures/branded.csv", ("image", "split")).rows
    logos = [row for row in rows if row.text("split") == split and row.text("boxes")]
    chance, cases = random.Random(0), []
    for row, scene in zip(logos, coco(root, split), strict=False):
        left, top, width, height = map(int, str(row.items("boxes")[0]).split())
        logo = Image.open(root / "pictures" / row.text("image")).convert("RGB")
        photo = Image.open(scene.path).convert("RGB")
        scale = math.sqrt(_PASTED_AREA * photo.width * photo.height / (width * height))
        size = round(width * scale), round(height * scale)
        place = chance.randint(0, photo.width - size[0]), chance.randint(0, photo.height - size[1])
        photo.paste(logo.crop((left, top, left + width, top + height)).resize(size), place)
        photo.save(path := folder / Path(row.text("image")).name, quality=90)
        x, y, w, h = (one / side for one, side in zip(place + size, photo.size * 2, strict=True))
        cases.append(Case(path, row.text("brand"), (x, y, w, h)))
    return cases
