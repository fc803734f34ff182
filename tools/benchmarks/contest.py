"""Timing contestants in turn, each in a process and an environment of its own."""

import contextlib
import dataclasses
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tfcap.bin import command
from tfcap.compute import arithmetic
from tfcap.errors import TfcapError

ENVIRONMENTS = {
    "torch": (
        "torch==2.14.1 torchvision==0.29.1 transformers==5.27.1 num2words==0.5.14 "
        "ctranslate2==4.9.6 onnx==1.24.0 onnxscript==0.7.2 onnxruntime==1.32.0 gguf==0.19.0"
    ),
    "openvino": (
        "torch==2.14.1 transformers==4.57.6 num2words==0.5.14 optimum-intel==2.4.1 "
        "openvino==2026.5.1 nncf==3.5.0"
    ),
    # The last TensorFlow that it imports beside. Neither has wheels past Python 3.11.
    "addons": "tensorflow-cpu==2.15.1 tensorflow-addons==0.23.0",
    "coco": "pycocoevalcap==1.2",
}
# A contestant that has been timed for so long sits out the later rounds.
_ENOUGH_SECONDS = 25
_NO_TELEMETRY = {"CI": "true", "NNCF_CI": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


@dataclasses.dataclass(frozen=True)
class Contestant:
    """Of several with one name, which differ in `settings`, only the fastest is reported.

    Attributes:
        job: `MODULE.FUNCTION` in this folder. A `peers_NAME…` runs in the environment NAME.
        variables: Added to the process's environment.
    """

    name: str
    job: str
    arguments: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    settings: str = ""
    variables: Mapping[str, str] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Timing:
    """A contestant's rate and output in each round."""

    contestant: Contestant
    rates: list[float] = dataclasses.field(default_factory=list)
    outputs: list[Any] = dataclasses.field(default_factory=list)
    seconds: float = 0.0
    peak_bytes: int = 0
    note: str = ""

    @property
    def rate(self) -> float:
        return statistics.median(self.rates)


@dataclasses.dataclass(frozen=True)
class Contest:
    """`judge` checks that the work was the same, and writes the notes."""

    work: str
    unit: str
    contestants: Sequence[Contestant]
    judge: Callable[[list[Timing]], None] = lambda timings: None


def dtypes() -> list[str]:
    """The floats that the processor computes in, the quickest last."""
    return list(dict.fromkeys(("float32", arithmetic.floats("auto"))))


def command_of(name: str, *arguments: object, items: int = 1, status: int = 0) -> Contestant:
    options = {"arguments": ["-m", "tfcap", *arguments], "items": items, "status": status}
    return Contestant(name, "commands.python", options)


def race(contestants: Sequence[Contestant], rounds: int, environments: Path) -> list[Timing]:
    """Takes turns within each round, so that a slow spell of the machine falls on all alike."""
    timings = [Timing(one) for one in contestants]
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(_started(one, environments)) for one in contestants]
        for _ in range(rounds):
            for worker, timing in zip(workers, timings, strict=True):
                if timing.seconds > _ENOUGH_SECONDS:
                    continue
                reply = worker.round()
                timing.seconds += reply["seconds"]
                timing.rates.append(reply["rate"])
                timing.outputs.append(reply["output"])
                timing.peak_bytes = reply["peak_bytes"]
    best: dict[str, Timing] = {}
    for timing in timings:
        name = timing.contestant.name
        best[name] = max(best.get(name, timing), timing, key=lambda one: one.rate)
    return list(best.values())


@dataclasses.dataclass(frozen=True)
class _Worker:
    name: str
    process: subprocess.Popen
    log: Path

    def round(self) -> dict[str, Any]:
        os.killpg(self.process.pid, signal.SIGCONT)
        print(file=self.process.stdin, flush=True)
        return self.reply()

    def reply(self) -> dict[str, Any]:
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            raise TfcapError(f"{self.name} failed:\n{self.log.read_text(errors='replace')[-3000:]}")
        os.killpg(self.process.pid, signal.SIGSTOP)  # Idle thread pools spin.
        return json.loads(line)


@contextlib.contextmanager
def _started(contestant: Contestant, environments: Path) -> Iterator[_Worker]:
    name = f"{contestant.name} {contestant.settings}".strip()
    command.tell(f"Starting {name}")
    python = _python(
        contestant.job.split(".")[0].removeprefix("peers_").split("_")[0], environments
    )
    arguments = json.dumps(contestant.arguments, default=str)
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            [python, "-m", "tools.benchmarks.worker", contestant.job, arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**os.environ, **_NO_TELEMETRY, **contestant.variables},
            text=True,
            process_group=0,  # With any server that it starts.
        ) as process,
    ):
        try:
            worker = _Worker(name, process, Path(log.name))
            worker.reply()
            yield worker
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _python(name: str, environments: Path) -> Path:
    """Makes a peer's environment when it is first needed, or its pins have changed."""
    if name not in ENVIRONMENTS:
        return Path(sys.executable)
    folder, pins = environments / name, ENVIRONMENTS[name]
    python, done = folder / "bin" / "python", folder / "pins.txt"
    if not done.exists() or done.read_text() != pins:
        command.tell(f"Installing {pins} into {folder}")
        uv = [sys.executable, "-m", "uv", "--quiet"]
        version = "3.11" if name == "addons" else sys.executable
        subprocess.run(
            [*uv, "venv", "--clear", "--seed", f"--python={version}", folder], check=True
        )
        subprocess.run([python, "-m", "pip", "install", "--quiet", *pins.split()], check=True)
        done.write_text(pins)
    return python
