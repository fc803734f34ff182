import base64
import csv
import io
import re

import openpyxl
import pytest
from PIL import Image
from scipy.stats import binomtest

from tests.report_support import AWKWARD, branded, data_of, fun, photo, save, text_of
from tests.spacy_support import hide_model, needs_model
from tests.support import python, run
from tfcap.errors import TfcapError
from tfcap.readers.results import read_results
from tfcap.reports import actions, brands, pages
from tfcap.reports.photos import Photos
from tfcap.reports.report import write_report
from tfcap.reports.review import review
from tfcap.schema.outputs import FoundBrand
from tfcap.schema.results import Name, Result
from tfcap.text import triples
from tfcap.text.word_classes import END

ROWS = [
    branded("a.jpg", "Pepsi", 0.9, score=-1.5, ratings=fun(2.0)),
    branded("b.jpg", "Pepsi", 0.55, ratings=fun(5.0)),
    Result("c.jpg", "Signs.", brand="DHL", brands=[FoundBrand("DHL", 1), FoundBrand("Pepsi", 1)]),
    Result("d.jpg", "A dog chases a ball.", ratings=fun(2.0)),
    Result("e.jpg", error="the file is empty"),
]


@pytest.fixture(autouse=True)
def _spacy_only_where_needed(request, monkeypatch):
    if not request.node.get_closest_marker("skipif"):
        monkeypatch.setattr(triples, "parse", lambda texts, _: [[END]] * len(texts))


def report(folder, rows, suffix=".jsonl", **options):
    write_report(save(folder / f"results{suffix}", rows), folder / "page.html", **options)
    return folder / "page.html"


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
def test_results_read_back_and_reach_the_page_unchanged(tmp_path, suffix):
    rows = [branded(f"{text}.jpg", text, caption=text) for text in AWKWARD] + ROWS
    page = report(tmp_path, rows, suffix)
    assert read_results(tmp_path / f"results{suffix}") == rows
    for text, row in zip(AWKWARD, data_of(page)["rows"], strict=False):
        assert (row["image"], row["caption"], row["names"][0][0]) == (f"{text}.jpg", text, text)
        assert " ".join(text.split()) in text_of(page)
    source = page.read_text("utf-8")
    assert source.count("<script") == 2 and "<img" not in source


def test_a_csv_that_excel_saved_again(tmp_path):
    rows = [*ROWS, *(branded("f.jpg", text, caption=f"{text} wins") for text in ("=A", "'=A"))]
    with save(tmp_path / "r.csv", rows).open(encoding="utf-8-sig", newline="") as file:
        cells = list(csv.reader(file))
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append([*row, "a reviewer's note"])
    book.save(tmp_path / "r.xlsx")
    cells[1][2] = "-1,5"
    with (tmp_path / "german.csv").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows(cells)
    assert read_results(tmp_path / "r.xlsx") == read_results(tmp_path / "german.csv") == rows


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("image,brand\na.jpg,Pepsi", "need 'image' and 'caption'"),
        ("image,caption", "has no rows"),
        ("image,caption\n,Total", "row 2: 'image' is empty"),
        ("image,caption,score\na.jpg,A,-1.234.567", "row 2: 'score' is -1.234.567"),
        ("image,caption,names\na.jpg,A,Ann", "row 2: 'names' is not as tfcap writes it"),
    ],
)
def test_mistakes_are_named(tmp_path, table, message):
    (tmp_path / "r.csv").write_text(table)
    with pytest.raises(TfcapError, match=f"r.csv.*{message}"):
        read_results(tmp_path / "r.csv")


@pytest.mark.parametrize(("hits", "total"), [(0, 7), (3, 4), (7, 7), (1, 50_000)])
def test_wilson_agrees_with_scipy(hits, total):
    expected = binomtest(hits, total).proportion_ci(method="wilson")
    assert brands.wilson(hits, total) == pytest.approx(tuple(expected))


def test_shares_leave_out_failed_rows_and_count_every_brand(tmp_path):
    text = text_of(report(tmp_path, ROWS))
    # 3 of 4: (3 + 1.9207 ± 1.96 * sqrt(0.75 + 0.9604)) / 7.8415.
    assert "Pepsi 2 1 75.0% 30.1% – 95.4% DHL 1 0 25.0% 4.6% – 69.9%" in text
    assert "Out of the 4 photos analysed" in text
    assert "fun all photos 3.00 3.50 1 dull 5 great" in text
    assert (pages.percent(1e-5), pages.percent(1 - 1e-5)) == ("<0.1%", ">99.9%")


def test_a_brand_leads_or_is_background_and_has_a_size():
    def row(*found):
        own = [FoundBrand(name, 0.9, (0, 0, width, 0.5)) for name, width in found]
        return Result("a", brands=own, names=[Name("Nike", "BRAND", "labels")])

    rows = [row(("DHL", 0.2), ("HP", 0.1)), row(("HP", 0.4)), row(("HP", 1)), row()]
    nike, hp, dhl = brands.shares(rows)
    assert (hp.rows, hp.leading, hp.area, hp.others) == ([1, 2, 0], 2, 0.2, {"Nike": 3, "DHL": 1})
    assert (nike.leading, nike.area, dhl.leading) == (1, None, 1)


def test_review_rules():
    # The quartiles of these 21 are -4 and -2, so the limit is -7.
    scores = [-7.1, -7, *[-4] * 8, -3, *[-2] * 10]
    rows = [Result("a", "A", score) for score in scores]
    rows += [branded("b", "HP", 0.59), branded("c", "HP", 0.6), branded("d", "BMW", 0.51), ROWS[4]]
    found = review(rows)
    assert (found.failed, found.low_score) == ([24], -7)
    assert list(found.doubtful.items()) == [
        (23, ["Unsure of BMW"]),
        (21, ["Unsure of HP"]),
        (0, ["Low caption score (-7.10)"]),
    ]
    assert review(rows[:19]).low_score is None


def test_a_confidence_orders_the_review_and_replaces_the_score():
    rows = [Result("a", "A", -2, confidence=0.9)] * 20 + [Result("b", "B", -99, confidence=0.9)]
    rows += [Result("c", "C", -2, review=["Unsure"], confidence=one) for one in (0.4, 0.1)]
    assert list(review(rows).doubtful) == [22, 21]


@pytest.mark.parametrize("row", [Result("a.jpg", "A dog."), Result("a.jpg"), ROWS[4]])
def test_only_what_the_results_hold(tmp_path, row):
    text = text_of(report(tmp_path, [row]))
    assert not re.search("Ratings|Share of photos|Who does what|Overview", text)
    assert ("To review" in text) == bool(row.error)


@needs_model
def test_who_does_what_and_what_a_brand_is_on_and_with(tmp_path):
    captions = [
        "A man holds a Pepsi can on a beach.",
        "A man sitting, with Pepsi branding.",
        "A Pepsi logo on a truck near a beach.",
    ]
    rows = [branded("a", "Pepsi", caption=one) for one in [*captions * 2, "A dog eats Pepsi ice."]]
    rows += [branded("a", "Pepsi", caption="A cat licks a Pepsi cup.", review=["Unsure"])] * 3
    text = text_of(report(tmp_path, [*rows, branded("b", "HP")]))
    assert "Photos man hold can 2 man sit – 2 In 7 usable captions." in text
    assert "Seen on can 2 , man 2 , truck 2 Seen with beach 4 , man 2" in text
    assert "Too little to say: no action recurs in 1 usable caption." in text
    ann = Result("f", "Ann Lee rides a bike.", names=[Name("Ann Lee", "PERSON", "entity")])
    assert "Ann Lee ride bike 2" in text_of(report(tmp_path, [ann] * 2))


@needs_model
def test_many_captions_are_sampled(tmp_path, monkeypatch):
    monkeypatch.setattr(actions, "MOST_CAPTIONS", 4)
    rows = [branded("a", "HP", caption=f"A man holds {n} cans.") for n in range(2, 11)]
    assert "man hold can 4 In a random sample of 4 of its 9" in text_of(report(tmp_path, rows))


def test_doubtful_photos_get_their_thumbnails_first(tmp_path):
    photo(tmp_path / "a.jpg")
    rows = [branded("a.jpg", "HP")] * 10 + [Result("a.jpg", "A", review=["Unsure"])] * 4
    pictures = data_of(report(tmp_path, rows, thumbnails=5))["pictures"]
    assert list(pictures) == ["0", "10", "11", "12", "13"]


def test_without_spacys_model_the_rest_works(tmp_path, monkeypatch):
    monkeypatch.undo()
    hide_model(monkeypatch)
    text = text_of(report(tmp_path, [branded("a.jpg", "Unparsed")]))
    assert "python -m spacy download" in text and "Unparsed 1 0 100.0%" in text


def test_thumbnails_are_few_small_upright_and_bare(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo(tmp_path / "big.jpg", (1600, 800), exif=exif)
    (tmp_path / "broken.jpg").write_text("no image")
    images = ["missing.jpg", "broken.jpg", *["big.jpg"] * 9]
    page = report(tmp_path, [Result(image, "A") for image in images], thumbnails=6)
    found = re.findall(r"data:image/jpeg;base64,([^\"]+)", page.read_text("utf-8"))
    small = Image.open(io.BytesIO(base64.b64decode(found[0])))
    assert (len(found), small.size, dict(small.getexif())) == (6, (160, 320), {})


def test_where_photos_are_looked_for(tmp_path, monkeypatch):
    for path in ("here/a.jpg", "results/b.jpg", "moved/2023/c.jpg", "moved/c.jpg"):
        photo(tmp_path / path)
    monkeypatch.chdir(tmp_path / "here")
    paths = ["a.jpg", "b.jpg", r"C:\Users\ann\2023\c.jpg", r"C:\Users\ann\2024\c.jpg"]
    photos = Photos(tmp_path / "results/r.csv", paths, tmp_path / "moved")
    assert [bool(photos.thumbnail(path, 8)) for path in paths] == [True, True, True, False]
    assert photos.name(paths[2]) == r"2023\c.jpg"
    with pytest.raises(TfcapError, match="not a folder"):
        Photos(tmp_path, paths, tmp_path / "absent")


def test_no_machine_paths_and_no_network(tmp_path):
    locked = "/home/ann/secret/june/b.jpg"
    rows = [
        Result("/home/ann/secret/a.jpg", "A"),
        Result(locked, error=f"Permission denied: '{locked}'"),
        Result("/mnt/secret/\udcff.jpg", "A"),
    ]
    source = (page := report(tmp_path, rows)).read_text("utf-8")
    assert [row["image"] for row in data_of(page)["rows"]] == ["a.jpg", "june/b.jpg", "\udcff.jpg"]
    assert not re.search(f"secret|https?:|{re.escape(str(tmp_path))}", source)
    assert "default-src &#39;none&#39;" in source and "unsafe" not in source


@pytest.mark.parametrize(
    "paths",
    [
        ("/home/ann/secret/a.jpg", "/home/bob/secret/b.jpg"),
        ("/home/ann/a.jpg", "/home/bob/b.jpg"),
        ("/home/ann/secret/client/a.jpg", "/home/ann/other/june/b.jpg"),
        (r"C:\Users\ann\a.jpg", r"C:\Users\bob\b.jpg"),
        ("/mnt/c/Users/ann/a.jpg", "/mnt/c/Users/bob/b.jpg"),
    ],
)
def test_photos_from_two_roots_show_no_folders(tmp_path, paths):
    assert list(map(Photos(tmp_path, paths).name, paths)) == ["a.jpg", "b.jpg"]


def test_an_edited_page_needs_overwrite(tmp_path):
    page = report(tmp_path, ROWS)
    page.write_bytes(edited := page.read_bytes().replace(b"</h1>", b" of June</h1>"))
    with pytest.raises(TfcapError, match="has been edited"):
        report(tmp_path, ROWS)
    assert page.read_bytes() == edited
    assert "June" not in text_of(report(tmp_path, ROWS, overwrite=True))


def test_replaces_only_its_own_pages(tmp_path):
    report(tmp_path, ROWS)
    assert "June" in text_of(report(tmp_path, ROWS, title="June"))
    results, mine = tmp_path / "results.jsonl", tmp_path / "mine.html"
    mine.write_text("<!doctype html>")
    (tmp_path / "link.html").symlink_to(results)
    for output in (mine, results, tmp_path / "link.html"):
        before = output.read_bytes()
        with pytest.raises(TfcapError, match=r"your own work|is an input|must end in \.html"):
            write_report(results, output)
        assert output.read_bytes() == before


def test_command_needs_no_tensorflow(tmp_path):
    save(tmp_path / "r.csv", [Result("a.jpg")])
    done = python(
        "-X", "importtime", "-m", "tfcap", "report", "r.csv", "--output=r.html", cwd=tmp_path
    )
    assert done.returncode == 0 and (tmp_path / "r.html").exists()
    assert "tensorflow" not in done.stderr and "with --images" in done.stderr
    done = run("report", "r.csv", "--output=r.html", "--sample=3", cwd=tmp_path)
    assert done.returncode == 2 and "--sample does not apply" in done.stderr
