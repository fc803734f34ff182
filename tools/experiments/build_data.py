"""Writes one folder of the data root from its public original, by the rules in docs/data.md.

  python -m tools.experiments.build_data --set=products|logos|ratings --source=DIR
      --data_root=DATA [--seed=0]

The draws are made afresh, so the tables are like those behind docs/results.md, and not the same.
"""

import csv
import random
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from absl import flags

from tfcap.bin import command
from tfcap.errors import TfcapError

_MAIN_BRANDS = (
    "Adidas; Arrow; Baggit; Basics; Carlton London; Catwalk; Fastrack; Fila; Flying Machine; "
    "Gini and Jony; Indigo Nation; Jealous 21; Lino Perros; Locomotive; Mark Taylor; Mother Earth; "
    "Murcia; Nike; Peter England; Puma; Reid & Taylor; Scullers; Timberland; U.S. Polo Assn.; "
    "United Colors of Benetton; Wrangler"
)
_SMALL_BRANDS = (
    "Aneri; Aurelia; Belmonte; Clarks; Classic Polo; Doodle; Enroute; Esprit; Fabindia; Facit; "
    "Franco Leone; Genesis; Hanes; Highlander; John Miller; Lee Cooper; Lotto; Numero Uno; "
    "Palm Tree; Probase; Proline; Quiksilver; Red Tape; Reebok; Rocia; Skechers; Spykar; Tantra; "
    "Vans; Vishudh"
)
_UNSEEN_BRANDS = (
    "Allen Solly; Buckaroo; Converse; Femella; Fossil; French Connection; Ganuchi; Guess; Kiara; "
    "Louis Philippe; Pepe Jeans; Q&Q; Rockport; Roxy; s.Oliver; Spice Art; Status Quo; "
    "Tokyo Talkies; Urban Yoga; Wildcraft"
)
_ATTRIBUTES = ("articleType", "baseColour", "gender", "subCategory", "usage")
_LOGO_SPELLINGS = {
    "Cocacola": "Coca-Cola",
    "Fedex": "FedEx",
    "McDonalds": "McDonald's",
    "Nbc": "NBC",
    "RedBull": "Red Bull",
    "Unicef": "UNICEF",
}
_THEMES_LEFT_OUT = re.compile(
    "animalcarcass|bdsm|bloodyknife|deadbodies|dummy|injury|kkkrally|nude|severedfinger|tumor"
)


def products(source: Path, folder: Path, chance: random.Random) -> None:
    main, small, unseen = (one.split("; ") for one in (_MAIN_BRANDS, _SMALL_BRANDS, _UNSEEN_BRANDS))
    most = dict.fromkeys(main, 260) | dict.fromkeys(small, 45) | dict.fromkeys(unseen, 15)
    catalogue = [
        # The commas in a title are not quoted.
        row | {"title": ",".join([row["productDisplayName"], *row.get("rest", ())]).strip()}
        for row in _read(source / "styles.csv", "id", "productDisplayName", *_ATTRIBUTES)
        if (source / f"images/{row['id']}.jpg").is_file()
    ]
    drawn = []
    for brand, count in most.items():
        own = [row for row in catalogue if row["title"].lower().startswith(f"{brand.lower()} ")]
        own = sorted(chance.sample(own, min(count, len(own))), key=lambda row: int(row["id"]))
        splits = ["test"] * len(own) if brand in unseen else _runs(len(own), chance)
        drawn += [(row, split, brand) for row, split in zip(own, splits, strict=True)]
    home = {
        row["title"]: split
        for wanted in ("train", "val", "test")
        for row, split, _ in drawn
        if split == wanted
    }
    brands, entities = [], []
    for row, split, brand in drawn:
        if split == home[row["title"]]:
            start = (_copy(source / f"images/{row['id']}.jpg", folder), split, row["title"])
            objects = "; ".join(row[key] for key in _ATTRIBUTES if row[key] not in ("", "NA"))
            entities.append((*start, objects, f"BRAND:{brand}"))
            brands += [(*start, brand)] * (brand in main)
    _write(folder / "brands.csv", "image,split,caption,brand", brands)
    _write(folder / "entities.csv", "image,split,caption,objects,entities", entities)
    (folder / "unseen_brands.txt").write_text("".join(f"{one}\n" for one in unseen), "utf-8")


def _runs(count: int, chance: random.Random) -> list[str]:
    """Puts one unbroken run of val and one of test anywhere among the train products."""
    val, test = round(0.12 * count), round(0.16 * count)
    runs = [["val"] * val, ["test"] * test, *[["train"]] * (count - val - test)]
    chance.shuffle(runs)
    return [split for run in runs for split in run]


def logos(source: Path, folder: Path, _: random.Random) -> None:
    shown = defaultdict(set)
    listed = source / "flickr_logos_27_dataset_training_set_annotation.txt"
    for name, brand, *_box in filter(None, map(str.split, listed.read_text("utf-8").splitlines())):
        shown[name].add(_LOGO_SPELLINGS.get(brand, brand))
    rows, counts = [], defaultdict[str, int](int)
    for name, (brand, *others) in sorted(shown.items()):
        if not others:
            image = _copy(source / "flickr_logos_27_dataset_images" / name, folder)
            rows.append((image, "val" if counts[brand] % 2 else "test", brand))
            counts[brand] += 1
    _write(folder / "logos.csv", "image,split,brand", rows)
    (folder / "brands.txt").write_text("".join(f"{one}\n" for one in sorted(counts)), "utf-8")


def ratings(source: Path, folder: Path, chance: random.Random) -> None:
    votes = defaultdict(list)
    for row in _read(source / "depthDat.csv", "item", "beauty"):
        if row["beauty"] not in ("", "NA"):
            votes[row["item"]].append(int(row["beauty"]))
    photos = {_key(path.stem): path for path in (source / "images").iterdir()}
    themes = defaultdict(list)
    for row in _read(source / "means_per_image.csv", "item", "Theme", "N"):
        name, own = _key(row["Theme"]), votes[row["item"]]
        if _THEMES_LEFT_OUT.match(name):
            continue
        if name not in photos:
            raise TfcapError(f"{source / 'images'} lacks {row['Theme']}. Unpack OASIS there.")
        if len(own) != int(row["N"]):
            raise TfcapError(
                f"depthDat.csv has {len(own)} votes for item {row['item']}, where "
                f"means_per_image.csv counts {row['N']}. Take both from the same release."
            )
        themes[name.rstrip("0123456789")].append((_copy(photos[name], folder), own))
    total, five = sum(map(len, themes.values())), []
    counts: list[tuple[object, ...]] = []
    for theme in chance.sample(sorted(themes), len(themes)):
        share = len(counts) / total
        split = "test" if share < 0.19 else "val" if share < 0.29 else "train"
        for image, own in themes[theme]:
            counts.append((image, *map(own.count, range(1, 8))))
            five += [(image, split, vote) for vote in chance.sample(own, 5)]
    _write(folder / "all_votes.csv", "image," + ",".join(f"votes_{n}" for n in range(1, 8)), counts)
    _write(folder / "five_votes.csv", "image,split,rating_beauty", five)


def _key(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def _read(path: Path, *columns: str) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, restkey="rest", restval="")
        if missing := [one for one in columns if one not in (rows.fieldnames or ())]:
            raise TfcapError(f"{path} has no column '{missing[0]}'. See docs/data.md.")
        yield from rows


def _copy(photo: Path, folder: Path) -> str:
    image = f"images/{photo.name.replace(' ', '_')}"
    (folder / "images").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(photo, folder / image)
    return image


def _write(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(","), *sorted(rows, key=lambda row: str(row[0]))])


_RULES = {rule.__name__: rule for rule in (products, logos, ratings)}

_SET = flags.DEFINE_enum("set", None, list(_RULES), "The folder to write.", required=True)
_SOURCE = flags.DEFINE_string("source", None, "The unpacked original.", required=True)
_DATA_ROOT = flags.DEFINE_string("data_root", None, "Where the data sets go.", required=True)
_SEED = flags.DEFINE_integer("seed", 0, "Of the draws.")


def main(_: list[str]) -> None:
    folder = Path(_DATA_ROOT.value, _SET.value)
    if folder.exists():
        raise TfcapError(f"{folder} already exists. Remove it, or choose another --data_root.")
    _RULES[_SET.value](Path(_SOURCE.value), folder, random.Random(_SEED.value))
    command.tell(f"Wrote {folder}.")


if __name__ == "__main__":
    command.run(main)
