"""Measures the triples and the SPO accuracies on public data.

    python -m tools.checks.spo --data_root=DATA [--synonyms=FILE]

Needs spaCy's model and scipy.
"""

import csv
import random
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from absl import flags
from msgspec.structs import astuple
from scipy.stats import binomtest, kendalltau

from tfcap.bin import command
from tfcap.metrics.bleu import Bleu
from tfcap.metrics.cider import Cider
from tfcap.metrics.metric import Metric
from tfcap.metrics.rouge import RougeL
from tfcap.metrics.spo import OBJECT, PREDICATE, SUBJECT, Spo, Synonyms
from tfcap.readers.annotations import read_annotations
from tfcap.readers.synonyms import read_synonyms
from tfcap.schema.example import Triple
from tfcap.tables.text import read_text
from tfcap.text import tagger
from tfcap.text.triples import extract
from tools.checks import expert_pairs

_DATA_ROOT = flags.DEFINE_string("data_root", None, "Holds coco/ and flickr8k/.", required=True)
_SYNONYMS = flags.DEFINE_string("synonyms", None, "Adds rows that use this synonym table.")
_SAMPLE = flags.DEFINE_bool("sample", False, "Only print the 200 triples that were labelled.")

PUBLISHED_FOUND = 184_308 / 202_654
VERDICTS = Path(__file__).parents[2] / "experiments/coco/triple_verdicts.csv"
KEYS = [f"spo_a{n}" for n in range(8)]


def check_found(captions: Sequence[str]) -> None:
    tagger.load()
    start = time.process_time()
    triples = extract(captions)
    speed = len(captions) / (time.process_time() - start)
    print(f"Triples of {len(captions):,} captions, {speed:,.0f} a second of processor time:")
    tests = {
        "any part": lambda t: t != Triple(),
        "found: two parts or more": lambda t: sum(map(bool, astuple(t))) > 1,
        "subject and object": lambda t: t.subject and t.object,
        "all three parts": lambda t: all(astuple(t)),
    }
    for name, test in tests.items():
        count = sum(bool(test(triple)) for triple in triples)
        print(f"  {name:26}{count:6,}  {count / len(triples):.1%}")
    print(f"  The paper found {PUBLISHED_FOUND:.1%}, counting triples without a predicate.")


def print_sample(captions: Sequence[str]) -> None:
    indexes = sorted(random.Random(0).sample(range(len(captions)), 200))
    for index, triple in zip(indexes, extract([captions[i] for i in indexes]), strict=True):
        print(index, " ".join(captions[index].split()), astuple(triple), sep="\t")


def check_verdicts() -> None:
    verdicts = Counter(row["verdict"] for row in csv.DictReader(read_text(VERDICTS).splitlines()))
    total, right = verdicts.total(), verdicts.pop("right", 0)
    low, high = binomtest(right, total).proportion_ci(method="wilson")
    print(
        f"Model-labelled, as recorded: {right} of {total} right, {right / total:.1%} "
        f"[{low:.1%}, {high:.1%}]. The rest: {dict(verdicts.most_common())}"
    )


def check_experts(folder: Path, tables: Mapping[str, Synonyms]) -> None:
    corpus, ratings = expert_pairs.read(folder)

    def each(metric: Metric) -> dict[str, np.ndarray]:
        return metric.aggregate(metric.statistics(corpus))

    values = {"bleu_4": each(Bleu())["bleu_4"]} | each(RougeL()) | each(Cider())
    for suffix, synonyms in tables.items():
        spo = each(Spo(synonyms=synonyms))
        values |= {key + suffix: spo[key] for key in KEYS[1:]}
        parts = [spo[KEYS[bit]] for bit in (SUBJECT, PREDICATE, OBJECT)]
        values[f"parts matched{suffix}"] = np.sum(parts, axis=0)
    print(
        f"Flickr8k experts, {len(ratings) // 3:,} pairs: Kendall tau-c ×100, and the share above 0"
    )
    for name, scores in values.items():
        tau = kendalltau(scores, ratings, variant="c").statistic
        print(f"  {name:30}{100 * tau:6.2f}  {np.mean(scores > 0):6.1%}")


def main(_: list[str]) -> None:
    root = Path(_DATA_ROOT.value)
    examples = read_annotations(root / "coco/captions.json").examples
    captions = [caption for example in examples for caption in example.captions]
    if _SAMPLE.value:
        print_sample(captions)
        return
    tables: dict[str, Synonyms] = {"": {}}
    if _SYNONYMS.value:
        tables[", with synonyms"] = read_synonyms(Path(_SYNONYMS.value))
    check_found(captions)
    check_verdicts()
    check_experts(root / "flickr8k", tables)


if __name__ == "__main__":
    command.run(main)
