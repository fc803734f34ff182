"""Whether captions name the right brand: Harzig et al.'s sentence classification accuracy.

The paper cites its definition from an earlier one. This is a reconstruction.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfcap.metrics.metric import Floats, defined_ratio
from tfcap.schema.example import NO_BRAND
from tfcap.text.brands import BrandFinder


@dataclass(frozen=True)
class BrandAccuracy:
    """A caption is right when it names its image's brand and no other.

    Attributes:
        finder: Knows every brand in `truths`.
        truths: Each image's brand, or `NO_BRAND`. Images of the second kind count towards the
            false alarms and the precisions, and not towards the accuracies.
    """

    finder: BrandFinder
    truths: Sequence[str]

    def statistics(self, captions: Sequence[str]) -> Floats:
        """Columns: shown, named, both, and right, for each brand and then for no brand."""
        shape = (len(captions), len(self.finder.brands) + 1)
        shown, named = np.zeros(shape), np.zeros(shape)
        for row, (truth, caption) in enumerate(zip(self.truths, captions, strict=True)):
            shown[row, -1 if truth == NO_BRAND else self.finder.place(truth)] = 1
            named[row, list(self.finder.find(caption)) or -1] = 1
        right = shown * (shown == named).all(axis=1, keepdims=True)
        return np.hstack([shown, named, shown * named, right])

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        shown, named, both, right = np.split(totals, 4, axis=-1)
        accuracies = defined_ratio(right, shown)
        present = (shown[..., :-1] > 0).sum(axis=-1)
        values = {
            "brand_overall_accuracy": defined_ratio(
                right[..., :-1].sum(-1), shown[..., :-1].sum(-1)
            ),
            "brand_mean_accuracy": defined_ratio(np.nansum(accuracies[..., :-1], -1), present),
            "brand_false_alarms": 1 - accuracies[..., -1],
        }
        precisions, recalls = defined_ratio(both, named), defined_ratio(both, shown)
        for index, brand in sorted(enumerate(self.finder.brands), key=lambda pair: pair[1].name):
            values[f"brand_precision/{brand.name}"] = precisions[..., index]
            values[f"brand_recall/{brand.name}"] = recalls[..., index]
        return values
