"""The search under a closed list of words, against an exhaustive one."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from tfcap.config import SearchConfig
from tfcap.decoding.beam_search import beam_search
from tfcap.decoding.constraints import Names
from tfcap.decoding.lexicon import START, Lexicon
from tfcap.decoding.sentences import detokenize
from tfcap.decoding.tokenizer import Tokenizer

PIECES = [b"", b"", b".", b" A", b" cat", b"s", b" of", b" sn", b"ail", b" Os", b"lo"]
PAD, FIRST, STOP, A, CAT, S, OF, SN, AIL, OS, LO = range(len(PIECES))
WORDS, LINKS, NAME = [(CAT,), (CAT, S), (SN, AIL), (SN, AIL, S)], [(OF,)], (OS, LO, STOP)
LEXICON = Lexicon.closed(len(PIECES), [A], WORDS, LINKS)
TOKENIZER = Tokenizer(PIECES, PIECES, tf.identity, PAD, FIRST, STOP, (PAD, FIRST), lexicon=LEXICON)
IMAGES, LIMIT = 12, 4
# The next token's log-probability, by image, position and last token.
TABLES = tf.nn.log_softmax(2 * tf.random.stateless_normal((IMAGES, 8, 11, 11), (1, 2))).numpy()


def sentences(required):
    limit = LIMIT + required * (len(NAME) - 1)
    for count in range(1, LIMIT + 1):
        for parts in itertools.product([(A,), NAME, *WORDS, *LINKS], repeat=count):
            ids = [token for part in parts for token in part]
            if (
                parts[0] in ((A,), NAME)
                and (A,) not in parts[1:]
                and parts[-1] not in LINKS
                and set(parts) - {(A,), NAME}
                and required <= parts.count(NAME) <= 1
                # A link keeps room for a word, though a required name could follow it too.
                and len(ids) + (required and parts[-2:] == (*LINKS, NAME)) <= limit
            ):
                yield [*ids, STOP]


def search(required, width, penalty=0.0):
    def step(ids, position, context, state):
        images = tf.repeat(context, tf.size(ids) // tf.size(context))
        return tf.gather_nd(TABLES, tf.stack([images, 0 * ids + position, ids], 1)), state

    names = Names(
        tf.constant([[NAME]] * IMAGES),
        tf.fill((IMAGES, 1), required),
        tf.constant([piece[:1].isalpha() for piece in PIECES]),
        tf.zeros((IMAGES, len(PIECES)), tf.bool),
    )
    config, rows = SearchConfig(width, LIMIT, repeat_penalty=penalty), tf.range(IMAGES)
    found = tf.function(lambda: beam_search(step, rows, rows, TOKENIZER, config, 1, names))()
    return [[token for token in ids if token != PAD] for ids in found.ids.numpy()[:, 0].tolist()]


@pytest.mark.parametrize("required", [False, True])
def test_a_wide_search_finds_the_best_listed_sentence(required):
    every = list(sentences(required))
    for table, found in zip(TABLES, search(required, 512), strict=True):
        assert found == max(every, key=lambda s: table[range(len(s)), [FIRST, *s[:-1]], s].sum())


@pytest.mark.parametrize("required", [False, True])
def test_one_beam_never_gets_stuck_in_a_word(required):
    every = list(sentences(required))
    assert all(found in every for found in search(required, 1, penalty=1.0))


def test_an_open_lexicon_starts_no_second_sentence():
    kinds = [[bool(piece), piece == b".", piece[1:2].isupper()] for piece in PIECES]
    lexicon, state = Lexicon.open([A], *np.transpose(kinds)), tf.constant([[START]])
    expected = {A: {A}, STOP: {*range(STOP, LO + 1)}, CAT: {*range(STOP, LO + 1)} - {A, OS}}
    for token, allowed in expected.items():
        assert set(np.flatnonzero(lexicon.allowed(state, [[9]]))) == allowed
        state = lexicon.after(state, tf.constant([[token]]), False)


def test_an_article_suits_a_listed_word_of_several_tokens():
    pieces = [b"", b" a", b" an", b" or", b"ang", b"utan", b" un", b"iform", b" in"]
    own = Tokenizer(pieces, [b"", b"A", *pieces[2:]], tf.identity, 0, 0, 0, (0,), lexicon=LEXICON)
    assert (
        detokenize(tf.constant([[1, 3, 4, 5, 8, 2, 6, 7]]), own)[0] == "An orangutan in a uniform"
    )


@pytest.mark.parametrize("linked", [False, True])
def test_names_keep_apart_and_wait_for_their_link(linked):
    """The model would write both names at once, and likes "of" next best."""
    logits = tf.constant([[0, 0, 0, 0, 1, 0, 2, 0, 0, 9, 9]], tf.float32)
    names = Names(
        tf.constant([[[OS, PAD], [OS, LO]]]),
        tf.constant([[True, True]]),
        tf.zeros(len(PIECES), tf.bool),
        tf.zeros((1, len(PIECES)), tf.bool),
        leading=tf.constant([[False, False]]),
        linked=tf.constant([[linked, linked]]),
        links=tf.range(len(PIECES)) == OF,
    )

    def step(ids, position, context, state):
        return tf.tile(logits, (tf.size(ids), 1)), state

    found = beam_search(step, tf.zeros(1), tf.zeros(1), TOKENIZER, SearchConfig(3, 12), 1, names)
    ids, marks = found.ids.numpy()[0, 0], found.names.numpy()[0, 0]
    starts = [list(marks).index(number) for number in (1, 2)]
    assert not any(marks[at - 1] for at in starts)
    assert all(ids[at - 1] == OF for at in starts) == linked
