"""Finding names, restoring them, and hypernymising them."""

import random
import re

import pytest

from tests.spacy_support import hide_model, needs_model
from tfcap.errors import TfcapError
from tfcap.schema.example import Entity
from tfcap.text import label_matching, mentions, tagger
from tfcap.text.hypernyms import hypernymise
from tfcap.text.names import find_names
from tfcap.text.restoring import restore

CLAPTON = (
    "Eric Clapton performs on stage during the 2013 Crossroads Guitar Festival "
    "at Madison Square Garden"
)


def labels(text):
    return [Entity(*item.split(":")) for item in text.split("; ") if item]


KNOWN = labels(
    "PERSON:Eric Clapton; PERSON:Clapton; PERSON:Jeff Beck; PLACE:Madison Square Garden; "
    "EVENT:2013 Crossroads Guitar Festival; PLACE:Oslo; PLACE:Norway; PLACE:Los Angeles; "
    "BRAND:Nike; ORGANIZATION:Unicef; PERSON:北野武"
)


def named(caption):
    return next(find_names([caption], [KNOWN], spacy=False))


@needs_model
def test_the_papers_example():
    given = labels("PERSON:Eric Clapton; OTHER:Musician; EVENT:Crossroads Guitar Festival 2013")
    (caption,) = find_names([CLAPTON], [given])
    given = label_matching.respell(given, [caption])
    text, outcomes = hypernymise(caption, given)
    assert text == "Eric Clapton performs on stage during the 2013 Crossroads Guitar Festival"
    assert outcomes == ("kept", "kept", "removed")
    assert [found.name for found in mentions.find(text, [one.name for one in given])] == [0, 2]


@needs_model
def test_spacy_finds_typed_names_and_no_dates():
    text = "Barack Obama's two dogs in the United States on May 5, 2012"
    spacys, ours = find_names([text, text], [[], labels("DOG_OWNER:Obama")])
    assert spacys.entities() == labels("PERSON:Barack Obama; PLACE:United States")
    assert ours.entities() == labels("DOG_OWNER:Obama; PLACE:United States")


@needs_model
def test_a_name_after_its_own_hypernym_just_goes():
    (caption,) = find_names(["The painter Mary Cassatt sits in a garden."])
    assert hypernymise(caption).text == "The painter sits in a garden."


@pytest.mark.parametrize(
    "span, name",
    [
        ("the Beatles'", "Beatles"),
        ("Ada King’s", "Ada King"),
        ("Apple Inc.", "Apple Inc."),
        ("Theo Gray.", "Theo Gray"),
        ("Rope (1948", "Rope"),
        ("The Hall of Columns at", "Hall of Columns"),
    ],
)
def test_spans_are_tidied(monkeypatch, span, name):
    analysis = tagger.Analysis([(0, len(span), "ORG")], {})
    monkeypatch.setattr(tagger, "recognise", lambda _: [analysis])
    assert next(find_names([span])).entities() == [Entity("ORGANIZATION", name)]


def test_only_spacy_needs_the_model(monkeypatch):
    hide_model(monkeypatch)
    assert named("Oslo").entities() == labels("PLACE:Oslo")
    with pytest.raises(TfcapError, match=r"Finding names needs .* spacy download"):
        list(find_names(["Oslo"]))


@pytest.mark.parametrize(
    "caption, keep, expected",
    [
        (CLAPTON, "", "A person performs on stage"),
        ("Clapton sings in Oslo.", "PERSON:Eric Clapton", "Eric Clapton sings."),
        ("Nike Men Town Navy Blue T-Shirts", "", "Men Town Navy Blue T-Shirts"),
        ("Nike For Her Blue Top", "", "For Her Blue Top"),
        ("NIKE Men Town T-Shirts", "BRAND:Nike", "Nike Men Town T-Shirts"),
        ("A Nike umbrella and an Oslo tram", "", "An umbrella and a tram"),
        ("An Oslo-based band", "", "A band"),
        ("In Oslo, a man walks.", "", "A man walks."),
        ("A tram in Oslo, Norway, at night", "", "A tram, at night"),
        ("A tram in Oslo, Norway", "PLACE:Norway", "A tram in Norway"),
        ("Rain in Oslo and Los Angeles", "PLACE:Oslo", "Rain in Oslo"),
        ("A tram (Oslo) at night", "", "A tram at night"),
        ("A crowd at the famous Madison Square Garden.", "", "A crowd."),
        ("The tram is in Oslo", "", "The tram is in a place"),
        ("Portrait of Jeff Beck", "", "Portrait of a person"),
        ("Clapton and Jeff Beck on stage", "", "People on stage"),
        ("Clapton and Jeff Beck on stage", "PERSON:Jeff Beck", "A person and Jeff Beck on stage"),
        ("Clapton's guitar in Oslo's harbour", "", "A person's guitar in the harbour"),
        ("Unicef", "", "An organization"),
        ("In Oslo", "", "A place"),
        ("北野武 on stage", "PERSON:北野武", "北野武 on stage"),
        ("a dog ,  running .", "", "a dog ,  running ."),
    ],
)
def test_hypernymising(caption, keep, expected):
    assert hypernymise(named(caption), labels(keep)).text == expected


@pytest.mark.parametrize(
    "name, label, matches",
    [
        ("ORGANIZATION:Clapton", "PERSON:Eric Clapton", True),
        ("PERSON:Clapton", "NAME:Eric Clapton", True),
        ("PERSON:Eric Patrick Clapton", "PERSON:Eric Clapton", True),
        ("PLACE:Deer Park", "PLACE:Deer Park, Wisconsin", True),
        ("BRAND:Nike", "ORGANIZATION:Nike, Inc.", True),
        ("EVENT:World Cup", "EVENT:2014 World Cup", True),
        ("EVENT:2010 World Cup", "EVENT:2014 World Cup", False),
        ("PLACE:York", "PLACE:New York", False),
        ("PLACE:Washington", "PERSON:George Washington", False),
        ("PERSON:Hillary Clinton", "PERSON:Bill Clinton", False),
    ],
)
def test_matching(name, label, matches):
    (name,) = labels(name)
    assert bool(label_matching.match(name.name, name.type, labels(label))) == matches


@pytest.mark.parametrize(
    "caption, alt_text, expected, hypernyms",
    [
        (
            "blues artist performs on stage during the festival",
            CLAPTON,
            CLAPTON,
            ["blues artist", "festival", ""],
        ),
        (
            "a tram in a city .",
            "A red tram in Los Angeles on May 5, 2012. Photo: Jeff Beck",
            "a tram in Los Angeles .",
            ["a city"],
        ),
        ("person in us state", "Clapton in Oslo, Norway", "Clapton in Oslo, Norway", None),
        ("new shoes", "New Nike shoes", "new Nike shoes", [""]),
        ("new nike shoes", "New Nike shoes", "new Nike shoes", [None]),
    ],
)
def test_restoring(caption, alt_text, expected, hypernyms):
    restored = restore(caption, named(alt_text))
    assert restored.text == expected
    assert hypernyms in (None, [name.hypernym for name in restored.names])


@pytest.mark.parametrize("caption", ["dog in snow", "a dog runs on stage with a red ball"])
def test_an_alt_text_about_something_else_is_not_used(caption):
    assert restore(caption, named("Clapton relaxes on a stage in Oslo")) is None


def test_random_captions_come_back_and_keep_just_their_labels():
    chance = random.Random(0)
    people = {"Eric Clapton": "blues artist", "Jeff Beck": "person", "北野武": "film director"}
    places = {"Oslo": "a city", "Los Angeles": "us state", "Madison Square Garden": ""}
    for _ in range(200):
        person, place = chance.choice(list(people)), chance.choice(list(places))
        action = chance.choice(["sings", "holds a guitar", "waves to the crowd"])
        link, end = chance.choice(["in", "near"]), chance.choice(["", " at night", " ."])
        alt_text = named(f"{person} {action} {link} {place}{chance.choice(['', ' in 2013'])}{end}")
        where = places[place] and f" {link} {places[place]}"
        caption = f"{people[person]} {action}{where}{end}"

        restored = restore(caption, alt_text)
        assert restored.text == f"{person} {action} {link} {place}{end}"
        assert hypernymise(restored).text == caption
        given = [label for label in alt_text.entities() if chance.random() < 0.5]
        for source in (restored, alt_text):
            text = hypernymise(source, given).text
            assert named(text).entities() == given
            assert not re.search(r"  |\b(in|near) (in|at|\.|$)", text)


def test_any_jumble_keeps_its_labels_findable():
    chance = random.Random(1)
    glue = "a an the in of and , . ( ) 's - 2013 old dog"
    pieces = [*(one.name for one in KNOWN), *glue.split()]
    for _ in range(500):
        caption = named(" ".join(chance.choices(pieces, k=chance.randint(1, 9))))
        given = chance.sample(caption.entities(), len(caption.entities()) // 2)
        text, outcomes = hypernymise(caption, given)
        assert text and len(outcomes) == len(caption.names)
        assert all(mentions.find(text, [label.name]) for label in given)
        words = caption.text.lower().split()
        restored = restore(" ".join(word for word in words if chance.random() < 0.8), caption)
        assert not restored or set(restored.entities()) <= set(caption.entities())
