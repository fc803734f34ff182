"""An output is replaced only if it is as tfcap left it."""

import openpyxl
import pytest

from tfcap.errors import TfcapError
from tfcap.evaluation import evaluate
from tfcap.runs.directory import RunDirectory
from tfcap.storage import edits, files
from tfcap.tables.writing import write_rows


def write(path, text, overwrite=False):
    with edits.replacing(path, overwrite) as scratch:
        scratch.write_text(text)


@pytest.mark.parametrize(
    "edit", [lambda book: book.create_sheet("notes"), lambda book: book.active.cell(2, 1, "Puma")]
)
def test_a_corrected_workbook_is_kept(tmp_path, edit):
    write_rows([{"brand": "Nike"}], ["brand"], path := tmp_path / "r.xlsx")
    edits.check(path)
    edit(book := openpyxl.load_workbook(path))
    book.save(path)
    with pytest.raises(TfcapError, match=r"has been edited.*--overwrite"):
        edits.check(path)


@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("moves", [0, 1])
def test_a_kill_between_any_two_steps_misjudges_nothing(tmp_path, monkeypatch, moves, edited):
    write(path := tmp_path / "r.csv", "first")
    if edited:
        path.write_text("mine")
    allowed = [files.move] * moves

    def move(source, target):
        if not allowed:
            raise KeyboardInterrupt
        allowed.pop()(source, target)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(files, "move", move)
        write(path, "second", overwrite=edited)
    edits.discard(path)
    assert path.exists() == edited


def test_evaluate_keeps_edited_predictions(trained, records, tmp_path):
    def run(**options):
        evaluate.evaluate(RunDirectory(trained), records, tmp_path, evaluate.Options(**options))

    run()
    written = (path := tmp_path / evaluate.PREDICTIONS).read_text()
    path.write_text("[]")
    with pytest.raises(TfcapError, match="has been edited"):
        run()
    with pytest.raises(TfcapError, match="is an input"):
        run(baseline=path, overwrite=True)
    assert path.read_text() == "[]" and (tmp_path / evaluate.METRICS).exists()
    run(overwrite=True)
    assert path.read_text() == written
