import importlib.util
import sys

import pytest

from tests.spacy_support import count_parses, hide_model, needs_model, triple
from tests.support import ROOT, python
from tfcap.errors import TfcapError
from tfcap.readers.annotations import read_annotations
from tfcap.schema.example import Triple
from tfcap.text.triples import available, extract, normalise


@needs_model
@pytest.mark.parametrize("names", [(), ("Coca-Cola", "Kinder Riegel", "Heinz", "Nutella")])
@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("A hand is holding a Coca Cola can in a car.", "hand hold can"),
        ("a female hand holds a can of cocacola above a tiled floor.", "hand hold can"),
        ("A male hand holds a can of cocacola above a tiled floor.", "hand hold can"),
        ("a hand is holding a kinderriegel bar.", "hand hold bar"),
        ("a hand is holding a can of heinz.", "hand hold can"),
        ("a young woman is holding a nutella jar in front of her face.", "woman hold jar"),
        ("a close up of a person holding a cell phone", "person hold phone"),
        ("A room with blue walls and a white sink and door.", "room - wall"),
    ],
)
def test_the_papers_examples(caption, expected, names):
    assert extract([caption], names) == [triple(expected)]


@needs_model
@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("A kite is being flown on the beach by two boys.", "boy fly kite"),
        ("a cart pulled by a donkey", "donkey pull cart"),
        ("a van parked by the harbour", "van park harbour"),
        ("two women riding camels", "woman ride camel"),
        ("A nurse and a doctor carry boxes and bags.", "nurse carry box"),
        ("A man cooks pasta and a woman reads a book.", "man cook pasta"),
        ("a girl sits and reads a book", "girl sit -"),
        ("a goat and a sheep in a barn", "goat - barn"),
        ("There is a fox sleeping under a bush", "fox sleep bush"),
        ("there are three mugs on a shelf", "mug - shelf"),
        ("The photo shows a herd of goats crossing a river", "goat cross river"),
        ("In a garage, a man repairs a scooter.", "man repair scooter"),
        ("a woman wearing a scarf feeding pigeons", "woman feed pigeon"),
        ("a woman wearing a scarf", "woman wear scarf"),
        ("a boy who is holding a stick chases a goose", "boy chase goose"),
        ("a puppy tries to catch a moth", "puppy catch moth"),
        ("a kitten sleeps on top of a piano", "kitten sleep piano"),
        ("a girl in yellow rides a pony", "girl ride pony"),
        ("a mug is on a desk", "mug be desk"),
        ("a wall with a clock mounted on it", "wall - clock"),
        ("a snow covered roof", "roof - -"),
        ("a trash can beside a gate", "can - gate"),
        ("A girl 's dog , wet and muddy , bites a t - shirt .", "dog bite t-shirt"),
        ("A MAN DRINKS COLA", "man drink cola"),
        ("two men rock climbing", "man climb -"),
        ("a boy snow boarding down a hill", "boy snowboard hill"),
        ("a woman goes ice skating on a lake", "woman skate lake"),
        ("a rock climbing wall", "wall - -"),
        ("a man in a hat fishing", "man fish -"),
        ("a man in a blue shirt juggling on a stage", "man juggle stage"),
        ("a man on a dock fishing", "man fish -"),
        ("a man next to an oil painting", "man - painting"),
        ("a girl in winter clothing", "girl - clothing"),
        ("Ronaldo scores", "ronaldo score -"),
        ("Kimberly juggles balls", "kimberly juggle ball"),
        ("Lionel Messi answers questions", "messi answer question"),
        ("Toyota trucks on a road", "truck - road"),
        ("Food that has been prepared for a party", "food prepare party"),
        ("flying a kite", "- fly kite"),
        ("", "- - -"),
        (" ... ?! 🙂", "- - -"),
    ],
)
def test_constructions(caption, expected):
    assert extract([caption]) == [triple(expected)]


@needs_model
def test_a_name_is_one_noun_whatever_its_words():
    names = ["Head & Shoulders", "Seven Up", "Grace Hopper", "M&M's"]
    captions = [
        "a man holds a head & shoulders bottle",
        "a man drinks SEVEN-UP",
        "grace hopper opens a bag of m&ms",
    ]
    assert extract(captions, names) == [
        Triple("man", "hold", "bottle"),
        Triple("man", "drink", "seven up"),
        Triple("grace hopper", "open", "bag"),
    ]
    assert extract(captions[:1])[0].object == "head"


@needs_model
def test_a_very_long_caption_is_no_failure():
    assert extract(["a cat on " + "a pile of " * 5000 + "rugs"])[0].subject == "cat"


@needs_model
def test_each_caption_is_parsed_once(monkeypatch):
    seen = count_parses(monkeypatch)
    first = extract(["a yak eats hay", "an emu", "a yak eats hay"])
    assert first == [triple("yak eat hay"), triple("emu - -"), triple("yak eat hay")]
    assert extract(["an emu"]) == first[1:2]
    assert len(seen) == 2


@needs_model
@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (("Hands", "is holding", "a can of Coke"), "hand hold can"),
        (("a group of People", "looked at", "two tennis rackets"), "person look racket"),
        (("the women", "are", ""), "woman be -"),
        (("bus", "laying", "Coke glasses"), "bus lay glass"),
    ],
)
def test_written_triples_become_lemmas(written, expected):
    assert normalise(Triple(*written), ["Coke"]) == triple(expected)
    assert normalise(triple(expected), ["Coke"]) == triple(expected)


def test_a_missing_model_is_named_with_its_cure(monkeypatch):
    hide_model(monkeypatch)
    assert not available()
    with pytest.raises(TfcapError, match="python -m spacy download an_absent_model"):
        extract(["a caption that no other test has"])


def test_importing_the_metric_loads_nothing_heavy():
    code = "import sys, tfcap.metrics.spo; print({'spacy', 'tensorflow'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"


@needs_model
def test_written_triples_are_read_back(tmp_path):
    source, output = tmp_path / "captions.csv", tmp_path / "out/triples.csv"
    source.write_text(
        "image,caption,split,brand,subject,predicate,object\n"
        "a.jpg,a man drinks seven up,test,Seven Up,,,\n"
        "a.jpg,thirsty work,test,,Man,drinks,soda\n"
        "b.jpg,,train,none,,,\n"
        ",a lone owl,,,,,\n"
    )
    result = python(
        "-mtools.experiments.write_triples", f"--annotations={source}", f"--output={output}"
    )
    assert result.returncode == 0, result.stderr
    first, second, text = read_annotations(output).examples
    assert first.image.resolve() == (tmp_path / "a.jpg").resolve()
    assert first.triples == (Triple("man", "drink", "seven up"), Triple("Man", "drinks", "soda"))
    assert (first.split, first.brand, second.brand) == ("test", "Seven Up", "none")
    assert (text.image, text.triples) == (None, (Triple("owl"),))

    result = python(
        "-mtools.experiments.write_triples", f"--annotations={output}", f"--output={output}"
    )
    assert result.returncode == 2 and "the annotation file itself" in result.stderr


@pytest.fixture
def installer(monkeypatch, tmp_path):
    """The installer with an empty environment, an empty PATH and a download that fails."""
    spec = importlib.util.spec_from_file_location(
        "installer", ROOT / "tools/install_spacy_model.py"
    )
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(module, "from_spacy", lambda: False)
    monkeypatch.setattr(module, "_PACKAGES", tmp_path / "site")
    monkeypatch.setattr(module, "available", (tmp_path / "site/en_core_web_sm").exists)
    return module


def test_the_installer_falls_back_on_conda_forge(installer, tmp_path, capsys):
    conda = tmp_path / "conda"
    conda.write_text(
        f"#!{sys.executable}\nimport os, sys\n"
        "assert 'conda-forge' in sys.argv and '--no-deps' in sys.argv\n"
        "for name in ('en_core_web_sm', 'en_core_web_sm-3.8.0.dist-info'):\n"
        "    os.makedirs(f\"{sys.argv[sys.argv.index('--prefix') + 1]}/site-packages/{name}\")\n"
    )
    conda.chmod(0o755)
    installer.main()
    assert "Installed" in capsys.readouterr().err
    assert (tmp_path / "site/en_core_web_sm-3.8.0.dist-info").is_dir()
    installer.main()
    assert capsys.readouterr().err == ""


def test_the_installer_says_so_when_nothing_works(installer, capsys):
    installer.main()
    assert "could not be installed" in capsys.readouterr().err
