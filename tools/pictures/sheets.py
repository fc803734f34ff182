"""Blind contact sheets: pictures with captions under codes, and no sign of who wrote which."""

import string
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont, ImageOps

from tfcap.errors import TfcapError
from tfcap.photos import images
from tfcap.storage import files
from tools.pictures.sets import Picture
from tools.pictures.systems import System
from tools.pictures.verdicts import Pair

_CODES = "codes.json"
_COLUMNS, _ROWS = 3, 3
# In pixels. The text stays legible when a model's viewer shrinks a sheet by a quarter.
_WIDTH, _HEIGHT, _GAP, _TEXT, _LINE, _INDENT = 480, 380, 14, 16, 20, 48


def unjudged(
    pictures: list[Picture], systems: Sequence[System], judged: Collection[Pair]
) -> dict[Picture, list[str]]:
    """Returns the distinct captions without a verdict, in an order that tells of no system."""
    answers = [system.answers(pictures) for system in systems]
    found = {}
    for picture in pictures:
        captions = {own[picture].caption for own in answers if picture in own}
        if new := [one for one in captions if one and (picture.key, one) not in judged]:
            found[picture] = sorted(new, key=lambda one: files.digest((picture.key + one).encode()))
    return found


def draw(captions: Mapping[Picture, list[str]], folder: Path) -> list[Path]:
    """Writes the sheets, and a file that says what each code stands for."""
    if (folder / _CODES).exists():
        raise TfcapError(f"{folder} has sheets whose codes may be in use. Give a new folder.")
    codes: dict[str, Pair] = {}
    cells = []
    for number, (picture, own) in enumerate(captions.items(), 1):
        coded = {f"{number}{string.ascii_lowercase[i]}": text for i, text in enumerate(own)}
        codes |= {code: (picture.key, text) for code, text in coded.items()}
        cells.append((picture.path, coded))
    folder.mkdir(parents=True, exist_ok=True)
    sheets: list[Path] = []
    for start in range(0, len(cells), _COLUMNS * _ROWS):
        sheets.append(folder / f"sheet_{len(sheets) + 1:02}.png")
        drawn = [_cell(*cell) for cell in cells[start : start + _COLUMNS * _ROWS]]
        _sheet(drawn).save(sheets[-1], compress_level=1)
    files.write_json(folder / _CODES, codes)
    return sheets


def read_codes(folder: Path) -> dict[str, Pair]:
    return files.read_json(folder / _CODES, dict[str, Pair])


def _cell(path: Path, captions: Mapping[str, str]) -> Image.Image:
    # Pillow's own font has no accents, which names need.
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), _TEXT)
    lines = [
        ("" if index else code, line)
        for code, caption in captions.items()
        for index, line in enumerate(_wrap(caption, font))
    ]
    cell = Image.new("RGB", (_WIDTH, _HEIGHT + _LINE * len(lines) + 6), "white")
    picture = Image.fromarray(images.decode(path.read_bytes(), _WIDTH))
    cell.paste(ImageOps.pad(picture, (_WIDTH, _HEIGHT), Image.Resampling.LANCZOS, "gainsboro"))
    pen = ImageDraw.Draw(cell)
    for index, (code, line) in enumerate(lines):
        top = _HEIGHT + 3 + index * _LINE
        pen.text((3, top), code, "firebrick", font)
        pen.text((_INDENT, top), line, "black", font)
    return cell


def _wrap(text: str, font: ImageFont.FreeTypeFont) -> list[str]:
    first, *words = text.split()
    lines = [first]
    for word in words:
        if font.getlength(f"{lines[-1]} {word}") <= _WIDTH - _INDENT:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def _sheet(cells: Sequence[Image.Image]) -> Image.Image:
    rows = [cells[start : start + _COLUMNS] for start in range(0, len(cells), _COLUMNS)]
    heights = [max(cell.height for cell in row) + _GAP for row in rows]
    sheet = Image.new("RGB", (_COLUMNS * (_WIDTH + _GAP) - _GAP, sum(heights) - _GAP), "dimgray")
    for index, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.paste(cell, (column * (_WIDTH + _GAP), sum(heights[:index])))
    return sheet
