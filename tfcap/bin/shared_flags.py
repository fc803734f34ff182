"""Flags that several commands have. Each command defines only those that it uses."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from absl import flags

from tfcap.compute.arithmetic import PRECISIONS
from tfcap.errors import TfcapError, some
from tfcap.photos.folders import find_images


def images(paths: list[str]) -> list[Path]:
    """Returns the images that a command's PATH arguments name."""
    if not paths:
        raise TfcapError("Name at least one image or folder.")
    found = list(find_images(paths))
    if not any(image.exists() for image in found):
        raise TfcapError(f"There is no file or folder {some(found)}. Check the path.")
    return found


def backbone_weights() -> flags.FlagHolder:
    return flags.DEFINE_string(
        "backbone_weights", None, "A folder or Hugging Face name with the backbone's weights."
    )


def precision(default: str = "auto", int8: bool = False) -> flags.FlagHolder:
    return flags.DEFINE_enum(
        "precision",
        default,
        [one for one in PRECISIONS if int8 or one != "int8"],
        "The arithmetic. auto goes by what the processor has, and float32 is exact.",
    )


def beam_options() -> flags.FlagHolder:
    return flags.DEFINE_string(
        "beam_options",
        None,
        "Runs on Apache Beam with these pipeline options, such as '--direct_num_workers=2 "
        "--direct_running_mode=multi_processing'.",
    )


def overwrite() -> flags.FlagHolder:
    return flags.DEFINE_bool(
        "overwrite", False, "Replaces the output even if you have edited it. The edits are lost."
    )


def model(meaning: str = "A trained run, in place of the starter model.") -> flags.FlagHolder:
    return flags.DEFINE_string("model", None, meaning)


def smolvlm() -> tuple[flags.FlagHolder, flags.FlagHolder]:
    return (
        flags.DEFINE_string(
            "smolvlm_weights", None, "A folder or Hugging Face name, in place of SmolVLM-500M."
        ),
        flags.DEFINE_bool(
            "open_vocabulary", False, "SmolVLM may quote any text, and so names that nobody gave."
        ),
    )


def beam_size() -> flags.FlagHolder:
    return flags.DEFINE_integer("beam_size", None, "In place of the model's own beam size.")


def brands() -> flags.FlagHolder:
    return flags.DEFINE_string("brands", None, "One brand a line, with aliases: `Coca-Cola; Coke`.")


def brand_examples() -> flags.FlagHolder:
    return flags.DEFINE_string(
        "brand_examples", None, "A folder with a few photos of each brand, in a subfolder each."
    )


def look_closer() -> flags.FlagHolder:
    return flags.DEFINE_bool(
        "look_closer", True, "Also reads parts of a photo for brands; --nolook_closer is quicker."
    )


def gender_neutral() -> flags.FlagHolder:
    return flags.DEFINE_bool(
        "gender_neutral", False, "Writes 'person' and 'child' in place of guesses at gender."
    )


class Captioning:
    """The flags that `caption` and `serve` share."""

    def __init__(self) -> None:
        self.model = model(
            "starter (quick), smolvlm (careful) or a trained run. Without it, the starter captions "
            "every picture and SmolVLM the doubtful ones."
        )
        weights, opened = smolvlm()
        metadata = flags.DEFINE_bool(
            "metadata", False, "Names the people, pets, place and event in a photo's metadata."
        )
        spotting = [brands(), brand_examples(), look_closer()]
        self._options = [*spotting, metadata, gender_neutral(), beam_size(), opened]
        self._settings = [weights, backbone_weights(), precision(int8=True)]

    def settings(self) -> dict[str, Any]:
        """The keywords for `tfcap.load`."""
        return {flag.name: flag.value for flag in self._settings}

    def options(self) -> dict[str, Any]:
        """The keywords for `Captioner.caption`."""
        return {flag.name: flag.value for flag in self._options}


def photo_folder() -> flags.FlagHolder:
    return flags.DEFINE_string(
        "images", None, "The photos' folder, if their paths start neither here nor at the results."
    )


def corrections() -> flags.FlagHolder:
    return flags.DEFINE_multi_string(
        "corrections", [], "Corrected brands, as the report saves them; repeatable."
    )


def labels() -> flags.FlagHolder:
    return flags.DEFINE_multi_string(
        "labels",
        [],
        "The photos' objects and entities: a table, saved Cloud Vision or Knowledge Graph replies "
        "(a file or a folder), or Conceptual Captions' Image Labels; repeatable.",
    )


def boosts() -> tuple[flags.FlagHolder, flags.FlagHolder]:
    return (
        flags.DEFINE_float("object_boost", 1.0, "Above 1, more words come from the object labels."),
        flags.DEFINE_float("entity_boost", 1.0, "Above 1, more of the entities are used."),
    )


def scoring(spo: bool) -> Callable[[], dict[str, Any]]:
    """Defines the flags that say what to measure, and returns a reader of their values."""
    holders = [
        flags.DEFINE_string("baseline", None, "Another system's predictions, for a paired test."),
        flags.DEFINE_bool("meteor", False, "Adds METEOR, which needs Java and pycocoevalcap."),
        flags.DEFINE_bool("spice", False, "Adds SPICE, which needs those and CoreNLP."),
        flags.DEFINE_bool("spo", spo, "Adds the SPO accuracies, which need spaCy's model."),
        flags.DEFINE_string("synonyms", None, "A synonym table for SPO."),
        flags.DEFINE_bool("people", False, "Also scores each reference against the others."),
        flags.DEFINE_list("metrics", [], "Adds those that other packages provide, by name."),
        brands(),
    ]
    return lambda: {holder.name: holder.value for holder in holders}


def settings() -> dict[str, object]:
    """Returns the values of the flags that decide a job's rows."""
    return flags.FLAGS.flag_values_dict() | {"beam_options": None, "overwrite": None}
