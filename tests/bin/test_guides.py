"""Runs the guides as they are written, and follows the manual's links and pointers.

A guide's fenced block is `sh` or `python`, which is run; has `file=NAME` after its language, and is
saved; has `background` there, and is a server; or has `not-run` there.
"""

import ast
import contextlib
import csv
import importlib.util
import json
import multiprocessing
import os
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, tool, weights
from tfcap.readers.annotations import read_annotations
from tfcap.readers.results import read_results
from tfcap.schema.backbones import DEFAULT_WEIGHTS

FENCE = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)
PAGES = [
    ROOT / "README.md",
    ROOT / "tfcap/starter/MODEL_CARD.md",
    *sorted(ROOT.glob("docs/**/*.md")),
]
PHOTOS = {
    "matplotlib": ["mpl-data/sample_data/grace_hopper.jpg"],
    "skimage": ["data/chelsea.png", "data/coffee.png", "data/motorcycle_left.png"],
}


def blocks(guide):
    return FENCE.findall((ROOT / f"docs/guides/{guide}.md").read_text("utf-8"))


def commands(text):
    return [shlex.split(line, comments=True) for line in text.replace("\\\n", "").splitlines()]


def in_child(step, log):
    DEFAULT_WEIGHTS["smolvlm"] = "./not-downloaded"
    importlib.invalidate_caches()  # An earlier step may have installed a package.
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if isinstance(step, str):
        exec(step, {})
    elif step[0] == "pip":
        offline = ["--target=site", "--no-index", "--no-build-isolation"]
        os.execv(sys.executable, [sys.executable, "-m", *step, *offline])
    elif step[0] not in ("tfcap", "pytest"):
        os.execvpe(step[0], step, os.environ | {"no_proxy": "127.0.0.1"})
    else:
        sys.argv = step
        runpy.run_module(step[0], run_name="__main__")


def follow(steps, shorter):
    """Takes the steps in the working folder, and returns what they printed.

    `shorter` are settings for `tfcap train`. They, a free port and the folder that `pip` installs
    to are all that is changed.
    """
    # Each step has its own process, but TensorFlow is imported once for all of them.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tensorflow", "keras", __name__])
    logs, port = [], "0"

    def start(step):
        logs.append(log := Path(f"log{len(logs)}.txt").resolve())
        log.touch()
        (child := context.Process(target=in_child, args=(step, log), daemon=True)).start()
        return child, log

    with contextlib.ExitStack() as servers:
        for info, text in steps:
            language, _, mark = info.partition(" ")
            if mark.startswith("file="):
                (path := Path(mark.removeprefix("file="))).parent.mkdir(exist_ok=True)
                path.write_text(text, "utf-8")
            elif mark == "background":
                child, log = start(*commands(text.replace("8000", "0")))
                servers.callback(child.terminate)
                while not (found := re.search(r"127.0.0.1:(\d+)", log.read_text("utf-8"))):
                    child.join(0.1)
                    assert child.is_alive(), log.read_text("utf-8")
                port = found[1]
            elif mark != "not-run":
                assert info in ("sh", "python"), f"Mark the block that starts {text[:40]!r}."
                for step in (
                    commands(text.replace(":8000", f":{port}")) if language == "sh" else [text]
                ):
                    if step[:2] == ["tfcap", "train"]:
                        step += [f"--set={setting}" for setting in shorter]
                    child, log = start(step)
                    child.join()
                    assert child.exitcode == 0, f"{step}\n{log.read_text('utf-8')}"
    return "".join(log.read_text("utf-8") for log in logs)


@pytest.fixture
def empty_folder(tmp_path):
    with contextlib.chdir(tmp_path):
        yield


@pytest.fixture
def demo_photos(empty_folder):
    Path("photos").mkdir()
    for package, names in PHOTOS.items():
        for name in names:
            shutil.copy(Path(importlib.util.find_spec(package).origin).parent / name, "photos")


def by_photo(results):
    return {Path(one.image).stem: one for one in read_results(Path(results))}


@pytest.mark.pretrained
@pytest.mark.slow
def test_the_analyst_gets_brands_ratings_and_reports(demo_photos):
    follow(blocks("analyst"), ["train.min_steps=0", "train.epochs=1"])
    for name in ("results.xlsx", "rated_results.xlsx"):
        rows = by_photo(name)
        assert len(rows) == 4 and all(row.caption for row in rows.values())
        assert {key: row.brand for key, row in rows.items() if row.brand} == {
            "motorcycle_left": "Yamaha"
        }
        assert "Yamaha" in rows["motorcycle_left"].caption
    assert all(1 <= row.ratings["appeal"].expected <= 3 for row in rows.values())
    plain, rated = (Path(name).read_text("utf-8") for name in ("report.html", "rated_report.html"))
    assert "Yamaha" in plain and "June" in plain and "appeal" not in plain
    assert "Yamaha" in rated and "appeal" in rated


@pytest.mark.pretrained
def test_the_engineer_gets_the_names_given_and_no_other(demo_photos):
    printed = follow(blocks("engineer"), [])
    rows = by_photo("captions.jsonl")
    assert {key: [(one.name, one.source) for one in row.names] for key, row in rows.items()} == {
        "chelsea": [("Chelsea", "labels")],
        "coffee": [("Trieste", "metadata")],
        "grace_hopper": [("Grace Hopper", "labels")],
        "motorcycle_left": [],
    }
    assert all(one.name in row.caption for row in rows.values() for one in row.names)
    assert rows["motorcycle_left"].caption[1:].islower()
    assert f"Alt Text Accessibility          : {rows['grace_hopper'].caption}\n" in printed
    caption, failure, reply = re.search(r"(.*)\n(Failed: .*)(?s:.*)\n(.*)$", printed).groups()
    assert "Grace Hopper" in caption and "Arlington" in caption and "not an image" in failure
    assert "Grace Hopper" in json.loads(reply)[0]["caption"]


def test_the_researcher_gets_a_paired_test_and_a_decoder_of_their_own(empty_folder, monkeypatch):
    monkeypatch.syspath_prepend(Path("site").resolve())
    printed = follow(blocks("researcher"), ["train.min_steps=0", "train.epochs=2"])
    assert "image_at_every_step = true" in Path("baseline/config.toml").read_text()
    assert "image_at_every_step = false" in Path("once/config.toml").read_text()
    baseline, once = (
        json.loads(Path(f"{name}_val/metrics.json").read_text()) for name in ("baseline", "once")
    )
    assert once["cider_baseline"] == pytest.approx(baseline["cider"]) and baseline["cider"] > 0
    assert 0 < once["cider_p"] <= 1 and "Difference" in printed
    assert "9 passed" in printed and "model/gru/gru_cell/kernel" in weights("gru")
    assert json.loads(Path("gru_val/metrics.json").read_text())["cider"] > 0
    assert Path("gru_saved/1/saved_model.pb").is_file()


@pytest.mark.pretrained
@pytest.mark.slow
def test_the_readme_trains_evaluates_and_exports(demo_photos):
    pairs = zip(sorted(Path("photos").iterdir()), ("train", "val", "test", "test"), strict=True)
    rows = [f"{photo},A zorble beside a cup.,{split}" for photo, split in pairs]
    Path("photos.csv").write_text("\n".join(["image,caption,split", *rows]))
    readme = FENCE.findall((ROOT / "README.md").read_text("utf-8"))
    (recipe,) = (text for _, text in readme if text.startswith("tfcap prepare"))
    printed = follow([("sh", recipe)], ["train.min_steps=0", "train.epochs=1", "text.min_count=1"])
    assert "Kept: a picture unlike yours" in printed
    assert "zorble" in Path("run/vocabulary.json").read_text("utf-8")
    assert len(json.loads(Path("results/predictions.json").read_text("utf-8"))) == 2
    assert Path("captioner/1/saved_model.pb").is_file()


def test_only_the_export_and_the_experiment_are_not_run():
    guides = sorted(path.stem for path in (ROOT / "docs/guides").glob("*.md"))
    assert guides == ["analyst", "engineer", "researcher"]
    export, experiment = (
        line
        for guide in guides
        for info, text in blocks(guide)
        if info.endswith("not-run")
        for line in commands(text)
    )
    assert export[:2] == ["tfcap", "export"]
    assert all((ROOT / name).is_file() for name in experiment[1:3])


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them: a heading that comes again gets a number."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
    return {f"{one}-{n}" if (n := slugs[:at].count(one)) else one for at, one in enumerate(slugs)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_relative_link_resolves(page):
    def resolves(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not re.match(r"\w+:", link) and not resolves(link)] == []


@pytest.mark.parametrize("page", ["papers.md", "data.md"])
def test_every_source_that_is_named_exists(page):
    def exists(pointer):
        name, _, inside = pointer.partition("::")
        if not (inside and (ROOT / name).exists()):
            return (ROOT / name).exists()
        nodes = [ast.parse((ROOT / name).read_bytes())]
        for part in inside.split("."):
            nodes = [one for node in nodes for one in node.body if getattr(one, "name", "") == part]
        return bool(nodes)

    pointers = re.findall(
        r"`((?:tfcap|tools|experiments)/[^`]*|[^`\s]+::[^`]*)`", prose(ROOT / "docs" / page)
    )
    assert pointers and [one for one in pointers if not exists(one)] == []


def build(name, files):
    """Runs the builder of data sets on a stand-in for the original, whose photos are empty."""
    for path, text in files.items():
        Path("source", path).parent.mkdir(parents=True, exist_ok=True)
        Path("source", path).write_text(text)
    return tool("experiments.build_data", f"--set={name}", "--source=source", "--data_root=root")


def test_the_products_are_split_in_runs_and_share_no_title(empty_folder):
    titles = [*(f"NIKE Cap {n}" for n in range(50)), *["Puma Cap"] * 25, "Guess Cap, red", "Nikes"]
    header = "id,gender,subCategory,articleType,baseColour,usage,productDisplayName\n"
    styles = "".join(f"{n},Men,Headwear,Caps,NA,Casual,{one}\n" for n, one in enumerate(titles))
    photos = {f"images/{n}.jpg": "" for n in range(len(titles))}
    assert build("products", {"styles.csv": header + styles, **photos}).returncode == 0
    rows = read_annotations(Path("root/products/brands.csv")).examples
    rows.sort(key=lambda one: int(one.image.stem))
    nike = "".join(one.split[1] for one in rows if one.brand == "Nike")
    assert nike.replace("r", "") in ("a" * 6 + "e" * 8, "e" * 8 + "a" * 6)
    assert "a" * 6 in nike and "e" * 8 in nike and len(nike) == 50
    assert [one.split for one in rows if one.brand != "Nike"] == ["test"] * 4
    named = read_annotations(Path("root/products/entities.csv")).examples
    (unseen,) = (one for one in named if one.id not in {row.id for row in rows})
    assert (unseen.split, unseen.captions) == ("test", ("Guess Cap, red",))
    assert unseen.objects == ("Caps", "Men", "Headwear", "Casual") and unseen.image.is_file()
    assert "already exists" in build("products", {}).stderr


def test_the_logos_go_in_turn_to_test_and_val(empty_folder):
    listed = ["10.jpg Nbc", "10.jpg Nbc", "2.jpg Nbc", "3.jpg Nike", "4.jpg Nike", "4.jpg Puma"]
    files = {f"flickr_logos_27_dataset_images/{n}.jpg": "" for n in (10, 2, 3, 4)}
    lines = "".join(f"{one} 1 0 0 9 9 \n" for one in listed)
    build("logos", files | {"flickr_logos_27_dataset_training_set_annotation.txt": lines})
    rows = read_annotations(Path("root/logos/logos.csv")).examples
    assert [(one.id, one.split, one.brand) for one in rows] == [
        ("10.jpg", "test", "NBC"),
        ("2.jpg", "val", "NBC"),
        ("3.jpg", "test", "Nike"),
    ]


def test_the_ratings_are_counted_drawn_and_split_by_theme(empty_folder):
    names = ["Angry face 1", "Angry face 2", "Lake 1", "Lake 2", "Tumor 1"]
    means = "".join(f"{n},{name.replace(' ', '')},6\n" for n, name in enumerate(names))
    votes = "".join(f"{n},{vote}\n" for n in range(5) for vote in (1, 2, 3, 4, 7, 7, "NA"))
    files = {f"images/{name}.jpg": "" for name in names}
    files["means_per_image.csv"] = f"item,Theme,N\n{means}"
    assert (
        "7 votes" in build("ratings", files | {"depthDat.csv": f"item,beauty\n0,1\n{votes}"}).stderr
    )
    build("ratings", {"depthDat.csv": f"item,beauty\n{votes}"})
    rows = read_annotations(Path("root/ratings/five_votes.csv")).examples
    assert [len(one.votes["beauty"]) for one in rows] == [5] * 4
    assert rows[0].split == rows[1].split != rows[2].split == rows[3].split
    counts = list(csv.reader(Path("root/ratings/all_votes.csv").read_text().splitlines()))
    assert counts[1] == ["images/Angry_face_1.jpg", *"1111002"]
