"""Times `tfcap serve` against the command's own loop and the API, and checks it under load.

python -m tools.checks.service PHOTOS --model=starter [--requests=5000]

A tenth of the `--requests` are bad files. Every row is compared with the API's, in float32.
"""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx2
from absl import flags

import tfcap
from tfcap.bin import command, shared_flags
from tfcap.compute import threads

_MODEL = shared_flags.model("As for `tfcap serve`.")
_REQUESTS = flags.DEFINE_integer("requests", 0, "For the check under load.")
_CLIENTS, _SINGLES, _ROUNDS = 16, 8, 2


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def _megabytes(process: int) -> int:
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") // 10**6


def _check(client: httpx2.Client, process: int, photos: Sequence[Path]) -> None:
    model, files = tfcap.load(_MODEL.value, precision="float32"), [p.read_bytes() for p in photos]
    model.caption(files[:_CLIENTS])

    def post(name: object, content: bytes) -> dict[str, Any]:
        (row,) = client.post("/caption", files={"image": (str(name), content)}).json()
        return row

    def together(contents: Sequence[bytes]) -> list[dict[str, Any]]:
        with ThreadPoolExecutor(_CLIENTS) as pool:
            return list(pool.map(post, range(len(contents)), contents))

    together(files[:_CLIENTS])
    for _ in range(_ROUNDS):
        own, served = (len(files) / _seconds(one, files) for one in (model.caption, together))
        print(f"Photos a second: {own:.2f} in the loop, {served:.2f} served, {served / own:.0%}")
    pairs = [(_seconds(model.caption, one), _seconds(post, 0, one)) for one in files[:_SINGLES]]
    own, served = map(statistics.median, zip(*pairs, strict=True))
    print(f"One photo: {own:.3f} s in the API, {served:.3f} s served, {served / own:.2f} times")
    if not _REQUESTS.value:
        return
    cut = [one[: len(one) // 2] for one in files]
    expected = dict(zip(files + cut, model.caption(files + cut), strict=True))
    sent = [(files if n % 10 else cut)[n % len(files)] for n in range(_REQUESTS.value)]
    right, memory, part = 0, [], len(sent) // 5
    for start in range(0, len(sent), part):
        for number, row in enumerate(together(sent[start : start + part])):
            true = expected[sent[start + number]]
            right += (row["image"], row["caption"], row["error"]) == (
                str(number),
                true.caption,
                true.error,
            )
        memory.append(_megabytes(process))
    print(f"{right} of {len(sent)} rows are the API's. MB after each fifth: {memory}")


def main(paths: list[str]) -> None:
    threads.share_cores()
    line = [sys.executable, "-m", "tfcap", "serve", "--port=0", "--precision=float32"]
    line += [f"--model={_MODEL.value}"] if _MODEL.value else []
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            url = next(
                found[0] for one in server.stderr if (found := re.search(r"http://[\d.:]+", one))
            )
            with httpx2.Client(base_url=url, trust_env=False, timeout=600) as client:
                _check(client, server.pid, shared_flags.images(paths))
        finally:
            server.terminate()


if __name__ == "__main__":
    command.run(main, takes_paths=True)
