"""Measures the triples and the SPO accuracies on public data.

    python tools/check_spo.py --data_root=../shared/data [--predictions=FILE] [--synonyms=FILE]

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
from tfcap.example import Example, Triple
from tfcap.metrics.bleu import Bleu
from tfcap.metrics.cider import Cider
from tfcap.metrics.corpus import Corpus
from tfcap.metrics.metric import Metric
from tfcap.metrics.people import score_people
from tfcap.metrics.rouge import RougeL
from tfcap.metrics.scores import Scores
from tfcap.metrics.scoring import score_captions
from tfcap.metrics.spo import OBJECT, PREDICATE, SUBJECT, Spo, Synonyms
from tfcap.readers.annotations import read_annotations
from tfcap.readers.predictions import match, read_predictions
from tfcap.readers.synonyms import read_synonyms
from tfcap.readers.text import read_text
from tfcap.text import tagger
from tfcap.text.triples import extract

_DATA_ROOT = flags.DEFINE_string("data_root", None, "Holds coco/ and flickr8k/.", required=True)
_PREDICTIONS = flags.DEFINE_string("predictions", None, "A model's captions of coco/.")
_SYNONYMS = flags.DEFINE_string("synonyms", None, "Adds rows that use this synonym table.")
_SAMPLE = flags.DEFINE_bool("sample", False, "Only print the 200 triples that were labelled.")

PUBLISHED_FOUND = 184_308 / 202_654
PUBLISHED_TABLE = (0.00, 0.63, 0.67, 0.42, 0.64, 0.37, 0.39, 0.22)
VERDICTS = Path(__file__).parents[1] / "experiments/coco/triple_verdicts.csv"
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


def check_table(examples: Sequence[Example], tables: Mapping[str, Synonyms]) -> None:
    def print_row(name: str, cells: Sequence[object]) -> None:
        print("|", " | ".join(map(str, [name, *cells])), "|")

    def print_scores(name: str, scores: Scores) -> None:
        print_row(name, [f"{scores.values[key]:.3f}" for key in KEYS])
        spans = (scores.intervals[key] for key in KEYS)
        print_row("95% interval", [f"{low:.2f}–{high:.2f}" for low, high in spans])

    print_row("Table II", [key.removeprefix("spo_") for key in KEYS])
    print_row("---", ["---"] * len(KEYS))
    print_row("Paper: Show and Tell, best of 3", [f"{value:.2f}" for value in PUBLISHED_TABLE])
    for suffix, synonyms in tables.items():

        def score(pairs: Sequence[tuple[Example, str]], synonyms: Synonyms = synonyms) -> Scores:
            references = [example.captions for example, _ in pairs]
            captions = [caption for _, caption in pairs]
            return score_captions(captions, references, extra=[Spo(synonyms=synonyms)])

        print_scores(f"People{suffix}", score_people(examples, score))
        if _PREDICTIONS.value:
            predictions = read_predictions(Path(_PREDICTIONS.value))
            print_scores(f"Model{suffix}", score(match(predictions, examples)))


def check_experts(folder: Path, tables: Mapping[str, Synonyms]) -> None:
    examples = read_annotations(folder / "Flickr8k.token.txt").examples
    captions = {example.id: example.captions for example in examples}
    rows = []
    for line in read_text(folder / "ExpertAnnotations.txt").splitlines():
        image, key, *votes = line.split()
        owner, _, position = key.partition("#")
        if (candidate := captions[owner][int(position)]) not in captions[image]:
            rows += [(candidate, captions[image], int(vote)) for vote in votes]
    predictions, references, ratings = zip(*rows, strict=True)
    corpus = Corpus(predictions, references)

    def each(metric: Metric) -> dict[str, np.ndarray]:
        return metric.aggregate(metric.statistics(corpus))

    values = {"bleu_4": each(Bleu())["bleu_4"]} | each(RougeL()) | each(Cider())
    for suffix, synonyms in tables.items():
        spo = each(Spo(synonyms=synonyms))
        values |= {key + suffix: spo[key] for key in KEYS[1:]}
        parts = [spo[KEYS[bit]] for bit in (SUBJECT, PREDICATE, OBJECT)]
        values[f"parts matched{suffix}"] = np.sum(parts, axis=0)
    print(f"Flickr8k experts, {len(rows) // 3:,} pairs: Kendall tau-c ×100, and the share above 0")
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
    check_table(examples, tables)
    check_experts(root / "flickr8k", tables)


if __name__ == "__main__":
    command.run(main)
