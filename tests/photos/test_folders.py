import os
import unicodedata

import pytest

from tests.image_support import encode, noise
from tfcap.errors import TfcapError
from tfcap.photos.folders import find_files, find_images
from tfcap.photos.images import UnreadableImageError, read_bytes

JPEG = encode(noise(), "JPEG")


def fill(folder, names, content=JPEG):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def found(folder):
    return [path.relative_to(folder).as_posix() for path in find_images([folder])]


def test_photos_are_found_in_order_whatever_their_names(tmp_path):
    photos = ["a b/z.png", "a b/e\u0301 1.png", "b.JPG", "c", "d.jpg_large", "e.jpg "]
    fill(tmp_path, photos)
    fill(tmp_path, ["f.jpg"], b"")
    assert found(tmp_path) == [*photos, "f.jpg"]
    assert list(find_images([tmp_path / "gone.jpg"])) == [tmp_path / "gone.jpg"]


def test_clutter_is_left_out(tmp_path):
    fill(tmp_path, ["._a.jpg", ".git/a.png", "__MACOSX/a.jpg", "@eaDir/a.jpg/S.jpg", "a.THM"])
    fill(tmp_path, [".DS_Store", "Thumbs.db", "a.jpg.xmp", "BMW.txt"], b"BMW and others" * 9)
    fill(tmp_path, ["a.mov"], b"\0\0\0\x14ftypqt  \0\0\0\0qt  ")
    with pytest.raises(TfcapError, match="holds no images"):
        found(tmp_path)


def test_previews_and_caches_are_not_photos(tmp_path):
    photos = [
        "Cache/a.jpg",
        "Old.aplibrary/Masters/a.jpg",
        "Photos Library.photoslibrary/originals/A/a.jpeg",
        "Previews/a.jpg",
        "Work.cocatalog/Originals/a.jpg",
    ]
    previews = [
        "Lightroom/Catalog Previews.lrdata/A/A1B2/A1B2-0f_320",
        "Photos Library.photoslibrary/resources/derivatives/A/a_1_105_c.jpeg",
        "Old.aplibrary/Thumbnails/a.jpg",
        "Shoot/CaptureOne/Cache/Thumbnails/a.jpg",
        "Work.cocatalog/Cache/Previews/a.jpg",
        ".@__thumb/s100a.jpg",
        "@Recently-Snapshot/a.jpg",
        "SYNOPHOTO_THUMB_XL.jpg",
        "M4ROOT/THMBNL/C0001T01.JPG",
    ]
    fill(tmp_path, photos + previews)
    assert found(tmp_path) == photos


def test_pictures_in_other_formats_are_counted(tmp_path, caplog):
    fill(tmp_path, ["a/1.PSD", "a/2.psb", "b/3.jxl", "b/4.psd"], b"II*\0")
    with pytest.raises(TfcapError, match=r"holds no images.*3 Photoshop, 1 JPEG XL\. Export"):
        found(tmp_path)
    fill(tmp_path, ["a/1.jpg", "b/2.jpg"])
    assert len(list(find_images([tmp_path / "a", tmp_path / "b"]))) == 2
    (record,) = caplog.records
    assert record.levelname == "WARNING" and "3 Photoshop, 1 JPEG XL. Export" in record.getMessage()


def test_links_and_pipes_neither_loop_nor_hang(tmp_path):
    fill(tmp_path, ["beside.jpg", "elsewhere/a.jpg", "in/a/b.jpg"])
    folder = tmp_path / "in"
    links = {"a/loop": folder, "up": "..", "more": "../elsewhere", "gone.jpg": "x", "me": "me"}
    for name, target in (links | {"me.jpg": "me.jpg"}).items():
        (folder / name).symlink_to(target)
    for name in ("pipe", "pipe.jpg"):
        os.mkfifo(folder / name)
    assert found(folder) == ["a/b.jpg", "gone.jpg", "me.jpg", "more/a.jpg", "pipe.jpg"]
    for name, message in {"gone": "links to", "me": "cannot be read", "pipe": "not a file"}.items():
        with pytest.raises(UnreadableImageError, match=message):
            read_bytes(folder / f"{name}.jpg")


def test_a_folder_that_cannot_be_listed_gets_its_own_error(tmp_path, monkeypatch):
    fill(tmp_path, ["locked/a.jpg", "z.jpg"])
    listdir = os.listdir

    def refusing(folder):  # Permissions do not stop root, who runs the tests in a container.
        if folder.name == "locked":
            raise PermissionError
        return listdir(folder)

    monkeypatch.setattr(os, "listdir", refusing)
    monkeypatch.setattr(os, "access", lambda path, _: path.name != "locked")
    assert found(tmp_path) == ["locked", "z.jpg"]
    with pytest.raises(UnreadableImageError, match="permissions"):
        read_bytes(tmp_path / "locked")
    for search in (find_images([tmp_path / "locked"]), find_files([tmp_path], [".json"], "JSON")):
        with pytest.raises(TfcapError, match="locked cannot be listed"):
            list(search)


def test_accents_are_found_in_either_spelling(tmp_path):
    fill(tmp_path, ["caf\u00e9/Zoe\u0308.jpg"])
    for form in ("NFC", "NFD"):
        assert read_bytes(tmp_path / unicodedata.normalize(form, "café/Zoë.jpg")) == JPEG
