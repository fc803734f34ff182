"""Labels photos with the objects and brands in them, without training and without a cloud.

  tfcap label PATH... --output=TABLE [--brands=FILE]

A PATH is an image or a folder. Every image gets one row, in order; one that cannot be read
gets its error. Other commands take the table as --labels. People are never identified.
After a stop, the same command goes on from where it was.
"""

from pathlib import Path

from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.compute import arithmetic, runtime, threads
from tfcap.jobs.photo_job import PhotoJob, Rows, Worker
from tfcap.readers.brands import read_brands
from tfcap.records.manifest import Records
from tfcap.schema.backbones import LABEL_CHUNK
from tfcap.tables.lists import read_words

_COLUMNS = ("image", "objects", "entities", "error")

_OUTPUT = flags.DEFINE_string("output", None, "A .csv, .xlsx or .jsonl file.", required=True)
_OVERWRITE = shared_flags.overwrite()
_BRANDS = shared_flags.brands()
_EXAMPLES = shared_flags.brand_examples()
_CLOSER = shared_flags.look_closer()
_OBJECTS = flags.DEFINE_string("objects", None, "Your own words to choose from, one a line.")
_REUSE = flags.DEFINE_multi_string(
    "reuse", [], "Records of SigLIP features, whose photos need no encoding; repeatable."
)
_WEIGHTS = shared_flags.backbone_weights()
_PRECISION = shared_flags.precision(int8=True)


def main(paths: list[str]) -> int:
    threads.share_cores()
    images = shared_flags.images(paths)
    output = Path(_OUTPUT.value)
    inputs = [_BRANDS.value, _EXAMPLES.value, _OBJECTS.value, _WEIGHTS.value, *_REUSE.value]
    job = PhotoJob(images, output, _COLUMNS, inputs, shared_flags.settings(), _OVERWRITE.value)
    brands = read_brands(Path(_BRANDS.value)) if _BRANDS.value else ()
    objects = read_words(Path(_OBJECTS.value)) if _OBJECTS.value else None
    reuse = [Records.open(folder) for folder in _REUSE.value]
    examples = Path(_EXAMPLES.value) if _EXAMPLES.value else None

    def start() -> Rows:
        runtime.start_tensorflow()
        from tfcap.inference.labelling import Options, label

        settings = (_WEIGHTS.value, _PRECISION.value, _CLOSER.value, len(images) <= arithmetic.FEW)
        options = Options(brands, examples, objects, reuse, *settings)
        return lambda photos: label(photos, output.parent, options)

    job.run(Worker(start, LABEL_CHUNK), "Labelling")
    job.conclude("Labelled", "read")
    return command.SOME_INPUTS_FAILED if job.failed else 0


if __name__ == "__main__":
    command.run(main, takes_paths=True)
