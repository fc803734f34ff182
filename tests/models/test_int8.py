"""Products of bytes, against NumPy's floats."""

import numpy as np
import pytest
import tensorflow as tf

from tfcap.compute import arithmetic
from tfcap.layers import int8
from tfcap.layers.base import set_arithmetic
from tfcap.models.llama import Int8Table

pytestmark = pytest.mark.skipif(not arithmetic.has_onednn(), reason="The processor has no AVX2.")
CHANCE = np.random.default_rng(0)


def error(found, expected):
    return np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)


@pytest.mark.parametrize("count", [1, 3, 40])
def test_the_largest_bytes_do_not_saturate(count):
    kernel = int8.Kernel.of(np.tile(np.float32([3, -0.5]), (128, 24)).T)
    codes = tf.fill((count, 128), tf.constant(255, tf.uint8))
    found = tf.function(lambda codes: kernel.times(codes, 5, tf.float32))(codes)
    np.testing.assert_allclose(found, np.tile([96000, -16000], (count, 24)), 1e-6)


def test_a_row_does_not_depend_on_its_neighbours():
    matrix = CHANCE.normal(size=(96, 150)).astype("f4")
    rows = (CHANCE.normal(size=(3, 96)) * [[1e-3], [1], [1e3]]).astype("f4")
    kernel = int8.Kernel.of(matrix.T)
    product = tf.function(lambda rows: int8.product(rows, kernel))
    together = product(rows).numpy()
    assert error(together, rows @ matrix).max() < 0.025
    np.testing.assert_allclose(product(rows[:1]), together[:1], 0, 1e-7)


def test_a_huge_activation_leaves_a_llama_the_rest_of_its_row():
    matrix, rows = (CHANCE.normal(size=(count, 128)).astype("f4") for count in (40, 3))
    matrix[:, 7], rows[:, 7] = 0, 30
    table = Int8Table("table", matrix)
    set_arithmetic(table, arithmetic.for_smolvlm("int8").network)
    kernel = int8.Kernel.of(matrix)
    plain = tf.function(lambda rows: int8.product(rows, kernel))(rows)
    turned = tf.function(table.times)(rows)
    assert error(turned, rows @ matrix.T).mean() < error(plain, rows @ matrix.T).mean() * 0.7
