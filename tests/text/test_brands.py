"""Finding brands in text, and the metrics that count them."""

import logging
import random

import openpyxl
import pytest

import tfcap
from tfcap.errors import TfcapError
from tfcap.readers.brands import read_brands
from tfcap.tables.lists import read_words
from tfcap.text.brands import Brand, BrandFinder

FINDER = BrandFinder(
    [Brand("Coca-Cola", ("Coke",)), Brand("Coca-Cola Zero")],
    [
        "M&M's",
        "Citroën",
        "U.S. Polo Assn.",
        "Reid & Taylor",
        "Atoll",
        "Levis",
        "none",
        "COKE",
        None,
    ],
)


def names(caption):
    return {FINDER.brands[place].name for place in FINDER.find(caption)}


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("a can of cocacola.", {"Coca-Cola"}),
        ("COCA COLA and a coke", {"Coca-Cola"}),
        ("a Coca–Cola Zero can", {"Coca-Cola Zero"}),
        ("Coke's logo beside m & m 's", {"Coca-Cola", "M&M's"}),
        ("M and Ms", {"M&M's"}),
        ("a citroen, a CITROËN and a Citroe\u0308n", {"Citroën"}),
        ("US Polo Assn shirt by Reid and Taylor", {"U.S. Polo Assn.", "Reid & Taylor"}),
        ("Levi’s jeans", {"Levis"}),
        ("a toll road, cokes, Cokeville, none, Decoke", set()),
    ],
)
def test_brands_are_found_whatever_the_case_or_punctuation(caption, expected):
    assert names(caption) == expected


def test_any_name_is_found_in_its_own_spelling():
    chance = random.Random(0)
    for _ in range(300):
        parts = chance.choices(
            ["a", "Z", "é", "İ", "ß", "7", "ю", "नि", "&", " ", "-", "'", ".", "+", " and "], k=5
        )
        name = f"Q{''.join(parts)}x"
        assert BrandFinder([Brand(name)]).find(f"a {name} can") == {0}, name


@pytest.mark.parametrize(
    "text",
    [
        "Coca-Cola; Coke\nPepsi\n",
        "Brand;Aliases\nCoca-Cola;Coke\nPepsi;\n",
        '\ufeff"Coca-Cola;Coke;"\r\n\r\n Pepsi ;\r\n',
        "Brand\tAlso known as\nCoca-Cola\tCoke\nPepsi\t\npepsi",
        "Our list\n\nNo,Category,Brand,Alias 1\n1,Drinks,Coca-Cola,Coke\n2,Drinks,Pepsi,n/a",
        "Marke;Kategorie;Alias\nCoca-Cola;Getränke;Coke\nPepsi;Getränke;",
        "Coca-Cola; Coke\tDrinks\nPepsi\tDrinks",
        'Brand,Notes,Aliases\nCoca-Cola,"Red\ncan",Coke\nPepsi,,',
        "Drinks:\n- Coca-Cola; Coke\n* Pepsi",
        "•\tCoca-Cola; Coke\n•Pepsi",
        "1. Coca-Cola; Coke\n2) Pepsi",
        "1.\tCoca-Cola; Coke\n2.\tPepsi",
    ],
)
def test_a_brands_file(text, tmp_path):
    (tmp_path / "brands.txt").write_bytes(text.encode())
    assert read_brands(tmp_path / "brands.txt") == [Brand("Coca-Cola", ("Coke",)), Brand("Pepsi")]


@pytest.mark.parametrize("separator", "\t;,")
def test_a_category_is_no_alias(separator, tmp_path, caplog):
    text = "Brand|Category\nNike|Sportswear\nPuma|Sportswear".replace("|", separator)
    (tmp_path / "brands.csv").write_text(text)
    with caplog.at_level(logging.INFO):
        assert read_brands(tmp_path / "brands.csv") == [Brand("Nike"), Brand("Puma")]
    (message,) = caplog.messages
    assert "2 (Nike, Puma); no aliases" in message and "left out column 'Category'" in message


def test_names_that_start_like_bullets_stay_whole(tmp_path):
    listed = ["1. FC Köln", "3.1 Phillip Lim", "7-Eleven", "3M", "A. Lange", "+44", "5.11"]
    (tmp_path / "brands.txt").write_text("\n".join(listed))
    assert read_brands(tmp_path / "brands.txt") == list(map(Brand, listed))


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_lists_in_workbooks(tmp_path):
    path = tmp_path / "list.xlsx"
    rows = [["Our list"], ["Sector", "Brand", "Aliases"], ["Drinks", "Coca-Cola", "Coke, Cola"]]
    assert read_brands(workbook(path, *rows, ["Perfume", 4711])) == [
        Brand("Coca-Cola", ("Coke", "Cola")),
        Brand("4711"),
    ]
    assert read_brands(workbook(path, [None, "Nike", "Sportswear"])) == [Brand("Nike")]
    assert read_words(workbook(path, ["Word", "Group"], ["• dog", "pets"])) == ["dog"]


def test_a_numbered_word_list(tmp_path):
    (tmp_path / "words.txt").write_text("1. dog\n2. words\n3. music; notes\nlabels")
    assert read_words(tmp_path / "words.txt") == ["dog", "words", "music", "notes", "labels"]


def test_a_symbol_tells_brands_apart(tmp_path):
    listed = ["Disney", "Disney+", "Canal +", "Canal", "C", "C#", "C++", "@Home", "Home"]
    (tmp_path / "brands.txt").write_text("\n".join([*listed, "DISNEY +", "Disney®"]))
    finder = BrandFinder(read_brands(tmp_path / "brands.txt"))
    assert [brand.name for brand in finder.brands] == listed
    for place, name in enumerate(listed):
        assert finder.find(f"a {name.lower()} logo") == finder.find(f"{name}.") == {place}
        assert finder.place(name.upper()) == place
    assert finder.find("Disney + Pixar on Canal+") == {0, 2}
    assert len(BrandFinder(seen=["Dolce + Gabbana", "Dolce & Gabbana"]).brands) == 1


def test_a_symbol_that_tells_nothing_apart_is_punctuation():
    finder = BrandFinder([Brand("Disney+"), Brand("Canal", ("Canal+",))])
    assert list(finder.split("Disney and Canal+")) == ["", 0, " and ", 1, "+"]
    assert finder.place("disney") == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Coca-Cola; cola\nPepsi; COLA", "line 2: 'COLA' stands for both Coca-Cola and Pepsi"),
        ("Coca-Cola; Coke\nCoke", "line 2: 'Coke' stands for both Coca-Cola and Coke"),
        ("Coke\nCoca-Cola; Coke", "line 2: 'Coke' stands for both Coke and Coca-Cola"),
        ("Pepsi\n---", "line 2: '---' cannot be a brand"),
        ("Coca-Cola,Coke", "line 1: a comma could part"),
        ('Brand,Aliases\nCoca-Cola,"Coke\nPepsi,', "line 2: a quote is not closed"),
        ("\n", "lists no brands"),
    ],
)
def test_a_wrong_brands_file_is_named(text, message, tmp_path):
    (tmp_path / "brands.txt").write_text(text)
    with pytest.raises(TfcapError, match=message):
        read_brands(tmp_path / "brands.txt")


def test_brand_metrics_by_hand(tmp_path):
    rows = [
        ("Nike", "a nike shoe"),
        ("Nike", "a swoosh shoe"),
        ("Nike", "Nike and Puma"),
        ("puma", "a shoe"),
        ("none", "a Puma"),
        ("none", "a dog"),
        ("none", "a cat"),
        ("", "a Nike shoe"),
    ]
    table = "".join(f"{index}.jpg,{brand}\n" for index, (brand, _) in enumerate(rows))
    (tmp_path / "truth.csv").write_text(f"image,brand\n{table}")
    (tmp_path / "brands.txt").write_text("Nike; swoosh\nPuma\nFila")
    predictions = {f"{index}.jpg": caption for index, (_, caption) in enumerate(rows)}
    scores = tfcap.score(
        predictions, tmp_path / "truth.csv", brands=tmp_path / "brands.txt", baseline=predictions
    )
    assert scores.values == pytest.approx(
        {
            "brand_overall_accuracy": 2 / 4,
            "brand_mean_accuracy": (2 / 3 + 0) / 2,
            "brand_false_alarms": 1 / 3,
            "brand_precision/Nike": 1,
            "brand_recall/Nike": 1,
            "brand_precision/Puma": 0,
            "brand_recall/Puma": 0,
        }
    )
    assert scores.comparisons["brand_mean_accuracy"].p == 1
    assert "Brand OA" in str(scores) and "Precision" in str(scores)
