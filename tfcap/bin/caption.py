"""Captions photos, with the names that you give and the brands that it finds.

  tfcap caption PATH... [--entity=TYPE:NAME]... [--brands=FILE] [--output=FILE] [--model=NAME]

A PATH is an image or a folder. Every image gets one row, in order; one that cannot be read
gets its error. After a stop, the same command with --output goes on from where it was.
"""

import functools
from pathlib import Path

from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.compute import arithmetic, runtime, threads
from tfcap.errors import TfcapError
from tfcap.inference.hints import parse_brands, parse_entities
from tfcap.inference.loading import load_rows, run_behind
from tfcap.jobs.beam import Beam
from tfcap.jobs.photo_job import PhotoJob, Worker, metadata_files
from tfcap.readers.labels import read_labels
from tfcap.schema.backbones import BATCH_SIZE, HANDOVER_SIZE
from tfcap.schema.results import COLUMNS

_CAPTIONING = shared_flags.Captioning()
_OUTPUT = flags.DEFINE_string(
    "output", None, "A .jsonl, .csv or .xlsx file. Without it, JSON Lines are printed."
)
_OVERWRITE = shared_flags.overwrite()
_ENTITIES = flags.DEFINE_multi_string(
    "entity", [], "A name that every caption must hold, such as 'PERSON:Grace Hopper'; repeatable."
)
_LABELS = shared_flags.labels()
_REQUIRE_LABELS = flags.DEFINE_bool(
    "require_labels", False, "Each caption must hold all the entities in its labels."
)
_OBJECT_BOOST, _ENTITY_BOOST = shared_flags.boosts()
_BEAM = shared_flags.beam_options()


def main(paths: list[str]) -> int:
    threads.share_cores()
    runtime.pool_memory()
    images = shared_flags.images(paths)
    output = Path(_OUTPUT.value) if _OUTPUT.value else None
    model, settings = _CAPTIONING.model.value, _CAPTIONING.settings()
    options = _CAPTIONING.options()
    inputs = [*_LABELS.value, options["brands"], options["brand_examples"]]
    inputs.append(settings["smolvlm_weights"])
    job = PhotoJob(images, output, COLUMNS, inputs, shared_flags.settings(), _OVERWRITE.value)
    run = run_behind(model)
    # These name the backbone's weights by their fingerprint.
    job.depend_on([run.info, run.config, run.vocabulary, run.weights, run.labeller, run.concepts])
    if options["metadata"]:
        job.depend_on(metadata_files(images))
    entities = parse_entities(_ENTITIES.value)
    options["brands"] = parse_brands(options["brands"])
    labels = _LABELS.value and read_labels(list(map(Path, _LABELS.value))).among(images)
    if _REQUIRE_LABELS.value and not labels:
        raise TfcapError("--require_labels has no labels to require. Give them with --labels.")
    unreached = labels.unreached() if _REQUIRE_LABELS.value else ""

    options |= {flag.name: flag.value for flag in (_REQUIRE_LABELS, _OBJECT_BOOST, _ENTITY_BOOST)}
    settings["eager"] = len(images) <= arithmetic.FEW
    # The model goes by its name, as a worker has the starter in a place of its own.
    start = functools.partial(load_rows, model, settings, entities=entities, **options)
    size = BATCH_SIZE if model else HANDOVER_SIZE
    worker = Worker(start, size, lambda batch: {"labels": labels and labels.only(batch)})
    job.run(worker, "Captioning", Beam.of(_BEAM.value))
    job.conclude("Captioned", "caption")
    if unreached:
        command.tell(unreached)
    return command.SOME_INPUTS_FAILED if unreached or job.failed else 0


if __name__ == "__main__":
    command.run(main, takes_paths=True)
