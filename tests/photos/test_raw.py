import io

import numpy as np
import pytest
import tifffile

from tfcap.photos import images, raw
from tfcap.photos.folders import find_images

PREVIEW = np.zeros((120, 160, 3), "u1")
PREVIEW[:60, :80] = (255, 0, 0)


def dng(orientation):
    """A preview, and below it sensor data that is all grey."""
    camera = [(271, "s", 0, "Acme"), (272, "s", 0, "One"), (50706, "B", 4, (1, 4, 0, 0))]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(file := io.BytesIO()) as tiff:
        tags = [*camera, (274, "H", 1, orientation)]
        tiff.write(PREVIEW, photometric="rgb", subfiletype=1, subifds=1, extratags=tags)
        tiff.write(np.full((480, 640), 900, "u2"), photometric="cfa", extratags=sensor)
    return file.getvalue()


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (8, 1), (3, 2), (6, 3)])
def test_a_raw_file_is_its_upright_preview(orientation, turns):
    assert raw.preview(dng(orientation))[1] == orientation
    np.testing.assert_array_equal(images.decode(dng(orientation), 9), np.rot90(PREVIEW, turns))


def test_one_without_a_preview_says_so():
    with pytest.raises(images.UnreadableImageError, match="no preview"):
        images.decode(b"FUJIFILMCCD-RAW " + bytes(500), 9)


def test_a_raw_file_gives_way_to_its_jpeg(tmp_path):
    for name in ("a.NEF", "a.JPG", "b.cr3", "b.png", "c.dng", "c.heic"):
        (tmp_path / name).touch()
    assert [one.name for one in find_images([tmp_path])] == ["a.JPG", "b.cr3", "b.png", "c.heic"]
