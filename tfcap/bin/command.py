"""What all commands share: help, one-line errors, and exit statuses."""

import io
import logging
import os
import shlex
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from absl import app, flags
from absl import logging as absl_logging

from tfcap.bin import flag_files
from tfcap.compute import runtime
from tfcap.errors import TfcapError
from tfcap.storage import files

SOME_INPUTS_FAILED = 1
FAILED = 2
_INTERRUPTED = 130


def run(main: Callable[[list[str]], int | None], takes_paths: bool = False) -> NoReturn:
    """Parses the flags, calls `main` with the other arguments, and exits."""
    module = sys.modules[main.__module__]
    name = Path(module.__file__ or "").stem
    name = f"tfcap {name}" if module.__package__ == __package__ else name

    def fail(message: object) -> NoReturn:
        tell(f"{name}: {message}")
        sys.exit(FAILED)

    def parse(argv: list[str]) -> list[str]:
        # absl's own help exits with status 1, and lists the flags of absl itself.
        if {"-h", "-help", "--help"} & set(argv):
            print(module.__doc__, "Flags:", _flag_help(module.__name__), sep="\n")
            sys.exit(0)
        try:
            paths = flags.FLAGS(flag_files.expand(argv))[1:]
        except flags.Error as error:
            fail(f"{str(error).rstrip('.')}. See `{name} --help`.")
        if paths and not takes_paths:
            fail(f"'{paths[0]}' belongs to no flag. See `{name} --help`.")
        return paths

    def flushing(paths: list[str]) -> int | None:
        status = main(paths)
        sys.stdout.flush()  # At exit, a failure could no longer be explained.
        return status

    runtime.own_process()
    # TensorFlow chats through absl's logger.
    flags.FLAGS.verbosity = absl_logging.WARNING  # type: ignore[assignment]
    _log_to_terminal()
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # A brand's name may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app.run(flushing, flags_parser=parse)
    except TfcapError as error:
        fail(error)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        _drop_stdout()
        sys.exit(0)
    except OSError as error:
        if error.errno in files.NO_ROOM:
            _drop_stdout()
            fail(
                f"There is no room to write {error.filename or 'the output'}: {error.strerror}. "
                "What was saved before is whole. Free some space, and run the same command again."
            )
        fail(f"{error.filename}: {error.strerror}." if error.filename else error)
    except KeyboardInterrupt:
        tell(f"\n{name}: stopped.")
        sys.exit(_INTERRUPTED)
    except MemoryError:
        fail("There is too little memory. Free some, and run the same command again.")
    except Exception as error:  # Python would exit with 1, which says that the job finished.
        if os.environ.get("TFCAP_TRACEBACK"):
            traceback.print_exc()
        cause = f"{type(error).__name__}: {error}".strip().splitlines()[0]
        fail(f"A fault in tfcap stopped it ({cause:.300}). To see where, set TFCAP_TRACEBACK=1.")


def call(name: str, *paths: object, **options: object) -> None:
    """Shows and runs another command. A list repeats its flag; False and None leave it out."""
    arguments = [name, *map(str, paths)]
    for flag, value in options.items():
        for item in value if isinstance(value, list) else [value]:
            if item is not None and item is not False:
                arguments.append(f"--{flag}" if item is True else f"--{flag}={item}")
    tell(f"\n$ tfcap {shlex.join(arguments)}")
    if status := subprocess.call([sys.executable, "-m", "tfcap", *arguments]):
        raise TfcapError(f"`tfcap {name}` ended with status {status}.")


def tell(*messages: object) -> None:
    """Prints for the person, not for the next program in the pipe."""
    for message in messages:
        print(message, file=sys.stderr)


def _drop_stdout() -> None:
    """Keeps Python from trying again, at exit, to write what could not be written."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _flag_help(module: str) -> str:
    """Describes the flags of `module`, with those that it shares with other commands."""
    lines = []
    for owner, defined in flags.FLAGS.flags_by_module_dict().items():
        if owner in (module, sys.argv[0]) or owner.startswith("tfcap."):
            for flag in defined:
                default = "" if flag.default in (None, False, []) else f" (default {flag.default})"
                text = flag.help.split(";\n    repeat")[0] + default
                lines += [f"  --{flag.name}", flags.text_wrap(text, 80, " " * 6)]
    return "\n".join(lines)


def _log_to_terminal() -> None:
    # Pillow's warnings name no file, and what matters in them becomes that file's error.
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
    logger = logging.getLogger("tfcap")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
