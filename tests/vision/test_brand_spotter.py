import shutil

import numpy as np
import pytest
import tensorflow as tf
from matplotlib import cbook
from PIL import Image, ImageDraw

from tfcap.errors import TfcapError
from tfcap.text.brands import Brand
from tfcap.vision import prompts
from tfcap.vision.backbone import Backbone
from tfcap.vision.brand_examples import read_brand_examples
from tfcap.vision.brand_spotter import BrandSpotter
from tfcap.vision.people_check import PeopleCheck

AXES = ("acme", "bolt", "flash", "ada", "person", "thing", "nameless", "can", "red", "rest")
BRANDS = [Brand("Acme"), Brand("Bolt", ("Flash",)), Brand("Ada")]


def vector(**parts):
    """A unit vector with the given cosines, so that a logit is 100 * cosine - 15."""
    parts["rest"] = (1 - sum(value**2 for value in parts.values())) ** 0.5
    return np.array([parts.get(axis, 0) for axis in AXES], "f4")


def meaning(text):
    """Stands in for the text tower. Ada is a person's name, and the others are not."""
    axis = dict(zip(AXES, np.eye(len(AXES)), strict=True))
    if text in PeopleCheck.texts():
        return axis["person" if PeopleCheck.texts().index(text) < 6 else "thing"]
    name = next((name for name in AXES[:4] if name in text.lower()), "nameless")
    return (
        axis[name] * 0.8 + axis["person"] * 0.6
        if "portrait" in text or text == "Ada"
        else axis[name]
    )


@pytest.fixture
def spotter(monkeypatch):
    def embed(texts, weights):
        return prompts.Prompts(np.array([meaning(text) for text in texts]), 100.0, -15.0)

    monkeypatch.setattr(prompts, "embed", embed)
    return lambda brands=BRANDS, **examples: BrandSpotter.pretrained(brands, examples=examples)


def names(spotter, *photos):
    return [[brand.name for brand in found] for found in spotter.find(np.stack(photos))]


def test_brands_are_found_by_name_or_alias_and_usually_not_at_all(spotter):
    photos = vector(acme=0.05), vector(flash=0.1), vector(acme=0.1, bolt=0.11)
    assert names(spotter(), *photos) == [[], ["Bolt"], ["Bolt", "Acme"]]
    ((found,),) = spotter().find(vector(acme=0.075)[None] * 7)
    assert found.confidence == pytest.approx(1 / (1 + np.exp(-1)), abs=1e-4)


def test_a_look_alike_or_just_any_logo_is_not_the_brand(spotter):
    photos = vector(acme=0.1, bolt=0.15), vector(acme=0.1, nameless=0.1)
    assert names(spotter(), *photos) == [["Bolt"], []]


def test_a_long_list_needs_more_evidence(spotter):
    longer = spotter(BRANDS + [Brand(f"other {number}") for number in range(300)])
    photos = vector(acme=0.07), vector(acme=0.1)
    assert (names(spotter(), *photos), names(longer, *photos)) == ([["Acme"]] * 2, [[], ["Acme"]])


def test_a_face_gives_no_name(spotter):
    faces = vector(acme=0.1, person=0.1), vector(ada=0.1, person=0.04, thing=0.1)
    logos = vector(acme=0.1, person=0.04), vector(ada=0.1, thing=0.1)
    assert names(spotter(), *faces, *logos) == [[], [], ["Acme"], ["Ada"]]


def test_examples_teach_a_brand_but_not_a_face(spotter):
    cans = np.stack([vector(can=0.99, thing=0.1)] * 2)
    can, red, held = vector(can=0.9), vector(can=0.75, red=0.6), vector(can=0.9, person=0.1)
    assert names(spotter(Zed=cans), can, red, held, vector(can=0.5)) == [["Zed"], ["Zed"], [], []]
    assert names(spotter(flash=cans, none=red[None]), can, red) == [["Bolt"], []]
    with pytest.raises(TfcapError, match=r"does not identify people.*photo 2 of Zed"):
        spotter(Zed=np.stack([can, held]))
    with pytest.raises(TfcapError, match="no brands"):
        spotter([])


def test_it_runs_in_a_saved_model(spotter, tmp_path):
    module = tf.Module()
    model = spotter(Zed=vector(can=0.99)[None])
    module.spot = tf.function(model.__call__, [tf.TensorSpec((None, len(AXES)))])
    tf.saved_model.save(module, str(tmp_path))
    found, _ = tf.saved_model.load(str(tmp_path)).spot([vector(acme=0.1), vector(can=0.9)])
    assert found.numpy().tolist() == [[b"Acme", b"", b"", b""], [b"Zed", b"", b"", b""]]


@pytest.mark.pretrained
def test_siglip_reads_a_logo_and_does_not_name_grace_hopper(tmp_path, monkeypatch):
    monkeypatch.setenv("TFCAP_CACHE", str(tmp_path / "cache"))
    path = cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)
    portrait, logo = Image.open(path), Image.new("RGB", (224, 224), "white")
    ImageDraw.Draw(logo).text((112, 112), "FedEx", "indigo", anchor="mm", font_size=70)
    photos = [portrait, portrait.crop((130, 60, 390, 360)), logo]
    backbone = Backbone("siglip")
    pooled = backbone(np.stack([np.asarray(one.resize((224, 224))) for one in photos]))["pooled"]
    listed = [Brand(name) for name in ("Grace Hopper", "Tommy Hilfiger", "FedEx")]
    model = BrandSpotter.pretrained(listed)
    assert names(model, *pooled) == [[], [], ["FedEx"]]
    # The second guard holds alone, for a founder whose name reads as the brand's.
    model.personal[:] = False
    assert names(model, *pooled) == [[], [], ["FedEx"]]
    (tmp_path / "examples/Hopper").mkdir(parents=True)
    shutil.copy(path, tmp_path / "examples/Hopper")
    with pytest.raises(TfcapError, match=r"does not identify people.*grace_hopper\.jpg"):
        read_brand_examples(tmp_path / "examples", backbone)
