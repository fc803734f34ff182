"""Makes the starter model of a run: with concepts and a checker, and at half the size.

python -m tools.starter.package RUN --concepts=concepts.npz --records=DIR
"""

import dataclasses
from pathlib import Path

import msgspec
from absl import flags

from tfcap.bin import command
from tfcap.compute import arithmetic, runtime
from tfcap.errors import TfcapError
from tfcap.runs.directory import RunDirectory
from tfcap.storage import files

_OUTPUT = flags.DEFINE_string("output", str(RunDirectory.starter().path), "The folder.")
_CONCEPTS = flags.DEFINE_string("concepts", None, "From tools.starter.concepts.", required=True)
_RECORDS = flags.DEFINE_string("records", None, "The run's records of text.", required=True)
_EPOCHS = flags.DEFINE_integer("epochs", 4, "For which the checker learns.")


def main(paths: list[str]) -> None:
    if len(paths) != 1:
        raise TfcapError("Name one run directory.")
    runtime.start_tensorflow()
    from tfcap.captioning.model import Model
    from tfcap.records.manifest import Records
    from tfcap.runs import saving, weights
    from tfcap.runs.loading import load
    from tfcap.vision.concepts import ConceptLabeller
    from tools.starter import distil

    trained = load(RunDirectory.trained(paths[0]), with_backbone=False)
    # Where the records lay is no business of the package's users.
    data = [msgspec.structs.replace(one, folder=Path(one.folder).name) for one in trained.info.data]
    checks = RunDirectory.starter().read_info().checks  # tools.starter.calibrate renews them.
    info = msgspec.structs.replace(trained.info, data=data, checks=checks)
    model = Model.build(trained.config, trained.vocabulary, info)
    model = dataclasses.replace(model, concepts=ConceptLabeller.load(_CONCEPTS.value))
    weights.inherit(model, trained)
    records = Records.open(files.locate(_RECORDS.value))
    explained = distil.teach(model, records, _EPOCHS.value, arithmetic.floats("auto"))
    command.tell(f"The checker explains {explained:.0%} of the variance of held-out embeddings.")
    starter = RunDirectory(Path(_OUTPUT.value))
    saving.describe(model, starter)
    weights.save(model, starter, halved=True)
    size = sum(path.stat().st_size for path in starter.path.iterdir())
    command.tell(f"{starter.path} holds {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    command.run(main, takes_paths=True)
