"""A small drawn data set, for the demo and the tests: one coloured shape on a plain ground."""

import csv
import itertools
import random
from pathlib import Path

from PIL import Image, ImageDraw

COLOURS = {"red": "#d62728", "green": "#2ca02c", "blue": "#1f5fd6", "yellow": "#f2c500"}
SHAPES = ("square", "triangle", "ring")
GROUNDS = {"grey": "#505050", "black": "#101010"}

_WORDINGS = (
    "A {colour} {shape} on a {ground} background.",
    "A {colour} {shape} against a {ground} background.",
    "There is a {colour} {shape} on {ground}.",
)
_SPLITS = ("train",) * 8 + ("val", "test")


def draw(colour: str, shape: str, ground: str, chance: random.Random) -> Image.Image:
    """Returns the scene at a random image size, with the shape a little off centre."""
    image = Image.new("RGB", (128, 128), GROUNDS[ground])
    x, y, radius = chance.uniform(58, 70), chance.uniform(58, 70), chance.uniform(40, 48)
    box = (x - radius, y - radius, x + radius, y + radius)
    pen = ImageDraw.Draw(image)
    if shape == "square":
        pen.rectangle(box, COLOURS[colour])
    elif shape == "ring":
        pen.ellipse(box, outline=COLOURS[colour], width=16)
    else:
        pen.polygon([(x, box[1]), box[2:], (box[0], box[3])], COLOURS[colour])
    return image.resize((chance.randint(96, 160), chance.randint(96, 160)))


def write(folder: Path) -> Path:
    """Draws every scene ten times into `folder`, and returns their annotation table.

    A file is named `SPLIT/COLOUR-SHAPE-GROUND-N.png`.
    """
    chance = random.Random(0)
    rows = [("image", "split", "caption")]
    for colour, shape, ground in itertools.product(COLOURS, SHAPES, GROUNDS):
        for copy, split in enumerate(_SPLITS):
            name = f"{split}/{colour}-{shape}-{ground}-{copy}.png"
            (folder / split).mkdir(parents=True, exist_ok=True)
            draw(colour, shape, ground, chance).save(folder / name)
            words = {"colour": colour, "shape": shape, "ground": ground}
            rows += [(name, split, wording.format(**words)) for wording in _WORDINGS]
    table = folder / "annotations.csv"
    with table.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return table
