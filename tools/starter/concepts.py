"""Builds the starter's concept labeller from lists of things and WordNet 3.0.

python -m tools.starter.concepts --data_root=DATA --output=concepts.npz
"""

import argparse
import math
from pathlib import Path

from wordfreq import zipf_frequency

from tfcap.vision.concepts import Concept, ConceptLabeller
from tools.starter.concepts_sources import Candidate, candidates, extras
from tools.starter.concepts_words import Lexicon, Usage

# In logits, chosen on validation pictures.
_EXTRA_PRIOR = 2.0
_DECOY_PRIOR = 3.0
_PER_LOG_USE = 0.2
_OUTSIDE_WORDNET = -1.5
_IN_WORDNET_ALONE = -3.0
# On Zipf's scale. SigLIP knows no rarer word, and matches it with pictures of anything.
_RAREST = 1.8


def build(data_root: Path) -> list[Concept]:
    usage = Usage(path.read_text("utf-8") for path in sorted((data_root / "text").iterdir()))
    found = candidates(data_root / "concepts", usage.uses)
    lexicon = Lexicon(usage, (one.name for one in found if "lvis" in one.lists))
    concepts: dict[str, Concept] = {}
    # A word with several meanings is countable or not as its best known one is.
    for one in sorted(found, key=lambda one: -len(one.lists)):
        if _is_known(one) and (chain := lexicon.chain(one)):
            concepts.setdefault(one.prompt, Concept(one.prompt, _prior(one, usage), chain))
    for prompt, words in extras():
        prior = _EXTRA_PRIOR if words else _DECOY_PRIOR
        concepts[prompt] = Concept(prompt, prior, tuple(map(lexicon.word, words)))
    return list(concepts.values())


def _is_listed(candidate: Candidate) -> bool:
    return bool(candidate.lists - {"wordnet_nouns"})


def _is_known(candidate: Candidate) -> bool:
    return _is_listed(candidate) or zipf_frequency(candidate.name, "en") >= _RAREST


def _prior(candidate: Candidate, usage: Usage) -> float:
    known = candidate.name in map(str.lower, candidate.synset.words)
    uses = usage.uses[candidate.name] if "," not in candidate.prompt else 0
    prior = _PER_LOG_USE * math.log1p(uses) + (0 if known else _OUTSIDE_WORDNET)
    return prior + (0 if _is_listed(candidate) else _IN_WORDNET_ALONE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_root", type=Path, required=True, help="Holds concepts/ and text/.")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--weights", help="SigLIP's folder or Hugging Face name.")
    flags = parser.parse_args()
    concepts = build(flags.data_root)
    labeller = ConceptLabeller.pretrained(concepts, flags.weights)
    labeller.save(flags.output)
    print(f"Wrote {len(concepts):,} concepts with {len(labeller.words) - 1:,} words.")


if __name__ == "__main__":
    main()
