import json
import subprocess
import sys

from tests import support


def tool(name, *arguments):
    line = [sys.executable, support.ROOT / "tools" / name, *arguments]
    return subprocess.run(line, capture_output=True, text=True, env=support.ENVIRONMENT)


def test_an_experiment_leaves_its_run_and_test_scores(table, tmp_path):
    config = tmp_path / "drawn/small.toml"
    config.parent.mkdir()
    config.write_text(
        f'extends = "demo"\nbackbone.name = "thumbnail"\n[[data]]\nannotations = "{table.name}"'
    )
    flags = [
        f"--data_root={table.parent}",
        f"--work_dir={tmp_path}/work",
        "--set=train.min_steps=0",
    ]
    result = tool("run_experiment.py", config, *flags)
    assert result.returncode == 0, result.stderr
    assert "min_steps = 0" in (tmp_path / "work/drawn/small/run/config.toml").read_text()
    assert json.loads((tmp_path / "work/drawn/small/test/metrics.json").read_text())["images"] == 24


def test_the_build_check_notices_a_new_import(tmp_path):
    for name in ("tfcap/low/a.py", "tfcap/high/b.py"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    tool("update_build.py", f"--root={tmp_path}")
    assert tool("update_build.py", f"--root={tmp_path}", "--check").returncode == 0
    (tmp_path / "tfcap/high/b.py").write_text("def f():\n    from tfcap.low import a\n")
    result = tool("update_build.py", f"--root={tmp_path}", "--check")
    assert result.returncode == 2 and '+    deps = [":low"],' in result.stderr
