"""pycocoevalcap's scorers, called singly since `COCOEvalCap` would also run METEOR and SPICE."""

import json
from pathlib import Path

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from tools.benchmarks.worker import Work


def score(corpus: str) -> Work:
    predictions, references = json.loads(Path(corpus).read_bytes())

    def tokenized(groups: list[list[str]]) -> dict[int, list[str]]:
        rows = {id: [{"caption": text} for text in group] for id, group in enumerate(groups)}
        return PTBTokenizer().tokenize(rows)

    def work() -> tuple[int, list[float]]:
        both = tokenized(references), tokenized([[text] for text in predictions])
        bleu, _ = Bleu(4).compute_score(*both, verbose=0)
        others = [scorer.compute_score(*both)[0] for scorer in (Rouge(), Cider())]
        return len(predictions), [*bleu, *others]

    return work
