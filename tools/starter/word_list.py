"""Writes the closed list of words that SmolVLM may use.

  python -m tools.starter.word_list --data_root=DATA

They are the starter's own words, its concepts' and those that the texts use often enough. None is
a name, a guess about a person, or a word that leads up to a name or a quotation.
"""

import argparse
import collections
import re
from pathlib import Path

from tfcap.runs.directory import RunDirectory
from tfcap.runs.smolvlm_files import WORDS
from tfcap.storage import files
from tfcap.text.proper_nouns import name_words
from tfcap.text.vocabulary import Vocabulary
from tfcap.vision.concepts import ConceptLabeller
from tools.starter import cleaning, people, phrases
from tools.starter.wordnet import words_of

_FEWEST_USES = 2
_WORD = re.compile("[a-z]+(?:-[a-z]+)*")
# After these the model wants to quote, and would spell around what it may not write.
_QUOTING = words_of("""
    says say saying said reads read titled entitled called named labeled labelled word words phrase
    title name names number slogan captioned caption spelling spelled spells states stating quote
    inscribed branded brand dated numbered known dedicated located letters initials company
""")
# A sentence that starts to talk about the picture is no caption.
_ABOUT = words_of("""
    i we you my our your me here this these those shown pictured type appears seems probably
    possibly
""")
# The model writes these for a brand, or for the word "brand", whatever else they mean.
_BRANDS = words_of("brandy cisco converse corona supreme xerox")
# Plain words that WordNet lacks, or takes for a name.
_MISSED = words_of("during whose black-and-white multi-colored creek")
_PRONOUNS = words_of("it them him her itself themselves himself herself together nearby apart away")
_PARTICLES = words_of("up down out off on in by over around inside outside behind above below")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_root", type=Path, required=True, help="Holds text/.")
    parser.add_argument("--concepts", type=Path, default=RunDirectory.starter().concepts)
    flags = parser.parse_args()
    paths = sorted((flags.data_root / "text").glob("*.txt"))
    lines = [line for path in paths for line in path.read_text("utf-8").splitlines()]
    uses = collections.Counter(word for line in lines for word in _WORD.findall(line.lower()))
    names, labeller = name_words(lines), ConceptLabeller.load(flags.concepts)
    nouns = b" ".join([*labeller.words, *labeller.plurals]).decode().split()
    found = {word for word, count in uses.items() if count >= _FEWEST_USES} | set(nouns)
    found = {one for one in found - names if _WORD.fullmatch(one) and cleaning.is_ordinary(one)}
    found = {one for one in found if not any(map(people.is_guess, {one, *one.split("-")}))}
    own = files.read_json(RunDirectory.starter().vocabulary, Vocabulary).words
    found |= {*filter(_WORD.fullmatch, own), *_MISSED, ",", "'s"}
    found -= _QUOTING | _ABOUT | _BRANDS
    links = (
        found & {*phrases.LINKS, *phrases.DETERMINERS, "during", "whose"} - _PRONOUNS - _PARTICLES
    )
    WORDS.write_text("\n\n".join("\n".join(sorted(one)) for one in (links, found - links)) + "\n")
    print(f"Wrote {len(found):,} words.")


if __name__ == "__main__":
    main()
