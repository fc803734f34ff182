import json
import sys

import pytest

from tests.support import ROOT, python, tool
from tfcap.errors import TfcapError
from tfcap.readers.annotations import read_annotations
from tools.experiments import seeds


@pytest.mark.slow
def test_an_experiment_trains_its_earlier_stage_and_leaves_run_and_scores(table, tmp_path):
    (folder := tmp_path / "drawn").mkdir()
    (folder / "first.toml").write_text(
        'extends = "demo"\nbackbone.name = "thumbnail"\ntrain.min_steps = 0\n'
        f'[[data]]\nannotations = "{table.name}"'
    )
    (folder / "second.toml").write_text('extends = "first.toml"\ninit_from = "first.toml"')
    flags = [f"--data_root={table.parent}", f"--work_dir={tmp_path}/work", "--set=train.epochs=1"]
    result = python(ROOT / "tools/run_experiment.py", folder / "second.toml", *flags, "--seeds=2")
    assert result.returncode == 0, result.stderr
    done = tmp_path / "work/drawn/second"
    assert "\nepochs = 1\n" in (done / "run/config.toml").read_text()
    assert json.loads((done / "run/run.json").read_text())["parent"]["folder"].endswith("first/run")
    assert json.loads((done / "test/metrics.json").read_text())["images"] == 24
    assert "\nseed = 1\n" in (done / "seed-1/run/config.toml").read_text()
    cider = json.loads((done / "test-seeds.json").read_text())["cider"]
    assert len(set(cider["seeds"])) == 2 and f"{cider['mean']:.3f} ± " in result.stdout


def test_derived_tables(tmp_path):
    def derive(text, *flags):
        source, output = tmp_path / "source.csv", tmp_path / f"{len(flags)}.jsonl"
        source.write_text(text)
        tool("experiments.derive_table", f"--annotations={source}", f"--output={output}", *flags)
        return read_annotations(output).examples

    titles = "".join(f"{n}.jpg,U.S. Polo Assn. Red Cap,U.S. Polo Assn.\n" for n in range(90))
    moved = [
        one.captions[0] for one in derive(f"image,caption,brand\n{titles}", "--rule=brand_later")
    ]
    assert (
        set(moved) == {"Red Cap", "Red Cap by U.S. Polo Assn."} and 20 < moved.count("Red Cap") < 40
    )

    header = ",".join(f"votes_{level}" for level in range(1, 8))
    counts = "a.jpg,2,0,0,0,0,0,1\nb.jpg,0,1,0,0,0,0,0\n"
    (tmp_path / "all_votes.csv").write_text(f"image,{header}\n{counts}")
    votes = "image,split,rating_beauty\na.jpg,test,4\nb.jpg,train,4\n"
    (only,) = derive(votes, "--rule=all_votes", "--split=test")
    assert only.votes == {"beauty": (1, 1, 7)}


def test_the_benchmark_starts_as_a_script():
    assert "--rounds" in python("tools/benchmark.py", "--help", cwd=ROOT).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="The benchmark needs Linux.")
def test_the_benchmark_times_whole_processes_and_stops_at_a_failure(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    from tools.benchmarks.contest import Contestant, race

    def sleeper(seconds, **options):
        arguments = {"arguments": [f"-cimport time; time.sleep({seconds})"], **options}
        return Contestant("sleeper", "commands.python", arguments, f"{seconds} s")

    (best,) = race([sleeper(1.5, items=3), sleeper(0.5, items=3)], 1, tmp_path)
    assert best.contestant.settings == "0.5 s" and 2 < best.rate < 6 and best.peak_bytes > 1e6
    with pytest.raises(TfcapError, match="ended with status 0"):
        race([sleeper(0, status=2)], 1, tmp_path)


def test_seeds_are_summed_up_and_compared(tmp_path):
    path = tmp_path / "metrics.json"
    path.write_text('{"cider": 1, "cider_low": 0, "cider_high": 2, "images": 9, "signature": ""}')
    assert seeds.read(path) == {"cider": 1}
    first, second = ([{"cider": one} for one in own] for own in ([1, 2, 3], [4, 5, 6]))
    # The difference has a standard error of the root of 2/3, and t(4) is 2.776 at 97.5%.
    row = seeds.table({"a": first, "b": second}).split("\n")[1]
    assert (
        " ".join(row.split()) == "CIDEr-D 2.000 ± 1.000 5.000 ± 1.000 +3.000 [+0.733, +5.267] 0.021"
    )
    assert "Difference" not in seeds.table({"a": first})
