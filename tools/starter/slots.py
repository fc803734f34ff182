"""Putting slots into plain captions: "a man" becomes a person's, and "a truck" a brand's truck.

A caption is in lower case, without its full stop, and a slot is written `<TYPE>`. Each rule returns
the caption with `count` slots of its type, or None where they would not read well.
"""

import random
import re
from collections.abc import Callable


def _any(words: str) -> str:
    return f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True))})"


_ONE = _any(
    "man woman person boy girl guy lady child kid toddler baby gentleman teenager teen player "
    "skier surfer skateboarder snowboarder skater boarder chef cook rider batter pitcher catcher "
    "athlete cyclist bicyclist biker motorcyclist jockey officer policeman soldier worker "
    "businessman student farmer cowboy singer musician artist actor actress bride groom mother "
    "father umpire male female adult individual driver vendor infant someone"
)
_MANY = _any(
    "men women people persons boys girls guys ladies children kids players skiers surfers "
    "skateboarders snowboarders chefs riders cyclists bikers officers soldiers workers students "
    "friends adults teenagers gentlemen couple family"
)
_OTHERS = _any("another other others crowd spectators audience team teams passengers fans")
_DESCRIBING = _any(
    "young younger old older elderly little small tall very smiling happy cute pretty beautiful "
    "handsome blonde blond bearded bald shirtless male female teenage lone single professional "
    "baseball tennis soccer football basketball snow cross country cross-country police adult"
)
_PERSON = re.compile(rf"\b(?:there is )?(?:an?|the|one) (?:{_DESCRIBING},? )*{_ONE}\b")
# What someone is seen to be doing stays, as in "tennis player Ada serving".
_ROLE = re.compile(r"\b(?:(?:tennis|baseball|soccer) player|skier|surfer|(?:skate|snow)boarder)$")
_GROUP = re.compile(
    rf"^(?:there are )?(?:(?:(?:an?|the) (?:small )?(?:group|couple|pair|bunch) of |the |a |some "
    rf"|two |three |four |several )?(?:{_DESCRIBING} )*{_MANY}"
    rf"|(?:an?|the) (?:{_DESCRIBING} )*{_ONE} and (?:an? )?(?:{_DESCRIBING} )*{_ONE})\b"
)
_ANYONE = re.compile(rf"\b(?:{_ONE}|{_MANY}|{_OTHERS})\b")
# A name says nothing of gender, so a named caption has no word that does.
_PRONOUN = re.compile(r"\b(?:he|she|his|her|him|himself|herself)\b")
_PREPOSITION = _any("in on at with by near next inside outside under behind up down during")
_VERB = (
    r"(?:\w+ing|is|has|holds|sits|stands|rides|plays|looks|walks|takes|swings|poses|smiles|eats|"
    r"flies|jumps|throws|prepares|talks|hits|gets|uses|cuts|skis|surfs|runs|catches|performs|waits|"
    r"makes|carries|watches|reaches|leans|lies|works|does|wears|dressed|seated|about)"
)
_PLURAL_VERB = r"(?:\w+ing|are|sit|stand|ride|play|pose|walk|look|hold|eat|smile|seated|dressed)"
_FINITE = re.compile(r"\b(?:is|are|has|was)\b")
_ACTS = re.compile(r"\b(?:sit|stand|lay|lie|walk|graze|look|rest|travel|drive|move|go)e?s?\b")
_BRANDED = re.compile(
    r"\b(?:(?:double[- ]decker|double[- ]deck|fire|school|city|passenger|pickup|pick[- ]up|food|"
    r"delivery|dump|tow|semi|tour|transit|commuter|freight|cargo|commercial|jumbo|fighter|jet|"
    r"police|race|sports|cell|mobile|smart|flip|laptop|desktop|computer|video|game|gaming|remote|"
    r"tennis|baseball|soccer|water|wine|beer|soda|coffee|pizza|flat[- ]screen|microwave|toaster|"
    r"dirt|motor|neon|tee|t|ski|alarm|electric|paper|plastic|glass|toy|train|air|skate|surf|"
    r"snow) )*"
    + _any(
        "truck car bus van motorcycle motorbike scooter bike bicycle plane airplane jet airliner "
        "jetliner train laptop computer phone cellphone smartphone tablet keyboard monitor "
        "television camera controller bottle cup mug box shirt t-shirt jersey jacket hat cap "
        "helmet shoes sneakers racket racquet skateboard snowboard surfboard skis backpack bag "
        "suitcase refrigerator fridge oven microwave blender toothbrush logo store restaurant soda "
        "beer trucks cars buses motorcycles planes airplanes laptops phones bottles billboard "
        "banner coffee sign signs shop watch"
    )
    + r"\b(?!['-]| (?:stop|station|tracks?|yard|rack|lane|desk|screen|driver|riders?|race)\b)"
)
_BEFORE_BRAND = re.compile(
    r"\b"
    + _any(
        "a an the two three some several of red blue green yellow white black orange silver gray "
        "grey pink purple brown large small big old new open vintage"
    )
    + " $"
)
_OWNED = re.compile(
    r"\b(?:(?:fire|police|passenger|commuter|baseball|tennis|soccer|football|fighter|school) )?"
    r"(?:truck|bus|train|plane|airplane|jet|boat|ship|building|uniform|jersey|players?|team|officers?"
    r"|logo|banner|van)\b(?! (?:stop|station|tracks?)\b)"
)
_SOMEWHERE = re.compile(r" (?:in|of|through) (?:an?|the) (?:\w+ )?(?:city|town|country(?:side)?)$")
_OCCASION = re.compile(
    r" (?:at|during|in) (?:an?|the) (?:\w+ )?(?:game|match|party|event|festival|competition|parade|"
    r"show|race|tournament|fair|conference|concert|ceremony|rally|convention)$"
)
_PET = re.compile(r"^(?:an?|the) (?:[\w-]+ ){0,4}?(dog|cat|puppy|kitten|horse)\b")


def shows_one_person(caption: str) -> bool:
    found = _ANYONE.findall(caption.lower())
    return len(found) == 1 and bool(re.fullmatch(_ONE, found[0]))


def _listed(kind: str, count: int, last: str = " and ") -> str:
    slots = [f"<{kind}>"] * count
    return last.join(filter(None, [", ".join(slots[:-1]), slots[-1]]))


def _replaced(caption: str, found: re.Match[str], slot: str, follows: str) -> str | None:
    """Puts the slot for the only people in the caption, if a verb or a preposition comes next."""
    before, after = caption[: found.start()], caption[found.end() :]
    after = re.sub(r"^ (?:that|who) (?=(?:is|are) )", " ", after)
    fits = re.match(rf" (?:{follows}|{_PREPOSITION})\b", after) or (before and not after)
    alone = not _ANYONE.search(before + after) and not _PRONOUN.search(caption)
    return before + slot + after if fits and alone else None


def _beside(caption: str, slot: str) -> str | None:
    """For a photo in which the named are not the subject, or not alone."""
    if _FINITE.search(caption) or _PRONOUN.search(caption) or _ACTS.search(caption):
        return None
    if re.match(r"(?:an?|the) (?:\w+ ){0,4}?(?:of|view|picture|photo|image|close)\b", caption):
        return f"{slot} with {caption}" if caption.startswith("a group of") else None
    if re.match(
        r"an? (?:\w+ ){0,2}(?:kitchen|room|bathroom|bedroom|office|restaurant) with", caption
    ):
        return f"{slot} in {caption}"
    simple = re.match(r"(?:an?|two|three) (?:\w+ ){1,3}?(?:\w+ing|on|in|next)\b", caption)
    return f"{slot} with {caption}" if simple and not _ANYONE.search(caption) else None


def person(caption: str, count: int, chance: random.Random) -> str | None:
    """Several people share one slot, so that no caption says which of them does what."""
    slot = "<PERSON>" if count == 1 else "<PEOPLE>"
    one, many = _PERSON.search(caption), _GROUP.match(caption)
    if many and count > 1:
        return _replaced(caption, many, slot, _PLURAL_VERB)
    if many:
        pair = re.search(r"\b(?:two|and|couple|pair)\b", many[0])
        others = "another person" if pair else "other people"
        return _replaced(caption, many, f"{slot} and {others}", _PLURAL_VERB)
    if one and count == 1:
        role = _ROLE.search(one[0]) if one.start() == 0 else None
        return _replaced(caption, one, f"{role[0]} {slot}" if role else slot, _VERB)
    if one:
        rare = chance.random() < 0.3 and not _FINITE.search(caption)
        return _replaced(caption, one, slot, r"\w+ing") if rare else None
    return _beside(caption, slot) if chance.random() < 0.4 else None


def _modifying(caption: str, things: re.Pattern[str], slot: str) -> str | None:
    for found in things.finditer(caption):
        if _BEFORE_BRAND.search(caption, 0, found.start()):
            return f"{caption[: found.start()]}{slot} {caption[found.start() :]}"
    return None


def brand(caption: str, count: int, chance: random.Random) -> str | None:
    # With several brands, nothing tells which is on what.
    if count > 1:
        return f"{caption}, with {_listed('BRAND', count)} branding"
    if _BRANDED.search(caption):
        return _modifying(re.sub(r"\bstreet sign", "sign", caption), _BRANDED, "<BRAND>")
    return f"{caption}, with <BRAND> branding" if chance.random() < 0.25 else None


def organization(caption: str, count: int, chance: random.Random) -> str | None:
    named = _modifying(caption, _OWNED, "<ORGANIZATION>") if count == 1 else None
    return named or f"{caption} at {_listed('ORGANIZATION', count)}"


def event(caption: str, count: int, chance: random.Random) -> str | None:
    link = "during" if "at <" in caption else "at"
    return f"{_OCCASION.sub('', caption)} {link} {_listed('EVENT', count)}"


def place(caption: str, count: int, chance: random.Random) -> str | None:
    caption = _SOMEWHERE.sub("", caption).replace(" city street", " street")
    return f"{caption} in {_listed('PLACE', count, ', ')}"


def animal(caption: str, count: int, chance: random.Random) -> str | None:
    found = _PET.match(caption)
    if found and count == 1 and re.match(rf" (?:{_VERB}|{_PREPOSITION})\b", caption[found.end() :]):
        return f"<ANIMAL> the {found[1]}{caption[found.end() :]}"
    return f"{caption}, featuring {_listed('ANIMAL', count)}" if chance.random() < 0.2 else None


def anything(caption: str, count: int, chance: random.Random) -> str | None:
    return f"{caption}, featuring {_listed('NAME', count)}"


Rule = Callable[[str, int, random.Random], str | None]
# In the order in which they apply, each with its share of the names.
_RULES: dict[Rule, float] = {
    person: 0.46,
    animal: 0.05,
    organization: 0.08,
    event: 0.08,
    place: 0.11,
    brand: 0.18,
    anything: 0.04,
}


def with_slots(caption: str, chance: random.Random) -> str | None:
    """Draws one to four names, and returns the caption with their slots if they all fit."""
    count = chance.choices((1, 2, 3, 4), (50, 27, 19, 4))[0]
    drawn = chance.choices(list(_RULES), list(_RULES.values()), k=count)
    if chance.random() < 0.12:
        drawn = drawn[:1] * count
    named: str | None = caption
    for rule in _RULES:
        if named and rule in drawn:
            named = rule(named, drawn.count(rule), chance)
    return named
