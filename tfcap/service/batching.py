"""Gathering the images of many requests into batches, for one thread that runs the model."""

import asyncio
import collections
import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from tfcap.photos.given_images import GivenImage
from tfcap.schema.backbones import BATCH_SIZE
from tfcap.schema.results import Result

type Caption = Callable[[Sequence[GivenImage]], Iterable[Result]]

_log = logging.getLogger(__name__)

# How long a batch waits for each further client of the one before it.
_PATIENCE_SECONDS = 0.02


class _Waiting(NamedTuple):
    image: GivenImage
    result: Future[Result]


class Batcher:
    """`waiting` has the images that no batch has taken yet, the oldest first."""

    def __init__(self, caption: Caption) -> None:
        self.waiting: collections.deque[_Waiting] = collections.deque()
        self._caption, self._arrived = caption, threading.Condition()
        self._requests = 0
        threading.Thread(target=self._work, daemon=True).start()

    async def caption(self, images: Sequence[GivenImage]) -> list[Result]:
        own = [_Waiting(image, Future()) for image in images]
        with self._arrived:
            self.waiting.extend(own)
            self._requests += 1
            self._arrived.notify()
        return await asyncio.gather(*(asyncio.wrap_future(one.result) for one in own))

    def _work(self) -> None:
        clients = 0
        while True:
            clients = self._run_batch(clients)

    def _run_batch(self, expected: int) -> int:
        """Returns how many requests it has seen, whose clients may well come back at once."""
        with self._arrived:
            self._arrived.wait_for(lambda: self.waiting)
            while len(self.waiting) < BATCH_SIZE and self._requests < expected:
                if not self._arrived.wait(_PATIENCE_SECONDS):
                    break
            taken = [self.waiting.popleft() for _ in range(min(BATCH_SIZE, len(self.waiting)))]
            served, self._requests = self._requests, 0
        batch = [one for one in taken if one.result.set_running_or_notify_cancel()]
        results = self._results([one.image for one in batch])
        seen = served + self._requests
        for one, result in zip(batch, results, strict=True):
            one.result.set_result(result)
        return seen

    def _results(self, images: Sequence[GivenImage]) -> list[Result]:
        try:
            return list(self._caption(images))
        except Exception as error:  # Whatever one image does, the others must get their rows.
            if len(images) > 1:
                return [result for one in images for result in self._results([one])]
            _log.error("A fault stopped one image: %.300r", error)
            return [Result(one.name, error="a fault in tfcap stopped it") for one in images]
