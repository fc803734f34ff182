"""The tokenizer. Expected tokens are those of pycocoevalcap's Java tokenizer."""

import random
import shutil
import time

import pytest

from tfcap.text.treebank import tokenize

CASES = [
    ("A dog runs, then sits.", "a dog runs then sits"),
    ('A child in a "pink" dress , smiling .', "a child in a pink dress smiling"),
    ("The dog's bowl isn't the cats' bowl", "the dog 's bowl is n't the cats bowl"),
    ("It’s “fine” — they won't say", "it 's fine they wo n't say"),
    ("He cannot stop and is gonna fall", "he can not stop and is gon na fall"),
    ("A black-and-white t-shirt and/or hat", "a black-and-white t-shirt and/or hat"),
    ("A cat (orange) [sic]", "a cat -lrb- orange -rrb- -lsb- sic -rsb-"),
    ("Mr. Smith of the U.S. on Main St.", "mr. smith of the u.s. on main st."),
    ("A car wash.", "a car wash"),
    ("Seattle, Wash.", "seattle wash."),
    ("Bus No. 5 says no. Really", "bus no. 5 says no really"),
    ("John F. Kennedy likes plan B. The end", "john f. kennedy likes plan b the end"),
    ("The letter B.", "the letter b"),
    ("A sign for $5.00, 1,000 cups or 20%", "a sign for $ 5.00 1,000 cups or 20 %"),
    ("At 12:30pm, not 5 o'clock, in the '90s", "at 12:30 pm not 5 o'clock in the '90s"),
    ("A 2 1/2 inch nail", "a 2\xa01/2 inch nail"),
    ("AT&T, M&M's and b&w", "at&t m&m 's and b & w"),
    ("Salt &amp; pepper", "salt & pepper"),
    ("A café in Zürich 😀", "a café in zürich"),
    ("Wow!! A dog... or -- a cat?", "wow !! a dog or a cat"),
    ("A dog.A cat,a bird", "a dog.a cat a bird"),
    ("See http://example.com/a?b=c or #dogs", "see http://example.com/a?b=c or #dogs"),
    ("<PERSON> plays rock 'n' roll", "<person> plays rock 'n' roll"),
    (" . , ", ""),
    ("", ""),
]
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="Java is not installed")


def java_tokens(captions):
    module = pytest.importorskip("pycocoevalcap.tokenizer.ptbtokenizer")
    # Java reads on into the next line, so each caption is followed by a typical first word.
    lines = [{"caption": line} for caption in captions for line in (caption, "A dog")]
    return module.PTBTokenizer().tokenize({0: lines})[0][::2]


def random_captions(count):
    draw = random.Random(0)
    words = "a The dog DOG I x St st wash Miss etc no cannot Gonna t-shirt two 5 1990s 3.5 U.S."
    endings = [*[" "] * 12, ", ", ". ", " . ", " , ", "'s ", "' ", "! ", "; ", ": ", " - ", '" ']
    return [
        "".join(
            draw.choice(words.split()) + draw.choice(endings) for _ in range(draw.randint(1, 5))
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize(("caption", "expected"), CASES)
def test_tokens(caption, expected):
    assert tokenize(caption) == [token for token in expected.split(" ") if token]


@needs_java
def test_java_gives_the_same_tokens():
    captions = [caption for caption, _ in CASES] + random_captions(3000)
    pairs = zip(captions, java_tokens(captions), strict=True)
    assert [pair for pair in pairs if " ".join(tokenize(pair[0])) != pair[1]] == []


@pytest.mark.parametrize("gap", ["\n", "\r", "\r\n", "\u2028", "\u2029", "\x85", "\t", "|||", "  "])
def test_breaks_and_separators_are_spaces(gap):
    # Only captions with single spaces take the fast path, so this also compares the two paths.
    for caption in [caption for caption, _ in CASES] + random_captions(200):
        assert tokenize(gap + caption.replace(" ", gap) + gap) == tokenize(caption)


def test_no_token_can_break_a_line_protocol():
    draw = random.Random(0)
    pieces = [*"||||ab1 .:/@<>'&\n\r\0\xad\u2028\ud800", "http://", "&nbsp;"]
    for _ in range(2000):
        tokens = tokenize("".join(draw.choices(pieces, k=12)))
        line = " ".join(tokens)
        assert all(tokens)
        assert "|||" not in line
        assert len(line.splitlines()) <= 1


@pytest.mark.parametrize("piece", ["a", "a-", "a.", "a,", "1,", "a'", "<a ", "é"])
def test_a_huge_caption_does_not_stall(piece):
    start = time.process_time()
    assert tokenize(piece * 3000 + "é")
    assert time.process_time() - start < 5
