"""SmolVLM under the guarantees, alone and after the starter. Its weights are tiny and random."""

import logging
import re
from pathlib import Path

import pytest
import skimage
import tensorflow as tf
from PIL import Image

import tfcap
from tests import smolvlm_support, support
from tfcap.captioning import checking, vlm
from tfcap.captioning.entities import Entities
from tfcap.captioning.prompting import REQUEST, text_of
from tfcap.errors import TfcapError
from tfcap.export.saved_model import export
from tfcap.inference.captioner import Captioner
from tfcap.inference.second_look import SecondLook
from tfcap.readers.results import read_results
from tfcap.runs import loading, smolvlm, smolvlm_files
from tfcap.runs.directory import RunDirectory
from tfcap.schema.run_info import Calibration

PICTURES = Path(skimage.__file__).parent / "data"
PHOTOS = [PICTURES / name for name in ("chelsea.png", "text.png", "astronaut.png", "brick.png")]
WORDS = set(smolvlm_files.WORDS.read_text().split())
NAMES = ["Zoë O'Neill Jr.", "東京", "M&M's", "<image>"]
ENTITIES = [
    f"{kind}:{name}" for kind, name in zip(("PER", "PLACE", "BRAND", "X"), NAMES, strict=True)
]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    smolvlm_support.write(folder := tmp_path_factory.mktemp("smolvlm"))
    return str(folder)


@pytest.fixture(scope="module")
def model(weights):
    return smolvlm.load(loading.load(RunDirectory.starter()), weights=weights)


@pytest.fixture(scope="module")
def alone(model):
    return Captioner(model.starter, "starter", SecondLook(lambda: model, alone=True))


def test_the_list_has_no_name_number_quotation_or_guess_about_a_person():
    assert all(re.fullmatch(r"[a-z-]+|,|'s", word) for word in WORDS) and len(WORDS) > 15_000
    assert not WORDS & {
        "london",
        "nike",
        "converse",
        "says",
        "titled",
        "doctor",
        "chef",
        "soldier",
        "priest",
        "muslim",
        "asian",
    }


def test_the_prompt_says_what_each_name_is():
    names, types = tf.constant([["Ada", "", "Fram"]]), tf.constant([["ACTOR", "PLACE", "SHIP"]])
    (text,) = text_of(Entities(names, types, None, None), tf.constant(["ship"]), False).numpy()
    assert text.decode() == (
        f"{REQUEST} of a ship. The person is Ada. It is about Fram. Mention this in the caption."
    )


@pytest.mark.pretrained
def test_every_name_is_there_and_all_other_words_are_listed(alone):
    results = alone.caption(PHOTOS, entities=ENTITIES)
    for result in results:
        rest = result.caption
        for name in NAMES:
            rest, count = re.subn(rf"(?<!\w){re.escape(name)}(?!\w)", "#", rest)
            assert count == 1
        assert "# #" not in rest and "." not in rest[:-1] and rest[1:] == rest[1:].lower()
        assert set(re.findall(r"'s|[^\s,.'#]+", rest.lower())) <= WORDS
        assert [one.name for one in result.names] == NAMES and result.model == "smolvlm"
        assert 0 < result.confidence < 1
    assert [checking.NOBODY in one.review for one in results] == [True, True, False, True]
    assert alone.caption(PHOTOS[2], entities=ENTITIES)[0].caption == results[2].caption


@pytest.mark.pretrained
def test_several_people_share_one_place_and_endless_names_get_an_error(alone):
    assert "Ada and Hedy" in alone.caption(PHOTOS[2], entities="PER:Ada; PER:Hedy")[0].caption
    (result,) = alone.caption(PHOTOS[2], entities=f"X:{'z' * 2000}")
    assert result.caption is None and "128 tokens" in result.error


@pytest.mark.pretrained
def test_an_open_vocabulary_is_said_in_the_row(alone):
    (result,) = alone.caption(PHOTOS[0], entities="PLACE:Oslo", open_vocabulary=True)
    assert vlm.OPEN in result.review and "Oslo" in result.caption
    assert not set(result.caption.lower().replace("oslo", "").split()) <= WORDS


@pytest.mark.pretrained
def test_what_would_change_nothing_is_refused(alone, model):
    with pytest.raises(TfcapError, match="no coverage control"):
        alone.caption(PHOTOS, entity_boost=2)
    with pytest.raises(TfcapError, match="Only SmolVLM"):
        Captioner(model.starter).caption(PHOTOS, open_vocabulary=True)


@pytest.mark.pretrained
def test_only_doubtful_pictures_are_handed_over_and_the_likelier_caption_stays(model, caplog):
    captioner = Captioner(model.starter, "starter")
    given = [PICTURES / "coffee.png", b"no image", PICTURES / "phantom.png", *PHOTOS[1:]]
    first = captioner.caption(given)
    doubtful = sorted(one.confidence for one in first if checking.UNSURE in one.review)
    assert len(doubtful) > 1 and not first[0].review
    middle = (doubtful[0] + doubtful[1]) / 2
    fixed = Calibration({"bias": float(tf.math.log(middle / (1 - middle)))}, review=0.0)
    loads = []

    def load():
        loads.append(1)
        return vlm.Vlm(**vars(model) | {"calibration": fixed})

    captioner._second = SecondLook(load, alone=False)
    assert captioner.caption(given[0])[0].model == "starter" and not loads
    for before, after in zip(first, captioner.caption(given), strict=True):
        if before.confidence == doubtful[0]:
            assert (after.image, after.model, after.review) == (before.image, "smolvlm", [])
        else:
            assert after == before

    def fail():
        raise TfcapError("There is no connection.")

    captioner._second = SecondLook(fail, alone=False)
    with caplog.at_level(logging.WARNING):
        assert captioner.caption(given) == first == captioner.caption(given)
    assert caplog.text.count("There is no connection.") == 1


@pytest.mark.pretrained
def test_the_command_finishes_without_smolvlm_and_says_so_once(tmp_path):
    output, missing = tmp_path / "results.csv", f"--smolvlm_weights={tmp_path / 'gone'}"
    done = support.run("caption", PICTURES / "page.png", missing, f"--output={output}")
    (row,) = read_results(output)
    assert done.returncode == 0 and done.stderr.count("SmolVLM is not available") == 1
    assert row.model == "starter" and checking.UNSURE in row.review


@pytest.mark.pretrained
@pytest.mark.slow
def test_the_default_gives_the_same_rows_on_beam(weights, tmp_path):
    given = [PICTURES / "phantom.png", *PHOTOS, f"--smolvlm_weights={weights}"]
    for name, more in {"here": [], "beam": ["--beam_options="]}.items():
        done = support.run("caption", *given, *more, f"--output={tmp_path / name}.jsonl")
        assert done.returncode == 0 and "Loading SmolVLM" in done.stderr, done.stderr
        assert "SmolVLM is not available" not in done.stderr
    here, beam = (read_results(tmp_path / f"{name}.jsonl") for name in ("here", "beam"))
    assert here == beam


def test_a_run_called_smolvlm_is_never_passed_over(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TfcapError, match="is no run"):
        RunDirectory.trained("smolvlm")
    Path("smolvlm").symlink_to(trained)
    with pytest.raises(TfcapError, match="could be the smolvlm model or the run"):
        tfcap.load("smolvlm")


@pytest.mark.pretrained
@pytest.mark.slow
def test_the_saved_model_agrees(model, alone, tmp_path):
    Image.open(PHOTOS[2]).resize((1300, 1000)).save(large := tmp_path / "large.jpg")
    photos = [PHOTOS[0], large]
    folder = export(model.starter, tmp_path / "saved", vlm=model)
    served = tf.saved_model.load(folder).signatures["with_labels"](
        image=tf.constant([one.read_bytes() for one in photos]),
        entities=tf.constant([ENTITIES] * 2),
        offers=tf.zeros((2, 0), tf.string),
        objects=tf.zeros((2, 0), tf.string),
        object_boost=tf.ones(2),
        entity_boost=tf.ones(2),
    )
    expected = alone.caption(photos, entities=ENTITIES)
    assert [one.decode() for one in served["caption"].numpy()] == [r.caption for r in expected]
    assert served["confidence"].numpy() == pytest.approx([r.confidence for r in expected], abs=1e-3)
