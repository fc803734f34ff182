"""The words for people that a picture can justify, and what is said in place of the others."""

import functools
import re

from tools.starter import wordnet
from tools.starter.wordnet import words_of

ONE = (
    "man woman person boy girl guy lady child kid toddler baby gentleman teenager teen player "
    "skier surfer skateboarder snowboarder skater boarder rider batter pitcher catcher athlete "
    "cyclist bicyclist biker motorcyclist jockey umpire referee goalie adult individual driver "
    "infant someone swimmer runner hiker climber dancer diver wrestler gymnast golfer rower "
    "surfboarder pedestrian passenger spectator shopper onlooker hitter fencer racer kayaker"
)
_IRREGULAR = {"person": "people", "child": "children", "lady": "ladies", "baby": "babies"}
MANY = " ".join(_IRREGULAR.get(one) or re.sub("mans$", "men", one + "s") for one in ONE.split())
PEOPLE = words_of(f"{ONE} {MANY} crowd audience team <PERSON> <PEOPLE>")
_ANYONE = "|".join(f"{ONE} {MANY}".split())

# WordNet's first sense of these is a person, but in captions they are things or qualities.
_HARMLESS = """
    adapter ancient angel antique bleacher blond blonde broad brownie browser brunette bunny
    calculator camper cardinal carrier character checker closer clown coaster colored comforter
    comic controller conveyor cub cutter diner divider dragon dry dummy excavator extra fighter
    forward fossil fry gnome grind hanger have heavy hog hood hotdog juicer jumper knight knocker
    loader lush macaroni maker mannequin maroon mascot monarch monitor monster natural organizer
    ostrich pacifier peeler peer picket planter plier plunger pop printer protector reader router
    ruler rustic scanner screw shaker shrimp skunk slicer smoothie speaker straight stroller taco
    tart tiger toaster topper trailer tumbler washer whale wheeler modern boxer cowboy walker
"""
_REPLACED = {
    "man": """
        businessman policeman fireman fisherman cameraman workman serviceman salesman father dad
        daddy husband grandfather grandpa groom dude waiter monk priest actor
    """,
    "woman": """
        businesswoman policewoman mother mom mum wife grandmother grandma bride nun waitress
        actress ballerina cowgirl
    """,
    "boy": "son brother",
    "girl": "daughter sister",
    "person": """
        doctor nurse soldier officer cop chef worker employee student singer musician artist farmer
        teacher vendor firefighter pilot astronaut sailor scientist photographer performer tourist
        customer patient friend parent baker barber bartender butcher dentist surgeon mechanic
        guitarist drummer cheerleader instructor patron visitor traveler protester teammate
        graduate attendant lifeguard businessperson coworker colleague
    """,
}
_PLAIN = {word: plain for plain, listed in _REPLACED.items() for word in listed.split()}
_PLURALS = {"man": "men", "woman": "women", "boy": "boys", "girl": "girls", "person": "people"}
_GUESSES = """
    pregnant disabled handicapped homeless sick ill injured deaf obese overweight fat chubby skinny
    caucasian ethnic tribal native indigenous religious muslim hispanic latino latina skinned
    dark-skinned light-skinned fair-skinned complexion gay married family families sibling siblings
    couples sexy naked nude topless emo drunk poor army troops crew staff twins professional cook
    cooks guard guards coach pregnancy handicap fatigues scrubs slender muscular foreign skimpy
    famous clergy oriental midget dwarf albino amputee college queen royal orthodox patriotic exotic
"""
_BARRED = words_of(_GUESSES)
_ALLOWED = words_of(f"{ONE} {_HARMLESS}")
_TRADE = (
    "police|military|army|navy|construction|security|medical|business|office|factory|college|"
    "school|street|rescue|airport|restaurant|kitchen|professional|pro|fire"
)
_LOOKS = (
    r"african[- ]american|\w+[- ]skinned|black|white|brown|asian|caucasian|african|indian|hispanic|"
    r"pregnant|disabled|handicapped|homeless|blind|sick|injured|fat|chubby|obese|overweight|skinny|"
    r"thin|heavy|heavyset|married|native|muslim|oriental|chinese|japanese|american|poor"
)
_COUPLE = "(?:an?|the) (?:(?:young|old|older|elderly|happy) )?couple"
_BEFORE = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\bbride and (?:a |the |her )?groom\b", "man and woman"),
        (r"\bfire ?fighter", "firefighter"),
        (r"\bmother (?=elephant|giraffe|zebra|bear|sheep|cow|duck|horse)", "adult "),
        (r"\b(?:an?|the) (?:\w+ )?family(?: of \w+)?\b(?! room)", "a group of people"),
        (rf"^{_COUPLE} is\b", "two people are"),
        (rf"^{_COUPLE}(?= (?:\w+ing|in|on) )", "two people"),
        (r"\b(an?|the) (male|female)(?= (?:\w+ing|is|in|with|on)\b)", r"\1 person"),
        (r"\b(?:military|army|police|navy) (?=uniform|clothing|gear|outfit|attire|hat)", ""),
    )
]
_PREFIX = re.compile(
    rf"\b(?:(?:{_TRADE}|{_LOOKS}) )+(?=(?:(?:young|old|little|older|male|female) )?(?:{_ANYONE})\b"
    r"(?! (?:jet|bus|train|plane|airplane|car|van|ship|boat|bear|goat|sheep|elephant|of)))"
)
_OWN = re.compile(r"\b(?:his|her|their) (?:(?:young|little|baby) )?(\w+)\b")
# These words describe vehicles and hats, and must not be left to describe people.
_LEFT_OVER = re.compile(
    r"\b(?:police|military)\b(?! (?:car|van|truck|vehicle|motorcycle|boat|jet|plane|airplane|"
    r"aircraft|helicopter|tank|ship|fighter|cargo|transport))|\bcowboys?\b(?! (?:hat|boot))|"
    r"\bcouple\b(?! of)|\bmodels?\b(?! (?:train|air|plane|car|ship|boat|of))|"
    r"\b(?:black|white|dark|brown|pale|light|fair|tan) skin\b|"
    rf"\b(?:male|female)s?\b(?! (?:{_ANYONE}|tennis|soccer|baseball|lion))"
)
_ANIMAL_KIN = re.compile(
    r"\b(?:its|elephant|giraffe|zebra|calf|cub|lamb|foal)\b.*\b(?:mom|mother|parent)"
)
# What is left where a job's word was part of a compound or of a name.
_GARBLED = re.compile(
    r"\b(?:person|man|woman|people) (?:person|people|hat|uniform|coat|ship)|"
    r"\b(?:of|with|to|by|and|as|for) person\b"
)


@functools.cache
def is_guess(word: str) -> bool:
    """Whether the word says more of a person than can be seen."""
    senses, lemma = wordnet.senses(word), wordnet.singular(word)
    person = bool(senses) and senses[0].file == wordnet.PERSON and lemma not in _ALLOWED
    return person or word in _BARRED or lemma in _PLAIN


@functools.cache
def _plain(word: str) -> str:
    lemma = wordnet.singular(word)
    if lemma not in _PLAIN:
        return word
    return _PLAIN[lemma] if lemma == word else _PLURALS[_PLAIN[lemma]]


def _disowned(found: re.Match[str]) -> str:
    word = found[1]
    if _plain(word) != word or word in ("child", "children", "baby", "kids"):
        return word if wordnet.singular(word) != word else f"a {word}"
    return found[0]


def neutral(caption: str) -> str | None:
    """Returns the caption without guesses about people, or None if one cannot be taken out."""
    if _ANIMAL_KIN.search(caption):
        return None
    for pattern, plain in _BEFORE:
        caption = pattern.sub(plain, caption)
    caption = re.sub(r"[a-z]+", lambda word: _plain(word[0]), _OWN.sub(_disowned, caption))
    caption = _PREFIX.sub("", caption)
    guessed = any(map(is_guess, re.findall(r"[a-z-]+", caption))) or _LEFT_OVER.search(caption)
    return None if guessed or _GARBLED.search(caption) else caption
