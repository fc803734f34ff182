"""Resuming `caption` and `label`, with a stand-in for the model."""

import math
import os
import subprocess
from pathlib import Path

import pytest

from tests import support
from tests.fault_support import running_out_of_room
from tfcap.errors import TfcapError
from tfcap.jobs.photo_job import PhotoJob, Worker, metadata_files
from tfcap.storage import journal
from tfcap.tables.reading import read_table

COLUMNS = ("image", "text", "score", "error")
SETTINGS = {}


@pytest.fixture
def images(tmp_path, monkeypatch):
    monkeypatch.setitem(SETTINGS, "beam_size", 1)
    (tmp_path / "in").mkdir()
    paths = [tmp_path / f"in/{index}.jpg" for index in range(10)]
    for index, path in enumerate(paths):
        path.write_text(f"={index}\u2028é" * (index != 1))
    return paths


def run(images, output, stop=None, inputs=(), during=lambda: None, overwrite=False):
    """Returns the images that were computed. A row shows which batch it was in."""
    computed = []

    def rows(paths):
        for index, path in enumerate(paths):
            if index == stop:
                raise KeyboardInterrupt
            during()
            computed.append(int(path.stem))
            text = path.exists() and path.read_text()
            batch = [one.stem for one in paths[index // 4 * 4 :][:4]]
            row = {"text": f"{text}{batch}\udce9", "score": (0.1, math.nan)[index % 2]}
            yield {"image": path.name} | (row if text else {"error": "empty"})

    job = PhotoJob(images, output, COLUMNS, inputs, SETTINGS, overwrite)
    job.run(Worker(lambda: rows, 4), "Working")
    assert job.failed == [f"{images[1]} (empty)"]
    return computed


def stopped(images, output, **options):
    with pytest.raises(KeyboardInterrupt):
        run(images, output, stop=9, **options)


def cells(path):
    return [row.cells for row in read_table(path, COLUMNS).rows]


@pytest.mark.parametrize("name", ["r.csv", "r.xlsx", "r.jsonl"])
def test_a_stopped_job_goes_on_to_the_unbroken_result(images, tmp_path, name):
    run(images, tmp_path / name)
    output = tmp_path / "out" / name
    stopped(images, output)
    assert not output.exists()
    assert run(images, output) == [8, 9]
    assert cells(output) == cells(tmp_path / name) and len(cells(output)) == 10
    assert {path.name for path in output.parent.iterdir()} == {name, f".{name}.digest"}


@pytest.mark.parametrize(
    ("damage", "again"),
    [(lambda data: data[:-1], 4), (lambda data: data.replace(b"2.jpg", b"7.jpg"), 0)],
)
def test_a_torn_or_damaged_batch_is_computed_again(images, tmp_path, damage, again):
    run(images, tmp_path / "whole.csv")
    stopped(images, output := tmp_path / "r.csv")
    path = journal.path_for(output)
    path.write_bytes(damage(path.read_bytes()))
    assert run(images, output) == [*range(again, again + 4), 8, 9]
    assert output.read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_changed_photo_renews_its_batch_though_its_size_and_time_are_kept(images, tmp_path):
    stopped(images, output := tmp_path / "r.csv")
    before = images[2].stat()
    while images[2].stat().st_ctime_ns == before.st_ctime_ns:
        images[2].write_text("=X\u2028é")
        os.utime(images[2], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(images, output) == [0, 1, 2, 3, 8, 9]
    assert "=X" in cells(output)[2]["text"]


def test_errors_from_a_disk_that_went_away_are_not_kept(images, tmp_path):
    folder, away = tmp_path / "in", tmp_path / "away"
    stopped(images, tmp_path / "r.csv", during=lambda: folder.exists() and folder.rename(away))
    away.rename(folder)
    assert len(run(images, tmp_path / "r.csv")) == 10


@pytest.mark.parametrize("change", ["flag", "labels", "sidecar", "photos"])
def test_a_changed_command_reuses_nothing(images, tmp_path, change):
    (labels := tmp_path / "labels").mkdir()
    stopped(images, tmp_path / "r.csv", inputs=[labels, *metadata_files(images)])
    if change == "flag":
        SETTINGS["beam_size"] = 2
    elif change == "photos":
        images = images[:-1]
    else:
        (labels / "a.json" if change == "labels" else images[0].with_suffix(".XMP")).touch()
    computed = run(images, tmp_path / "r.csv", inputs=[labels, *metadata_files(images)])
    assert len(computed) == len(images)


def test_a_second_process_is_refused_and_takes_nothing(images, tmp_path):
    stopped(images, output := tmp_path / "r.csv")

    def second():
        with pytest.raises(TfcapError, match=r"Another tfcap is writing .*r\.csv"):
            run(images, output)

    assert run(images, output, during=second) == [8, 9]


def test_an_input_is_never_the_output(images, tmp_path):
    run(images, table := tmp_path / "r.jsonl")
    (tmp_path / "link.jsonl").hardlink_to(table)
    for photos, inputs in (
        (images, [tmp_path / "link.jsonl"]),
        (images, [tmp_path]),
        ([table], []),
    ):
        with pytest.raises(TfcapError, match="is an input of this command"):
            run(photos, table, inputs=inputs, overwrite=True)


def test_an_edited_output_is_refused_before_any_work(images, tmp_path):
    run(images, output := tmp_path / "r.csv")
    output.write_bytes(edited := output.read_bytes().replace(b"empty", b"mended"))
    with pytest.raises(TfcapError, match=r"r\.csv already exists, and has been edited"):
        run(images, output, during=pytest.fail)
    assert output.read_bytes() == edited


def test_an_edit_during_the_job_is_kept_and_so_is_the_work(images, tmp_path):
    run(images, output := tmp_path / "r.csv")
    whole = output.read_bytes()
    with pytest.raises(TfcapError, match=r"the new one is .*r-2\.csv"):
        run(images, output, during=lambda: output.write_text("mine"))
    assert (output.read_text(), (tmp_path / "r-2.csv").read_bytes()) == ("mine", whole)
    assert run(images, output, overwrite=True) == [] and output.read_bytes() == whole


@pytest.mark.parametrize(("name", "room", "left"), [("r.csv", 600, 6), ("r.xlsx", 3000, 0)])
def test_a_full_disk_keeps_the_old_results_and_the_new_rows(images, tmp_path, name, room, left):
    run(images, output := tmp_path / name)
    before = output.read_bytes(), cells(output)
    with running_out_of_room(room):
        run(images, output)
    assert output.read_bytes() == before[0]
    assert len(run(images, output)) == left and cells(output) == before[1]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="Needs a device that is always full.")
def test_a_command_explains_a_full_disk(tmp_path):
    (tmp_path / "r.csv").write_text("image,caption\na.jpg,A dog\nb.jpg,A cat\n")
    line = support.command_line("score", "--predictions=r.csv", "--references=r.csv")
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            line, stdout=full, stderr=subprocess.PIPE, cwd=tmp_path, env=support.ENVIRONMENT
        )
    assert done.returncode == 2 and done.stderr.endswith(b"run the same command again.\n")
