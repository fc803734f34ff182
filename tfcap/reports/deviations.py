"""Figure 2 of Harzig et al. 2019: how far the model and the raters are from the majority."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from tfcap.storage import edits, files

_SIDES = (("Model", "#0072b2", -0.2), ("Raters", "#e69f00", 0.2))


def plot_deviations(
    histograms: Mapping[str, tuple[np.ndarray, np.ndarray]],
    path: files.Location,
    overwrite: bool = False,
) -> None:
    """Draws a panel for each scale, from `RatingAgreement.deviations`."""
    from matplotlib.figure import Figure  # Slow to import, and most models give no ratings.

    figure = Figure(figsize=(5.5, 3.2 * len(histograms)), layout="constrained")
    panels = figure.subplots(len(histograms), squeeze=False)[:, 0]
    for panel, (name, sides) in zip(panels, histograms.items(), strict=True):
        distances = np.arange(sides[0].shape[1])
        smooth = np.linspace(-0.5, distances[-1] + 0.5, 200)
        for per_image, (who, colour, offset) in zip(sides, _SIDES, strict=True):
            shares = per_image.mean(axis=0)
            mean = shares @ distances
            std = np.sqrt(shares @ (distances - mean) ** 2)
            label = f"{who}: mean {mean:.2f}, standard deviation {std:.2f}"
            panel.bar(distances + offset, shares, 0.4, color=colour, label=label)
            if std > 0:
                bell = list(map(NormalDist(float(mean), float(std)).pdf, smooth))
                panel.plot(smooth, bell, color=colour, linestyle="--", linewidth=1)
        panel.set_title(f"{name} ({len(sides[0]):,} images)", parse_math=False)
        panel.set(xlabel="Levels from the majority vote", ylabel="Share of answers", ylim=(0, 1))
        panel.locator_params(axis="x", integer=True)
        panel.legend(frameon=False)
        panel.spines[["top", "right"]].set_visible(False)
    with edits.replacing(path, overwrite) as scratch, scratch.open("wb") as file:
        figure.savefig(file, format="png", dpi=120)
