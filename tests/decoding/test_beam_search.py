import dataclasses
import itertools
import math
import re

import numpy as np
import pytest
import tensorflow as tf

from tfcap.config import SearchConfig
from tfcap.decoding.beam_search import beam_search, best_of
from tfcap.decoding.constraints import Names
from tfcap.decoding.sentences import detokenize
from tfcap.decoding.tokenizer import Tokenizer
from tfcap.text.vocabulary import END, PAD, START, UNKNOWN

A, B, C = WORDS = (4, 5, 6)
SIZE = 7
HISTORIES = 101


def tokenizer(size=SIZE, special=(PAD, START, END, UNKNOWN), common=range(4, 12)):
    return Tokenizer([b""] * size, [b""] * size, None, *special[:3], special, common)


def beams_of(tables, config, keep=1, names=None):
    """Searches one table per image, [histories, tokens] of logits, indexed by a prefix's hash."""
    tables = tf.constant(np.array(tables), tf.float32)

    def step(ids, position, context, state):
        history = (state["history"] * SIZE + ids) % HISTORIES
        images = tf.repeat(context, tf.size(ids) // tf.size(context))
        logits = tf.gather_nd(tables, tf.stack([images, history], 1))
        return logits, state | {"history": history}

    state = {"history": tf.zeros(len(tables), tf.int32)}
    return beam_search(step, tf.range(len(tables)), state, tokenizer(), config, keep, names)


def search(tables, config, keep=1, names=None):
    beams = beams_of(tables, config, keep, names)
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


@pytest.mark.parametrize(("images", "rows"), [(1, [3, 3]), (2, [2, 6])])
def test_no_step_has_a_single_row_and_several_images_start_with_one_each(images, rows):
    seen = []

    def step(ids, position, context, state):
        assert len(state) == len(ids)
        seen.append(len(ids))
        return tf.zeros((len(ids), SIZE)), state

    beam_search(step, (), tf.zeros(images), tokenizer(), SearchConfig(beam_size=3, max_length=1))
    assert seen == rows


def test_captions_have_a_word_and_an_end_and_no_reserved_token():
    tables = random_tables(4, 2)
    tables[0, :, :4] += 20  # Wants nothing but reserved tokens.
    tables[1, :, END] -= 50  # Never wants to end.
    tables[1, :, WORDS] += 20
    (eager,), (endless,) = search(tables, SearchConfig(1, 5))
    assert len(eager[0]) == 2 and len(endless[0]) == 6
    for caption, _ in (eager, endless):
        assert set(caption[:-1]) <= set(WORDS) and caption[-1] == END


def names_of(rows, offers=0, reserved=(), joins=()):
    """Each image's names as lists of tokens. The last `offers` are not required."""
    count = max(map(len, rows))
    tokens = np.zeros((len(rows), count, 3), np.int32)
    for image, row in enumerate(rows):
        for place, name in enumerate(row):
            tokens[image, place, : len(name)] = name
    required = np.tile(np.arange(count) < count - offers, (len(rows), 1))
    reserved = np.tile(np.isin(range(SIZE), reserved), (len(rows), 1))
    return Names(*map(tf.constant, (tokens, required, np.isin(range(SIZE), joins), reserved)))


@pytest.mark.parametrize("names", [[[A]], [[A, B]], [[C], [C]], [[B, A], [C]]])
def test_a_beam_that_holds_everything_finds_the_best_caption_with_the_names(names):
    def holds(words):
        text = "".join(map(str, words))
        spelt = ("".join(map(str, name)) for name in names)
        return any(re.search(".*".join(order), text) for order in itertools.permutations(spelt))

    tables, limit = random_tables(5, 6), 3 + sum(len(name) - 1 for name in names)
    captions = [w for n in range(limit) for w in itertools.product(WORDS, repeat=n + 1) if holds(w)]
    found = search(tables, SearchConfig(64, 3, 0.7), 1, names_of([names] * len(tables)))
    for table, beams in zip(tables, found, strict=True):
        scored = [
            ((*c, END), log_probability(table, (*c, END)) / (len(c) + 1) ** 0.7) for c in captions
        ]
        assert_same(beams, [max(scored, key=lambda pair: pair[1])])


@pytest.mark.parametrize("width", [1, 2, 5])
def test_every_beam_holds_every_name_whatever_the_model_prefers(width):
    chance, tables = np.random.default_rng(width), random_tables(6, 40)
    tables[::2, :, END] += 30
    tables[::3, :, C] += 60
    rows = [
        [chance.choice([A, B], chance.integers(1, 4)).tolist() for _ in range(chance.integers(5))]
        for _ in tables
    ]
    config = SearchConfig(width, 4)
    beams = beams_of(tables, config, width, names_of(rows))
    assert np.isfinite(beams.scores[:, 0]).all()
    for row, *image in zip(rows, *(part.numpy() for part in beams), strict=True):
        for ids, marks, score in zip(*image, strict=True):
            for number, name in enumerate(row if np.isfinite(score) else [], 1):
                places = np.flatnonzero(marks == number)
                assert ids[places].tolist() == name and np.ptp(places) == len(name) - 1
    together = search(tables, config, 1, names_of(rows))
    for index in (0, 1, 2, 3, 5):
        alone = search(tables[[index]], config, 1, names_of([rows[index] or [[]]]))
        assert_same(alone[0], together[index])


def test_names_that_cannot_fit_leave_only_their_own_image_without_a_caption():
    names = names_of([[[A], [A], [B]], [[A], [B]], [[A, UNKNOWN]]])
    scores = beams_of(random_tables(7, 3), SearchConfig(3, 2), 1, names).scores[:, 0]
    assert np.isfinite(scores).tolist() == [False, True, False]


def test_offers_fill_their_slots_in_order_and_change_no_choice():
    tables, config = random_tables(8, 30), SearchConfig(3, 6)
    offers = names_of([[[A], [A]]] * 30, offers=2)
    beams, plain = beams_of(tables, config, 1, offers), beams_of(tables, config)
    np.testing.assert_array_equal(beams.ids, plain.ids)
    slots = beams.ids.numpy() == A
    assert slots.sum(2).max() > 2
    np.testing.assert_array_equal(beams.names, slots * slots.cumsum(2) * (slots.cumsum(2) <= 2))


def test_a_reserved_token_is_only_ever_a_name_and_nothing_runs_on_from_one():
    tables = random_tables(9, 30)
    tables[..., [A, B]] += 5
    names = names_of([[[A]]] * 30, reserved=[A], joins=[B])
    ids = beams_of(tables, SearchConfig(3, 6), 1, names).ids.numpy()[:, 0]
    assert ((ids == A).sum(1) == 1).all() and (ids == B).any()
    assert not ((ids[:, :-1] == A) & (ids[:, 1:] == B)).any()


def test_without_repeats_it_finds_the_best_caption_in_which_no_pair_comes_twice():
    tables, config = random_tables(10, 8), SearchConfig(64, 4, 2.0, repeat_penalty=1.0)
    tables[..., A] += 4
    every = [(*w, END) for n in range(4) for w in itertools.product(WORDS, repeat=n + 1)]
    captions = [one for one in every if len(set(itertools.pairwise(one))) == len(one) - 1]
    for table, found in zip(tables, search(tables, config), strict=True):
        scored = [(c, log_probability(table, c) / len(c) ** 2) for c in captions]
        assert_same(found, [max(scored, key=lambda pair: pair[1])])


def test_the_score_is_the_log_probability_whatever_the_repeat_penalty():
    chances = np.full(16, 1e-4)
    chances[[END, 12, 13, 14]] = [0.01, 0.9, 0.05, 0.03]
    logits = np.log(chances / chances.sum(), dtype=np.float32)

    def step(ids, position, context, state):
        return tf.tile(logits[None], (tf.size(ids), 1)), state

    config = SearchConfig(3, 5, length_penalty=1.0, repeat_penalty=0.5)
    beams = beam_search(step, (), tf.zeros(1), tokenizer(16), config, keep=3)
    for ids, score in zip(beams.ids[0].numpy(), beams.scores[0].numpy(), strict=True):
        assert (ids == 12).sum() > 1
        assert score == pytest.approx(logits[ids[ids != PAD]].mean(), abs=1e-5)


@pytest.mark.parametrize("size", [5, 256, 257, 1000])
def test_the_search_by_chunks_finds_what_sorting_does(size):
    values = np.random.default_rng(size).normal(size=(3, 2, size)).astype(np.float32)
    values[0, 0, -4:] += 10  # All the best in the last chunk, which is not full.
    values[1, 1, 2:] = -np.inf
    best, tokens = best_of(tf.constant(values), 3)
    np.testing.assert_array_equal(best, -np.sort(-values)[..., :3])
    np.testing.assert_array_equal(np.take_along_axis(values, tokens.numpy(), 2), best)


def test_settled_images_leave_the_batch_and_keep_their_captions():
    tables = np.random.default_rng(0).normal(size=(21, HISTORIES, SIZE))
    tables[..., END] += np.linspace(6, -6, 21)[np.random.default_rng(1).permutation(21), None]
    config, sizes = SearchConfig(beam_size=2, max_length=8), []
    logits = tf.constant(tables, tf.float32)

    def step(ids, position, context, state):
        sizes.append(len(context))
        history = (state * SIZE + ids) % HISTORIES
        images = tf.repeat(context, len(ids) // len(context))
        return tf.gather_nd(logits, tf.stack([images, history], 1)), history

    together = beam_search(step, tf.range(21), tf.zeros(21, tf.int32), tokenizer(), config)
    assert sizes[0] == 21 and len(set(sizes)) > 2 and sizes == sorted(sizes, reverse=True)
    for image in range(0, 21, 2):
        alone = beams_of(tables[image : image + 1], config)
        np.testing.assert_array_equal(together.ids[image], alone.ids[0])


def test_any_id_may_have_any_role():
    """Renumbering the tokens, as a pretrained tokenizer has them, changes no sentence."""
    tables, config = random_tables(11, 12), SearchConfig(3, 6, 0.7, repeat_penalty=1.0)
    pieces = np.array([b"", b"", b"", b"", b" an", b" bee", b" sea"], object)
    names = names_of([[[B, C]], [[]], [[C]]] * 4)

    def sentences(new):
        old = np.argsort(new)
        logits = tf.constant(tables[..., old], tf.float32)

        def step(ids, position, context, state):
            history = (state * SIZE + tf.gather(old.astype("i4"), ids)) % HISTORIES
            images = tf.repeat(context, tf.size(ids) // tf.size(context))
            return tf.gather_nd(logits, tf.stack([images, history], 1)), history

        own = tokenizer(special=new[:4].tolist(), common=[new[A]])
        own = dataclasses.replace(own, pieces=list(pieces[old]), first_pieces=list(pieces[old]))
        given = names._replace(tokens=tf.gather(new.astype("i4"), names.tokens))
        beams = beam_search(step, tf.range(12), tf.zeros(12, tf.int32), own, config, 2, given)
        texts = detokenize(beams.ids, own, beams.names, tf.fill((12, 1), "Ada"))
        return texts.numpy().tolist(), beams.scores.numpy()

    (texts, scores), renumbered = sentences(np.arange(SIZE)), sentences(np.arange(SIZE)[::-1])
    assert texts == renumbered[0] and len({row[0] for row in texts}) > 6
    np.testing.assert_allclose(scores, renumbered[1], atol=1e-5)
