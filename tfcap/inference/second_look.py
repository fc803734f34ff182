"""Having SmolVLM caption some photos, and loading it only when one needs it."""

import functools
import logging
from collections.abc import Callable, Sequence

import numpy as np

from tfcap.captioning import outputs, vlm
from tfcap.captioning.outputs import Row
from tfcap.config import SearchConfig
from tfcap.errors import TfcapError
from tfcap.models.base import Tensors
from tfcap.vision import pixels
from tfcap.vision.photo import Photo

_log = logging.getLogger(__name__)


class SecondLook:
    def __init__(self, load: Callable[[], vlm.Vlm], alone: bool) -> None:
        """If it is `alone`, it captions every photo, and so must load."""
        self.alone, self._load = alone, functools.cache(load)
        self._generator = functools.cache(self._traced)
        self._missing = False
        if alone:
            self._load()

    def rows(
        self,
        photos: Sequence[Photo],
        batch: Tensors,
        search: SearchConfig = vlm.SEARCH,
        open_vocabulary: bool = False,
    ) -> list[Row]:
        """Returns a row for each photo, or none if the model is not there."""
        if not (model := self._model()):
            return []
        squares = np.stack([pixels.squared(one.detail, model.backbone.size) for one in photos])
        generate = self._generator(search, open_vocabulary)
        return list(outputs.rows(generate(batch | model.features(squares))))

    def _model(self) -> vlm.Vlm | None:
        if self._missing:
            return None
        if not self._load.cache_info().currsize:
            _log.info("Loading SmolVLM for the doubtful pictures. Its first use downloads 1 GB.")
        try:
            return self._load()
        except TfcapError as error:
            self._missing = True
            _log.warning(
                "SmolVLM is not available, so doubtful pictures keep the starter's caption and are "
                f"marked for review. {error} --model=starter does without it."
            )
            return None

    def _traced(self, search: SearchConfig, opened: bool) -> Callable[[Tensors], Tensors]:
        return vlm.generator(self._load().opened() if opened else self._load(), search)
