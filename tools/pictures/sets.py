"""The sets of pictures, and the fixed samples of them that are judged by looking."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

from tfcap.readers.annotations import read_annotations
from tfcap.storage.files import digest
from tfcap.tables.reading import read_table

NAMES = ("objects", "cartons", "nocaps", "judged", "wikipedia", "branded", "coco")
_JUDGED_OF_EACH_KIND = 30
_YOGHURT = ["yoghurt", "yogurt", "oatghurt", "soyghurt"]


@dataclasses.dataclass(frozen=True)
class Picture:
    """One picture, with what its set knows about it.

    Attributes:
        key: Its path below the data root, which is the same on every machine.
        truths: The true names in `objects` and `cartons`, and elsewhere any reference captions.
    """

    key: str
    path: Path
    truths: tuple[str, ...] = ()


def read(root: Path, name: str, split: str) -> list[Picture]:
    """Returns one half of a set. `coco` has no halves, and is whole in either split."""
    if name == "judged":
        branded = read(root, "branded", split)
        fashion, cartons = (
            sample((one for one in branded if one.path.name.startswith(kind)), _JUDGED_OF_EACH_KIND)
            for kind in ("fashion", "carton")
        )
        return [*read(root, "wikipedia", split), *fashion, *cartons]
    truths: dict[str, list[str]] = {}
    if name == "coco":
        for one in read_annotations(root / "coco/captions.json").examples:
            truths[f"coco/images/{Path(str(one.image)).name}"] = list(one.captions)
    elif name == "cartons":
        for row in read_table(root / "pictures/branded.csv", ("image", "split")).rows:
            if row.text("split") == split and (contents := row.text("contents")):
                names = _YOGHURT if contents.endswith("ghurt") else [contents]
                truths[f"pictures/{row.text('image')}"] = names
    else:
        for row in read_table(root / f"pictures/{name}.csv", ("image", "split")).rows:
            if row.text("split") == split:
                own = [row.text("caption")] if name == "nocaps" else row.items("true_names")
                truths.setdefault(f"pictures/{row.text('image')}", []).extend(map(str, own))
    return [Picture(key, root / key, tuple(own)) for key, own in truths.items()]


def sample(pictures: Iterable[Picture], count: int) -> list[Picture]:
    """Draws by a hash, so that no version of Python changes it and a larger sample holds it."""
    return sorted(pictures, key=lambda one: digest(one.key.encode()))[:count]
