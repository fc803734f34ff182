"""Measures the starter model through the Python API, on photos that it never trained on.

python -m tools.checks.starter --data_root=DATA [--model=RUN] [--only=names] [--captions=FILE]
"""

import random
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from absl import flags

import tfcap
from tfcap.bin import command, shared_flags
from tfcap.metrics import significance
from tfcap.metrics.cider import Cider
from tfcap.metrics.corpus import Corpus
from tfcap.photos.given_images import GivenImage
from tfcap.readers.annotations import read_annotations
from tfcap.schema.example import Entity, Example
from tfcap.tables.writing import write_rows
from tools.pictures import sets
from tools.starter.slots import shows_anyone, shows_one_person

if TYPE_CHECKING:
    from tfcap.inference.captioner import Captioner

_NAMES = {
    "PERSON": "Grace Hopper|Beyoncé|Antonín Dvořák|村上春樹|محمد صلاح|Юрий Гагарин|Sinéad O'Connor|"
    "Martin Luther King Jr.|bell hooks|Will|Hope|Pink|Sting",
    "BRAND": "M&M's|AT&T|Citroën|adidas|Apple|Dove|Subway|Yahoo!|7-Eleven|Häagen-Dazs|任天堂|Gap",
    "PLACE": "São Paulo|東京|Reading|Nice|Bath|Αθήνα|Wembley Stadium|United States|Ísafjörður",
    "ORGANIZATION": "UNICEF|Médecins Sans Frontières|Red Cross|University of Oslo|Газпром|Shelter",
    "EVENT": "Oktoberfest|दिवाली|2012 Olympics|Wimbledon|Burning Man|Día de Muertos|Pride",
    "SHIP": "Endurance|Kon-Tiki",
}

_DATA_ROOT = flags.DEFINE_string("data_root", None, "Where the data sets are.", required=True)
_MODEL = shared_flags.model("smolvlm or a trained run, in place of the starter.")
_ONLY = flags.DEFINE_list("only", "captions,names,offers", "Which parts to run.")
_CALLS = flags.DEFINE_integer("calls", 1000, "With names.")
_FEWEST = flags.DEFINE_integer("fewest_names", 1, "In each of those calls.", 0, 3)
_PICTURES = flags.DEFINE_enum("pictures", "coco", sets.NAMES, "The set for those calls.")
_SAMPLE = flags.DEFINE_integer("sample", None, "Of that set.", 1)
_CAPTIONS = flags.DEFINE_string("captions", None, "A table to write the named captions to.")


def _examples(name: str, split: str | None = None) -> list[Example]:
    found = read_annotations(Path(_DATA_ROOT.value, name)).examples
    return [one for one in found if split in (None, one.split)]


def _paths(examples: list[Example]) -> list[Path]:
    return [one.image for one in examples if one.image]


def _of_one_person(example: Example) -> bool:
    return 2 * sum(map(shows_one_person, example.captions)) > len(example.captions)


def _share(hits: list[bool]) -> str:
    low, high = significance.wilson(sum(hits), len(hits))
    return f"{sum(hits)} of {len(hits)}, {np.mean(hits):.1%} ({low:.1%} to {high:.1%})"


def captions(model: Captioner) -> None:
    """CIDEr without names, and on photos of one person with a name that is then taken out."""
    examples = _examples("coco/captions.json")
    references = [one.captions for one in examples]
    plain = [one.caption or "" for one in model.caption(_paths(examples))]
    print(tfcap.score(plain, references))
    alone = [index for index, one in enumerate(examples) if _of_one_person(one)]
    named = list(plain)
    results = model.caption(_paths([examples[i] for i in alone]), entities="PERSON:Grace Hopper")
    for index, result in zip(alone, results, strict=True):
        named[index] = (result.caption or "").replace("Grace Hopper", "a person")
    # The whole set's frequencies score the slice.
    both = np.hstack([Cider().statistics(Corpus(one, references))[alone] for one in (plain, named)])
    drawn = significance.bootstrap_totals(both, 1000, 0)
    low, high = significance.interval(1 - drawn[:, 2] / drawn[:, 0]) or (np.nan, np.nan)
    before, _, after, _ = both.mean(0)
    print(
        f"On {len(alone)} photos of one person: CIDEr {before:.3f} without a name and {after:.3f} "
        f"with one, a cost of {1 - after / before:.1%} ({low:.1%} to {high:.1%})"
    )


def names(model: Captioner) -> None:
    """Calls with up to three names each. What is left without them must be plain lower case."""
    pictures = sets.read(Path(_DATA_ROOT.value), _PICTURES.value, "test")
    pictures = sets.sample(pictures, _SAMPLE.value) if _SAMPLE.value else pictures
    chance, photos = random.Random(0), [one.path for one in pictures]
    pool = [Entity(kind, name) for kind, text in _NAMES.items() for name in text.split("|")]
    calls = [
        GivenImage(
            "",
            chance.choice(photos),
            None,
            tuple(chance.sample(pool, chance.randint(_FEWEST.value, 3))),
        )
        for _ in range(_CALLS.value)
    ]
    rows, whole, alone = [], [], []
    for (_, photo, _, given), result in zip(calls, model.stream(calls), strict=True):
        rest = caption = result.caption or ""
        found = []
        for entity in sorted(given, key=lambda one: -len(one.name)):
            rest, count = re.subn(rf"(?<!\w){re.escape(entity.name)}(?!\w)", "x", rest, count=1)
            found.append(count == 1)
        whole.append(all(found))
        alone.append(bool(re.fullmatch(r"[A-Za-z0-9][a-z0-9 ,;:'&/-]*\.?", rest)))
        rows.append({"image": str(photo), "names": "; ".join(map(str, given)), "caption": caption})
    print(f"Every name whole: {_share(whole)}\nNo other name and no slot: {_share(alone)}")
    if _CAPTIONS.value:
        write_rows(rows, list(rows[0]), Path(_CAPTIONS.value))


def offers(model: Captioner) -> None:
    """How often an offered person is named. The references tell who is shown."""
    examples = _examples("coco/captions.json")
    nobody = [one for one in examples if not shows_anyone(" ".join(one.captions).lower())]
    groups = {"nobody": nobody, "one person": list(filter(_of_one_person, examples))}
    with tempfile.TemporaryDirectory() as folder:
        for title, group in groups.items():
            photos, labels = _paths(group), Path(folder, f"{title}.csv")
            rows = [{"image": str(one.resolve()), "entities": "PERSON:Ada"} for one in photos]
            write_rows(rows, list(rows[0]), labels)
            taken = [bool(one.names) for one in model.caption(photos, labels=labels)]
            print(f"An offered person is named on photos of {title}: {_share(taken)}")


def main(_: list[str]) -> None:
    model = tfcap.load(_MODEL.value or "starter")
    for part in (captions, names, offers):
        if part.__name__ in _ONLY.value:
            part(model)


if __name__ == "__main__":
    command.run(main)
