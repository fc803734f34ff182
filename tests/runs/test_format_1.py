"""Files that commit a1adb79 wrote must open whole, and give what they gave then."""

import json
import shutil

import msgspec
import pytest

import tfcap
from tests import support
from tfcap.readers.annotations import read_annotations
from tfcap.readers.results import read_results
from tfcap.reports.preferences import write_preferences

STORED = support.FIXTURES / "format_1"
MULTI_ENCODER = support.FIXTURES / "format_1_multi_encoder/run"


def read_json(path):
    return json.loads(path.read_bytes())


EXPECTED = read_json(STORED / "expected.json")
ROWS = [json.loads(line) for line in (STORED / "results.jsonl").read_bytes().splitlines()]


def only(keys, row):
    """Leaves out what later versions have added."""
    return {key: row[key] for key in keys}


@pytest.mark.parametrize("name", EXPECTED["captions"])
def test_a_run_of_whole_words_writes_its_captions(name):
    weights = str(STORED / "siglip") if name == "labeller_run" else None
    model = tfcap.load(STORED / name, precision="float32", backbone_weights=weights)
    for photo, expected in EXPECTED["captions"][name].items():
        (result,) = model.caption(STORED / photo)
        assert result.caption == expected["caption"]
        assert result.score == pytest.approx(expected["score"], abs=3e-4)


def test_a_multi_encoder_writes_its_captions_names_brands_and_ratings():
    model = tfcap.load(MULTI_ENCODER, precision="float32")
    for row in (row for row in ROWS if not row["error"]):
        (result,) = model.caption(STORED / row["image"], entities=["PERSON:Zoë Ødegård"])
        assert (result.caption, result.brand) == (row["caption"], row["brand"])
        assert [one.name for one in result.names] == [one["name"] for one in row["names"]]
        assert (result.score, result.ratings["fun"].expected) == pytest.approx(
            (row["score"], row["ratings"]["fun"]["expected"]), abs=3e-4
        )


def test_records_are_evaluated(tmp_path):
    flags = [f"--model={STORED / 'run'}", f"--data={STORED / 'records'}", "--precision=float32"]
    done = support.run("evaluate", *flags, f"--output={tmp_path}")
    assert done.returncode == 0, done.stderr
    written = read_json(tmp_path / "predictions.json")
    expected = read_json(STORED / "predictions.json")
    assert [only(("image_id", "caption"), row) for row in written] == expected


def test_a_stopped_run_goes_on_from_its_checkpoint(tmp_path):
    run = shutil.copytree(STORED / "stopped_run", tmp_path / "run")
    before = read_json(run / "history.json")
    settings = (
        *("model.width=4", "text.min_count=1", "train.min_steps=0", "train.epochs=6"),
        *("train.batch_size=6", "train.checkpoint_seconds=0"),
    )
    flags = [f"--data={STORED / 'records'}", "--config=demo", "--precision=float32"]
    done = support.run("train", *flags, f"--run_dir={run}", *(f"--set={one}" for one in settings))
    assert done.returncode == 0, done.stderr
    history = read_json(run / "history.json")
    # A run that had started afresh would reach the same losses, but not in the same times.
    assert [one["seconds"] for one in history[:2]] == [one["seconds"] for one in before]
    losses = [one["metrics"]["total_loss"] for one in history]
    assert losses == pytest.approx(EXPECTED["resumed_losses"], abs=2e-3)


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
def test_a_table_of_results_opens_whole(suffix):
    read = json.loads(msgspec.json.encode(read_results(STORED / f"results{suffix}")))
    assert {brand.pop("box") for row in read for brand in row["brands"]} == {None}
    assert [only(ROWS[0], row) for row in read] == ROWS


def test_a_table_of_names_opens_whole():
    examples = read_annotations(STORED / "names.csv").examples
    for example, expected in zip(examples, EXPECTED["names"], strict=True):
        read = json.loads(msgspec.json.encode(example, enc_hook=lambda path: path.name))
        assert only(expected, read) == expected


def test_saved_ratings_give_their_table(tmp_path):
    systems = STORED / "results.jsonl", STORED / "baseline.csv"
    table = write_preferences(*systems, [STORED / "ratings.json"], tmp_path / "table.html")
    for name, expected in EXPECTED["preferences"].items():
        assert table.dimensions[name].mean == pytest.approx(expected["mean"])
        assert table.dimensions[name].votes == expected["votes"]
