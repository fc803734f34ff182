"""Pinned revisions and downloads, against a stand-in for Hugging Face."""

import dataclasses
import json
import shutil
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub import constants, errors

from tests.siglip_support import add_text_tower
from tfcap.errors import TfcapError
from tfcap.preparation.prepare import Options, prepare
from tfcap.readers.annotations import read_annotations
from tfcap.runs.directory import RunDirectory
from tfcap.schema.backbones import DEFAULT_WEIGHTS, PINNED_COMMITS
from tfcap.vision.backbone import Backbone
from tfcap.vision.siglip_text import TextTower

SIGLIP = DEFAULT_WEIGHTS["siglip"]
PINNED, FIRST, SECOND = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", "1" * 40, "2" * 40


@dataclasses.dataclass
class Hub:
    cache: Path
    commits: dict
    main: str = FIRST
    online: bool = True

    def download(self, name, file, revision=None):
        if not self.online:
            raise errors.LocalEntryNotFoundError("No connection")
        commit = self.main if revision in (None, "main") else revision
        if not Path(self.commits[commit], file).exists():
            raise errors.EntryNotFoundError(file)
        folder = self.cache / f"models--{name.replace('/', '--')}"
        for part in ("refs", f"snapshots/{commit}"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        if revision != commit:
            (folder / "refs/main").write_text(commit)
        return shutil.copy(Path(self.commits[commit], file), folder / "snapshots" / commit)


@pytest.fixture
def hub(tiny_siglip, tmp_path, monkeypatch):
    commits = {PINNED: add_text_tower(tiny_siglip()), FIRST: tiny_siglip(1), SECOND: tiny_siglip(2)}
    hub = Hub(tmp_path / "hub", commits)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(hub.cache))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub.download)
    return hub


def test_every_default_and_the_starter_are_pinned():
    assert set(PINNED_COMMITS) == set(DEFAULT_WEIGHTS.values()) - {""}
    assert RunDirectory.starter().read_info().backbone.weights == f"{SIGLIP}@{PINNED}"


@pytest.mark.parametrize("weights", [None, SIGLIP])
def test_the_usual_name_ignores_a_newer_commit(hub, weights):
    assert Backbone("siglip", f"{SIGLIP}@main").id.weights == f"{SIGLIP}@{FIRST}"
    backbone = Backbone("siglip", weights)
    assert backbone.id.weights == f"{SIGLIP}@{PINNED}"
    backbone.require(Backbone("siglip", hub.commits[PINNED]).id)


def test_one_download_serves_text_and_photos_offline(hub):
    Backbone("siglip")
    hub.online = False
    assert Backbone("siglip").width == TextTower().width


def test_an_older_cache_without_the_tokenizer_still_serves_photos_offline(hub):
    Backbone("siglip")
    next(hub.cache.rglob("spiece.model")).unlink()
    hub.online = False
    Backbone("siglip")
    with pytest.raises(TfcapError, match=r"spiece\.model could not be downloaded"):
        TextTower()
    hub.online = True
    assert TextTower().width == 16


def test_a_users_own_name_is_recorded_and_found_at_its_commit(hub, table, tmp_path):
    records = prepare(read_annotations(table), tmp_path / "data", Options("siglip", "me/mine"))
    stored = json.loads((tmp_path / "data/manifest.json").read_text())
    assert stored["weights"] == stored["features"]["backbone"]["weights"] == f"me/mine@{FIRST}"
    shutil.rmtree(hub.cache)
    hub.main = SECOND
    Backbone("siglip", stored["weights"]).require(records.records.manifest.features.backbone)
    assert Backbone("siglip", "me/mine").id.weights == f"me/mine@{SECOND}"
