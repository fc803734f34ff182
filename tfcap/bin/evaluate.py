"""Captions a split of some records with a trained model, and scores it.

  tfcap evaluate --model=RUN --data=DATA --output=DIR [--split=test]

DIR gets predictions.json, in COCO's results format, metrics.json and, for ratings, a plot.
"""

from pathlib import Path

from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.compute import runtime, threads
from tfcap.inference.loading import find_run
from tfcap.records.manifest import Records
from tfcap.schema.example import SPLITS
from tfcap.storage import files

_MODEL = shared_flags.model()
_DATA = flags.DEFINE_string("data", None, "A folder that `tfcap prepare` wrote.", required=True)
_OUTPUT = flags.DEFINE_string("output", None, "The folder for the results.", required=True)
_OVERWRITE = shared_flags.overwrite()
_SPLIT: flags.FlagHolder = flags.DEFINE_enum("split", "test", SPLITS, "Which images to caption.")
_BEAM_SIZE = shared_flags.beam_size()
_OBJECT_BOOST, _ENTITY_BOOST = shared_flags.boosts()
_scoring = shared_flags.scoring(spo=True)
_WEIGHTS = shared_flags.backbone_weights()
_PRECISION = shared_flags.precision()


def main(_: list[str]) -> None:
    threads.share_cores()
    run, records = find_run(_MODEL.value), Records.open(_DATA.value)
    from tfcap.evaluation import measure

    scoring = _scoring()
    baseline = scoring.pop("baseline")
    measuring = measure.Options.read(**scoring)
    runtime.start_tensorflow()
    from tfcap.evaluation.evaluate import Options, check_output, evaluate

    output = files.locate(_OUTPUT.value)
    lists = [Path(path) for path in (scoring["brands"], scoring["synonyms"]) if path]
    check_output(output, lists, overwrite=True)

    options = Options(
        split=_SPLIT.value,
        beam_size=_BEAM_SIZE.value,
        object_boost=_OBJECT_BOOST.value,
        entity_boost=_ENTITY_BOOST.value,
        baseline=Path(baseline) if baseline else None,
        scoring=measuring,
        backbone_weights=_WEIGHTS.value,
        precision=_PRECISION.value,
        overwrite=_OVERWRITE.value,
    )
    scores = evaluate(run, records, output, options)
    print(scores)
    command.tell(*scores.notes)


if __name__ == "__main__":
    command.run(main)
