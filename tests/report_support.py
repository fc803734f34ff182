"""Made-up results for the tests of `tfcap report`, and ways to read its pages."""

import html
import json
import re

import msgspec
from PIL import Image

from tfcap.schema.outputs import FoundBrand, Rating
from tfcap.schema.results import COLUMNS, Name, Result
from tfcap.tables.writing import write_rows

AWKWARD = [
    "</script><script>document.title = 'ran'</script>",
    "<img src=x onerror=\"document.title = 'ran'\"> &amp; <!--",
    "=1+1",
    "'=1+1",
    "<PERSON> {{ 7 * 7 }}",
    "two  spaces,\na line and \u2028 東京",
]


def branded(image, brand, confidence=0.9, caption=None, **more):
    caption = caption or f"A man holds a {brand} can."
    found = [FoundBrand(brand, confidence)]
    names = [Name(brand, "BRAND", "brands")]
    return Result(image, caption, names=names, brand=brand, brands=found, **more)


def fun(expected):
    return {"fun": Rating(expected, None, {1: "dull", 5: "great"})}


def save(path, results):
    write_rows(map(msgspec.to_builtins, results), COLUMNS, path)
    return path


def photo(path, size=(40, 30), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, "teal").save(path, "JPEG", **options)


def two_systems(folder, photos):
    """Returns their files. Our captions start with `Named`."""
    images = [f"{index}.jpg" for index in range(photos)]
    for image in images:
        photo(folder / image)
    ours = [branded(one, "Pepsi", caption=f"Named {n}") for n, one in enumerate(images)]
    baseline = [Result(one, f"Plain {n}") for n, one in enumerate(images)]
    return save(folder / "newer.jsonl", ours), save(folder / "older.csv", baseline[::-1])


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text("utf-8"), re.S)[1])


def text_of(page):
    """Returns what the page says before its script has run."""
    markup = re.sub(r"<(script|style)\b.*?</\1>", "", page.read_text("utf-8"), flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())
