"""Writes captions as alt text: into XMP sidecars, the photos themselves, or text files.

  tfcap write RESULTS [--to=sidecar|photo|txt] [--dry_run] [--overwrite] [--include_doubtful]

RESULTS is a table with `image` and `caption`, such as `tfcap caption` writes; you may have edited
it. The field is IPTC's Alt Text. Pixels, other metadata and existing alt text stay as they are.
"""

from collections import Counter
from typing import Any

from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.errors import TfcapError
from tfcap.reports.alt_text import PLACES, Status, write_alt_text

_TO = flags.DEFINE_enum("to", "sidecar", PLACES, "Where the text goes.")
_OVERWRITE = flags.DEFINE_bool("overwrite", False, "Replaces existing alt text, which is lost.")
_DOUBTFUL = flags.DEFINE_bool("include_doubtful", False, "Also writes rows that have a `review`.")
_DRY_RUN = flags.DEFINE_bool("dry_run", False, "Prints what it would do, and changes nothing.")
_IMAGES = shared_flags.photo_folder()
_CORRECTIONS = shared_flags.corrections()

_CURES = {
    Status.KEPT: "--overwrite replaces it",
    Status.DOUBTFUL: "clear their `review`, or add --include_doubtful",
}


def main(paths: list[str]) -> int:
    if len(paths) != 1:
        raise TfcapError("Name one file of results. See `tfcap write --help`.")
    given = (_TO, _IMAGES, _CORRECTIONS, _OVERWRITE, _DOUBTFUL, _DRY_RUN)
    options: dict[str, Any] = {flag.name: flag.value for flag in given}
    counts: Counter[Status] = Counter()
    for image, status, detail in write_alt_text(paths[0], **options):
        counts[status] += 1
        if status is Status.FAILED:
            command.tell(f"{image}: {detail}.")
        elif _DRY_RUN.value:
            print(f"{image}: {f'would write {detail}' if detail else f'left out ({status.value})'}")
    verb = "Would write" if _DRY_RUN.value else "Wrote"
    command.tell(f"{verb} {counts[Status.WRITTEN]:,} of {counts.total():,} captions.")
    for status in Status:
        if counts[status] and status is not Status.WRITTEN:
            cure = f" ({_CURES[status]})" if status in _CURES else ""
            command.tell(f"  {status.value.capitalize()}: {counts[status]:,}{cure}")
    return command.SOME_INPUTS_FAILED if counts[Status.FAILED] else 0


if __name__ == "__main__":
    command.run(main, takes_paths=True)
