"""The commands, as child processes."""

import json

import pytest

import tfcap
from tests import support
from tests.spacy_support import needs_model
from tfcap.__main__ import COMMANDS


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    result = support.run("demo", "--train", cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder / "tfcap-demo", result


def test_the_demo_runs_every_step_without_tensorflows_noise(demo):
    folder, result = demo
    assert "blue ring" in result.stdout
    assert (folder / "saved_model/1/saved_model.pb").is_file()
    for noise in ("WARNING", ".cc:", ".py:", "oneDNN"):
        assert noise not in result.stderr


def test_score_prints_what_evaluate_wrote(demo):
    folder, _ = demo
    predictions = folder / "test/predictions.json"
    arguments = [f"--predictions={predictions}", f"--references={folder}/images/annotations.csv"]
    printed = json.loads(support.run("score", *arguments, "--json", "--spo").stdout)
    assert printed == json.loads((folder / "test/metrics.json").read_text())
    paired = json.loads(
        support.run("score", *arguments, "--json", f"--baseline={predictions}").stdout
    )
    assert (paired["cider_p"], paired["cider_difference"]) == (1, 0)


def test_caption_goes_on_past_a_bad_file_and_its_table_can_be_scored(demo, tmp_path):
    folder, _ = demo
    output, flags = tmp_path / "out.csv", tmp_path / "flags"
    flags.write_text(f"--model={folder}/run\n--output={output}\n--precision=float32\n")
    result = support.run("caption", folder / "images/test", flags, f"--flagfile={flags}")
    assert (result.returncode, result.stdout) == (1, "")
    assert "Captioned 24 of 25" in result.stderr
    *good, bad = output.read_text("utf-8-sig").splitlines()
    assert "it is not an image" in bad
    output.write_text("\n".join(good))
    expected = json.loads((folder / "test/metrics.json").read_text())
    assert tfcap.score(output, folder / "images/annotations.csv").cider == expected["cider"]


def test_prepare_exits_with_1_when_it_refused_an_image(photos, tmp_path):
    (tmp_path / "a.csv").write_text(f"image,caption\n{photos[0]},A shape\ngone.jpg,Nothing\n")
    arguments = ["--annotations=a.csv", "--output=data", "--backbone=thumbnail"]
    result = support.run("prepare", *arguments, cwd=tmp_path)
    assert result.returncode == 1 and "gone.jpg: the file does not exist" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("captoin", "Did you mean 'caption'"),
        ("caption", "at least one image"),
        ("caption gone.jpg --model=run", "no file or folder gone.jpg"),
        ("caption p.json --entity=Ada", "needs a type and a name"),
        ("caption p.json --model=.", "is not a tfcap run"),
        ("caption p.json --model=. --output=r.csv", "r.csv already exists"),
        ("prepare --output=data", "--annotations"),
        ("prepare --annotations=gone.csv --output=data", "gone.csv"),
        ("train --data=. --run_dir=run", "no finished records"),
        ("train --data=. --run_dir=run --set=model.wdth=3", "unknown key 'model.wdth'"),
        ("score --predictions=p.json --references=r.csv", "no reference (1): b.jpg"),
        ("score --predictions=p.json --references=r.csv --jsn", "jsn"),
        ("export stray --output=x", "'stray' belongs to no flag"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(arguments, message, tmp_path):
    (tmp_path / "p.json").write_text('[{"image_id": "b.jpg", "caption": "A dog"}]')
    (tmp_path / "r.csv").write_text("image,caption\na.jpg,A dog\n")
    result = support.run(*arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p.json", "r.csv"]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_needs_no_tensorflow(name):
    result = support.python("-X", "importtime", "-m", f"tfcap.bin.{name}", "--help")
    assert result.returncode == 0 and f"tfcap {name}" in result.stdout and "\n  --" in result.stdout
    assert "absl" in result.stderr and "tensorflow" not in result.stderr


@needs_model
def test_score_gives_spo_with_synonyms_beams_and_the_people(tmp_path):
    rows = [
        "a.jpg,a man holds a Seven Up can",
        "a.jpg,a man holds a can",
        "b.jpg,a dog chases a ball",
        "b.jpg,a cat chases a ball",
    ]
    (tmp_path / "r.csv").write_text("\n".join(["image,caption", *rows]))
    (tmp_path / "synonyms.txt").write_text("man -> guy")
    (tmp_path / "brands.txt").write_text("7UP; Seven Up")
    beams = {
        "a.jpg": ["a guy holds a 7up can"],
        "b.jpg": ["a dog eats a ball", "a dog chases a ball"],
    }
    predictions = [
        {"image_id": id, "caption": texts[0], "beams": texts} for id, texts in beams.items()
    ]
    (tmp_path / "p.json").write_text(json.dumps(predictions))
    flags = "--predictions=p.json --references=r.csv --synonyms=synonyms.txt --brands=brands.txt"
    scores = json.loads(
        support.run("score", *flags.split(), "--people", "--json", cwd=tmp_path).stdout
    )
    expected = {
        "spo_a3": 1,
        "spo_a7": 0.5,
        "spo_best_of_3_a7": 1,
        "people_spo_a5": 1,
        "people_spo_a7": 0.5,
    }
    assert {key: scores[key] for key in expected} == expected
    assert "|synonyms:" in scores["signature"]


def test_score_takes_lists_and_mappings():
    by_id = tfcap.score({2: "a cat", 1: "a dog runs"}, {"1": ["a dog runs"], "2": "a bird"})
    assert by_id.bleu_1 == pytest.approx(4 / 5)
    assert by_id == tfcap.score(["a dog runs", "a cat"], [["a dog runs"], ["a bird"]])


def test_an_unforeseen_error_gets_one_line_and_status_2(tmp_path):
    (tmp_path / "faulty.py").write_text(
        "from tfcap.bin import command\ndef main(_): return 1 / 0\ncommand.run(main)"
    )
    result = support.python(tmp_path / "faulty.py")
    assert result.returncode == 2 and result.stderr.count("\n") == 1
    assert "ZeroDivisionError" in result.stderr and "TFCAP_TRACEBACK" in result.stderr
