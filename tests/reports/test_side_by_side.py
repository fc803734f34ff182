import json

import pytest

from tests.report_support import data_of, photo, save, text_of, two_systems
from tests.support import run
from tfcap.errors import TfcapError
from tfcap.reports.preferences import write_preferences
from tfcap.reports.side_by_side import write_rating_page
from tfcap.schema.results import Name, Result


def page_data(systems, **options):
    page = systems[0].with_name("rate.html")
    write_rating_page(*systems, page, **options)
    return data_of(page)


def rate(path, data, gains):
    """Saves a rater's file, from votes for our caption by the number in it."""
    ratings = []
    for item in data["items"]:
        kind, number = item["left"].split()
        if votes := gains.get(int(number)):
            votes = {name: -vote if kind == "Named" else vote for name, vote in votes.items()}
            ratings.append({"photo": item["photo"], "left": item["left"], "votes": votes})
    saved = {"format": data["format"], "study": data["study"], "rater": path.stem}
    path.write_text(json.dumps(saved | {"ratings": ratings}))
    return path


def test_the_page_cannot_tell_which_system_is_which(tmp_path):
    ours, baseline = two_systems(tmp_path, 40)
    write_rating_page(ours, baseline, tmp_path / "a.html")
    write_rating_page(baseline, ours, tmp_path / "b.html")
    source = (tmp_path / "a.html").read_text("utf-8")
    assert source == (tmp_path / "b.html").read_text("utf-8")
    assert not any(word in source for word in ("newer.", "older.", "0.jpg", '"brands"'))
    items = data_of(tmp_path / "a.html")["items"]
    assert all(item["left"].split()[1] == item["right"].split()[1] for item in items)
    assert 10 <= sum(item["left"].startswith("Named") for item in items) <= 30


def test_seed_and_sample(tmp_path):
    systems = two_systems(tmp_path, 12)
    (tmp_path / "3.jpg").unlink()
    first, again, other = (page_data(systems, sample=5, seed=seed) for seed in (1, 1, 2))
    assert first == again and first["items"] != other["items"]
    assert (len(first["items"]), len(page_data(systems)["items"])) == (5, 11)


def test_entities_are_both_rows_names_or_the_labels(tmp_path):
    photo(tmp_path / "a.jpg")
    ann, bo = Name("Ann", "PERSON", "entity"), Name("Bo", "PLACE", "labels")
    ours = [Result(str(tmp_path / "a.jpg"), "One", names=[bo, ann]), Result("b.jpg", "One")]
    baseline = [Result("a.jpg", "Two", names=[ann]), Result("b.jpg", error="empty")]
    systems = save(tmp_path / "o.csv", ours), save(tmp_path / "b.csv", baseline)
    (item,) = page_data(systems)["items"]
    assert item["names"] == [["Ann", "PERSON"], ["Bo", "PLACE"]]
    (labels := tmp_path / "labels.csv").write_text("image,entities\na.jpg,EVENT:Expo")
    assert page_data(systems, labels=[labels])["items"][0]["names"] == [["Expo", "EVENT"]]


@pytest.mark.parametrize(
    ("baseline", "message"),
    [
        ([Result("b.jpg", "Two")], "No photo has a caption in both"),
        ([Result("a.jpg", "One")], "the same captions"),
        ([Result("a.jpg", "Two"), Result("./a.jpg", "Two")], "repeats"),
        ([Result("a.jpg", "Two")], "Raters need the photos"),
    ],
)
def test_results_that_cannot_be_rated(tmp_path, baseline, message):
    ours = save(tmp_path / "o.csv", [Result("a.jpg", "One")])
    with pytest.raises(TfcapError, match=message):
        page_data((ours, save(tmp_path / "b.csv", baseline)))


def test_results_for_other_folders_are_not_paired(tmp_path):
    ours = save(tmp_path / "o.csv", [Result("june/a.jpg", "One")])
    with pytest.raises(TfcapError, match="No photo has a caption in both"):
        page_data((ours, save(tmp_path / "b.csv", [Result("july/a.jpg", "Two")])))


def test_table_by_hand(tmp_path):
    systems = two_systems(tmp_path, 3)
    first = {0: {"informativeness": 2, "fluency": -1}, 1: {"informativeness": -1}}
    rate(tmp_path / "ann.json", page_data(systems), first)
    rate(tmp_path / "bo.json", page_data(systems, seed=5), {0: {"informativeness": 1}})
    flags = ["--ratings", "ann.json", "bo.json", "--output=t.html"]
    done = run("report", *systems, *flags, cwd=tmp_path)
    # The photos' means are (1 + 0.5) / 2 and -0.5.
    printed = " ".join(done.stdout.split())
    assert "newer.jsonl against older.csv, by 2 raters" in printed
    assert "informativeness +12.50% too few photos 2 3 fluency -50.00%" in printed
    text = text_of(tmp_path / "t.html")
    assert "Informativeness +12.50%" in text and "Informativeness 0 1 0 1 1" in text
    turned = write_preferences(*systems[::-1], [tmp_path / "ann.json"], tmp_path / "t.html")
    assert turned.dimensions["informativeness"].mean == -0.25


def test_the_interval_is_by_photo_and_not_by_vote(tmp_path):
    data = page_data(systems := two_systems(tmp_path, 100))
    gains = {number: {"correctness": 2 * (number % 2)} for number in range(100)}
    files = [rate(tmp_path / f"{rater}.json", data, gains) for rater in "abc"]
    found = write_preferences(*systems, files, tmp_path / "t.html").dimensions["correctness"]
    # 0.5 ± 1.96 * 0.5 / sqrt(100), however many raters agree.
    assert found.mean == 0.5 and found.interval == pytest.approx((0.402, 0.598), abs=0.015)


def test_of_one_raters_two_saves_the_later_counts(tmp_path):
    data = page_data(systems := two_systems(tmp_path, 2))
    files = []
    for saved, gains in ((20, {0: {"fluency": 2}}), (10, {n: {"fluency": -1} for n in (0, 1)})):
        own = json.loads(rate(tmp_path / "ann.json", data, gains).read_text())
        files.append(tmp_path / f"{saved}.json")
        files[-1].write_text(json.dumps(own | {"saved": saved}))
    table = write_preferences(*systems, files, tmp_path / "t.html")
    assert (table.raters, table.dimensions["fluency"].votes) == (1, [0, 1, 0, 0, 1])


def test_ratings_that_are_refused(tmp_path):
    data = page_data(systems := two_systems(tmp_path, 2))
    good = rate(tmp_path / "good.json", data, {0: {"fluency": 1}})

    def refused(message, *files):
        with pytest.raises(TfcapError, match=message):
            write_preferences(*systems, files, tmp_path / "t.html")
        assert not (tmp_path / "t.html").exists()

    refused("no votes", rate(tmp_path / "a.json", data, {}))
    refused("holds no saved ratings", rate(tmp_path / "a.json", data, {0: {"fluency": 3}}))
    refused("is no .json file", systems[0])
    (tmp_path / "a.json").write_text(good.read_text().replace(' 0"', ' 9"'))
    refused("rating 1: its photo or caption", tmp_path / "a.json")
    save(systems[1], [Result("0.jpg", "Plain 0"), Result("1.jpg", "Another caption")])
    refused("good.json rates other results", good)
