import itertools
import math

import numpy as np
import pytest
import tensorflow as tf

from tfcap.config import SearchConfig
from tfcap.decoding.beam_search import beam_search
from tfcap.text.vocabulary import END, PAD, START

A, B, C = WORDS = (4, 5, 6)
SIZE = 7
HISTORIES = 101


def search(tables, config, keep=1):
    """Searches one table per image, [histories, tokens] of logits, indexed by a prefix's hash."""
    tables = tf.constant(np.array(tables), tf.float32)

    def step(ids, position, state):
        history = (state["history"] * SIZE + ids) % HISTORIES
        logits = tf.gather_nd(tables, tf.stack([state["image"], history], 1))
        return logits, state | {"history": history}

    state = {"image": tf.range(len(tables)), "history": tf.zeros(len(tables), tf.int32)}
    beams = beam_search(step, state, config, keep)
    return [
        [(tuple(t for t in ids if t != PAD), score) for ids, score in zip(*image, strict=True)]
        for image in zip(beams.ids.numpy().tolist(), beams.scores.numpy().tolist(), strict=True)
    ]


def history_of(prefix):
    history = 0
    for token in (START, *prefix):
        history = (history * SIZE + token) % HISTORIES
    return history


def log_probability(table, caption):
    rows = [table[history_of(caption[:index])] for index in range(len(caption))]
    return sum(row[t] - np.logaddexp.reduce(row) for row, t in zip(rows, caption, strict=True))


def random_tables(seed, count):
    return np.random.default_rng(seed).normal(0, 2, (count, HISTORIES, SIZE))


def table_of(probabilities):
    table = np.full((HISTORIES, SIZE), -1e4)
    table[:, PAD] = 0
    for prefix, row in probabilities.items():
        table[history_of(prefix)] = [math.log(row[t]) if t in row else -1e4 for t in range(SIZE)]
    return table


def assert_same(found, expected):
    assert [caption for caption, _ in found] == [caption for caption, _ in expected]
    assert [score for _, score in found] == pytest.approx(
        [score for _, score in expected], abs=1e-4
    )


def test_a_wider_beam_finds_what_greedy_search_misses():
    table = table_of(
        {
            (): {A: 0.6, B: 0.4},
            (A,): {END: 0.55, C: 0.45},
            (B,): {END: 0.9, C: 0.1},
            (A, C): {END: 1},
        }
    )
    assert_same(search([table], SearchConfig(1, 5))[0], [((A, END), math.log(0.6 * 0.55))])
    assert_same(search([table], SearchConfig(2, 5))[0], [((B, END), math.log(0.4 * 0.9))])
    # Per token, 0.27 ** (1/3) beats 0.36 ** (1/2).
    assert_same(search([table], SearchConfig(2, 5, 1.0))[0], [((A, C, END), math.log(0.27) / 3)])


@pytest.mark.parametrize("penalty", [0.0, 0.7, 2.0])
def test_a_beam_that_holds_everything_equals_exhaustive_search(penalty):
    tables = random_tables(1, 8)
    captions = [(*words, END) for n in (1, 2, 3) for words in itertools.product(WORDS, repeat=n)]
    for table, found in zip(tables, search(tables, SearchConfig(40, 3, penalty), 5), strict=True):
        scored = [(c, log_probability(table, c) / len(c) ** penalty) for c in captions]
        assert_same(found, sorted(scored, key=lambda pair: -pair[1])[:5])


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_narrow_beam_equals_the_textbook_search(width):
    def textbook(table, limit):
        beam = [()]
        while not all(END in caption for caption in beam):
            grown = [caption for caption in beam if END in caption]
            for caption in set(beam) - set(grown):
                allowed = (*WORDS[: 3 * (len(caption) < limit)], *[END][: len(caption)])
                grown += [(*caption, token) for token in allowed]
            beam = sorted(grown, key=lambda caption: -log_probability(table, caption))[:width]
        return [(beam[0], log_probability(table, beam[0]))]

    tables = random_tables(2, 30)
    for table, found in zip(tables, search(tables, SearchConfig(width, 6)), strict=True):
        assert_same(found, textbook(table, 6))


@pytest.mark.parametrize("penalty", [0.0, 1.0])
def test_batch_size_and_neighbours_change_no_caption(penalty):
    tables, config = random_tables(3, 7), SearchConfig(3, 8, penalty)
    alone = [search([table], config, 3)[0] for table in tables]
    assert len({len(beams[0][0]) for beams in alone}) > 1  # They finish at different steps.
    for order in ([0, 1, 2, 3, 4, 5, 6], [6, 2], [3, 3, 0, 5]):
        for index, found in zip(order, search(tables[order], config, 3), strict=True):
            assert_same(found, alone[index])
    assert [beams[0][0] for beams in search(tables, config)] == [beams[0][0] for beams in alone]


def test_captions_have_a_word_and_an_end_and_no_reserved_token():
    tables = random_tables(4, 2)
    tables[0, :, :4] += 20  # Wants nothing but reserved tokens.
    tables[1, :, END] -= 50  # Never wants to end.
    tables[1, :, WORDS] += 20
    (eager,), (endless,) = search(tables, SearchConfig(1, 5))
    assert len(eager[0]) == 2 and len(endless[0]) == 6
    for caption, _ in (eager, endless):
        assert set(caption[:-1]) <= set(WORDS) and caption[-1] == END
