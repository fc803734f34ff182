"""Kills train, prepare and caption at random moments, and checks that nothing is lost.

  python -m tools.checks.kills [--kills=20] [--seed=0] [--commands=train,prepare,caption]

Each command first runs unbroken. The same job is then killed with SIGKILL again and again, each
time after it has done new work, and what it finally writes must equal the unbroken result.
"""

import csv
import dataclasses
import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from multiprocessing import forkserver
from multiprocessing.process import BaseProcess
from pathlib import Path

import numpy as np
from absl import flags
from PIL import Image

import tfcap.__main__
from tfcap import drawings
from tfcap.bin import command
from tfcap.errors import TfcapError, suggest
from tfcap.storage import journal

_KILLS = flags.DEFINE_integer("kills", 20, "For each command.", lower_bound=1)
_SEED = flags.DEFINE_integer("seed", 0, "Decides the moments.")
_COMMANDS = flags.DEFINE_list("commands", "train,prepare,caption", "Those to kill.")
_PHOTOS = flags.DEFINE_integer("photos", 1500, "For prepare and caption.", lower_bound=300)
_CONFIG = flags.DEFINE_enum(
    "config", "multi_encoder", ["multi_encoder", "show_and_tell"], "The preset to shrink and train."
)
_MODEL = flags.DEFINE_string("model", None, "A run to caption with, in place of the one trained.")
_IN_SAVES = flags.DEFINE_bool("in_saves", False, "Holds each kill until a file is half written.")

# A checkpoint after every step shows how far training has come.
_SMALL = (
    *("model.width=16", "train.epochs=3", "train.min_steps=0", "train.batch_size=32"),
    *("train.checkpoint_seconds=0", "search.beam_size=2", "search.max_length=12"),
)
_SMALL_TRANSFORMER = ("model.layers=1", "model.feed_forward=32", "text.subwords=320")
_POLL_SECONDS, _JITTER_SECONDS = 0.002, 0.02


@dataclasses.dataclass(frozen=True)
class Job:
    """A command that writes into a folder, how far it has come there, and what it has made."""

    arguments: Callable[[Path], list[str]]
    progress: Callable[[Path], int]
    result: Callable[[Path], object]


def _train(table: Path, work: Path) -> Job:
    data = work / "records"
    _finish(["prepare", f"--annotations={table}", f"--output={data}", "--backbone=thumbnail"], work)
    settings = (*_SMALL, *(_SMALL_TRANSFORMER if _CONFIG.value == "multi_encoder" else ()))
    given = [f"--data={data}", f"--config={_CONFIG.value}", *(f"--set={one}" for one in settings)]

    def step(run: Path) -> int:
        return max((int(one.stem[5:]) for one in run.glob("checkpoints/step-*")), default=0)

    def arrays(run: Path) -> object:
        """The best weights, and the last with their optimizer's and dropout's state."""
        found = []
        for path in (run / "weights.npz", max(run.glob("checkpoints/step-*"))):
            with np.load(path) as archive:  # The note of a checkpoint holds the time taken.
                found.append({name: archive[name].tobytes() for name in archive if name != "note"})
        return found

    return Job(lambda run: ["train", f"--run_dir={run}", *given], step, arrays)


def _prepare(table: Path) -> Job:
    given = [f"--annotations={table}", "--backbone=thumbnail"]
    return Job(
        lambda data: ["prepare", f"--output={data}", *given],
        lambda data: _size(data.glob("*.tfrecord*")),
        _contents,
    )


def _caption(photos: Path, model: Path) -> Job:
    return Job(
        lambda folder: ["caption", str(photos), f"--model={model}", f"--output={folder}/out.csv"],
        lambda folder: _size([journal.path_for(folder / "out.csv")]),
        _contents,
    )


def _size(paths: Iterable[Path]) -> int:
    try:
        return sum(path.stat().st_size for path in paths)
    except FileNotFoundError:  # Not there yet, or just renamed.
        return 0


def _half_written(folder: Path) -> bool:
    return any(folder.rglob("*.partial"))


def _contents(folder: Path) -> object:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def _noise(folder: Path, count: int) -> Path:
    """Writes distinct images, and returns their table."""
    folder.mkdir()
    for index, image in enumerate(np.random.default_rng(0).integers(256, size=(count, 8, 8, 3))):
        Image.fromarray(image.astype(np.uint8)).save(folder / f"{index}.png")
    with (folder / "table.csv").open("w", newline="") as file:
        rows = [(f"{index}.png", "Noise.") for index in range(count)]
        csv.writer(file).writerows([("image", "caption"), *rows])
    return folder / "table.csv"


def _child(arguments: list[str], log: Path) -> None:
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    for holder in (_CONFIG, _MODEL):  # The commands define these too.
        delattr(flags.FLAGS, holder.name)
    sys.argv[1:] = arguments
    tfcap.__main__.main()


def _start_server() -> None:
    """Children of a server that has imported TensorFlow save most of their start-up."""
    os.environ |= {"KERAS_BACKEND": "tensorflow", "TF_CPP_MIN_LOG_LEVEL": "3"}
    forkserver.set_forkserver_preload(["tensorflow", "keras"])
    terminal = os.dup(2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # It inherits this, for TensorFlow's noise.
    forkserver.ensure_running()
    os.dup2(terminal, 2)


def _start(arguments: list[str], work: Path) -> BaseProcess:
    context = multiprocessing.get_context("forkserver")
    child = context.Process(target=_child, args=(arguments, work / "log"), daemon=True)
    child.start()
    return child


def _require_success(child: BaseProcess, work: Path) -> None:
    child.join()
    if child.exitcode:
        raise TfcapError(f"A command ended with {child.exitcode}:\n{(work / 'log').read_text()}")


def _finish(arguments: list[str], work: Path) -> None:
    _require_success(_start(arguments, work), work)


def _unbroken(job: Job, folder: Path) -> int:
    """Returns the most progress that it showed."""
    child, most = _start(job.arguments(folder), folder.parent), 1
    while child.is_alive():
        most = max(most, job.progress(folder))
        time.sleep(5 * _POLL_SECONDS)
    _require_success(child, folder.parent)
    return most


def _kill(job: Job, folder: Path, goal: float, delay: float) -> bool:
    """Kills the job soon after it has come that far. Returns False if it finished first."""
    before = job.progress(folder)
    child = _start(job.arguments(folder), folder.parent)
    while child.is_alive() and ((now := job.progress(folder)) < goal or now in (0, before)):
        time.sleep(_POLL_SECONDS)
    time.sleep(delay)
    while _IN_SAVES.value and child.is_alive() and not _half_written(folder):
        time.sleep(_POLL_SECONDS / 10)
    child.kill()
    child.join()
    if child.exitcode != -signal.SIGKILL:
        _require_success(child, folder.parent)
    return bool(child.exitcode)


def _check(name: str, job: Job, whole: Path, chance: random.Random) -> None:
    total, folder = _unbroken(job, whole), whole.with_name("killed")
    kills = jobs = mid_write = 0
    while kills < _KILLS.value:
        jobs += 1
        for goal in sorted(chance.uniform(0, 0.95 * total) for _ in range(_KILLS.value - kills)):
            if not _kill(job, folder, goal, chance.uniform(0, _JITTER_SECONDS)):
                break
            kills += 1
            mid_write += _half_written(folder)
        else:
            _finish(job.arguments(folder), folder.parent)
        if job.result(folder) != job.result(whole):
            raise TfcapError(f"After {kills} kills, `{name}` differs from the unbroken run.")
        shutil.rmtree(folder)
    print(
        f"{name}: same result after {kills} kills in {jobs} job(s); "
        f"{mid_write} left a half-written file",
        flush=True,
    )


def main(_: list[str]) -> None:
    known, asked = ("train", "prepare", "caption"), _COMMANDS.value
    if wrong := [name for name in asked if name not in known]:
        raise TfcapError(f"There is no check for '{wrong[0]}'. {suggest(wrong[0], known)}")
    if "caption" in asked and "train" not in asked and not _MODEL.value:
        raise TfcapError("caption needs a model. Give --model, or add train to --commands.")
    _start_server()
    chance = random.Random(_SEED.value)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        table, model = _noise(work / "noise", _PHOTOS.value), Path(_MODEL.value or work / "train")
        if "train" in asked:
            _check("train", _train(drawings.write(work / "drawn"), work), work / "train", chance)
        if "prepare" in asked:
            _check("prepare", _prepare(table), work / "prepare", chance)
        if "caption" in asked:
            _check("caption", _caption(table.parent, model), work / "caption", chance)


if __name__ == "__main__":
    command.run(main)
