import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from tfcap.errors import TfcapError
from tfcap.readers import images
from tfcap.readers.folders import find_images
from tfcap.vision import graph_decoding, pixels

SIZE = 24
in_graph = tf.function(lambda x: graph_decoding.load(x, SIZE), [tf.TensorSpec([None], tf.string)])

# What a camera stores for an upright scene, by EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def noise(height=40, width=56, channels=3):
    coarse = np.random.default_rng(0).integers(0, 256, (10, 14, channels), np.uint8)
    planes = [Image.fromarray(coarse[..., c]).resize((width, height)) for c in range(channels)]
    return np.stack(planes, -1)


def encode(image, format, **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        file, format, **options
    )
    return file.getvalue()


def assert_graph_agrees(data, tolerance=0):
    np.testing.assert_allclose(in_graph([data])[0], pixels.load(data, SIZE), atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    "shape", [(40, 56), (17, 300), (24, 24), (5, 9), (56, 40), (57, 40), (30, 9), (20, 9)]
)
def test_resizing_matches_pillow(shape):
    image = noise(*shape)
    expected = np.asarray(Image.fromarray(image).resize((SIZE, SIZE), Image.Resampling.BICUBIC))
    difference = np.abs(pixels.resize(image, SIZE).numpy().astype(int) - expected)
    assert difference.max() <= 1 and difference.mean() < 0.02


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_photos_are_turned_upright(format, orientation):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[0x010F], exif[0x0112] = "A camera", orientation
    options = {"exif": exif.tobytes(), "lossless": True, "quality": 100, "subsampling": 0}
    data = encode(np.ascontiguousarray(STORED[orientation](noise())), format, **options)
    np.testing.assert_allclose(
        images.decode(data, 99), noise(), atol=5 * (format == "JPEG"), rtol=0
    )
    assert_graph_agrees(data)


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_transparency_lies_on_white(format):
    half = np.array([[[0, 0, 0, 0], [200, 100, 0, 255], [0, 0, 100, 51]]], np.uint8)
    expected = [[[255, 255, 255], [200, 100, 0], [204, 204, 224]]]
    assert images.decode(encode(half, format, lossless=True), 9).tolist() == expected
    assert_graph_agrees(encode(noise(channels=4), format, lossless=True))


def test_sixteen_bit_grey_is_scaled():
    data = encode(np.full((4, 4), 0x4000, np.uint16), "PNG")
    assert images.decode(data, 9)[0, 0].tolist() == [64, 64, 64]
    assert_graph_agrees(data)


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        ("L", "JPEG", {}),
        ("RGB", "JPEG", {"progressive": True}),
        ("CMYK", "JPEG", {}),
        ("L", "PNG", {}),
        ("1", "PNG", {}),
        ("1", "PNG", {"transparency": 0}),
        ("LA", "PNG", {}),
        ("P", "PNG", {"bits": 4}),
        ("P", "PNG", {}),
        ("P", "PNG", {"transparency": 96}),
        ("RGB", "PNG", {"transparency": tuple(noise()[3, 3].tolist())}),
        ("RGB", "WEBP", {}),
    ],
)
def test_the_graph_decodes_as_pillow_does(mode, format, options):
    data = encode(Image.fromarray(noise()).convert(mode), format, **options)
    assert_graph_agrees(data, tolerance=2 * (mode == "CMYK"))


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [("P", "GIF", {"transparency": 96}), ("P", "BMP", {}), ("RGB", "TIFF", {})],
)
def test_the_graph_refuses_what_it_would_get_wrong(mode, format, options):
    data = encode(Image.fromarray(noise()).convert(mode), format, **options)
    with pytest.raises(tf.errors.InvalidArgumentError, match="Convert it to JPEG or PNG"):
        in_graph([data])


@pytest.mark.parametrize(("side", "decoded"), [(95, 95), (96, 48), (201, 51), (900, 113)])
def test_large_jpegs_are_decoded_at_a_reduced_scale(side, decoded):
    data = encode(noise(side, side + 30), "JPEG")
    assert images.decode(data, 48).shape[0] == decoded
    assert_graph_agrees(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"%PDF-1.7", "not an image"),
        (encode(noise(200, 200), "JPEG")[:2000], "cut short"),
        (encode(noise(), "PNG")[:900], "cut short"),
    ],
    ids=["empty", "pdf", "half a jpeg", "half a png"],
)
def test_what_is_no_whole_image_is_refused(data, message):
    with pytest.raises(images.UnreadableImageError, match=message):
        images.decode(data, 9)
    with pytest.raises(tf.errors.InvalidArgumentError):
        in_graph([data])


def test_too_many_pixels_are_refused(monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 40 * 56 - 1)
    with pytest.raises(images.UnreadableImageError, match="over the limit"):
        images.decode(encode(noise(), "PNG"), 9)


def test_folders_are_walked_in_order_without_clutter_or_loops(tmp_path):
    for name in ["b.JPG", "a/é 1.png", "a/._é 1.png", ".DS_Store", "notes.txt", ".git/c.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/loop").symlink_to(tmp_path)
    found = find_images([tmp_path / "gone.jpg", tmp_path])
    assert [str(path.relative_to(tmp_path)) for path in found] == ["gone.jpg", "a/é 1.png", "b.JPG"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(TfcapError, match="holds no images"):
        list(find_images([tmp_path / "empty"]))
