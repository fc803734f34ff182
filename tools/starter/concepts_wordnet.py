"""What WordNet 3.0 knows about a noun: whether it can be seen, and whether it is a name."""

import io
import warnings
from typing import IO, Any

import nltk
from nltk.corpus.reader.wordnet import Synset, WordNetCorpusReader

_FILES = {5: "animal", 6: "artifact", 13: "food", 17: "object", 18: "person", 20: "plant"}
VISIBLE = {"animal", "artifact", "food", "object", "plant"}


class WordNet(WordNetCorpusReader):
    """Reads a plain folder such as Debian's, which lacks the table of file names."""

    def __init__(self, folder: str) -> None:
        nltk.data.path.append(folder)  # NLTK reads only from folders on this list.
        with warnings.catch_warnings(action="ignore"):  # It misses the other languages.
            super().__init__(folder, None)

    def open(self, file: str) -> IO[Any]:
        if file == "lexnames":
            return io.StringIO("".join(f"{i} {_FILES.get(i, 'other')} 0\n" for i in range(45)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """There is no other version to map to."""

    def senses(self, phrase: str, pos: str | None = "n") -> list[Synset]:
        """The meanings of just this spelling, in any case, the commonest first."""
        return [lemma.synset() for lemma in self.lemmas(phrase.replace(" ", "_"), pos)]


def names(synset: Synset) -> list[str]:
    return [name.replace("_", " ") for name in synset.lemma_names()]


def ancestors(synset: Synset) -> set[str]:
    """The ids of `synset` and of all that it is a kind of."""
    return {one.name() for path in synset.hypernym_paths() for one in path}
