"""What TensorBoard shows of a run."""

import io
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf
from PIL import Image, ImageDraw, ImageFont

from tfcap.evaluation.predict import Prediction
from tfcap.storage.files import Location
from tfcap.training.losses import Loss
from tfcap.training.objective import weighted_sum

_STRIP = 56
_LINE_LENGTH = 36


class Means:
    """Averages named losses over batches, by what each batch counted."""

    def __init__(self) -> None:
        self._sums: dict[str, Loss] = {}

    def add(self, losses: Mapping[str, Loss]) -> None:
        for name, loss in losses.items():
            total, count, _ = self._sums.get(name, Loss(0.0, 0.0))
            self._sums[name] = Loss(
                total + float(loss.total), count + float(loss.count), float(loss.weight)
            )

    def result(self) -> dict[str, float]:
        """Returns each loss that counted anything, and any weighted sum as `total_loss`."""
        counted = {name: loss for name, loss in self._sums.items() if loss.count}
        means = {
            name if "/" in name else f"{name}_loss": float(loss.mean)
            for name, loss in counted.items()
        }
        weighed = any(loss.weight for loss in counted.values())
        return means | {"total_loss": float(weighted_sum(counted))} if weighed else means


class Summaries:
    """Writes one run's event files, or without a folder nothing."""

    def __init__(self, folder: Location | None, config: str, step: int) -> None:
        self._writer = (
            tf.summary.create_file_writer(str(folder))
            if folder
            else tf.summary.create_noop_writer()
        )
        with self._writer.as_default(step):
            tf.summary.text("config", textwrap.indent(config, "    "))

    def scalars(self, group: str, values: Mapping[str, float], step: int) -> None:
        with self._writer.as_default(step):
            for name, value in values.items():
                tf.summary.scalar(f"{group}/{name}", value)
        self._writer.flush()

    def photos(self, predictions: Sequence[Prediction], step: int) -> None:
        """Shows the validation images that have a preview, each above its caption."""
        cards = [_card(one.preview, one.output.caption) for one in predictions if one.preview]
        if cards:
            rows = [np.hstack(cards[start : start + 4]) for start in range(0, len(cards), 4)]
            whole = [row for row in rows if row.shape == rows[0].shape]
            with self._writer.as_default(step):
                tf.summary.image("validation/captions", np.vstack(whole)[None])

    def close(self) -> None:
        self._writer.close()


def _card(jpeg: bytes, caption: str) -> np.ndarray:
    photo = Image.open(io.BytesIO(jpeg))
    card = Image.new("RGB", (photo.width + 8, photo.height + _STRIP), "white")
    card.paste(photo, (4, 0))
    text = textwrap.fill(caption, _LINE_LENGTH, max_lines=3)
    ImageDraw.Draw(card).text((4, photo.height + 3), text, "black", ImageFont.load_default(13))
    return np.asarray(card)
