"""Results as a workbook of plain cells: a sheet for people, and three that pivot tables can read.

What is a list in a result has a row for each entry on one of the three, so nothing is lost.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tfcap.tables.rows import Row

MAIN = "results"
# The brands that tfcap found. It is hidden, and tells which of two sheets a person has edited.
FOUND = "found"
_BOX = ("x", "y", "width", "height")
# Each sheet's columns, with their widths in characters.
SHEETS = {
    MAIN: {
        **{"image": 34, "caption": 62, "brand": 18, "brands": 26, "checked": 11, "review": 36},
        **{"confidence": 13, "named": 26, "rated": 18, "error": 26, "score": 9, "model": 11},
        FOUND: 0,
    },
    "brands": {"image": 34, "brand": 20, "role": 13, "confidence": 13, "area": 9}
    | dict.fromkeys(_BOX, 9),
    "names": {"image": 34, "name": 26, "type": 16, "source": 12},
    "ratings": {"image": 34, "scale": 16, "expected": 12, "level": 9, "share": 9, "meaning": 20},
}


def spread(result: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, object]]]:
    """Yields a result's rows, each with its sheet. The main sheet's comes first."""
    found, names = result.get("brands") or [], result.get("names") or []
    ratings, image = result.get("ratings") or {}, {"image": result["image"]}
    given = [one["name"] for one in names if one["type"] == "BRAND"]
    brands = list(dict.fromkeys([*(one["name"] for one in found), *given]))
    plain = {
        "brands": "; ".join(brands),
        FOUND: "; ".join(brands[: len(found)]),
        "review": "\n".join(result.get("review") or ()),
        "named": "; ".join(one["name"] for one in names),
        "rated": "; ".join(f"{scale} {one['expected']:.1f}" for scale, one in ratings.items()),
    }
    yield MAIN, {**result, **plain}
    for place, one in enumerate(found):
        row = {"brand": one["name"], "role": "background" if place else "leading"}
        if box := one.get("box"):
            row |= dict(zip(_BOX, box, strict=True), area=round(box[2] * box[3], 4))
        yield "brands", image | row | {"confidence": one["confidence"]}
    yield from (("brands", image | {"brand": one, "role": "given"}) for one in brands[len(found) :])
    yield from (("names", image | one) for one in names)
    for scale, one in ratings.items():
        shares, ends = (
            {int(level): value for level, value in (one[key] or {}).items()}
            for key in ("distribution", "ends")
        )
        for level in sorted(shares | ends):
            cells = {"scale": scale, "expected": one["expected"], "level": level}
            yield (
                "ratings",
                image | cells | {"share": shares.get(level), "meaning": ends.get(level)},
            )


def gathered(sheets: Mapping[str, Sequence[Row]]) -> dict[str, dict[str, Any]]:
    """Undoes `spread` for the three sheets: each image's lists, by column.

    `listed` has the brands that the sheet still names, with any that a person has added.
    """
    lists: dict[str, dict[str, Any]] = defaultdict(
        lambda: {"brands": [], "listed": [], "names": [], "ratings": {}}
    )
    for row in sheets.get("brands", ()):
        own, name = lists[row.key("image")], row.text("brand")
        own["listed"].append(name)
        if confidence := row.text("confidence"):
            box = list(map(row.text, _BOX))
            found = {"name": name, "confidence": confidence, "box": box if all(box) else None}
            own["brands"].append(found)
    for row in sheets.get("names", ()):
        entry = {column: row.text(column) for column in ("name", "type", "source")}
        lists[row.key("image")]["names"].append(entry)
    for row in sheets.get("ratings", ()):
        blank: dict[str, Any] = {"expected": row.text("expected"), "distribution": None, "ends": {}}
        rating = lists[row.key("image")]["ratings"].setdefault(row.text("scale"), blank)
        if share := row.text("share"):
            rating["distribution"] = (rating["distribution"] or {}) | {row.text("level"): share}
        rating["ends"][row.text("level")] = row.text("meaning")
    for rating in (one for own in lists.values() for one in own["ratings"].values()):
        levels = sorted(rating["ends"], key=lambda level: float(level or 0))
        rating["ends"] = {level: rating["ends"][level] for level in (levels[0], levels[-1])}
    return lists
