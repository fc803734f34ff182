import msgspec
import pytest

from tests.support import ROOT
from tfcap.config import Config
from tfcap.errors import TfcapError
from tfcap.readers.configs import PRESETS, differences, read_config


def test_a_file_extends_another_and_overrides_win(tmp_path):
    (tmp_path / "a.toml").write_text('extends = "im2txt"\n[model]\nwidth = 7\ndropout = 0.1')
    (tmp_path / "b.toml").write_text('extends = "a.toml"\n[model]\nwidth = 9', "utf-8-sig")
    config = read_config(tmp_path / "b.toml", ["optimizer.name=adamw", "backbone.flip=false"])
    assert (config.model.width, config.model.dropout) == (9, 0.1)
    assert (config.optimizer.name, config.optimizer.learning_rate) == ("adamw", 2.0)
    assert (config.backbone.flip, config.backbone.augment) == (False, True)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.epoch=3", "unknown key 'train.epoch'. Did you mean 'train.epochs'"),
        ("train.learning_rate=3", r"Did you mean '\w+.learning_rate'"),
        ("epochs=3", "unknown key 'epochs'. Did you mean 'train.epochs'"),
        ("train.epochs=0", "'train.epochs' has a wrong value"),
        ("model.dropout=nan", "'model.dropout' has a wrong value"),
        ("optimizer.name=adam", "'optimizer.name' has a wrong value"),
        ("backbone.name=inception", "Did you mean 'inception_v3'"),
        ("train.epochs", "has no value"),
    ],
)
def test_a_wrong_override_is_named(override, message):
    with pytest.raises(TfcapError, match=message):
        read_config("demo", [override])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[model]\nwidht = 3", "mine.toml: unknown key 'model.widht'"),
        ("[model", "mine.toml is not valid TOML"),
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "im2text"', "Did you mean 'im2txt'"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(TfcapError, match=message):
        read_config(tmp_path / "mine.toml")


@pytest.mark.parametrize("source", [*PRESETS, *sorted(ROOT.glob("experiments/*/*.toml"))], ids=str)
def test_every_shipped_config_survives_being_stored(source, tmp_path):
    config = read_config(source)
    (tmp_path / "config.toml").write_bytes(msgspec.toml.encode(config))
    assert read_config(tmp_path / "config.toml") == config


def test_differences():
    changed = read_config("im2txt", ["train.seed=2"])
    assert differences(read_config("im2txt"), changed) == ["train.seed was 0 and is now 2"]


def test_the_manual_explains_every_setting():
    manual = (ROOT / "docs/configuration.md").read_text("utf-8")
    sections = {k: v for k, v in msgspec.to_builtins(Config()).items() if isinstance(v, dict)}
    keys = [f"{section}.{key}" for section, table in sections.items() for key in table]
    assert [key for key in keys if f"`{key}`" not in manual] == []
