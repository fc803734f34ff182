"""What `caption` and `label` share: one row for each photo, in a job that can be resumed."""

import dataclasses
import functools
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from tfcap import progress
from tfcap.compute import arithmetic, runtime, threads
from tfcap.errors import TfcapError, some
from tfcap.jobs.beam import Beam
from tfcap.photos.folders import RAW_SUFFIXES, SUFFIXES, walk
from tfcap.storage import files, journal
from tfcap.storage.journal import Journal, Row
from tfcap.storage.remote import RemotePath
from tfcap.tables import writing
from tfcap.tables.reading import JSON_LINES
from tfcap.version import __version__

_log = logging.getLogger(__name__)

# What is read from a folder: photos, labels, a manifest, and weights with their tokenizer.
_READ_IN_FOLDERS = SUFFIXES | {".json", *JSON_LINES, ".safetensors", ".model"}
_BESIDE_PHOTOS = SUFFIXES | RAW_SUFFIXES | {".xmp", ".json"}


# Yields a row for each of some photos, given those and their own options.
Rows = Callable[..., Iterable[Row]]
_Options = dict[str, object]


@dataclasses.dataclass(frozen=True)
class Worker:
    """Only the photos in a batch can affect each other's rows.

    Attributes:
        start: Loads a model. On Beam it is sent to every worker, so it holds nothing by photo.
        options: Returns what is known of some photos, to be sent along with them.
    """

    start: Callable[[], Rows]
    batch_size: int
    options: Callable[[Sequence[Path]], _Options] = lambda _: {}

    def rows(self, photos: Sequence[Path]) -> Iterator[Row]:
        return iter(self.start()(photos, **self.options(photos)))


class PhotoJob:
    """Make it before reading the inputs, so that it notices any later change to them."""

    def __init__(
        self,
        images: Sequence[Path],
        output: Path | None,
        columns: Sequence[str],
        inputs: Iterable[files.PathLike | None],
        settings: Mapping[str, object],
        overwrite: bool = False,
    ) -> None:
        """`inputs` are the files and folders, other than the photos, that decide the rows.

        So do the `settings`, among which is any `precision`.
        """
        self._images, self._output, self._columns = images, output, columns
        self._settings, self._overwrite = settings, overwrite
        self.failed: list[str] = []
        self._to_review = 0
        self._stamps: list[object] = []
        self.depend_on(inputs)
        if output:
            files.refuse_input(output, images)
            writing.check_output(output, overwrite=overwrite)

    def depend_on(self, inputs: Iterable[files.PathLike | files.Location | None]) -> None:
        """Adds further inputs."""
        if self._output:
            places = [files.locate(given) for given in inputs if given]
            self._stamps += [one.stamp() for one in places if isinstance(one, RemotePath)]
            read = [file for one in places if isinstance(one, Path) for file in _files_in(one)]
            files.refuse_input(self._output, read)
            self._stamps += map(journal.stamp, read)

    def run(self, worker: Worker, doing: str, beam: Beam | None = None) -> None:
        """Writes the rows. Starting is slow, so it is done only once the output is held."""
        if self._output is None:
            if beam:
                raise TfcapError("--beam_options needs an --output that the workers can reach.")
            self._write(worker.rows(self._images))
            return
        with journal.beside(self._output) as kept:
            keys = self._fill(kept, worker, doing, beam)
            self._write(row for key in keys for row in kept[key])

    def conclude(self, done: str, failing: str) -> None:
        """Logs how it went."""
        if self._output:
            count = len(self._images)
            _log.info(f"{done} {count - len(self.failed):,} of {count:,} into {self._output}.")
        if self.failed:
            _log.info(f"Could not {failing} {some(self.failed, 3)}.")
        if count := self._to_review:
            rows = "1 row needs" if count == 1 else f"{count:,} rows need"
            _log.info(f"{rows} a look. The column `review` says why.")

    def _fill(self, kept: Journal, worker: Worker, doing: str, beam: Beam | None) -> list[str]:
        """Computes whole batches, since bfloat16 rounds differently in other company."""
        runtime.start_tensorflow()  # The arithmetic depends on its devices.
        size, count, job = worker.batch_size, len(self._images), self._key()

        def key_of(batch: Sequence[Path]) -> str:
            return journal.key(job, list(map(journal.stamp, batch)))

        batches = [self._images[start : start + size] for start in range(0, count, size)]
        keys = list(map(key_of, batches))
        missing = [index for index, key in enumerate(keys) if key not in kept]
        images = [image for index in missing for image in batches[index]]
        if done := count - len(images):
            _log.info(f"Resuming with {done:,} of {count:,} photos done.")
        if beam and self._output:
            tasks = ((keys[n], (batches[n], worker.options(batches[n]))) for n in missing)
            scratch = self._output.with_name(f".{self._output.name}.beam").absolute()
            results = beam.run(functools.partial(_listing, worker.start), tasks, scratch)
            rows: Iterator[Row] = (row for _, listed in results for row in listed)
        else:
            rows = worker.rows(images)
        with progress.bar(None, doing, "photo", count, done) as bar:
            for index in missing:
                computed = [next(rows) for _ in batches[index]]
                # If a photo changed meanwhile, or its disk went away, no later call may find these.
                if key_of(batches[index]) != keys[index]:
                    keys[index] += "-once"
                kept.add(keys[index], computed)
                bar.update(len(computed))
        next(rows, None)  # This lets it clear up.
        return keys

    def _key(self) -> str:
        settings = self._settings
        precision = arithmetic.for_labelling(str(settings.get("precision", "auto"))).name
        # Which labels a photo gets also depends on the names of the other photos.
        names = files.digest(b"\0".join(map(os.fsencode, self._images)))
        return journal.key(
            __version__, Path.cwd(), settings, precision, threads.COUNT, names, self._stamps
        )

    def _write(self, rows: Iterable[Row]) -> None:
        def noted() -> Iterator[Row]:
            for image, row in zip(self._images, rows, strict=True):
                if row.get("error"):
                    self.failed.append(f"{image} ({row['error']})")
                self._to_review += bool(row.get("review"))
                yield row

        writing.write_rows(noted(), self._columns, self._output, self._overwrite)


def metadata_files(images: Iterable[Path]) -> Iterator[Path]:
    """Yields the XMP and JSON files beside the photos, and the images that show whose they are."""
    for folder in dict.fromkeys(image.parent for image in images):
        beside = sorted(folder.glob("*"))
        yield from (path for path in beside if path.suffix.lower() in _BESIDE_PHOTOS)


def _listing(start: Callable[[], Rows]) -> Callable[[tuple[Sequence[Path], _Options]], list[Row]]:
    rows = start()
    return lambda task: list(rows(task[0], **task[1]))


def _files_in(path: Path) -> Iterable[Path]:
    return walk(path, _READ_IN_FOLDERS) if path.is_dir() else [path]
