"""`tfcap write`, checked by ExifTool itself and by Pillow."""

import json
import os
import random
import subprocess
import time
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from tests import support
from tfcap.errors import TfcapError
from tfcap.photos import images
from tfcap.photos.metadata import read_metadata
from tfcap.reports.alt_text import Status, write_alt_text
from tfcap.tables.writing import write_rows

CAPTIONS = [
    "-overwrite_original",
    'He said "hi" & <b>left</b> &amp; &#39; $x @y %f \\n',
    "Two lines\n-execute\n-all=\nand\ta tab",
    "東京 Ζωή مرحبا 😀",
    "=1+1",
    "0",
]
ALT = "XMP-iptcCore:AltTextAccessibility"
TAGS = ["-Artist=Ann", "-XMP:City=Oslo", "-XMP:Subject=a", "-GPSLatitude=59.9", "-Orientation#=1"]


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exiftool(*arguments):
    return subprocess.run(["exiftool", *arguments], capture_output=True, check=True).stdout


def tags(*files):
    """Each file's tags, without those that say where in the file something lies."""
    skipped = ("System:", "ExifTool:", "SourceFile", "XMP-x:", "Offset", "MediaData")
    found = json.loads(exiftool("-json", "-G1", "-a", "-n", *(f"./{one}" for one in files)))
    return [
        {k: str(v) for k, v in one.items() if not any(s in k for s in skipped)} for one in found
    ]


def photo(name, side=16):
    picture = Image.fromarray(
        np.random.default_rng(0).integers(256, size=(side, side, 3), dtype="u1")
    )
    (pillow_heif.from_pillow(picture) if name.endswith("heic") else picture).save(name)
    return name


def write(captions, to="sidecar", reviews=(), **options):
    rows = [
        {"image": k, "caption": v, "review": ["Hm"] * (k in reviews)} for k, v in captions.items()
    ]
    write_rows(rows, ["image", "caption", "review"], Path("results.csv"))
    return list(write_alt_text("results.csv", to, **options))


def statuses(*arguments, **options):
    return [one.status for one in write(*arguments, **options)]


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "tif", "heic"])
def test_the_photo_gets_each_caption_exactly_and_keeps_all_else(kind):
    names = [photo(f"{n}.{kind}") for n in range(len(CAPTIONS))]
    exiftool("-overwrite_original", *TAGS, *names)
    Path(names[0]).chmod(0o640)
    before, pixels = tags(*names), images.decode(Path(names[0]).read_bytes(), 16)
    assert set(statuses(dict(zip(names, CAPTIONS, strict=True)), "photo")) == {Status.WRITTEN}
    assert tags(*names) == [old | {ALT: text} for old, text in zip(before, CAPTIONS, strict=True)]
    for name in names:
        np.testing.assert_array_equal(images.decode(Path(name).read_bytes(), 16), pixels)
    assert Path(names[0]).stat().st_mode & 0o777 == 0o640


def test_no_file_name_becomes_an_option_and_a_wrong_suffix_does_no_harm():
    names = ["-all=.jpg", "100%d%f.jpg", "a\n-b.jpg", "#x *.jpg", "really a png.jpg"]
    for name in names:
        Path(photo("x.png" if "png" in name else "x.jpg")).rename(name)
    for to in ("sidecar", "photo"):
        assert set(statuses(dict.fromkeys(names, "A cat."), to, overwrite=True)) == {Status.WRITTEN}
    both = [*names, *(name.replace(".jpg", ".xmp") for name in names)]
    assert {one[ALT] for one in tags(*both)} == {"A cat."}
    assert {one.name for one in Path().iterdir()} == {*both, "results.csv", ".results.csv.digest"}


def test_a_sidecar_keeps_what_it_had_and_gives_no_new_name():
    original = Path(photo("a.jpg")).read_bytes()
    Path("a.jpg.xmp").write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-'
        'syntax-ns#"><rdf:Description rdf:about="" xmlns:p="http://ns.adobe.com/photoshop/1.0/" '
        'xmlns:own="http://example.com/own/" p:City="Oslo" own:Step="3"/></rdf:RDF></x:xmpmeta>'
    )
    (before,), names = tags("a.jpg.xmp"), read_metadata(original, Path("a.jpg"))
    assert write({"a.jpg": "Ada in Rome."})[0].detail == "a.jpg.xmp"
    assert tags("a.jpg.xmp") == [before | {ALT: "Ada in Rome."}] and "XMP-own:Step" in before
    assert Path("a.jpg").read_bytes() == original
    write({"a.jpg": "Ada in Rome."}, "txt")
    assert read_metadata(original, Path("a.jpg")) == names and len(names.entities) == 1


@pytest.mark.parametrize(("to", "suffix"), [("sidecar", "xmp"), ("txt", "txt")])
def test_namesakes_get_a_file_each(to, suffix):
    written = write({photo(name): name for name in ("a.jpg", "a.png", "b.jpg")}, to)
    assert [one.detail for one in written] == [f"{n}.{suffix}" for n in ("a.jpg", "a.png", "b")]


def test_existing_alt_text_and_doubtful_rows_are_left_unless_asked():
    captions = {photo(f"{name}.jpg"): "New" for name in "abcd"} | {photo("e.jpg"): ""}
    exiftool("-overwrite_original", f"-{ALT}=Mine", f"-{ALT}-de=Meins", "a.jpg")
    exiftool(f"-{ALT}-de=Meins", "-o", "b.xmp")
    expected = [Status.KEPT, Status.KEPT, Status.DOUBTFUL, Status.WRITTEN, Status.EMPTY]
    assert statuses(captions, reviews=["c.jpg"], dry_run=True) == expected
    assert not Path("d.xmp").exists()
    assert statuses(captions, "photo", reviews=["c.jpg"]) == expected
    write(captions, "photo", reviews=["c.jpg"], overwrite=True, include_doubtful=True)
    first, third = tags("a.jpg", "c.jpg")
    assert (first[ALT], first[f"{ALT}-de"], third[ALT]) == ("New", "Meins", "New")
    Path("a.txt").write_text("Mine")
    assert statuses({"a.jpg": "New", "b.jpg": "New"}, "txt") == [Status.KEPT, Status.WRITTEN]
    assert (Path("a.txt").read_text(), Path("b.txt").read_text()) == ("Mine", "New")


def test_a_row_that_cannot_be_written_says_why_and_changes_nothing():
    Path("text.jpg").write_text("no photo")
    Path(photo("locked.jpg")).chmod(0o444)
    Path("torn.xmp").write_text("<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF")
    causes = {
        "gone.jpg": "not there",
        "text.jpg": "ExifTool refuses",
        "locked.jpg": "read-only",
        photo("torn.jpg"): "is damaged",
        photo("long.jpg"): "251 characters",
        photo("twice.jpg"): "different captions",
        "./twice.jpg": "different captions",
    }
    before = {path: path.read_bytes() for path in Path().iterdir()}
    captions = {name: name for name in causes} | {"long.jpg": "x" * 251}
    for outcome, cause in zip(write(captions, "photo"), causes.values(), strict=True):
        assert outcome.status is Status.FAILED and cause in outcome.detail
    assert before == {path: path.read_bytes() for path in before}


def test_a_path_that_could_be_two_photos_is_not_guessed():
    Path("out").mkdir()
    photo("a.jpg"), photo("out/a.jpg")
    Path("out/r.csv").write_text("image,caption\na.jpg,A cat.")
    assert "may be a.jpg or out/a.jpg" in next(write_alt_text("out/r.csv")).detail
    assert [one.detail for one in write_alt_text("out/r.csv", images="out")] == ["out/a.xmp"]


def test_without_exiftool_one_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(TfcapError, match="apt install libimage-exiftool-perl"):
        write({photo("a.jpg"): "A cat."})


def test_the_command_ends_with_its_counts():
    Path("r.csv").write_text(f"image;caption\n{photo('a.jpg')};A cat.\ngone.jpg;A dog.")
    done = support.run("write", "r.csv", "--dry_run")
    assert (done.returncode, done.stdout) == (1, "a.jpg: would write a.xmp\n")
    assert done.stderr.endswith("Would write 1 of 2 captions.\n  Failed: 1\n")


@pytest.mark.parametrize("kills", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_a_kill_leaves_every_photo_whole(kills):
    names = [photo(f"{n}.jpg", 300) for n in range(30 * kills)]
    Path("r.csv").write_text("\n".join(["image,caption", *(f"{one},A cat." for one in names)]))
    pixels, chance = np.asarray(Image.open(names[0])), random.Random(0)
    line = support.command_line("write", "r.csv", "--to=photo")
    for _ in range(kills):
        waiting = next(Path(one) for one in names if b"A cat." not in Path(one).read_bytes())
        with subprocess.Popen(line, env=support.ENVIRONMENT, start_new_session=True) as child:
            while b"A cat." not in waiting.read_bytes() and child.poll() is None:
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.05))
            os.killpg(child.pid, 9)
        assert child.returncode == -9
    assert all(np.array_equal(np.asarray(Image.open(one)), pixels) for one in names)
    assert support.run(*line[3:]).returncode == 0 and not list(Path().glob(".*partial"))
    assert {one[ALT] for one in tags(*names)} == {"A cat."}
