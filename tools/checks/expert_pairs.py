"""Flickr8k-Expert: people's ratings of captions, as the checks of the metrics use them."""

from pathlib import Path

from tfcap.metrics.corpus import Corpus
from tfcap.readers.annotations import read_annotations
from tfcap.tables.text import read_text


def read(folder: Path) -> tuple[Corpus, tuple[int, ...]]:
    """Returns a row for each rating, without the candidates that are among the references."""
    examples = read_annotations(folder / "Flickr8k.token.txt").examples
    captions = {example.id: example.captions for example in examples}
    rows = []
    for line in read_text(folder / "ExpertAnnotations.txt").splitlines():
        image, key, *votes = line.split()
        owner, _, position = key.partition("#")
        if (candidate := captions[owner][int(position)]) not in captions[image]:
            rows += [(candidate, captions[image], int(vote)) for vote in votes]
    predictions, references, ratings = zip(*rows, strict=True)
    return Corpus(predictions, references), ratings
