import shutil

import numpy as np
import pytest
import tensorflow as tf
from matplotlib import cbook
from PIL import Image, ImageDraw

from tfcap.errors import TfcapError
from tfcap.text.brands import Brand
from tfcap.vision import prompts, regions
from tfcap.vision.backbone import Backbone
from tfcap.vision.brand_examples import read_brand_examples
from tfcap.vision.brand_spotter import BrandSpotter
from tfcap.vision.people_check import PeopleCheck

AXES = ("acme", "bolt", "flash", "ada", "person", "thing", "can", "red", "rest")
BRANDS = [Brand("Acme"), Brand("Bolt", ("Flash",)), Brand("Ada")]


def vector(**parts):
    """A unit vector with these cosines. A brand's margin is 80 times its own, less 4.3."""
    parts["rest"] = (1 - sum(value**2 for value in parts.values())) ** 0.5
    return np.array([parts.get(axis, 0) for axis in AXES], "f4")


def meaning(text):
    """Stands in for the text tower. Ada is a person's name, and the others are not."""
    axis = dict(zip(AXES, np.eye(len(AXES)), strict=True))
    if text in PeopleCheck.texts():
        return axis["person" if PeopleCheck.texts().index(text) < 6 else "thing"]
    if text == "a photo of a bolt":
        return axis["red"]
    if not (name := next((name for name in AXES[:4] if name in text.lower()), None)):
        return axis["rest"] * 0
    personal = "portrait" in text or text == "Ada"
    return axis[name] * 0.8 + axis["person"] * 0.6 if personal else axis[name]


@pytest.fixture
def spotter(monkeypatch):
    def embed(texts, weights):
        return prompts.Prompts(np.array([meaning(text) for text in texts]), 100.0, -15.0)

    monkeypatch.setattr(prompts, "embed", embed)
    return lambda brands=BRANDS, **examples: BrandSpotter.pretrained(brands, examples=examples)


def names(spotter, *photos):
    return [[brand.name for brand in found] for found in spotter.find(np.stack(photos))]


def test_brands_are_found_by_name_or_alias_and_usually_not_at_all(spotter):
    photos = vector(acme=0.05), vector(flash=0.1), vector(acme=0.1, bolt=0.105)
    assert names(spotter(), *photos) == [[], ["Bolt"], ["Bolt", "Acme"]]
    ((found,),) = spotter().find(vector(acme=0.075)[None] * 7)
    assert found.confidence == pytest.approx(1 / (1 + np.exp(0.5 - 1.27 * 1.7)), abs=1e-3)


def test_a_look_alike_or_the_thing_itself_is_not_the_brand(spotter):
    photos = vector(acme=0.1, bolt=0.15), vector(bolt=0.1, red=0.15), vector(acme=0.1, red=0.15)
    assert names(spotter(), *photos) == [["Bolt"], [], ["Acme"]]


def test_each_window_has_its_own_brand_and_what_fills_the_frame_leads(spotter):
    def found(model, *windows):
        order, chances = model.weigh(np.stack(windows)[None], [True] * len(windows)).ranked()
        return [model.names[n] for n, chance in zip(order[0], chances[0], strict=True) if chance]

    scene = vector(acme=0.1), vector(acme=0.15), vector(bolt=0.16)
    assert found(spotter(), *scene) == ["Acme", "Bolt"]
    worn = spotter(Zed=vector(can=0.99, thing=0.1)[None])
    assert found(worn, vector(person=0.1), vector(can=0.9, thing=0.1)) == ["Zed"]
    assert found(worn, vector(person=0.1), vector(ada=0.3, thing=0.1)) == []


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
    model.personal[:] = 0
    assert names(model, *pooled) == [[], [], ["FedEx"]]
    (tmp_path / "examples/Hopper").mkdir(parents=True)
    shutil.copy(path, tmp_path / "examples/Hopper")
    with pytest.raises(TfcapError, match=r"does not identify people.*grace_hopper\.jpg"):
        read_brand_examples(tmp_path / "examples", backbone)


def test_a_windows_vector_is_the_heads_for_those_patches_alone(tiny_siglip):
    backbone, chance = Backbone("siglip", tiny_siglip()), np.random.default_rng(0)
    features = backbone(chance.integers(256, size=(2, 32, 32, 3)), backbone.grid)
    windows = np.stack([np.ones(16, bool), np.arange(16) < 4])
    pooled = backbone.pooler(windows)(features["grid"]).numpy()
    np.testing.assert_allclose(pooled[:, 0], features["pooled"], atol=1e-4)
    alone = backbone.pooler(np.ones((1, 4), bool))(features["grid"][:, :4])
    np.testing.assert_allclose(pooled[:, 1:], alone, atol=1e-4)


def test_crops_and_boxes_follow_the_heat():
    windows, heat = regions.Windows(14), np.zeros((1, 13, 13), "f4")
    heat[0, 2:5, 8:13], heat[0, 11, 1] = 10, 9.9
    box = windows.box(heat.reshape(1, -1))[0]
    assert box.numpy() == pytest.approx(np.array([8.5, 2.5, 5, 3]) / 14, abs=0.01)
    heat[0, 3, 10] = 11
    corners = windows.proposed(heat.reshape(1, -1))
    assert corners[0].numpy() == pytest.approx(
        np.array([[11 / 14, 4 / 14], [1 / 6, 5 / 6]]) - 1 / 6, abs=1e-6
    )
    detail = np.arange(6 * 6 * 3, dtype="u1").reshape(1, 6, 6, 3)
    crops = regions.cut(tf.constant(detail), [[[2 / 3, 0], [0, 1 / 3]]])
    np.testing.assert_array_equal(crops, [detail[0, :2, 4:], detail[0, 2:4, :2]])
