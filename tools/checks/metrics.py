"""Measures tfcap's tokenizer and metrics against pycocoevalcap and against published figures.

    python -m tools.checks.metrics --data_root=DATA

Needs Java, pycocoevalcap and scipy.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import app, flags
from pycocoevalcap.bleu.bleu import Bleu as TheirBleu
from pycocoevalcap.cider.cider import Cider as TheirCider
from pycocoevalcap.meteor.meteor import Meteor as TheirMeteor
from pycocoevalcap.rouge.rouge import Rouge as TheirRouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
from scipy.stats import kendalltau

from tfcap.metrics.bleu import Bleu
from tfcap.metrics.cider import Cider
from tfcap.metrics.corpus import Corpus
from tfcap.metrics.meteor import Meteor
from tfcap.metrics.metric import Floats, Metric
from tfcap.metrics.rouge import RougeL
from tfcap.text.treebank import tokenize
from tools.checks import expert_pairs

_DATA_ROOT = flags.DEFINE_string("data_root", None, "Holds flickr8k/, coco/, text/.", required=True)

PUBLISHED_COCO = {"bleu_1": 0.579, "bleu_2": 0.404, "bleu_3": 0.279, "bleu_4": 0.191}
PUBLISHED_COCO |= {"rouge_l": 0.396, "cider": 0.600, "meteor": 0.195}
PUBLISHED_TAU = {"bleu_4": 30.78, "rouge_l": 32.31, "cider": 43.89}

Groups = Sequence[Sequence[str]]


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def java_tokens(groups: Groups) -> list[list[str]]:
    items = {i: [{"caption": caption} for caption in group] for i, group in enumerate(groups)}
    return list(PTBTokenizer().tokenize(items).values())


def ours(corpus: Corpus, meteor: bool = False) -> dict[str, Floats]:
    """Returns each metric's value for every image, and then for the corpus."""
    metrics: list[Metric] = [Bleu(), RougeL(), Cider()]
    metrics += [Meteor()] if meteor else []
    values: dict[str, Floats] = {}
    for metric in metrics:
        statistics = metric.statistics(corpus)
        values |= metric.aggregate(np.vstack([statistics, statistics.sum(axis=0)]))
    return values


def theirs(predictions: Sequence[str], references: Groups, meteor: bool) -> dict[str, Floats]:
    """Returns the same from pycocoevalcap, for tokenized text."""
    data = dict(enumerate(references)), {i: [caption] for i, caption in enumerate(predictions)}
    bleu = zip(*TheirBleu().compute_score(*data, verbose=0), strict=True)
    results = {f"bleu_{n}": result for n, result in enumerate(bleu, 1)}
    results["rouge_l"] = TheirRouge().compute_score(*data)
    results["cider"] = TheirCider().compute_score(*data)
    if meteor:
        results["meteor"] = TheirMeteor().compute_score(*data)
    return {key: np.append(each, whole) for key, (whole, each) in results.items()}


def theirs_raw(predictions: Sequence[str], references: Groups) -> dict[str, Floats]:
    candidates = [group[0] for group in java_tokens([[caption] for caption in predictions])]
    return theirs(candidates, java_tokens(references), meteor=False)


def print_difference(name: str, mine: dict[str, Floats], oracle: dict[str, Floats]) -> None:
    largest = max(abs(mine[key] - oracle[key]).max() for key in oracle)
    print(f"{name}: largest difference from pycocoevalcap, image or corpus: {largest:.1e}")


def check_tokenizer(corpora: dict[str, list[str]]) -> None:
    for name, captions in corpora.items():
        pairs = zip(captions, java_tokens([captions])[0], strict=True)
        same = sum(" ".join(tokenize(caption)) == expected for caption, expected in pairs)
        print(f"Tokens of {name}: {same:,} of {len(captions):,} equal ({same / len(captions):.3%})")


def check_coco_example(folder: Path) -> None:
    results = json.loads((folder / "tokenized_results.json").read_bytes())
    by_id = json.loads((folder / "tokenized_references.json").read_bytes())
    predictions, references = [one[0] for one in results.values()], [by_id[i] for i in results]
    mine = ours(Corpus(predictions, references, tokenize=lambda line: line.split(" ")), meteor=True)
    print_difference("COCO example, tokenized", mine, theirs(predictions, references, meteor=True))
    for key, published in PUBLISHED_COCO.items():
        print(f"  {key:8} {mine[key][-1]:.4f}  published {published:.3f}")


def check_experts(folder: Path) -> None:
    corpus, ratings = expert_pairs.read(folder)
    mine = ours(corpus)
    print_difference(
        "Flickr8k-Expert, raw", mine, theirs_raw(corpus.predictions, corpus.references)
    )
    for key, published in PUBLISHED_TAU.items():
        tau = kendalltau(mine[key][:-1], ratings, variant="c").statistic
        print(f"  {key:8} Kendall tau-c {100 * tau:.2f}  published {published:.2f}")


def main(_: list[str]) -> None:
    root = Path(_DATA_ROOT.value)
    flickr = dict(line.split("\t", 1) for line in lines(root / "flickr8k/Flickr8k.token.txt"))
    coco = json.loads((root / "coco/captions.json").read_bytes())["annotations"]
    text = lines(root / "text/coco.txt")
    check_tokenizer(
        {
            "Flickr8k": list(flickr.values()),
            "coco/captions.json": [annotation["caption"] for annotation in coco],
            "text/coco.txt, first half": text[: len(text) // 2],
            # The tokenizer's rules were written without a look at this half.
            "text/coco.txt, second half": text[len(text) // 2 :],
        }
    )
    check_coco_example(root / "coco")
    check_experts(root / "flickr8k")


if __name__ == "__main__":
    app.run(main)
