"""The logistic regression that confidences are fitted by."""

import numpy as np
from scipy import optimize

_RIDGE = 1.0


def logistic(evidence: np.ndarray, sound: np.ndarray) -> np.ndarray:
    """Returns the weights [E] for `evidence` [N, E], whose first column is all ones."""
    mean, spread = evidence[:, 1:].mean(0), evidence[:, 1:].std(0) + 1e-9
    table = np.c_[evidence[:, 0], (evidence[:, 1:] - mean) / spread]

    def loss(weights: np.ndarray) -> float:
        margins = np.where(sound, 1, -1) * (table @ weights)
        return np.logaddexp(0, -margins).sum() + _RIDGE / 2 * np.square(weights[1:]).sum()

    bias, *slopes = optimize.minimize(loss, np.zeros(table.shape[1])).x
    return np.r_[bias - slopes @ (mean / spread), slopes / spread]
