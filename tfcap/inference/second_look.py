"""Having SmolVLM caption some of a batch's photos, and loading it only when one needs it."""

import functools
import logging
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from tfcap.captioning import generation, outputs, vlm
from tfcap.captioning.outputs import Row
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
        chosen: Sequence[int],
        beam_size: int | None,
        open_vocabulary: bool,
    ) -> dict[int, Row]:
        """Returns a row for each `chosen` place in the batch, or none if the model is not there."""
        if not (chosen and (model := self._model())):
            return {}
        squares = np.stack([pixels.squared(photos[i].detail, model.backbone.size) for i in chosen])
        own = {
            name: tf.gather(one, list(chosen)) for name, one in batch.items() if name != "boosts"
        }
        generate = self._generator(beam_size, open_vocabulary)
        return dict(zip(chosen, outputs.rows(generate(own | model.features(squares))), strict=True))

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

    def _traced(self, beam_size: int | None, opened: bool) -> Callable[[Tensors], Tensors]:
        model = self._load().opened() if opened else self._load()
        return vlm.generator(model, generation.with_beams(vlm.SEARCH, beam_size))
