"""SigLIP 2's match of picture and caption: a judge that no system here was built on."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from tfcap.compute import arithmetic
from tfcap.storage import files
from tfcap.vision import model_files, pixels
from tfcap.vision.backbone import Backbone
from tfcap.vision.siglip_text import TextTower
from tools.pictures.figures import Answers

_NAME = "google/siglip2-base-patch16-224"
_BATCH = 32


class _TextTower(TextTower):
    """SigLIP 2 pads with a token of its own, where SigLIP repeats the end token."""

    def _pad(self, ids: Sequence[list[int]]) -> np.ndarray:
        end, padding = [self._tokenizer.eos_id()], [self._tokenizer.pad_id()] * self._length
        return np.array([(one + end + padding)[: self._length] for one in ids], np.int32)


class Judge:
    """Keeps its embeddings in a folder, and loads a tower only for what is not there yet."""

    def __init__(self, work_dir: Path, data_root: Path) -> None:
        self._folder, self._root = work_dir / "siglip2", data_root

    def cosines(self, answers: Answers) -> np.ndarray:
        pictures = self._cached("pictures", [one.key for one in answers], self._embed_pictures)
        captions = [one.caption for one in answers.values()]
        texts = self._cached("texts", captions, lambda new: self._text_tower.embed(new))
        return (pictures * texts).sum(1) / np.linalg.norm(pictures, axis=1)

    def _cached(
        self, kind: str, keys: list[str], embed: Callable[[list[str]], np.ndarray]
    ) -> np.ndarray:
        paths = {key: self._folder / kind / f"{files.digest(key.encode())}.npy" for key in keys}
        if new := [key for key, path in paths.items() if not path.exists()]:
            for key, embedding in zip(new, embed(new), strict=True):
                with files.replacing(paths[key]) as scratch, scratch.open("wb") as file:
                    np.save(file, embedding)
        return np.stack([np.load(paths[key]) for key in keys])

    def _embed_pictures(self, keys: list[str]) -> np.ndarray:
        encode, size = self._backbone.encoder(), self._backbone.size
        squares = np.stack([pixels.load((self._root / key).read_bytes(), size) for key in keys])
        batches = (squares[start : start + _BATCH] for start in range(0, len(keys), _BATCH))
        return np.concatenate([encode(batch)["pooled"] for batch in batches])

    @functools.cached_property
    def _backbone(self) -> Backbone:
        return Backbone("siglip", _NAME, arithmetic.for_features("auto"))

    @functools.cached_property
    def _text_tower(self) -> TextTower:
        """Links the files into a folder, since SigLIP 2's tokenizer has another file name."""
        folder = self._folder / "weights"
        folder.mkdir(parents=True, exist_ok=True)
        for name in (model_files.CONFIG, model_files.WEIGHTS, model_files.TOKENIZER):
            source = "tokenizer.model" if name == model_files.TOKENIZER else name
            (folder / name).unlink(missing_ok=True)
            (folder / name).symlink_to(model_files.locate(_NAME, source))
        return _TextTower(str(folder), "auto")
