"""One ExifTool process that reads and sets the alt text of many files.

ExifTool takes its arguments line by line, and gives `%` and a leading `-` meanings of their own.
So it sees only links and copies with fixed names, and text in which all but letters is escaped.
"""

import contextlib
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tfcap.errors import TfcapError

_TAG = "XMP-iptcCore:AltTextAccessibility"
_READY = "{ready}"


class RefusedError(TfcapError):
    """ExifTool cannot read or write one file."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"ExifTool refuses it: {cause}")


class ExifTool:
    """Get one from `running`."""

    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        self._process, self._folder = process, folder

    def has_alt_text(self, file: Path) -> bool:
        """In any language."""
        with self._linked(file) as link:
            reply = self._run("-json", "-quiet", "-quiet", "-Error", f"-{_TAG}*", link)
        (tags,) = json.loads(reply)
        if "Error" in tags:
            raise RefusedError(tags["Error"])
        return any(str(text).strip() for tag, text in tags.items() if tag.startswith("AltText"))

    def copy_with_alt_text(self, source: Path | None, text: str, target: Path) -> None:
        """Without a `source`, the `target` is a new sidecar. Translations of the text stay."""
        escaped = re.sub("[^a-zA-Z0-9]", lambda found: f"&#{ord(found[0])};", text)
        with self._linked(source) if source else contextlib.nullcontext("") as link:
            # Without a suffix, the copy is of its source's kind, whatever that is called.
            made = self._folder / ("made" if source else "made.xmp")
            made.unlink(missing_ok=True)
            given = [f"-{_TAG}-x-default={escaped}", "-o", made.name, *filter(None, [link])]
            reply = self._run("-escapeHTML", *given)
        # A warning may mean that it has dropped what it could not read.
        if not made.exists() or _loses_data(reply):
            raise RefusedError(_cause(reply))
        shutil.move(made, target, shutil.copyfile)

    @contextlib.contextmanager
    def _linked(self, file: Path) -> Iterator[str]:
        (link := self._folder / "given").symlink_to(file.absolute())
        try:
            yield link.name
        finally:
            link.unlink()

    def _run(self, *arguments: str) -> str:
        commands, replies = self._process.stdin, self._process.stdout
        assert commands and replies
        with contextlib.suppress(BrokenPipeError):
            print(*arguments, "-echo3", _READY, "-quiet", "-execute", sep="\n", file=commands)
            commands.flush()
        lines: list[str] = []
        for line in replies:
            if line.strip() == _READY:
                return "".join(lines)
            lines.append(line)
        raise TfcapError("ExifTool has stopped. Every file is whole; run the same command again.")


def _loses_data(reply: str) -> bool:
    return any("[minor]" not in line.lower() for line in reply.splitlines() if line.strip())


def _cause(reply: str) -> str:
    first = next(iter(reply.splitlines()), "it wrote nothing")
    return re.sub(r"^(Error|Warning): | - given$", "", first)


@contextlib.contextmanager
def running() -> Iterator[ExifTool]:
    if not (program := shutil.which("exiftool")):
        raise TfcapError(
            "This needs ExifTool. Install it with `apt install libimage-exiftool-perl` or "
            "`brew install exiftool`, or from exiftool.org. --to=txt does without it."
        )
    # An empty -config keeps out a user's own, which may change what is written.
    line = [program, "-config", "", "-stay_open", "True", "-@", "-"]
    with (
        tempfile.TemporaryDirectory(prefix="tfcap-") as folder,
        subprocess.Popen(
            line,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            yield ExifTool(process, Path(folder))
        finally:
            process.kill()
