"""Running a job's tasks on Apache Beam, through the code that runs them in one process."""

import dataclasses
import functools
import importlib.util
import json
import pickle
import shlex
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfcap.compute import runtime, threads
from tfcap.errors import TfcapError
from tfcap.storage import files
from tfcap.storage.files import Location

# Loads a model, and returns what turns a task into a result that JSON can hold.
type Start[T] = Callable[[], Callable[[T], Any]]


@dataclasses.dataclass(frozen=True)
class Beam:
    """Apache Beam, with its pipeline options as on its own command line."""

    options: tuple[str, ...]

    @classmethod
    def of(cls, options: str | None) -> Beam | None:
        if options is None:
            return None
        if not importlib.util.find_spec("apache_beam"):
            raise TfcapError("Apache Beam is not installed. Install tfcap with its extra `beam`.")
        try:
            return cls(tuple(shlex.split(options)))
        except ValueError as error:
            raise TfcapError(f"--beam_options cannot be read: {error}.") from None

    def run[T](
        self, start: Start[T], tasks: Iterable[tuple[str, T]], scratch: Location
    ) -> Iterator[tuple[str, Any]]:
        """Yields each task's key with its result, in order, once all have run.

        Results wait in `scratch`, which every worker must reach, under their keys. So a key must
        stand for all that decides its result, and a stopped job goes on from those that are there.
        """
        scratch.mkdir(parents=True, exist_ok=True)
        done, keys, waiting = {path.name for path in scratch.iterdir()}, [], []
        for key, task in tasks:
            keys.append(key)
            if key not in done:
                # In the pipeline itself, the tasks would hold the whole data set in memory.
                (scratch / f"{key}{_TASK}").write_bytes(data := pickle.dumps(task))
                waiting.append((key, _seal(data)))
        if waiting:
            self._run(_Worker(start, scratch), waiting)
        failures: list[Location] = list(scratch.glob(f"*{_FAILED}"))
        if failures:
            message = failures[0].read_bytes().decode()
            for path in failures:
                path.unlink()
            raise TfcapError(message)
        for key in keys:
            yield key, json.loads((scratch / key).read_bytes())
        files.remove_tree(scratch)

    def _run(self, worker: _Worker, tasks: list[tuple[str, str]]) -> None:
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions

        # Beam's default runner would download a program. A later option takes precedence.
        options = PipelineOptions([f"--runner={_LOCAL_RUNNER}", *self.options])
        with beam.Pipeline(options=options) as pipeline:
            _ = pipeline | beam.Create(tasks) | beam.Map(worker)


_LOCAL_RUNNER = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"
_TASK, _FAILED = ".task", ".failed"


def _seal(data: bytes) -> str:
    return files.digest(data, length=64)


class _Worker:
    """Starts once in each of Beam's workers. A user's mistake is passed on, and not tried again."""

    def __init__(self, start: Start[Any], scratch: Location) -> None:
        self._start, self._scratch = start, scratch
        self._failed = False

    @functools.cached_property
    def _work(self) -> Callable[[Any], Any]:
        threads.share_cores()
        runtime.pool_memory()
        runtime.own_process()
        runtime.start_tensorflow()
        return self._start()

    def __call__(self, keyed: tuple[str, str]) -> None:
        key, seal = keyed
        if self._failed:
            return
        try:
            task = (self._scratch / f"{key}{_TASK}").read_bytes()
            if _seal(task) != seal:  # Unpickling runs code, so it must be the driver's own.
                raise TfcapError(f"Something else wrote to {self._scratch}. Run the job again.")
            result = json.dumps(self._work(pickle.loads(task)))
        except TfcapError as error:
            key, result, self._failed = key + _FAILED, str(error), True
        with files.replacing(self._scratch / key) as partial:
            partial.write_bytes(result.encode(errors="backslashreplace"))
