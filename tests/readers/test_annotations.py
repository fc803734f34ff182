"""Every annotation format gives the right examples, and mistakes are named."""

import json

import pytest

from tfcap.errors import TfcapError
from tfcap.readers.annotations import read_annotations
from tfcap.schema.example import Entity, Example, Triple


def saved(folder, content, name="table.csv"):
    text = content if isinstance(content, str) else json.dumps(content)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def examples(folder, content, name="table.csv", images=None):
    return read_annotations(saved(folder, content, name), images).examples


def test_rows_of_one_image_merge(tmp_path):
    table = (
        "image,caption,split,brand,objects,entities,Rating Fun,subject,predicate,object,location\n"
        "p/a.jpg,A can,Validation,Red Bull,can; table,BRAND:Red Bull,3.0,,,,Oslo\n"
        "b.jpg,,train,None,,,NA,,,,\n"
        ",A lone caption,,,,,,,,,\n"
        ".\\p\\a.jpg,A man holds a can,dev,red\u00a0bull,man; can,film: Alien: Covenant,0,"
        "man,hold,can,\n"
        "./p/a.jpg,,,,,,3,,,,\n"
    )
    assert examples(tmp_path, table) == [
        Example(
            id="a.jpg",
            image=tmp_path / "p/a.jpg",
            split="val",
            captions=("A can", "A man holds a can"),
            triples=(None, Triple("man", "hold", "can")),
            brand="Red Bull",
            objects=("can", "table", "man"),
            entities=(Entity("BRAND", "Red Bull"), Entity("FILM", "Alien: Covenant")),
            votes={"fun": (3, 0, 3)},
        ),
        Example(id="b.jpg", image=tmp_path / "b.jpg", split="train", brand="none"),
        Example(id="text-1", captions=("A lone caption",)),
    ]


def test_json_lines_may_hold_lists(tmp_path):
    row = {
        "image": "a.jpg",
        "objects": ["salt; pepper", "table"],
        "entities": ["PLACE:Oslo", {"type": "PERSON", "name": "Ada"}],
        "rating_fun": 0,
    }
    (example,) = examples(tmp_path, row, "table.jsonl")
    assert example.objects == ("salt; pepper", "table")
    assert example.entities == (Entity("PLACE", "Oslo"), Entity("PERSON", "Ada"))
    assert example.votes == {"fun": (0,)}


def test_only_clashing_file_names_become_paths(tmp_path):
    root = tmp_path / "photos"
    table = f"image\nx/a.jpg\ny/a.jpg\ny/é.jpg\n{root}/x/a.jpg\nx/../y/e\u0301.jpg\n"
    assert [(e.id, e.image) for e in examples(tmp_path, table, images=root)] == [
        ("x/a.jpg", root / "x/a.jpg"),
        ("y/a.jpg", root / "y/a.jpg"),
        ("é.jpg", root / "y/é.jpg"),
    ]


def test_votes_as_programs_write_them(tmp_path):
    (example,) = examples(tmp_path, "image;rating_fun\na;3\na;4.0\na;5,0\na;6.0e+00\na;-1\n")
    assert example.votes == {"fun": (3, 4, 5, 6, -1)}


def test_results_serve_as_references(tmp_path):
    table = "image,caption,score,names,brand,brands,ratings,error\na.jpg,A can,-1.5,,Pepsi,,,\n"
    assert [(e.captions, e.brand) for e in examples(tmp_path, table)] == [(("A can",), "Pepsi")]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("image,split\na,trian", "row 2: unknown split 'trian'. Did you mean 'train'"),
        ("image,split\na,train\n./a,test", "row 3: ./a is in 'test' here but in 'train' on row 2"),
        ("image,split\na,train\nb,", "row 3: 'split' is empty for b"),
        ("image,rating_fun\na,3.5", "row 2: the vote '3.5' is not an integer"),
        ("image,rating_fun\na,1.000", "row 2: the vote '1.000'"),
        ("image,rating_fun\na,inf", "row 2: the vote 'inf'"),
        ("image,brand\na,Nike\na,none", "row 3: a has two brands: 'none' here and 'Nike' on row 2"),
        ("image,brand\na,Nike; Puma", "row 2: a has two brands"),
        ("image,entities\na,Ada", "row 2: the entity 'Ada' needs a type"),
        ("image,entities\na,PERSON:", "row 2: the entity 'PERSON:' needs"),
        ('image,entities\na,"PERSON:Ada, PLACE:Oslo"', "row 2.*Put semicolons"),
        ("image,objects\na,['dog]", "row 2.*no JSON list"),
        ("image,caption,brand\n,,Nike", "row 2: 'brand' is filled in, but 'image' is empty"),
        ("image,caption,rating_fun\n,A dog,3", "row 2: 'rating_fun' is filled in"),
        ("image,caption,subject,predicate,object\na,,dog,,", "row 2.*triple but no caption"),
        ("image,caption\n", "holds no images and no captions"),
        ("brand\nNike", "neither an 'image' nor a 'caption'"),
        ("image,caption,object\na,A dog,dog", "Labels belong in 'objects'"),
        ("image,text\na,A dog", "these columns are not read: text"),
        ("image,caption,caption_2\na,A,B", "'caption_2' is not read"),
        ("imgae,caption\na,A dog", "'imgae' but no 'image'"),
        ("File Name,caption\na,A dog", "'file_name' but no 'image'"),
        ("bild,caption\na.JPG,A dog", "'bild' but no 'image'"),
        ("image,captions,brand\na,A dog,Nike", "'captions' but no 'caption'"),
        ("image,caption,spilt\na,A dog,test", "'spilt' but no 'split'"),
        ("image,caption,ratings_fun\na,A dog,1", "'ratings_fun' but no 'rating_fun'"),
        ("image,caption,rating\na,A dog,1", "'rating' but no 'rating_NAME'"),
    ],
)
def test_table_mistakes(tmp_path, table, message):
    with pytest.raises(TfcapError, match=rf"table\.csv.*{message}"):
        examples(tmp_path, table)


COCO = {
    "images": [{"id": 9, "file_name": "nine.jpg"}, {"id": 2, "file_name": "two.jpg"}],
    "annotations": [
        {"image_id": "9", "caption": "A dog \n"},
        {"image_id": 9, "caption": ""},
        {"image_id": 9.0, "caption": "A pup"},
    ],
}


def test_coco(tmp_path):
    assert examples(tmp_path, COCO, "coco.json") == [
        Example("9", tmp_path / "nine.jpg", captions=("A dog", "A pup")),
        Example("2", tmp_path / "two.jpg"),
    ]


def test_usual_folder_serves_published_formats_unless_another_is_given(tmp_path):
    (tmp_path / "images").mkdir()
    assert examples(tmp_path, COCO, "c.json")[0].image == tmp_path / "images/nine.jpg"
    assert examples(tmp_path, COCO, "c.json", tmp_path / "x")[0].image == tmp_path / "x/nine.jpg"
    assert examples(tmp_path, "image\na.jpg")[0].image == tmp_path / "a.jpg"


def test_karpathy(tmp_path):
    sentences = [{"raw": "A Dog.", "tokens": ["a", "dog"]}]
    common = {"sentences": sentences, "imgid": 0}
    images = [
        {"filepath": "val2014", "filename": "a.jpg", "cocoid": 7, "split": "restval", **common},
        {"filename": "b.jpg", "split": "test", **common},
    ]
    assert examples(tmp_path, {"images": images, "dataset": "coco"}, "k.json") == [
        Example("7", tmp_path / "val2014/a.jpg", "train", ("A Dog.",)),
        Example("b.jpg", tmp_path / "b.jpg", "test", ("A Dog.",)),
    ]


def test_captions_by_id(tmp_path):
    assert examples(tmp_path, {"007": ["a dog", "a pup"], "8": "a cat"}, "r.json") == [
        Example("007", captions=("a dog", "a pup")),
        Example("8", captions=("a cat",)),
    ]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('{"images": [', "line 1, column 13: malformed JSON"),
        ({**COCO, "images": COCO["images"][1:]}, "not under 'images': 9"),
        ({**COCO, "images": COCO["images"] * 2}, "repeats these ids: 9, 2"),
        ({"annotations": [{"image_id": 1, "bbox": []}]}, r"`caption` - at `\$.annotations\[0\]"),
        ({"images": [{"filename": "a", "split": "x", "sentences": []}]}, "image a: unknown split"),
        ({"info": {"year": 2014}}, "'info' holds"),
    ],
)
def test_json_mistakes(tmp_path, document, message):
    with pytest.raises(TfcapError, match=rf"data\.json.*{message}"):
        examples(tmp_path, document, "data.json")


TOKENS = 'a.jpg#0\tA dog .\na.jpg#1\t" Woof " .\nb.jpg#0\tA cat .\nc.jpg.1#0\tA train .\n'


def test_flickr8k_without_lists(tmp_path):
    found = examples(tmp_path, TOKENS, "Flickr8k.token.txt")
    assert [(e.id, e.split) for e in found] == [("a.jpg", None), ("b.jpg", None), ("c.jpg.1", None)]


def test_flickr8k_with_lists(tmp_path):
    folder = tmp_path / "Flicker8k_Dataset"
    folder.mkdir()
    saved(tmp_path, "b.jpg\n", "Flickr_8k.trainImages.txt")
    saved(tmp_path, "a.jpg\r\n", "Flickr_8k.devImages.txt")
    annotations = read_annotations(saved(tmp_path, TOKENS, "Flickr8k.token.txt"))
    assert annotations.examples == [
        Example("a.jpg", folder / "a.jpg", "val", ("A dog .", '" Woof " .')),
        Example("b.jpg", folder / "b.jpg", "train", ("A cat .",)),
    ]
    assert annotations.left_out == {"in no split list": ["c.jpg.1"]}


@pytest.mark.parametrize(
    ("tokens", "test_list", "message"),
    [
        (TOKENS + "A stray line\n", "", r"token\.txt, line 5.*no caption line"),
        (TOKENS, "a.jpg\nz.jpg", r"testImages\.txt, line 2: z\.jpg is not in"),
        (TOKENS, "b.jpg", r"line 1: b\.jpg is also in Flickr_8k\.trainImages"),
    ],
)
def test_flickr8k_mistakes(tmp_path, tokens, test_list, message):
    saved(tmp_path, "b.jpg\n", "Flickr_8k.trainImages.txt")
    saved(tmp_path, test_list, "Flickr_8k.testImages.txt")
    with pytest.raises(TfcapError, match=message):
        examples(tmp_path, tokens, "Flickr8k.token.txt")
