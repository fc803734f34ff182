"""The result of scoring, as attributes, as a flat object and as a table."""

from dataclasses import dataclass, field

from tfcap.metrics.significance import Interval

_TITLES = {
    **{f"bleu_{n}": f"BLEU-{n}" for n in range(1, 5)},
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr-D",
    "meteor": "METEOR",
    "spice": "SPICE",
    "distinct_captions": "Distinct captions",
}


@dataclass(frozen=True)
class Comparison:
    """One metric against the baseline.

    Attributes:
        baseline: The baseline's value.
        difference: The system's value less the baseline's.
        interval: Of the difference. None without resampling.
        p: Two-sided, of the paired test. None without resampling.
    """

    baseline: float
    difference: float
    interval: Interval | None = None
    p: float | None = None


@dataclass(frozen=True)
class Scores:
    """Scores on pycocoevalcap's scale: CIDEr 0.815, not 81.5.

    Attributes:
        values: By key, such as `cider`.
        images: How many were scored.
        signature: The settings that must be equal for two scores to be comparable.
        intervals: By key, for the metrics that were resampled.
        comparisons: By key. Empty without a baseline.
        notes: What the user should be told, such as why a metric is missing.
    """

    values: dict[str, float]
    images: int
    signature: str
    intervals: dict[str, Interval] = field(default_factory=dict)
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def bleu_1(self) -> float:
        return self.values["bleu_1"]

    @property
    def bleu_2(self) -> float:
        return self.values["bleu_2"]

    @property
    def bleu_3(self) -> float:
        return self.values["bleu_3"]

    @property
    def bleu_4(self) -> float:
        return self.values["bleu_4"]

    @property
    def rouge_l(self) -> float:
        return self.values["rouge_l"]

    @property
    def cider(self) -> float:
        return self.values["cider"]

    @property
    def distinct_captions(self) -> float:
        return self.values["distinct_captions"]

    @property
    def meteor(self) -> float | None:
        """None unless it was asked for and could run."""
        return self.values.get("meteor")

    @property
    def spice(self) -> float | None:
        """None unless it was asked for and could run."""
        return self.values.get("spice")

    def as_dict(self) -> dict[str, float | int | str]:
        """Returns the flat object of `metrics.json`."""
        flat: dict[str, float | int | str] = {}
        for key, value in self.values.items():
            flat[key] = value
            flat.update(_bounds(key, self.intervals.get(key)))
            if comparison := self.comparisons.get(key):
                flat[f"{key}_baseline"] = comparison.baseline
                flat[f"{key}_difference"] = comparison.difference
                flat.update(_bounds(f"{key}_difference", comparison.interval))
                if comparison.p is not None:
                    flat[f"{key}_p"] = comparison.p
        return {**flat, "images": self.images, "signature": self.signature}

    def __str__(self) -> str:
        header = ["Metric", "Score", "95% interval", "Baseline", "Difference", "95% interval", "p"]
        rows = [header, *map(self._row, self.values)]
        columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
        padded = [
            [(cell.rjust if index else cell.ljust)(max(map(len, column))) for cell in column]
            for index, column in enumerate(columns)
        ]
        lines = ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
        return "\n".join([*lines, "", self.signature])

    def _row(self, key: str) -> list[str]:
        cells = [_TITLES.get(key, key), f"{self.values[key]:.3f}", _span(self.intervals.get(key))]
        comparison = self.comparisons.get(key)
        if comparison is None:
            return [*cells, "", "", "", ""]
        return [
            *cells,
            f"{comparison.baseline:.3f}",
            f"{comparison.difference:+.3f}",
            _span(comparison.interval, "+"),
            "" if comparison.p is None else f"{max(comparison.p, 0.001):.3f}",
        ]


def _bounds(key: str, interval: Interval | None) -> dict[str, float]:
    return {f"{key}_low": interval.low, f"{key}_high": interval.high} if interval else {}


def _span(interval: Interval | None, sign: str = "") -> str:
    return f"[{interval.low:{sign}.3f}, {interval.high:{sign}.3f}]" if interval else ""
