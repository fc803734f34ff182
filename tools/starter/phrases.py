"""Finding the noun phrases of a plain caption. A tagger would take minutes for the whole table."""

import functools
from typing import NamedTuple

from tfcap.text import lexicon
from tools.starter import wordnet
from tools.starter.people import PEOPLE
from tools.starter.wordnet import words_of

ONE = words_of("a an one another each")
DETERMINERS = ONE | words_of("""
    the his her its their some two three four five six seven eight nine ten several many few various
    multiple assorted this these those both all no
""")
LINKS = (
    lexicon.PREPOSITION_WORDS
    | lexicon.CLAUSE_OPENERS
    | lexicon.RELATIVES
    | words_of("""
        of to and or , 's is are has have be been being was were it them they he she him there next
        together itself themselves himself herself among amongst amid amidst upon like than not
        what how if while away apart nearby alone else something anything everything
    """)
)
# Mass nouns, and then nouns that have no singular.
UNCOUNTED = words_of("""
    food water grass snow sand rice pasta broccoli bread milk juice coffee tea wine beer soup meat
    cheese butter yogurt cereal luggage furniture equipment clothing jewelry graffiti hay lettuce
    spinach corn sushi bacon sauce seafood spaghetti popcorn candy soap shampoo lotion toothpaste
    makeup lipstick money art artwork pottery fabric wood foliage moss ice cream chocolate syrup oil
    beef pork asparagus cauliflower celery garlic produce cattle machinery armor gear toast oatmeal
    honey ketchup mustard salt sugar flour medicine medication detergent coral seaweed bamboo music
    scissors glasses sunglasses eyeglasses goggles jeans pants trousers shorts binoculars pliers
    headphones clothes fries ruins stairs leggings pajamas tongs overalls tights noodles
""")
_NOUNS_IN_ING = words_of("""
    building ceiling painting drawing clothing frosting icing railing awning topping dressing ring
    wing string pudding earring dumpling duckling carving engraving swing seasoning packaging
    lettering stocking bedding wedding
""")
_PARTICIPLES = words_of("made worn hung held seen shown set cut built drawn written lit laid full")
_VERBS = lexicon.ACTIONS | words_of("""
    feature contain show display face grow overlook surround cover fill line stop turn head lead
    shine appear tower stretch flow approach go get come share enjoy prepare try peek peer perch
    park
""")
# What a thing is made of, or how it looks, is no part of its name.
_QUALITIES = lexicon.COLOURS | words_of("""
    metal plastic wood glass stone brick leather steel paper cardboard toy baby adult male female
    giant light dark antique vintage miniature concrete marble bronze round square color colored
    modern model single double mini cartoon
""")
PICTURES = words_of("""
    map chart graph diagram screenshot document manuscript newspaper poster logo flag stamp coin
    banknote painting drawing engraving cartoon sculpture fossil x-ray sign menu receipt letter
    illustration sketch certificate book magazine label card
""")
_NO_THINGS = lexicon.TRANSPARENT | words_of("""
    background foreground surface area thing object item way part distance sky ground floor air left
    right middle day night light bite type make display setting style design pattern frame base
    space spot level head face hand foot arm leg nose mouth neck body eye hair lap other game match
    trick action work play base note shape color reflection shadow size half stuff
""")


class Phrase(NamedTuple):
    """Where it starts, where its compound noun starts and where it ends, in words."""

    start: int
    noun: int
    end: int


def words(caption: str) -> list[str]:
    return caption.replace(",", " ,").replace("'s", " 's").split()


def joined(parts: list[str]) -> str:
    return " ".join(parts).replace(" ,", ",").replace(" 's", "'s")


def is_plural(noun: str) -> bool:
    return wordnet.singular(noun) != noun


@functools.cache
def thing(noun: str) -> wordnet.Sense | None:
    """The sense in which a noun, or else its last word, is a visible thing and no person."""
    head = wordnet.singular(noun.rpartition(" ")[2])
    vague = head in _NO_THINGS and not (" " in noun and wordnet.senses(noun))  # But "tank top".
    if vague or head in PEOPLE or head in lexicon.COLOURS:
        return None
    senses = wordnet.senses(noun) or wordnet.senses(head)
    files = (*wordnet.VISIBLE, wordnet.COMMUNICATION) if head in PICTURES else wordnet.VISIBLE
    return next((one for one in senses[:3] if one.file in files), None)


@functools.cache
def _describes(word: str) -> bool:
    known = word in _QUALITIES or wordnet.is_adjective(word) or word[0] == "<"
    return known or word.endswith("ed") or not wordnet.senses(word)


def _is_verb(word: str) -> bool:
    ending = word.endswith(("ing", "ed")) and len(word) > 4 and not word.endswith("eed")
    return (ending and word not in _NOUNS_IN_ING) or word in _PARTICIPLES


def _continues(said: list[str], at: int, start: int) -> bool:
    """Whether the word at `at` belongs to the phrase that began at `start`."""
    word, last, following = said[at], said[at - 1], "".join(said[at + 1 : at + 2])
    if word in ("and", ","):
        return last in lexicon.COLOURS and following in lexicon.COLOURS
    if word in LINKS or word in DETERMINERS or last in ("<PERSON>", "<PEOPLE>"):
        return False
    if last in DETERMINERS or last == "and" or wordnet.senses(f"{last} {word}"):
        return True
    if _is_verb(word):
        compound = following and wordnet.senses(f"{word} {following}") and last not in PEOPLE
        return bool(compound) or (_describes(last) and last not in _QUALITIES - lexicon.COLOURS)
    if last not in PEOPLE and _describes(last):
        return True
    if is_plural(last) and last != "sports":
        return False
    if word.endswith("s") and not word.endswith(("ss", "us")):
        verb = word[:-1] in _VERBS or word[:-2] in _VERBS or word in ("flies", "carries", "tries")
        return not (said[start] in ONE or verb or last in PEOPLE)
    return word in PEOPLE or not (wordnet.is_adjective(word) or not wordnet.senses(word))


@functools.lru_cache(maxsize=64)
def phrases(caption: str) -> tuple[Phrase, ...]:
    said, at = words(caption), 0
    found: list[Phrase] = []
    while at < len(said):
        start, at = at, at + 1
        after_phrase = bool(found) and found[-1].end == start
        word = said[start]
        verb = start and _is_verb(word) and said[start - 1] not in ("of", "with")
        if word in LINKS or verb or (after_phrase and word not in DETERMINERS):
            continue
        if start and said[start - 1] == "to" and word in _VERBS:
            continue
        while at < len(said) and _continues(said, at, start):
            at += 1
        noun = at - 1
        while noun > start and said[noun - 1] not in DETERMINERS:
            listed = noun == at - 1 and bool(wordnet.senses(f"{said[noun - 1]} {said[noun]}"))
            listed = listed or said[noun - 1 : noun + 1] == ["flat", "screen"]
            if _describes(said[noun - 1]) and not (listed and said[noun - 1] not in _QUALITIES):
                break
            noun -= 1
        found.append(Phrase(start, noun, at))
    return tuple(found)
