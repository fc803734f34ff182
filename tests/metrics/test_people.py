import pytest

from tests.spacy_support import count_parses, needs_model
from tfcap.errors import TfcapError
from tfcap.metrics.people import score_people
from tfcap.metrics.scores import Scores
from tfcap.metrics.scoring import score_captions
from tfcap.metrics.significance import Interval
from tfcap.metrics.spo import Spo
from tfcap.schema.example import Example, Triple


def scorer(*extra):
    def score(pairs):
        references = [example.captions for example, _ in pairs]
        return score_captions([caption for _, caption in pairs], references, extra=extra)

    return score


def test_each_round_holds_out_one_caption_and_its_triple():
    x, z = Triple("x"), Triple("z")
    examples = [
        Example("three", captions=("x", "y", "z"), triples=(x, None, z), brand="Acme"),
        Example("two", captions=("p", "q")),
        Example("one", captions=("alone",)),
    ]
    rounds = []

    def score(pairs):
        rounds.append([(held, rest.captions, rest.triples, rest.brand) for rest, held in pairs])
        n = len(rounds) ** 2
        values = {"always": n} | ({"once": 1} if n == 1 else {})
        return Scores(values, len(pairs), "sig", {"always": Interval(0, 3 * n)}, notes=("Note.",))

    scores = score_people(examples, score)
    assert rounds == [
        [("x", ("y", "z"), (None, z), "Acme"), ("p", ("q",), (), None)],
        [("y", ("x", "z"), (x, z), "Acme"), ("q", ("p",), (), None)],
        [("z", ("x", "y"), (x, None), "Acme"), ("p", ("q",), (), None)],
    ]
    assert scores.values == {"always": pytest.approx(14 / 3)}
    assert scores.intervals == {"always": (0, 14)}
    assert (scores.images, scores.signature) == (2, "sig|people:3")
    assert scores.notes.count("Note.") == 1 and "1 of 3 images" in scores.notes[1]


def test_a_caption_is_never_its_own_reference():
    examples = [Example("a", captions=("red car", "red car", "blue van"))]
    assert score_people(examples, scorer()).rouge_l == pytest.approx(2 / 3)


@needs_model
def test_spo_parses_each_caption_once_over_all_rounds(monkeypatch):
    seen = count_parses(monkeypatch)
    captions = ("a llama eats oats", "the llama is eating oats", "a llama on a cliff")
    values = score_people([Example("a", captions=captions)], scorer(Spo())).values
    assert (values["spo_a2"], values["spo_a7"]) == pytest.approx((1, 2 / 3))
    assert len(seen) == 3


def test_single_captions_are_refused():
    with pytest.raises(TfcapError, match="two or more captions"):
        score_people([Example("a", captions=("alone",))], scorer())
