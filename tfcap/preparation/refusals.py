"""Deciding when too many images are unusable for the records to be worth making."""

import itertools
import math
from collections.abc import Mapping

from tfcap.errors import TfcapError
from tfcap.storage import files

LIST = "refused.json"
# The default limit is the larger of these, so that a small set may have a few bad files.
USUAL_SHARE, USUAL_COUNT = 0.05, 10


def require_few(
    refused: Mapping[str, str], total: int, share: float | None, output: files.Location
) -> None:
    """Lists the `refused` in `output` and stops, if they are more than that share of `total`."""
    allowed = max(USUAL_COUNT, USUAL_SHARE * total) if share is None else share * total
    if len(refused) <= round(allowed, 6):
        return
    files.write_json(output / LIST, refused)
    path, why = next(iter(refused.items()))
    enough = math.ceil(100 * len(refused) / total) / 100
    raise TfcapError(
        f"{len(refused):,} of {total:,} images cannot be used, and the limit is {int(allowed):,}. "
        f"The first is {path}: {why}. All are listed in {output / LIST}. Mend or remove them, or "
        f"go on without them with --max_refused={enough:g}."
    )


def describe(refused: Mapping[str, str], output: files.Location) -> list[str]:
    """Returns the lines of the closing summary."""
    if not refused:
        return ["Refused none."]
    first = [f"  {path}: {why}" for path, why in itertools.islice(refused.items(), 10)]
    return [f"Refused {len(refused):,}, all listed in {output / LIST}:", *first]


def require_some(refused: Mapping[str, str], any_kept: bool) -> None:
    if any_kept:
        return
    if not refused:
        raise TfcapError(
            "The annotations name no image. Fill their `image` column, or for Conceptual Captions "
            "give the downloads with --images. To train from captions alone use --store=text, "
            "or from labels alone --backbone=none."
        )
    path, why = next(iter(refused.items()))
    raise TfcapError(
        f"None of the {len(refused):,} images can be used. The first is {path}: {why}. "
        "If they are in another folder, give it with --images."
    )
