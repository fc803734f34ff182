"""Captioning image files with a trained model."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from tfcap.config import SearchConfig
from tfcap.errors import TfcapError
from tfcap.files import PathLike
from tfcap.inference.results import Result
from tfcap.models import outputs
from tfcap.models.captioning import Captioning
from tfcap.readers.folders import find_images
from tfcap.readers.images import UnreadableImageError, read_bytes
from tfcap.vision import pixels
from tfcap.vision.backbone import BATCH_SIZE

Image = PathLike | bytes


class Captioner:
    """A loaded model. `tfcap.load` returns one."""

    def __init__(self, captioning: Captioning) -> None:
        assert captioning.backbone
        self._captioning, self._size = captioning, captioning.backbone.size
        self._generators: dict[SearchConfig, Callable] = {}

    def caption(
        self, images: Image | Iterable[Image], *, beam_size: int | None = None
    ) -> list[Result]:
        """Returns one result for each image, in order. An unreadable one has an `error`.

        Args:
            images: One or more of: an image file, a folder of them, or a file's bytes.
            beam_size: In place of the model's own.
        """
        return list(self.stream(images, beam_size=beam_size))

    def stream(
        self, images: Image | Iterable[Image], *, beam_size: int | None = None
    ) -> Iterator[Result]:
        """Like `caption`, but yields each result when it is ready."""
        search = self._captioning.search(beam_size)
        if search not in self._generators:
            self._generators[search] = self._captioning.generator(search)
        generate = self._generators[search]
        for batch in pixels.in_batches(_named(images), _read, self._size, BATCH_SIZE):
            for (name, _), row in pixels.apply(lambda x: generate({"pixels": x}), batch):
                if isinstance(row, UnreadableImageError):
                    yield Result(name, error=str(row))
                else:
                    yield Result.of(name, outputs.read(row, self._captioning))


def _named(images: Image | Iterable[Image]) -> Iterator[tuple[str, Path | bytes]]:
    single = isinstance(images, str | bytes | os.PathLike) or not isinstance(images, Iterable)
    for index, image in enumerate([images] if single else images):  # type: ignore[arg-type]
        if isinstance(image, bytes):
            yield f"<image {index}>", image
        elif isinstance(image, str | os.PathLike):
            yield from ((str(path), path) for path in find_images([image]))
        else:
            raise TfcapError(
                f"Image {index} is a {type(image).__name__}. Give a path, or a file's bytes."
            )


def _read(named: tuple[str, Path | bytes]) -> bytes:
    _, image = named
    return image if isinstance(image, bytes) else read_bytes(image)
