import json

import pytest

from tests.report_support import photo
from tfcap.photos.metadata import read_metadata

LONG = "PXL_20240101_123456789.PORTRAIT.ORIGINAL"


def read(folder, image, files):
    photo(folder / image)
    for name, (title, *people) in files.items():
        told = {"title": title, "people": [{"name": one} for one in people]}
        (folder / name).write_text(json.dumps(told))
    entities, doubts = read_metadata((folder / image).read_bytes(), folder / image)
    return [one.name for one in entities], doubts


@pytest.mark.parametrize(
    ("image", "name", "title"),
    [
        ("a.JPG", "a.JPG.supplemental-metadata.json", "a.JPG"),
        ("a.jpg", "a.jpg.json", "a.jpg"),
        ("a.jpg", "a.json", "a"),
        ("a-edited.jpg", "a.jpg.json", "a.jpg"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json", "a.jpg"),
        ("a(1).jpg", "a(1).jpg.json", "a(1).jpg"),
        ("Ann_s.jpg", "Ann_s.jpg.json", "Ann's.jpg"),
        (f"{LONG}.jpg", f"{LONG}.jpg.s.json", f"{LONG}.jpg"),
        (f"{LONG}1234567.jpg", f"{LONG}123456.json", f"{LONG}123456789.jpg"),
    ],
)
def test_each_way_that_takeout_names_its_file(tmp_path, image, name, title):
    assert read(tmp_path, image, {name: (title, "Zoë", "Unknown", "Mira")}) == (["Zoë", "Mira"], [])


def test_another_photos_people_are_not_taken(tmp_path):
    assert read(tmp_path, "a(1).jpg", {"a.jpg.json": ("a.jpg", "Zoë")}) == ([], [])
    names, (doubt,) = read(tmp_path, "b.jpg", {"b.json": ("b.png", "Zoë")})
    assert not names and "is for 'b.png'" in doubt


def test_damage_is_a_doubt_and_other_json_is_nothing(tmp_path):
    (tmp_path / "a.json").write_text("[1]")
    assert read(tmp_path, "a.jpg", {}) == ([], [])
    (tmp_path / "a.jpg.json").write_text('{"title": "a.jpg", "people": [{"na')
    assert "is damaged" in read(tmp_path, "a.jpg", {})[1][0]
