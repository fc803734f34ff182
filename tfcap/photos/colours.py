"""From pixels of any depth, colour space and transparency to 8-bit sRGB on a backdrop."""

import functools
import io
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageCms
from PIL.ExifTags import Base as Tag

Step = Callable[[Image.Image], Image.Image]

SRGB = ImageCms.createProfile("sRGB")
# Vendors' sRGB profiles differ by rounding. One that moves none of these colours by more than
# `SAME_LEVELS` counts as sRGB, and is not applied.
PROBE = np.array([list(itertools.product((0, 16, 48, 96, 160, 255), repeat=3))], np.uint8)
SAME_LEVELS = 3
# Large images are worked on in strips of this many pixels, which bounds every copy.
STRIP_PIXELS = 2**20
WHITE, DARK = 255, 48
# The backdrop is chosen from a grid of at most this many pixels on a side.
GRID_SIDE = 512

# A pixel with all channels at this level or above hardly shows on white.
_LIGHT = 192
# What stands for white in 32-bit files, which do not say.
_WHITES = (1, 2**8 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1)
_UNSIGNED, _WHITE_IS_ZERO = 1, 0


def to_srgb(image: Image.Image) -> np.ndarray:
    """Returns uint8 [H, W, 3]."""
    deep = _eight_bits(image) if image.mode[0] in "IF" else None
    space = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
    space = "CMYK" if image.mode == "CMYK" else space
    profile = image.info.get("icc_profile")
    correct = _correction(profile, space) if profile and isinstance(profile, bytes) else None
    backdrop = WHITE
    if image.has_transparency_data:
        grid = _grid(image)
        layer = np.asarray(_as(deep(grid) if deep else grid, "RGBA"))
        backdrop = (
            DARK if vanishes_on_white(layer, layer[..., 3].max(), np.count_nonzero) else WHITE
        )

    def convert(part: Image.Image) -> np.ndarray:
        part = deep(part) if deep else part
        layer = _as(part, "RGBA") if part.has_transparency_data else None
        colours = _as(correct(_as(layer or part, space)) if correct else layer or part, "RGB")
        if not layer:
            return np.asarray(colours)
        result = Image.new("RGB", part.size, (backdrop,) * 3)
        result.paste(colours, mask=layer)
        return np.asarray(result)

    rows = max(1, STRIP_PIXELS // image.width)
    if image.height <= rows:
        return convert(image)
    result = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, rows):
        box = (0, top, image.width, min(top + rows, image.height))
        result[top : top + rows] = convert(image.crop(box))
    return result


def vanishes_on_white(grid: Any, top_alpha: Any, count: Callable[[Any], Any]) -> Any:
    """Whether RGBA pixels, as an array or a tensor, are a light mark on transparency.

    Its outline must be mostly light, unlike that of a logo with white inside. A quarter of it must
    be light, unlike a cut-out with a pale fringe. And more of it must be clear than dark, unlike
    a white card with round corners.
    """
    shown = grid[..., 3] > top_alpha // 2
    light = shown & (grid[..., 0] >= _LIGHT) & (grid[..., 1] >= _LIGHT) & (grid[..., 2] >= _LIGHT)

    def outline(part: Any) -> Any:
        down = (part[1:] & ~shown[:-1]) | (part[:-1] & ~shown[1:])
        across = (part[:, 1:] & ~shown[:, :-1]) | (part[:, :-1] & ~shown[:, 1:])
        return count(down) + count(across)

    return (
        (2 * outline(light) > outline(shown))
        & (4 * count(light) >= count(shown))
        & (count(~shown) > count(shown & ~light))
    )


def _grid(image: Image.Image) -> Image.Image:
    """Returns what `pixels[::step, ::step]` would, without a copy of the whole."""
    step = -(-max(image.size) // GRID_SIDE)
    size, shift = (-(-image.width // step), -(-image.height // step)), (1 - step) / 2
    return image.transform(size, Image.Transform.AFFINE, (step, 0, shift, 0, step, shift))


def _as(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _eight_bits(image: Image.Image) -> Step:
    """Returns what scales this image's deep grey. Pillow would clip it at 255."""
    tags = getattr(image, "tag_v2", {})
    unsigned = image.mode == "I" and tags.get(Tag.SampleFormat, (_UNSIGNED,))[0] == _UNSIGNED

    def values(part: Image.Image) -> np.ndarray:
        return np.asarray(part).view(np.uint32) if unsigned else np.asarray(part)

    if image.mode.startswith("I;16"):  # The top byte, as the decoders of 16-bit colour take it.
        black, step, offset = 0.0, 2.0 ** (tags.get(Tag.BitsPerSample, (16,))[0] - 8), 0.0
    else:
        black, white = _range(values(image))
        step, offset = (white - black) / 255, 0.5

    def scale(part: Image.Image) -> Image.Image:
        levels = np.nan_to_num((values(part).astype(np.float64) - black) / step + offset)
        grey = levels.clip(0, 255).astype(np.uint8)
        if tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO:
            grey = 255 - grey
        result = Image.fromarray(grey)
        if "transparency" in image.info:
            result.putalpha(Image.fromarray(values(part) != image.info["transparency"]))
        return result

    return scale


def _range(values: np.ndarray) -> tuple[float, float]:
    """Returns black and white: a usual range if the values suit one, else their own."""
    finite = np.isfinite(values)
    if not finite.any():
        return 0, 1
    some = values.flat[finite.argmax()]
    low, high = (float(end(values, where=finite, initial=some)) for end in (np.min, np.max))
    for white in _WHITES:
        # Sharpening overshoots a little on both sides.
        if low >= -white / 4 and white / 16 < high <= white * 1.25:
            return 0, white
    return low, high if high > low else low + 1


@functools.lru_cache(maxsize=16)
def _correction(profile: bytes, space: str) -> Step | None:
    """Returns None for sRGB. As in browsers, a damaged or unfitting profile also counts as that."""
    flags = ImageCms.Flags.BLACKPOINTCOMPENSATION
    if space == "L":  # The shortcut is coarse in the shadows, and 256 greys need none.
        flags |= ImageCms.Flags.NOOPTIMIZE
    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), SRGB, space, "RGB", ImageCms.Intent.RELATIVE_COLORIMETRIC, flags
        )
    except ImageCms.PyCMSError:
        return None
    correct: Step = transform.apply
    if space == "CMYK":
        return correct
    if space == "L":
        greys = correct(Image.frombytes("L", (256, 1), bytes(range(256)))).getchannel("G")
        correct = functools.partial(Image.Image.point, lut=list(greys.tobytes()))
    probe = PROBE[..., 0] if space == "L" else PROBE
    moved = np.abs(np.asarray(correct(Image.fromarray(probe)), int) - probe).max()
    return correct if moved > SAME_LEVELS else None
