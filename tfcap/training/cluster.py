"""The devices and machines that train together. By default that is one process on one device."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import tensorflow as tf

from tfcap.errors import TfcapError
from tfcap.storage import files

_LOST = (
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
    tf.errors.UnavailableError,
)


@dataclasses.dataclass(frozen=True)
class Cluster:
    """A replica is one device's copy of the model. Every worker has equally many.

    Attributes:
        worker: This process's number. The chief's is 0, and it alone writes.
    """

    strategy: tf.distribute.Strategy = dataclasses.field(default_factory=tf.distribute.get_strategy)
    worker: int = 0
    workers: int = 1

    @classmethod
    def join(cls, devices: int | None = None) -> Cluster:
        """Goes by TF_CONFIG, and takes all GPUs or so many `devices`. Call it before any op.

        Without a GPU, the devices are logical ones on the CPU.
        """
        gpus = tf.config.list_physical_devices("GPU")
        if gpus and devices:
            if devices > len(gpus):
                raise TfcapError(f"--devices is {devices}, and there are {len(gpus)} GPUs.")
            tf.config.set_visible_devices(gpus[:devices], "GPU")
        if os.environ.get("TF_CONFIG"):
            if devices not in (None, 1) and not gpus:
                raise TfcapError("A worker without GPUs has one device. Leave out --devices.")
            return cls._of_workers()
        count = devices or len(gpus)
        if count < 2:
            return cls()
        if not gpus:
            (cpu,) = tf.config.list_physical_devices("CPU")
            logical = [tf.config.LogicalDeviceConfiguration()] * count
            tf.config.set_logical_device_configuration(cpu, logical)
        return cls(
            tf.distribute.MirroredStrategy(tf.config.list_logical_devices("GPU" if gpus else "CPU"))
        )

    @classmethod
    def _of_workers(cls) -> Cluster:
        try:
            resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
            jobs = resolver.cluster_spec().as_dict()
            tasks = [(job, i) for job in ("chief", "worker") for i in range(len(jobs.get(job, ())))]
            worker = tasks.index((resolver.task_type, resolver.task_id))
        except ValueError, TypeError, AttributeError:
            raise TfcapError(
                "TF_CONFIG does not name this process as a chief or a worker. Write it like "
                '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", '
                '"index": 0}}, or unset it.'
            ) from None
        return cls(tf.distribute.MultiWorkerMirroredStrategy(resolver), worker, len(tasks))

    @property
    def is_chief(self) -> bool:
        return self.worker == 0

    @property
    def replicas(self) -> int:
        return self.strategy.num_replicas_in_sync

    @property
    def own_replicas(self) -> range:
        each = self.replicas // self.workers
        return range(self.worker * each, (self.worker + 1) * each)

    def spread(self, values: Sequence[Any]) -> Any:
        """From a value for each of this worker's replicas to an argument of `strategy.run`."""
        if self.replicas == 1:
            return values[0]
        return self.strategy.experimental_distribute_values_from_function(
            lambda context: values[context.replica_id_in_sync_group % len(values)]
        )

    def first(self, values: Any) -> Any:
        """From a result of `strategy.run` that is equal on all replicas to that value."""
        return self.strategy.experimental_local_results(values)[0]

    def agree(self, what: str, *parts: bytes) -> None:
        """Waits for all workers, and refuses to go on unless they give the same `parts`."""
        if self.workers == 1:
            return
        own = tf.constant([int(files.digest(*parts, length=15), 16)], tf.int64)
        every = self.strategy.gather(self.spread([own] * len(self.own_replicas)), axis=0)
        if len(set(every.numpy())) > 1:
            raise TfcapError(
                f"The workers differ in {what}. Give all the same command, and the same --run_dir "
                "in a store that they share."
            )

    def chief_first[T](self, function: Callable[[], T]) -> T:
        """The others call `function` only once the chief has returned from it."""
        if not self.is_chief:
            self.agree("their turn")
        result = function()
        if self.is_chief:
            self.agree("their turn")
        return result

    @contextlib.contextmanager
    def owning(self, folder: files.Location, kind: str = "") -> Iterator[None]:
        """Holds a run's folder for the chief, and explains the loss of a worker."""
        try:
            with files.owning(folder, "train", kind) if self.is_chief else contextlib.nullcontext():
                yield
        except _LOST:
            if self.workers == 1:
                raise
            raise TfcapError(
                "Another worker has stopped. Start all of them again with the same command, and "
                "training goes on from the last checkpoint."
            ) from None
