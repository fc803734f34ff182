import io

import numpy as np
import pytest
from PIL import Image

from tfcap.photos import images
from tfcap.photos.given_images import GivenImage
from tfcap.vision import pixels
from tfcap.vision.photo import Photo


@pytest.mark.parametrize(("kind", "shape"), [("JPEG", (750, 1000, 3)), ("BMP", (1500, 2000, 3))])
def test_a_large_photo_is_read_once_and_keeps_detail(tmp_path, monkeypatch, kind, shape):
    Image.linear_gradient("L").resize((4000, 3000)).save(file := io.BytesIO(), kind)
    reads = []
    monkeypatch.setattr(images, "read_bytes", lambda path: reads.append(path) or file.getvalue())
    photo = Photo.read(GivenImage("a", tmp_path / "a.jpg"), 224, with_metadata=True)
    assert len(reads) == 1 and photo.detail.shape == shape
    np.testing.assert_array_equal(photo.square, pixels.load(file.getvalue(), 224))
    np.testing.assert_allclose(pixels.squared(photo.detail, 224), photo.square, atol=1)
