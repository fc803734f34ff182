import numpy as np
from scipy import special

from tests import support

FIT = """
import numpy as np, sys
from tools.starter.calibrate import logistic
table = np.load(sys.argv[1])
print(*logistic(table[:, :-1], table[:, -1] > 0))
"""


def test_the_fit_finds_the_weights_that_drew_the_verdicts(tmp_path):
    """In a process of its own, since a tool's flags would clash with the commands'."""
    chance, weights = np.random.default_rng(0), [-3.0, 40.0, -0.2]
    evidence = chance.normal([1, 0.1, 9], [0, 0.03, 3], (20_000, 3))
    sound = chance.random(len(evidence)) < special.expit(evidence @ weights)
    np.save(tmp_path / "table.npy", np.c_[evidence, sound])
    found = support.python("-c", FIT, tmp_path / "table.npy").stdout.split()
    np.testing.assert_allclose(list(map(float, found)), weights, rtol=0.1)
