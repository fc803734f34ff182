import io
import warnings
import zlib

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageCms, ImageDraw

from tests import image_support as make
from tests.image_support import encode, noise
from tfcap.export import graph_decoding
from tfcap.photos import colours, images
from tfcap.photos.metadata import read_metadata
from tfcap.vision import pixels

# Pillow warns of the damaged EXIF in some of these files.
pytestmark = pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin")

SIZE = 24
load_each = tf.function(
    lambda x: graph_decoding.load_each(x, [SIZE]), [tf.TensorSpec([None], tf.string)]
)
P3 = make.matrix_profile(make.P3)

BEST = {"quality": 100, "subsampling": 0}
FORMATS = {
    "JPEG": BEST,
    "JPEG progressive": BEST | {"progressive": True},
    "MPO": BEST | {"save_all": True, "append_images": [Image.new("RGB", (8, 8))]},
    "PNG": {},
    "WEBP": {"lossless": True},
    "AVIF": {"quality": 100, "subsampling": "4:4:4", "speed": 10},
    "HEIF": {},
    "TIFF": {},
    "TIFF lzw": {"compression": "tiff_lzw"},
    "BMP": {},
    "GIF": {},
}
SERVED = {"JPEG", "JPEG progressive", "MPO", "PNG", "WEBP"}


def in_graph(files):
    (squares,), errors = load_each(files)
    assert not any(errors.numpy())
    return squares


def graph_error(file):
    return load_each([file])[1].numpy()[0].decode()


LOSSY = {"JPEG", "JPEG progressive", "MPO", "AVIF", "HEIF"}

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


def saved(kind, array, **options):
    return encode(np.ascontiguousarray(array), kind.split()[0], **FORMATS[kind] | options)


def assert_pixels(data, expected, tolerance=0):
    np.testing.assert_allclose(images.decode(data, 99), expected, atol=tolerance, rtol=0)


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


@pytest.mark.parametrize("shape", [(40, 56), (57, 30)])
def test_strips_change_no_pixel(shape, monkeypatch):
    data = encode(noise(*shape, 4), "PNG", icc_profile=P3)
    whole = pixels.load(data, SIZE)
    monkeypatch.setattr(colours, "STRIP_PIXELS", 400)
    image = images.decode(data, SIZE)
    in_strips = tf.function(pixels.resize.python_function, autograph=False)
    np.testing.assert_array_equal(in_strips(tf.constant(image), SIZE), whole)


def test_the_graph_agrees_across_strips():
    assert_graph_agrees(encode(noise(1030, 1030, 4), "PNG", icc_profile=P3, compress_level=0))


@pytest.mark.parametrize("kind", sorted(set(FORMATS) - {"BMP", "GIF"}))
@pytest.mark.parametrize("orientation", STORED)
def test_photos_are_turned_upright(kind, orientation):
    data = saved(kind, STORED[orientation](noise()), exif=make.exif(orientation))
    assert_pixels(data, noise(), 5 * (kind in LOSSY))
    if kind in SERVED:
        assert_graph_agrees(data)


def test_only_the_photos_own_exif_turns_it():
    plain, turned = saved("JPEG", noise()), saved("JPEG", noise(), exif=make.exif(6))
    xmp = b'<x tiff:Orientation="6"/>'
    damaged = saved("JPEG", noise(), exif=b"Exif\0\0II*\0\xff\xff\xff\x7f")
    no_dpi = saved("JPEG", noise(), exif=Image.Exif().tobytes(), xmp=xmp)
    for data in (plain + turned, damaged, no_dpi, plain[:20] + b"\0\xff" + plain[20:]):
        assert_pixels(data, images.decode(plain, 99))
        assert_graph_agrees(data)


def test_png_exif_counts_behind_the_pixels_too():
    data = encode(np.ascontiguousarray(STORED[6](noise())), "PNG")
    data = data[:-12] + make.chunk(b"eXIf", make.exif(6)[6:]) + data[-12:]
    assert_pixels(data, noise())
    assert_graph_agrees(data)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_transparency_lies_on_white(kind):
    half = np.array([[[0, 0, 0, 0], [200, 100, 0, 255], [0, 0, 100, 51]]], np.uint8)
    expected = [[[255, 255, 255], [200, 100, 0], [204, 204, 224]]]
    assert_pixels(saved(kind, half), expected, 2 * (kind in LOSSY))
    if kind in SERVED:
        assert_graph_agrees(saved(kind, noise(channels=4)))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("channels", [3, 4])
def test_an_animation_is_its_first_frame(kind, channels):
    first = noise(channels=channels)
    data = saved(kind, first, save_all=True, append_images=[Image.fromarray(255 - first)])
    assert_pixels(data, images.decode(saved(kind, first), 99), 5 * (kind in LOSSY))
    if kind in SERVED:
        assert_graph_agrees(data)


@pytest.mark.parametrize(("kind", "channels"), [(0, 1), (2, 3), (4, 2), (6, 4)])
def test_sixteen_bit_png_is_its_eight_bit_twin(kind, channels):
    twin = noise(channels=channels)
    data = make.png(56, 40, 16, kind, (twin.astype(int) * 257).astype(">u2"))
    assert_pixels(data, images.decode(encode(twin.squeeze(), "PNG"), 99))
    assert_graph_agrees(data)


@pytest.mark.parametrize(
    ("depth", "kind", "row", "key"),
    [
        (2, 0, b"\x60", b"\0\1"),
        (4, 0, b"\x1a", b"\0\1"),
        (16, 0, b"\0\1\xaa\xaa", b"\0\1"),
        (16, 2, b"\1" * 6 + b"\xaa" * 6, b"\1" * 6),
    ],
)
def test_a_transparent_colour_counts_at_any_depth(depth, kind, row, key):
    data = make.png(2, 1, depth, kind, [row], make.chunk(b"tRNS", key))
    assert_pixels(data, [[[255] * 3, [170] * 3]])
    if kind == 0:
        assert_graph_agrees(data)


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        ("<u2", 0, 65535),
        (">u2", 0, 65535),
        ("i4", 0, 255),
        ("i4", 0, 65535),
        ("i4", 0, 2**31 - 1),
        ("f4", 0, 1),
        ("f4", 0, 255),
        ("f4", -1000, 3000),
    ],
)
def test_deep_grey_tiff_is_its_eight_bit_twin(dtype, black, white):
    twin = np.arange(256 if black else 200).reshape(8, -1)
    data = encode((black + twin * (white - black) / 255).astype(dtype), "TIFF")
    assert_pixels(data, np.dstack([twin] * 3))


def test_gaps_in_a_float_tiff_leave_its_range_alone():
    data = encode(np.array([[np.nan, 0.2, np.inf]], np.float32), "TIFF")
    assert images.decode(data, 9)[0, :, 0].tolist() == [0, 51, 255]


def test_cmyk_and_ycck_are_their_rgb_twin():
    inks = Image.fromarray(noise()).convert("CMYK")
    # YCCK holds the inks' YCbCr, and is told by one byte of Adobe's marker.
    planes = np.asarray(Image.fromarray(255 - noise()).convert("YCbCr"))
    stored = np.dstack([255 - planes, np.zeros((40, 56), np.uint8)])
    ycck = bytearray(encode(Image.frombytes("CMYK", (56, 40), stored.tobytes()), "JPEG", **BEST))
    ycck[ycck.index(b"Adobe") + 11] = 2
    assert_pixels(encode(inks, "TIFF"), noise())
    for data in (encode(inks, "JPEG", **BEST), bytes(ycck)):
        assert_pixels(data, noise(), 5)
        assert_graph_agrees(data, tolerance=2)


def test_heic_metadata_is_read():
    xmp = (
        b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
        b'xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" photoshop:City="Oslo"/></rdf:RDF>'
    )
    found = read_metadata(saved("HEIF", noise(), xmp=xmp))
    assert [one.name for one in found.entities] == ["Oslo"]


@pytest.mark.parametrize("kind", sorted(set(FORMATS) - {"BMP", "GIF"}))
def test_display_p3_is_its_srgb_twin(kind):
    twin = noise() // 2 + 100
    to_p3 = np.array(make.SRGB) @ np.linalg.inv(make.P3)
    stored = make.srgb_levels(make.linear(twin) @ to_p3).round().astype(np.uint8)
    assert np.abs(stored.astype(int) - twin).max() > 10
    data = saved(kind, stored, icc_profile=P3)
    assert_pixels(data, twin, 7 if kind in LOSSY else 2)
    if kind in SERVED:
        assert_graph_agrees(data)


@pytest.mark.parametrize(
    ("curve", "light"),
    [
        (make.samples(563), lambda x: x ** (563 / 256)),
        (make.samples(), lambda x: x),
        (make.samples(*np.linspace(0, 1, 1024) ** 1.8 * 65535), lambda x: x**1.8),
        (make.formula(0, 1.8), lambda x: x**1.8),
    ],
    ids=["gamma", "straight", "sampled", "formula"],
)
def test_adobe_rgb_and_grey_profiles_are_applied(curve, light):
    # The padding spreads the profile over two segments.
    data = saved("JPEG", noise(), icc_profile=make.matrix_profile(make.ADOBE, curve, 70_000))
    stored = images.decode(saved("JPEG", noise()), 99) / 255
    assert_pixels(data, make.srgb_levels(light(stored) @ make.ADOBE @ np.linalg.inv(make.SRGB)), 2)
    assert_graph_agrees(data)
    data = saved("PNG", noise()[..., 0], icc_profile=make.grey_profile(curve))
    assert_pixels(data, make.srgb_levels(light(noise()[..., [0, 0, 0]] / 255)), 1)
    assert_graph_agrees(data, tolerance=1)


@pytest.mark.parametrize("space", [b"CMYK", b"RGB "])
def test_lookup_tables_are_applied_by_the_command_and_refused_by_the_graph(space):
    image = Image.new(space.decode().strip(), (8, 8), (128, 0, 0))
    data = encode(image, "JPEG", icc_profile=make.table_profile(space), **BEST)
    assert_pixels(data, np.full((8, 8, 3), 118), 2)  # A lightness of 50.
    assert "to sRGB" in graph_error(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_srgb_and_unusable_profiles_change_no_pixel(kind):
    srgb = [make.matrix_profile(make.SRGB), ImageCms.ImageCmsProfile(colours.SRGB).tobytes()]
    unusable = [b"text", P3[:130], P3[:300], P3[:-8], P3.replace(b"gTRC", b"none")]
    for profile in [*srgb, *unusable, make.grey_profile(make.samples())]:
        data = saved(kind, noise(), icc_profile=profile)
        assert_pixels(data, images.decode(saved(kind, noise()), 99))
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
    assert "convert it to JPEG or PNG" in graph_error(data)


@pytest.mark.parametrize(("side", "decoded"), [(95, 95), (96, 48), (201, 51), (900, 113)])
def test_large_jpegs_are_decoded_at_a_reduced_scale(side, decoded):
    data = encode(noise(side, side + 30), "JPEG")
    assert images.decode(data, 48).shape[0] == decoded
    assert_graph_agrees(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "empty"), (b"%PDF-1.7", "not an image"), (b"BMW " * 9, "not an image")],
)
def test_what_is_no_image_is_refused(data, message):
    with pytest.raises(images.UnreadableImageError, match=message):
        images.decode(data, 9)
    assert "not JPEG, PNG or WebP" in graph_error(data)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_cut_short_is_refused(kind):
    whole = saved(kind, noise(128, 128))
    for length in (30, len(whole) // 2, len(whole) * 9 // 10):
        with pytest.raises(images.UnreadableImageError, match="cut short"):
            images.decode(whole[:length], 9)
        assert graph_error(whole[:length])


def test_a_heic_that_lacks_tiles_is_refused():
    whole = saved("HEIF", noise(128, 128), tile_size=64)
    assert b"grid" in whole
    assert_pixels(whole, noise(128, 128), 5)
    with pytest.raises(images.UnreadableImageError, match="cut short"):
        images.decode(whole[:-500], 9)


def test_in_the_graph_a_bad_file_fails_only_its_own_row():
    good = [saved("PNG", noise(9, side)) for side in (9, 11)]
    (squares,), errors = load_each([b"text", good[0], good[0][:60], good[1], b""])
    np.testing.assert_array_equal(squares.numpy()[[1, 3]], in_graph(good))
    causes = [error.decode().split(";")[0] for error in errors.numpy()]
    other = "it is not JPEG, PNG or WebP"
    assert causes == [other, "", "the image is damaged or cut short", "", other]
    assert len(load_each(tf.zeros([0], tf.string))[1]) == 0


def assert_refused(data):
    with pytest.raises(images.UnreadableImageError, match="cut short"):
        images.decode(data, 9)
    assert graph_error(data)


def zeroed(data, start, end):
    start, end = int(start * len(data)), int(end * len(data))
    return data[:start] + bytes(end - start) + data[end:]


def on_plain(level):
    picture = np.full((640, 640, 3), level, np.uint8)
    picture[200:328, 200:328] = noise(128, 128)
    return picture


# Several of these spell flat areas as zeros.
CODINGS = {
    "plain JPEG": ("JPEG", {}),
    "optimised JPEG": ("JPEG", {"optimize": True}),
    "progressive JPEG": ("JPEG", {"progressive": True}),
    "JPEG with restarts": ("JPEG", {"optimize": True, "restart_marker_rows": 1}),
    "stored PNG": ("PNG", {"compress_level": 0}),
    "lossy WebP": ("WEBP", {"quality": 95}),
    "quick WebP": ("WEBP", {"lossless": True, "method": 0, "quality": 0}),
    "AVIF": ("AVIF", {"speed": 10, "quality": 95}),
    "HEIC": ("HEIF", {"quality": 90}),
    "TIFF": ("TIFF", {}),
    **{
        f"TIFF in {one}": ("TIFF", {"compression": one})
        for one in ("tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg")
    },
    "BMP": ("BMP", {}),
    "GIF": ("GIF", {}),
}


@pytest.mark.parametrize("coding", CODINGS)
def test_a_download_with_a_stretch_of_zeros_is_refused(coding):
    format, options = CODINGS[coding]
    for picture in (noise(300, 300), on_plain(255)):
        whole = encode(picture, format, **options)
        for stretch in ((0.52, 1), (0.9017, 1), (0.23, 0.9), (0.41, 0.6)):
            if (data := zeroed(whole, *stretch))[:-8] != whole[:-8]:
                assert_refused(data)


@pytest.mark.parametrize("coding", CODINGS)
def test_the_zeros_of_a_sound_file_are_no_loss(coding):
    format, options = CODINGS[coding]
    padding = {"xmp": b"<x/>" + bytes(999), "icc_profile": bytes(999)}
    letterbox = np.pad(noise(200, 301), ((50, 50), (0, 0), (0, 0)))
    flat = [np.full((640, 640, 3), level, np.uint8) for level in (0, 128, 255)]
    for picture in (*flat, *map(on_plain, (0, 128, 255)), letterbox):
        data = encode(picture, format, **options | padding) + bytes(999)
        assert np.abs(images.decode(data, 999).astype(int) - picture).mean() < 8
        if format in SERVED:
            assert_graph_agrees(data)


@pytest.mark.parametrize("coding", [one for one in CODINGS if CODINGS[one][0] == "JPEG"])
def test_a_jpeg_needs_all_its_pixels_but_no_end_mark(coding):
    whole = encode(noise(128, 128), "JPEG", **CODINGS[coding][1])
    trailers = (b"", bytes(999), b"\0\0\1\nImage_UTC_Data1600SEFT", b"\xff\x51" * 9, whole)
    for trailer in (*trailers, bytes(999) + b"\xff\xd9"):
        assert_pixels(whole[:-2] + trailer, images.decode(whole, 99))
        assert_graph_agrees(whole[:-2] + trailer)
    for length in (len(whole) - 60, whole.rindex(b"\xff\xc4"), whole.rindex(b"\xff\xda")):
        assert_refused(whole[:length])


def test_a_png_is_read_whatever_its_text_and_without_its_end():
    whole, text = encode(noise(), "PNG"), zlib.compress(b" " * 10**7)
    for extra in (
        make.chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + text),
        make.chunk(b"zTXt", b"Comment\0\0" + text),
        make.chunk(b"tEXt", b"Comment\0text")[:-1] + b"?",
    ):
        for data in (whole[:33] + extra + whole[33:], whole[:-12] + extra):
            assert_pixels(data, noise())
            assert_graph_agrees(data)


def ring(outside, inside, side=1100):
    image = Image.new("RGBA", (side, side // 2))
    box = np.array([0.1, 0.1, 0.9, 0.4]) * side
    ImageDraw.Draw(image).ellipse(box.tolist(), inside, outside, side // 100)
    return image


@pytest.mark.parametrize(
    ("outside", "inside", "dark"),
    [
        ("white", "white", True),
        ("#ddd", None, True),
        ("#ffffff60", "#ffffff60", True),
        ("black", None, False),
        ("green", "white", False),
        ("white", "brown", False),
        (None, "#ffffff00", False),
    ],
)
def test_only_a_light_mark_lies_on_a_dark_backdrop(outside, inside, dark):
    image = ring(outside, inside)
    for data in (encode(image, "PNG"), encode(image.quantize(), "PNG"), saved("WEBP", image)):
        assert (images.decode(data, 99)[0, 0] < 64).all() == dark
        assert_graph_agrees(data)


@pytest.mark.parametrize("kind", FORMATS)
def test_pillows_own_limit_is_neither_applied_nor_changed(kind, monkeypatch):
    data = saved(kind, noise())
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with warnings.catch_warnings(action="error"):
        assert images.decode(data, 99).shape == noise().shape
    with pytest.raises(Image.DecompressionBombError):
        Image.open(io.BytesIO(encode(noise(), "PNG")))


@pytest.mark.parametrize(
    "name", ["JPEG", "PNG", "thin PNG", "WEBP", "lossless WEBP", "extended WEBP"]
)
def test_too_many_pixels_are_refused(name):
    with pytest.raises(images.UnreadableImageError, match="over the limit"):
        images.decode(make.bombs()[name], 9)
    assert "over the limit" in graph_error(make.bombs()[name])
