"""Putting slots into plain captions: "a man" becomes a person's, and "a truck" a brand's truck.

A caption is in lower case, without its full stop, and a slot is written `<TYPE>`. Each rule returns
the caption with `count` slots of its type, or None where they would not read well.
"""

import random
import re
from collections.abc import Callable

from tools.starter import people, phrases, wordnet
from tools.starter.nouns import Noun, nouns
from tools.starter.phrases import words_of


def _any(words: str) -> str:
    return f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True))})"


# Captions that were not cleaned, such as COCO's references, have words for jobs and kin.
_ONE = _any(
    "man woman person boy girl guy lady child kid toddler baby gentleman teenager teen player "
    "skier surfer skateboarder snowboarder skater boarder chef cook rider batter pitcher catcher "
    "athlete cyclist bicyclist biker motorcyclist jockey officer policeman soldier worker "
    "businessman student farmer cowboy singer musician artist actor actress bride groom mother "
    "father umpire male female adult individual driver vendor infant someone swimmer runner "
    "hiker climber dancer gymnast"
)
_MANY = _any(
    "men women people persons boys girls guys ladies children kids players skiers surfers "
    "skateboarders snowboarders chefs riders cyclists bikers officers soldiers workers students "
    "friends adults teenagers gentlemen couple family athletes swimmers runners wrestlers"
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
    rf"(?:^|(?<=photo of )|(?<=portrait of )|(?<=painting of ))"
    rf"(?:(?:(?:an?|the) (?:small )?(?:group|couple|pair|bunch) of |the |a |some "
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
_CONTAINERS = words_of("""
    bottle can box jar bag package packet pack carton container tub tube cup pouch case tin roll
""")
_BEARERS = _CONTAINERS | words_of("""
    truck car bus van motorcycle motorbike scooter bike bicycle plane airplane jet airliner jetliner
    train laptop computer phone cellphone smartphone tablet keyboard monitor television camera
    controller mug shirt t-shirt jersey jacket hat cap helmet shoe sneaker racket skateboard
    snowboard surfboard ski backpack suitcase refrigerator fridge oven microwave blender toothbrush
    store shop restaurant billboard banner sign watch remote mouse printer speaker headphones
    sunglasses glasses goggles handbag purse wallet hoodie sweatshirt sweater top polo tractor suv
    boat ball bat glove toy label product console maker machine radio tire cereal yogurt shampoo
    lotion soap toothpaste chocolate candy cookie chip dinner sauce soup lipstick perfume umbrella
    luggage vehicle helicopter drill pen calculator guitar piano storefront advertisement card
""")
_BEARING_KINDS = {
    *("clothing", "footwear", "motor vehicle", "home appliance", "electronic equipment"),
    *("sports equipment", "toiletry", "beverage", "power tool", "cleansing agent"),
}
_UNBRANDED = {"water", "street sign", "stop sign", "traffic sign", "road sign", "costume", "outfit"}
_UNBRANDED |= {"plate", "base", "home plate", "coat of arms", "top hat", "hot tub", "uniform"}
_OWNED = words_of("""
    truck bus train tram locomotive engine plane airplane aircraft airliner jetliner jet helicopter
    boat ship ferry submarine rocket van car ambulance vehicle tank building station headquarters
    factory stadium office store uniform jersey player team banner sign
""")
# Pictures that are of a place or a body, and those that were taken nowhere.
_EMBLEM = re.compile(
    r"^an? (?:[\w-]+ ){0,4}?(?:map|flag|coat of arms|skyline|(?:aerial|satellite) (?:view|image))"
    r"(?: of (?:an?|several) (?:\w+ )?(?:city|town|village|country|region|island|area|countries))?"
    r"(?=$|,| (?:with|on|in|at|showing|under|\w+ing) )"
)
_LOGO = re.compile(r"^an? (?:[\w-]+ ){0,4}?logo\b")
_NOTICE = re.compile(r"^an? (?:[\w-]+ ){0,2}?(?:poster|ticket|flyer)\b(?! (?:of|for|bed))")
_FLAT = re.compile(
    r"^an? (?:[\w-]+ ){0,4}?(?:chart|graph|diagram|screenshot|document|receipt|logo|page|"
    r"cover|stamp|map|"
    r"poster|banknote|technical drawing|formula|blank|table of (?:text|numbers)|x-ray|microscope|"
    r"telescope|coat of arms|music)\b|(?:white|black|plain) background$"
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


def shows_anyone(caption: str) -> bool:
    """For a cleaned caption. "A baby elephant" and "a passenger train" show nobody."""
    said = phrases.words(caption)
    heads = {said[phrase.end - 1] for phrase in phrases.phrases(caption)}
    return not heads.isdisjoint(people.PEOPLE | {"portrait"})


def _ungendered(caption: str) -> str:
    """Turns "his skateboard" into "a skateboard"."""
    said = phrases.words(caption)
    for noun in nouns(caption):
        head = said[noun.phrase.end - 1]
        if said[noun.phrase.start] in ("his", "her"):
            several = phrases.is_plural(head) or head in phrases.UNCOUNTED
            said[noun.phrase.start] = "" if several else "a"
    return phrases.joined(list(filter(None, said)))


def person(caption: str, count: int, chance: random.Random) -> str | None:
    """Several people share one slot, so that no caption says which of them does what."""
    slot = "<PERSON>" if count == 1 else "<PEOPLE>"
    one, many = _PERSON.search(caption), _GROUP.search(caption)
    named = None
    if many and count > 1:
        named = _replaced(caption, many, slot, _PLURAL_VERB)
    elif many:
        pair = re.search(r"\b(?:two|and|couple|pair)\b", many[0])
        others = "another person" if pair else "other people"
        named = _replaced(caption, many, f"{slot} and {others}", _PLURAL_VERB)
    elif one and count == 1 and (one := _PERSON.search(plain := _ungendered(caption))):
        role = _ROLE.search(one[0]) if one.start() == 0 else None
        named = _replaced(plain, one, f"{role[0]} {slot}" if role else slot, _VERB)
    elif one and chance.random() < 0.15 and not _FINITE.search(caption):
        named = _replaced(caption, one, slot, r"\w+ing")
    several = shows_anyone(caption) and _ANYONE.search(caption) and not shows_one_person(caption)
    if not named and several and chance.random() < 0.2:
        return f"{caption}, featuring {slot}"
    return named


def _before(caption: str, at: int, slot: str) -> str:
    said = phrases.words(caption)
    return phrases.joined([*said[:at], slot, *said[at:]])


def _bears_brand(noun: Noun) -> bool:
    sense = phrases.thing(noun.name)
    kinds = {one.words[0] for one in wordnet.broader(sense)} if sense else set()
    listed = noun.name.rpartition(" ")[2] in _BEARERS or bool(kinds & _BEARING_KINDS)
    return listed and noun.name not in _UNBRANDED


def _logo(caption: str, slot: str) -> str | None:
    found = _LOGO.match(caption)
    return found and f"the {slot} logo{caption[found.end() :]}"


def _after(kind: re.Pattern[str], caption: str, words: str) -> str | None:
    """Names what a map, a flag or a poster is of, in place of "a city" or "a country"."""
    found = kind.match(caption)
    if not found or "<" in found[0]:
        return None
    start = re.sub(r" of (?:an?|several) .*", "", found[0])
    start = re.sub(r"^an? (?:city )?(?=skyline|flag|coat of arms)", "the ", start)
    return f"{start} {words}{caption[found.end() :]}"


def _located(caption: str, link: str, slots: str) -> str:
    scene, featuring, others = caption.partition(", featuring")
    if _FLAT.search(scene):
        return f"{caption} and {slots}" if featuring else f"{caption}, featuring {slots}"
    return f"{scene} {link} {slots}{featuring}{others}"


def brand(caption: str, count: int, chance: random.Random) -> str | None:
    if "<BRAND>" in caption:
        return caption
    if count > 1:  # Nothing tells which of several brands is on what.
        named = f"{caption}, with the {_listed('BRAND', count)} logos"
        return named if chance.random() < 0.06 else None
    if logo := _logo(caption, "<BRAND>"):
        return logo
    said, found = phrases.words(caption), nouns(caption)
    for noun, following in zip(found, [*found[1:], None], strict=False):
        start, at, end = noun.phrase
        if _bears_brand(noun) and not any("<" in word for word in said[start:end]):
            holds = noun.name.rpartition(" ")[2] in _CONTAINERS and said[end : end + 1] == ["of"]
            holds = holds and phrases.DETERMINERS.isdisjoint(said[end + 1 : end + 2])
            if holds and following and following.phrase.start == end + 1:
                at = following.phrase.start  # As in "of <BRAND> orange juice".
            named = _before(caption, at, "<BRAND>")
            return re.sub(r" with (?:an?|the) (?:\w+ )?logo(?: on (?:it|the \w+))?", "", named)
    if re.search(r"\ban? (?:\w+ )?logo\b", caption):
        return re.sub(r"\ban? (?:\w+ )?logo\b", "the <BRAND> logo", caption, count=1)
    return f"{caption}, with the <BRAND> logo" if chance.random() < 0.03 else None


def organization(caption: str, count: int, chance: random.Random) -> str | None:
    slots, said = _listed("ORGANIZATION", count), phrases.words(caption)
    if count == 1:
        if named := _logo(caption, slots) or _after(_NOTICE, caption, f"for {slots}"):
            return named
        if re.search("flag|coat of arms|map|aerial", caption) and (
            named := _after(_EMBLEM, caption, f"of {slots}")
        ):
            return named
        for start, at, end in phrases.phrases(caption):
            owned = wordnet.singular(said[end - 1]) in _OWNED and said[at] not in ("street", "stop")
            if owned and "<" not in "".join(said[start:end]):
                return _before(caption, at, slots)
    return _located(caption, "at", slots) if chance.random() < 0.5 else None


def event(caption: str, count: int, chance: random.Random) -> str | None:
    slots = _listed("EVENT", count)
    named = _after(_NOTICE, caption, f"for {slots}") or _logo(caption, slots)
    return named or _located(
        _OCCASION.sub("", caption), "during" if "at <" in caption else "at", slots
    )


def place(caption: str, count: int, chance: random.Random) -> str | None:
    slots = _listed("PLACE", count, ", ")
    if named := _after(_EMBLEM, caption, f"of {slots}"):
        return named
    return _located(_SOMEWHERE.sub("", caption).replace(" city street", " street"), "in", slots)


def animal(caption: str, count: int, chance: random.Random) -> str | None:
    found = _PET.match(caption)
    if found and count == 1 and re.match(rf" (?:{_VERB}|{_PREPOSITION})\b", caption[found.end() :]):
        return f"<ANIMAL> the {found[1]}{caption[found.end() :]}"
    return _featuring(caption, "ANIMAL", count) if chance.random() < 0.15 else None


def _featuring(caption: str, kind: str, count: int) -> str:
    link = " and" if ", featuring" in caption else ", featuring"
    return f"{caption}{link} {_listed(kind, count)}"


def anything(caption: str, count: int, chance: random.Random) -> str | None:
    return _featuring(caption, "NAME", count)


Rule = Callable[[str, int, random.Random], str | None]
# In the order in which they apply, each with its share of the names.
_RULES: dict[Rule, float] = {
    person: 0.42,
    animal: 0.04,
    organization: 0.11,
    event: 0.05,
    place: 0.1,
    brand: 0.27,
    anything: 0.05,
}


def _share(rule: Rule, caption: str) -> float:
    """Favours the names that this kind of picture usually comes with."""
    if rule is person:
        return _RULES[rule] * 3 * shows_anyone(caption)
    usual = {place: _EMBLEM, brand: _LOGO, organization: _LOGO, event: _NOTICE, animal: _PET}
    return _RULES[rule] * (5 if rule in usual and usual[rule].match(caption) else 1)


def with_slots(caption: str, chance: random.Random) -> str | None:
    """Draws one to four names, and returns the caption with their slots if they all fit."""
    count = chance.choices((1, 2, 3, 4), (50, 29, 17, 4))[0]
    drawn = chance.choices(list(_RULES), [_share(rule, caption) for rule in _RULES], k=count)
    if chance.random() < 0.12:
        drawn = drawn[:1] * count
    named: str | None = caption
    for rule in _RULES:
        if named and rule in drawn:
            named = rule(named, drawn.count(rule), chance)
    return named
