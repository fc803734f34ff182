"""The result of scoring, as attributes, as a flat object and as a table."""

from dataclasses import dataclass, field, replace

from tfcap.metrics.significance import Interval

_PARTS = ("none", "o", "s", "s o", "p", "p o", "s p", "s p o")
# What a table says below itself, if it has the key.
_LEGENDS = {
    "spo_a0": "SPO is the share of captions whose subject (s), predicate (p) and object (o) match "
    "a\nreference's. In a0 no part matches, so lower is better.",
    "names_spelt": "Names spelt is the share of the given names that the captions have, letter for "
    "letter.",
}
_PER_BRAND = ("brand_precision", "brand_recall")
_TITLES = {
    **{f"bleu_{n}": f"BLEU-{n}" for n in range(1, 5)},
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr-D",
    "meteor": "METEOR",
    "spice": "SPICE",
    "distinct_captions": "Distinct captions",
    **{f"spo_a{n}": f"SPO a{n}: {parts}" for n, parts in enumerate(_PARTS)},
    **{f"spo_best_of_3_a{n}": f"SPO a{n}, best of 3" for n in range(len(_PARTS))},
    "object_coverage": "Object coverage",
    "entity_coverage": "Entity coverage",
    "names_spelt": "Names spelt",
    "brand_overall_accuracy": "Brand OA",
    "brand_mean_accuracy": "Brand MA",
    "brand_false_alarms": "Brand where none is",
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
        people: The references' scores against each other, if they were asked for.
    """

    values: dict[str, float]
    images: int
    signature: str
    intervals: dict[str, Interval] = field(default_factory=dict)
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    people: Scores | None = None

    def __or__(self, more: Scores) -> Scores:
        """Adds other metrics, which may have been taken over another part of the images."""
        return replace(
            self,
            values=self.values | more.values,
            intervals=self.intervals | more.intervals,
            comparisons=self.comparisons | more.comparisons,
            notes=self.notes + more.notes,
        )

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
        if self.people:
            flat |= {f"people_{key}": value for key, value in self.people.as_dict().items()}
        return {**flat, "images": self.images, "signature": self.signature}

    def __str__(self) -> str:
        header = ["Metric", "Score", "95% interval", "People"]
        header += ["Baseline", "Difference", "95% interval", "p"]
        keys = [key for key in self.values if not key.startswith(_PER_BRAND)]
        tables = [align([header, *map(self._row, keys)])]
        if brands := dict.fromkeys(key.split("/", 1)[1] for key in self.values if key not in keys):
            header = ["Brand", "Precision", "95% interval", "Recall", "95% interval"]
            rows = [
                [name, *(cell for kind in _PER_BRAND for cell in self._cells(f"{kind}/{name}"))]
                for name in brands
            ]
            tables.append(align([header, *rows]))
        legends = [text for key, text in _LEGENDS.items() if key in self.values]
        return "\n\n".join([*tables, *legends, self.signature])

    def _cells(self, key: str) -> list[str]:
        value = self.values.get(key)
        return ["" if value is None else f"{value:.3f}", _span(self.intervals.get(key))]

    def _row(self, key: str) -> list[str]:
        cells = [title(key), *self._cells(key), self.people._cells(key)[0] if self.people else ""]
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


def title(key: str) -> str:
    kind, _, scale = key.partition("/")
    return f"{scale}: {kind.replace('_', ' ')}" if scale else _TITLES.get(key, key)


def align(rows: list[list[str]]) -> str:
    """Lays out a table, without the columns that are empty below the header."""
    rows = [[_printable(cell) for cell in row] for row in rows]
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    padded = [
        [(cell.rjust if index else cell.ljust)(max(map(len, column))) for cell in column]
        for index, column in enumerate(columns)
    ]
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*padded, strict=True))


def _printable(text: str) -> str:
    """Spells out what would break a row or steer the terminal, since names come from files."""
    return "".join(one if one.isprintable() else repr(one)[1:-1] for one in text)


def _bounds(key: str, interval: Interval | None) -> dict[str, float]:
    return {f"{key}_low": interval.low, f"{key}_high": interval.high} if interval else {}


def _span(interval: Interval | None, sign: str = "") -> str:
    return f"[{interval.low:{sign}.3f}, {interval.high:{sign}.3f}]" if interval else ""
