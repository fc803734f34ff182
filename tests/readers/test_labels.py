import json
import pickle
import zlib
from pathlib import Path

import pytest

from tfcap.errors import TfcapError
from tfcap.readers.annotations import read_annotations
from tfcap.readers.labels import read_labels
from tfcap.schema.example import Entity, Example


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def reply(*labels, **fields):
    return {"labelAnnotations": [{"description": one, "score": 0.5} for one in labels]} | fields


def graph(*results):
    elements = [
        {"result": {"@id": f"kg:{id_}", "name": name, "@type": types}, "resultScore": score}
        for id_, name, types, score in results
    ]
    return {"@type": "ItemList", "itemListElement": elements}


def objects(labels, *images):
    examples = [Example(str(image), Path(image), objects=("own",)) for image in images]
    return ["; ".join(example.objects) for example in labels.apply(examples)]


def test_labels_replace_only_objects_and_entities(tmp_path, caplog):
    table = write(
        tmp_path / "labels.csv",
        "image,objects,entities,error\na.jpg,cup; hand,person:Zoë,\nb.jpg,,,cannot read b.jpg\n"
        "c.jpg,,,\n",
    )
    own = {"captions": ("A cup.",), "brand": "Acme", "objects": ("own",)}
    examples = [Example(name, tmp_path / f"{name}.jpg", **own) for name in "abc"]
    text = Example("text-1", **own)
    a, b, c, alone = read_labels([table]).apply([*examples, text])
    assert (a.objects, a.entities) == (("cup", "hand"), (Entity("PERSON", "Zoë"),))
    assert (a.id, a.captions, a.brand) == ("a", ("A cup.",), "Acme")
    assert (b, c.objects, alone) == (examples[1], (), text)
    (line,) = caplog.messages
    assert "2 of 3" in line and "b.jpg" in line


@pytest.mark.parametrize("column", ["error", "alt_text"])
def test_any_table_may_have_these_columns(tmp_path, column):
    for header, cell in (("caption", "A dog"), ("image", "a.jpg")):
        table = write(tmp_path / "t.csv", f"{header},{column}\n{cell},see dog.jpg\n")
        assert len(read_annotations(table).examples) == 1


def test_a_shared_name_gives_no_photo_anothers_labels(tmp_path):
    rows = "2023/a.jpg,old\n2024/a.jpg,new\nb.jpg,bee\nc.jpg,sea\n"
    labels = read_labels([write(tmp_path / "labels.csv", f"image,objects\n{rows}")])
    photos = ["/p/2024/a.jpg", "/p/2025/a.jpg", "/p/x/b.jpg", "/p/y/b.jpg", "/p/c.jpg", "/p/c.png"]
    assert objects(labels, *photos) == ["new", "own", "own", "own", "sea", "own"]
    assert objects(labels, tmp_path / "b.jpg", "/p/b.jpg") == ["bee", "own"]
    assert labels.of(Path("/p/x/b.jpg")).objects == ("bee",)
    assert labels.among(map(Path, photos)).of(Path("/p/x/b.jpg")) is None


def test_an_entry_whose_own_photo_exists_goes_only_to_copies(tmp_path):
    labels = read_labels([write(tmp_path / "old/labels.csv", "image,objects\na.jpg,cup\n")])
    write(tmp_path / "old/a.jpg", "pixels")
    assert labels.of(write(tmp_path / "copy/a.jpg", "pixels")).objects == ("cup",)
    assert labels.of(write(tmp_path / "new/a.jpg", "others")) is None


def people(folder, *paths):
    rows = "".join(f"{path},PERSON:P{number}\n" for number, path in enumerate(paths))
    return read_labels([write(folder / "labels.csv", f"image,entities\n{rows}")])


@pytest.mark.parametrize(
    ("listed", "photo", "same"),
    [
        (r"C:\Photos\june\a.jpg", "july/a.jpg", False),
        ("paris/a.jpg", "rome/a.jpg", False),
        ("/old/2023/trip/a.jpg", "2024/trip/a.jpg", False),
        ("june/raw/a.jpg", "july/raw/a.jpg", False),
        ("paris/DCIM/100CANON/a.jpg", "rome/DCIM/100CANON/a.jpg", False),
        (r"E:\DCIM\100CANON\a.jpg", "rome/100CANON/a.jpg", True),
        (r"C:\Photos\June\a.jpg", "backup/june/a.jpg", True),
        ("photos/20240612/a.jpg", "archive/20240612/a.jpg", True),
        ("a.jpg", "july/a.jpg", True),
        ("case/a.jpg", "case/A.JPG", True),
    ],
)
def test_folders_must_not_contradict_each_other(tmp_path, listed, photo, same):
    assert bool(people(tmp_path, listed).of(write(tmp_path / photo, "pixels"))) == same


@pytest.mark.parametrize(
    ("uri", "same"),
    [("gs://bucket/a.jpg", True), ("https://x/up/a.jpg", True), ("gs://bucket/june/a.jpg", False)],
)
def test_the_folders_in_a_uri(tmp_path, uri, same):
    labels = read_labels([write(tmp_path / "r.json", reply("Cup", context={"uri": uri}))])
    assert bool(labels.of(Path("july/a.jpg"))) == same


def test_a_namesake_in_a_moved_folder_keeps_its_entry(tmp_path, caplog):
    labels = people(tmp_path, "/old/paris/raw/a.jpg", "b.jpg")
    paris, rome, other = (
        write(tmp_path / name, name) for name in ("paris/raw/a.jpg", "rome/raw/a.jpg", "b.jpg")
    )
    assert labels.of(paris) and not labels.among([rome, other]).of(rome)
    assert "/old/paris/raw/a.jpg is not taken for" in caplog.text


def test_letter_case_decides_between_namesakes(tmp_path):
    photos = [Path(name) for name in ("a.jpg", "a.JPG", "b.JPG", "b.Jpg", "c.jpg", "c.JPG")]
    labels = people(tmp_path, "a.jpg", "a.JPG", "b.jpg", "c.JPG").among(photos)
    names = [(found := labels.of(photo)) and found.entities[0].name for photo in photos]
    assert names == ["P0", "P1", None, None, None, "P3"]


@pytest.mark.parametrize("start", ["", "C:/Photos/", "bare"])
def test_only_names_whose_photo_is_nowhere_are_unreached(tmp_path, start):
    names = ["june/a.jpg", "june/b.jpg", "july/c.jpg"]
    photo, *_ = [write(tmp_path / name.replace(".jpg", ".JPG"), name) for name in names]
    paths = [Path(one).name if start == "bare" else start + one for one in [*names, "june/z.jpg"]]
    assert not people(tmp_path, *paths[:3]).among([photo]).unreached()
    assert (
        f"no photo: P3 ({Path(paths[3])})." in people(tmp_path, *paths).among([photo]).unreached()
    )


def test_a_name_that_two_photos_could_have_is_unreached(tmp_path):
    photos = [write(tmp_path / name, name) for name in ("x/a.jpg", "y/a.jpg", "x/b.jpg")]
    assert "P0 (a.jpg)" in people(tmp_path, "a.jpg", "b.jpg").among(photos).unreached()


def test_a_part_of_a_long_table_can_be_sent(tmp_path):
    photos = [Path(f"{number}.jpg") for number in range(2000)]
    sent = pickle.dumps(people(tmp_path, *photos).among(photos).only(photos[7:9]))
    assert len(sent) < 2000 and pickle.loads(sent).of(photos[8]).entities[0].name == "P8"


def test_no_match_names_both_sides(tmp_path):
    labels = read_labels([write(tmp_path / "labels.csv", "image,objects\na.jpg,cup\n")])
    with pytest.raises(TfcapError, match=r"a\.jpg.*z\.jpg"):
        objects(labels, "z.jpg")


def test_a_reply_is_ranked_and_typed(tmp_path):
    def web(name, id_, score):
        return {"entityId": id_, "score": score} | ({"description": name} if name else {})

    entities = [
        web("Leeds Owls", "/m/owls", 1.4),
        web("ACME", "/m/acme", 0.2),
        web("Guitar", "/g/other", 0.99),
        web("", "/t/blank", 0.9),
        web("Ada Quill", "/g/unlisted", 0.6),
        web("Mount Foo", "/g/foo", 0.5),
        web("Birthday", "/m/day", 0.45),
        web("Photo shoot", "/m/shoot", 0.4),
        web("記念", "/g/kinen", 0.3),
    ]
    document = {
        "labelAnnotations": [{"description": "Guitar", "mid": "/m/guitar", "score": 0.7}],
        "localizedObjectAnnotations": [{"name": "Hat", "score": s} for s in (0.8, 0.1)],
        "logoAnnotations": [{"description": "Acme", "mid": "/m/acme", "score": 0.7}],
        "landmarkAnnotations": [{"description": "Old Bridge", "score": 0.8}],
        "webDetection": {"webEntities": entities},
    }
    types = graph(
        ("/m/owls", "Owls", ["SportsTeam", "Thing", "SportsOrganization", "Organization"], 1),
        ("/m/ada", "ada quill", ["Thing", "Person"], 90),
        ("/m/film", "Ada Quill", ["Thing", "Movie"], 10),
        ("/m/song", "Guitar", ["Thing", "MusicRecording"], 5),
        ("/m/day", "Birthday", ["Thing"], 1),
    )
    paths = [write(tmp_path / "a.json", document), write(tmp_path / "types.json", types)]
    found = read_labels(paths).of(Path("photos/a.jpg"))
    assert found.objects == ("guitar", "hat", "birthday", "photo shoot")
    assert [f"{one.type}:{one.name}" for one in found.entities] == [
        "SPORTS_TEAM:Leeds Owls",
        "PLACE:Old Bridge",
        "BRAND:Acme",
        "PERSON:Ada Quill",
        "NAME:Mount Foo",
        "NAME:記念",
    ]


def test_a_folder_of_replies_as_clients_save_them(tmp_path, caplog):
    snake = {"label_annotations": [{"description": "Bee"}], "web_detection": None, "error": None}
    batch = [
        reply("Eel", context={"uri": "gs://bucket/x/e #1.jpg"}),
        reply("Fox", context={"imageUri": "https://example.com/f%20g.jpg?w=9"}),
        {"error": {"code": 3, "message": "Bad image data."}},
    ]
    documents = {
        "a.jpg": {"responses": [reply("Ant")]},
        "b": [snake],
        "c": {},
        "d": {"error": {"code": 7, "message": "Denied."}},
        "h": reply("Hen", error={"code": 13, "message": "One feature failed."}),
        "twin": reply("Twin"),
        "output-1-to-3": {"responses": batch},
    }
    for name, document in documents.items():
        write(tmp_path / f"{name}.json", document)
    names = ["a", "b", "c", "d", "e #1", "f g", "h", "twin"]
    found = objects(read_labels([tmp_path]), *(f"{name}.jpg" for name in names), "twin.png")
    assert found == ["ant", "bee", "", "own", "eel", "fox", "hen", "own", "own"]
    assert "errors: 2" in caplog.text and "Denied." in caplog.text


def test_sources_of_different_kinds_are_joined(tmp_path):
    paths = [write(tmp_path / "a.json", reply("Cup", "Hand"))]
    paths.append(write(tmp_path / "t.jsonl", {"image": "a.jpg", "objects": ["hand", "tea"]}))
    assert objects(read_labels(paths), "a.jpg") == ["hand; tea; cup"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", {"responses": [reply("A"), reply("B")]}, "reply 1 of 2.*which photo"),
        ("a.json", {"labelAnnotations": [{"score": "high"}]}, r"labelAnnotations\[0\].score"),
        ("a.json", {"images": []}, "neither a reply"),
        ("a.json", graph(), "only add types"),
        ("a.csv", "image,caption\na.jpg,A dog\n", "no table of labels"),
        ("a.tsv", "a dog\thttp://x/a.jpg\n", "no labels"),
        ("a.tsv", "a dog\thttp://x/a.jpg\tdog\t/m/1\t0.9\na cat\n", "line 2"),
        ("a.tsv", "a dog\thttp://x/a.jpg\tdog\t0.9\t/m/1\n", "line 1.*not numbers"),
    ],
)
def test_mistakes_name_the_file(tmp_path, name, content, message):
    with pytest.raises(TfcapError, match=f"{name}.*{message}"):
        read_labels([write(tmp_path / name, content)])


URLS = ["http://x/2.jpg?w=1", "https://y/gone.jpg", "http://z/b%20c.jpg"]
IMAGE_LABELS = (
    f'a " dog\t{URLS[0]}\tgrass,dog\t/m/1,/m/2\t0.5,0.9\n'
    f"nothing\t{URLS[1]}\t\t\t\n"
    f"a cat\t{URLS[2]}\tcat\t/m/3\t0.8\n"
)
SUMS = [zlib.crc32(url.encode()) for url in URLS]


@pytest.mark.parametrize("header", ["", "caption\turl\tlabels\tMIDs\tscores\n"])
@pytest.mark.parametrize(
    "names",
    [
        ("2.jpg", "b c.jpg"),
        ("00000/000000000.jpg", "00000/000000002.jpg"),
        (f"{SUMS[0]}", f"{SUMS[2]}"),
        (f"0_{SUMS[0]}", f"2_{SUMS[2]}"),
    ],
)
def test_conceptual_captions_finds_downloads(tmp_path, names, header):
    path = write(tmp_path / "labels.tsv", header + IMAGE_LABELS)
    dog, cat = (write(tmp_path / "images" / name, name) for name in names)
    assert read_annotations(path).examples == [
        Example("0", dog, captions=('a " dog',), objects=("dog", "grass")),
        Example("1", captions=("nothing",)),
        Example("2", cat, captions=("a cat",), objects=("cat",)),
    ]
    assert objects(read_labels([path]), cat, dog) == ["cat", "dog; grass"]


def test_conceptual_captions_saved_again_with_quotes(tmp_path):
    path = write(tmp_path / "t.tsv", '"a ""b"""\t"http://x/a.jpg"\t"c,d"\t""\t"0.1,0.2"\t"extra"\n')
    assert read_annotations(path).examples == [
        Example("0", captions=('a "b"',), objects=("d", "c"))
    ]


@pytest.mark.parametrize("names", [("1.png", "2.png", "3.png"), ("1.png",), ("001.png", "002.png")])
def test_downloads_that_may_be_numbered_from_one_are_refused(tmp_path, names):
    labels = read_labels([write(tmp_path / "labels.tsv", IMAGE_LABELS)])
    with pytest.raises(TfcapError, match=r"numbered from 1.*0\.txt"):
        objects(labels, *(tmp_path / name for name in names))


@pytest.mark.parametrize(
    ("photo", "proof"),
    [("2.png", "0.txt"), ("2.png", "0.png"), ("00000/000000002.png", "unrelated.txt")],
)
def test_downloads_that_show_that_they_count_from_zero(tmp_path, photo, proof):
    labels = read_labels([write(tmp_path / "labels.tsv", IMAGE_LABELS)])
    (tmp_path / proof).touch()
    assert objects(labels, tmp_path / photo) == ["cat"]


def test_downloads_from_another_file_are_refused(tmp_path):
    labels = read_labels([write(tmp_path / "labels.tsv", IMAGE_LABELS)])
    write(tmp_path / "2.json", {"url": URLS[2]})
    assert objects(labels, tmp_path / "2.png") == ["cat"]
    write(tmp_path / "2.json", {"url": URLS[1]})
    with pytest.raises(TfcapError, match=r"2\.png was downloaded from https://y/gone"):
        objects(labels, tmp_path / "2.png")
