"""Scores anyone's captions against references, with 95% intervals.

tfcap score --predictions=FILE --references=FILE [--baseline=FILE] [--json]
"""

import json

from absl import flags

import tfcap
from tfcap.bin import command, shared_flags

_PREDICTIONS = flags.DEFINE_string(
    "predictions", None, "COCO results JSON, or what `tfcap caption` wrote.", required=True
)
_REFERENCES = flags.DEFINE_string(
    "references", None, "Annotations in any format that `tfcap prepare` reads.", required=True
)
_JSON = flags.DEFINE_bool("json", False, "Prints one JSON object instead of a table.")
_ALLOW_MISSING = flags.DEFINE_bool("allow_missing", False, "Skips images with no prediction.")
_RESAMPLES = flags.DEFINE_integer(
    "resamples", 1000, "For the intervals and the paired test. 0 skips both.", lower_bound=0
)
_scoring = shared_flags.scoring(spo=False)


def main(_: list[str]) -> None:
    scores = tfcap.score(
        _PREDICTIONS.value,
        _REFERENCES.value,
        allow_missing=_ALLOW_MISSING.value,
        resamples=_RESAMPLES.value,
        **_scoring(),
    )
    print(json.dumps(scores.as_dict(), indent=1) if _JSON.value else scores)
    command.tell(*scores.notes)


if __name__ == "__main__":
    command.run(main)
