"""Rewrites captions so that they hold only the names that are among their labels.

  tfcap names --annotations=FILE --output=TABLE [--labels=FILE] [--keep=labels|none|all]

Where the table has an `alt_text` column, its names are first put back into the caption.
"""

from pathlib import Path

from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.preparation.alt_texts import read_alt_texts
from tfcap.preparation.names import Options, rewrite
from tfcap.readers.annotations import read_annotations
from tfcap.readers.labels import label_files, read_labels
from tfcap.reports.annotations import write_annotations
from tfcap.storage import files
from tfcap.tables.fields import parse_split
from tfcap.tables.writing import check_output

_ANNOTATIONS = flags.DEFINE_string(
    "annotations", None, "Annotations in any format that `tfcap prepare` reads.", required=True
)
_OUTPUT = flags.DEFINE_string("output", None, "A .csv, .xlsx or .jsonl table.", required=True)
_OVERWRITE = shared_flags.overwrite()
_IMAGES = flags.DEFINE_string("images", None, "The photos' folder, if not beside the annotations.")
_LABELS = flags.DEFINE_multi_string(
    "labels", [], "Labels to use in place of the table's objects and entities; repeatable."
)
_KEEP: flags.FlagHolder = flags.DEFINE_enum(
    "keep", "labels", ["labels", "none", "all"], "Which names stay. `all` adds them to `entities`."
)
_SPACY = flags.DEFINE_bool("spacy", True, "With --nospacy, only known entities count as names.")
_SPLITS = flags.DEFINE_list(
    "splits", "train", "The splits to rewrite. Captions with no split are always rewritten."
)


def main(_: list[str]) -> None:
    source, output = Path(_ANNOTATIONS.value), Path(_OUTPUT.value)
    images = Path(_IMAGES.value) if _IMAGES.value else None
    label_paths = [Path(path) for path in _LABELS.value]
    options = Options(_KEEP.value, _SPACY.value, [parse_split(name) for name in _SPLITS.value])
    files.refuse_input(output, [source, *label_files(label_paths)])
    check_output(output, overwrite=_OVERWRITE.value)
    annotations = read_annotations(source, images)
    examples, labelled = annotations.examples, None
    if label_paths:
        labelled = read_labels(label_paths, images).apply(examples, root=annotations.root)

    alt_texts = read_alt_texts(source, annotations)
    rewritten, summary = rewrite(examples, options, labelled, alt_texts)
    write_annotations(rewritten, output, _OVERWRITE.value)
    command.tell(summary)
    if options.keep == "labels" and not any(example.entities for example in rewritten):
        command.tell("No entities are given, so no name was kept. See --labels and --keep=all.")


if __name__ == "__main__":
    command.run(main)
