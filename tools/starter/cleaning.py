"""From a published line to one plain sentence in lower case, with a slot where it had a brand."""

import functools
import re
from collections.abc import Container

from tools.starter import people, phrases, wordnet
from tools.starter.phrases import DETERMINERS, LINKS
from tools.starter.wordnet import words_of

# Words that WordNet lacks, or has only as names.
_MODERN = words_of("""
    frisbee frisbees close-up t-shirt t-shirts selfie shirtless wetsuit wetsuits barcode screenshot
    nightstand hoodie smartphone whiteboard wheelie app placemat dumpster stovetop keychain koi
    skatepark mid-air tree-lined motocross backsplash motorhome paddleboard backlit boombox x-ray
    lawnmower chihuahua off-road panini atm suv cd cds dvd dvds rv usb ferris parmesan more same far
    than ramen cappuccino rainforest kart microwavable terrier retriever
""")
_NO_NAMES = _MODERN | LINKS | DETERMINERS | {"wii", "nintendo"}  # The last two are rewritten.
_SPELLINGS = {
    **{"tv": "television", "tvs": "televisions", "frisbe": "frisbee", "frisby": "frisbee"},
    **{"grey": "gray", "colour": "color", "coloured": "colored", "colourful": "colorful"},
    **{"closeup": "close-up", "skiis": "skis", "skiier": "skier", "tshirt": "t-shirt", "&": "and"},
    **{"firetruck": "fire truck", "trashcan": "trash can", "clocktower": "clock tower"},
    **{"mic": "microphone", "thru": "through", "racquet": "racket", "styrofoam": "foam"},
    **{"2": "two", "3": "three", "4": "four", "5": "five", "6": "six", "christmas": "holiday"},
    **{"dinning": "dining", "layed": "laid", "flys": "flies", "knifes": "knives", "whit": "white"},
    **{"leafs": "leaves", "sheeps": "sheep", "childs": "child's", "mans": "man's", "buss": "bus"},
    **{"isle": "aisle", "plat": "plate", "whine": "wine", "siting": "sitting", "ally": "alley"},
    **{"ridding": "riding", "preforming": "performing", "holing": "holding", "heard": "herd"},
    **{"sheering": "shearing", "reigns": "reins", "shelve": "shelf", "googles": "goggles"},
    **{"tale": "table", "mouses": "mice", "someones": "someone's", "peoples": "people's"},
    **{"mike": "microphone", "icecream": "ice cream", "racquets": "rackets", "harbour": "harbor"},
}
_OPINIONS = words_of("""
    beautiful beautifully nice nicely cute pretty delicious lovely adorable gorgeous tasty yummy
    handsome amazing ugly fancy elegant weird attractive cool awesome wonderful stunning interesting
    very really quite appetizing creepy strange funny silly goofy odd scrumptious majestic
    picturesque expensive cheap luxurious good fantastic perfect perfectly unique somewhat healthy
""")
# A line with one of these is a remark, a quotation or a complaint about the photo.
_REMARKS = words_of("""
    i you we me my your our us appears appear seems seem maybe possibly probably likely perhaps
    might could would should cannot can't not no if blurry blurred blur unclear quality focus
    unreadable illegible overexposed glare says say saying said reads titled title called named
    entitled word words brand visible seen shown viewed image pictured this these but because sort
    kind type something what how was were will just only also too thing things partially partial
    upside sideways it's great best bad horizontally vertically oz ounce flash sexual lingerie
    panties hell god jesus bible hate nasty butt may am converse jack supreme commandments nativity
    sawtooth
""")
_ORDINARY_BRANDS = (
    r"apple(?= (?:\w+ )?(?:computer|laptop|desktop|keyboard|mouse|monitor|logo|store|phone))|"
    "great value|healthy choice|lean cuisine|mountain dew|red bull|burger king|best buy|jet blue|"
    "green mountain|diet coke|coca[- ]cola|dr pepper|hot pockets?|old spice|green giant|"
    "smart ones|hamburger helper|nature valley|general mills|air canada|british airways|"
    "american airlines|john deere|land rover|range rover|harley davidson|betty crocker|"
    "minute maid|maxwell house"
)
_ORDINARY_NAMES = re.compile(
    r"\b(?:air force|times square|white house|golden gate|central park|grand central|hello kitty|"
    r"guitar hero|rock band|star wars|big ben|statue of liberty|united states|red sox|new york)\b"
)
_BRANDS = words_of("""
    ford dell campbell dove sprite crest tide canon dodge jeep kraft heinz hershey mercedes windows
    chevrolet coke pepsi honda lego delta banquet greyhound hummer kellogg lipton quaker colgate
""")
_VIEW = (
    r"(?:(?:an?|the|very|extreme|outdoor|indoor|outside|daytime|nighttime|medium|long|wide|full|"
    r"macro|low|high|eye|level|angle|angled|top|down|overhead|front|frontal|side|back|rear|close|"
    r"up|close-up|slightly|zoomed|in|blurry|blurred|clear|partial|color|and)[-, ]+)*"
)
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"^(?:there (?:is|are)|(?:this|here|it|that) is|these are|i see|i can see|we see) ", ""),
        (r"^in this (?:picture|image|photo),? (?:is |there is )?|^looking (?:down )?at ", ""),
        (
            rf"^{_VIEW}(?:picture|photo|photograph|image|pic|shot|view|close[- ]up) "
            r"(?:of|shows|showing|captures|depicts|is of|features) (?=\S+ )",
            "",
        ),
        (r"^(?:this|the) (?:picture|photo|image) (?:shows|is|has|contains) ", ""),
        (r"^this (?!is)", "a "),
        (r"\bclose up\b", "close-up"),
        (r"\b(?:some|a) (?:sort|kind|type) of (?=an? |\w+s\b)", ""),
        (r"\bwhat (?:appears to be|looks like) ", ""),
        (r" (?:is|are|can be) (?:shown|seen|pictured|visible)\b", ""),
        (r",? (?:(?:that|which) (?:says|reads)|with the (?:words?|title|text)|titled)\b.*", ""),
        (r" (?:that|who|which) (?:is|are) (?=\w+ing |\w+ed |on |in )", " "),
        (r" that has (?=an? |some )", " with "),
        (r" under (?:a|the) sky$", ""),
        (r"\b(?:nintendo )?wii (?:remote(?: control)?|controller|mote)", "game controller"),
        (r"\b(play\w*) (?:a game (?:of|on|with) )?(?:the )?(?:nintendo )?wii\b", r"\1 a wii"),
        (r"\b(?:nintendo )?wii(?: video)?(?: games?)?\b", "video game"),
        (r"video game (?:\w+ )?(?=video game)", ""),
        (r"\bon top of (?=(?:an?|the) (?:\w+ )?(?:table|counter|desk|plate|bed|field)\b)", "on "),
        (r"\b(a|an|the) (?:a|an|the) ", r"\1 "),
    )
]
_RESTING = re.compile(
    r" (?:is |are )?(?:sitting|sits|sit|setting|placed|resting|rests|sat|kept) "
    r"(?:(on) top of|(on|in|next to|near|inside|atop))\b"
)
_FINITE = re.compile(r" (?:is|are) (?=\w+ing |\w+ed |on |in |next |near )")
_BROKEN = re.compile(
    r"\b(?:an?|the|and|of|with|is|are|to|next|its|his|their)$|,$|\b(\w+) \1\b|"
    r"\b(?:an?|the) (?:and|of|with|in|on|looking|is)\b|\b(?:is|are) (?:and|of|with|is)\b"
)
_HOLDS = r"\b(bottle|can|box|jar|bag|package|container|carton|cup|pack|packet|tube|glass)(e?s)? of"


def with_articles(caption: str) -> str:
    """Gives each word the article that it needs. A slot's is settled when it is filled."""
    caption = re.sub(r"\ba (?=[aeio]|u[^nrst]|un[^i]|urb|x-|suv|rv\b)(?!one|eu)", "an ", caption)
    return re.sub(r"\ban (?=[^aeiou\W\d]|<|uni|use|usb|uten)(?!hour|x-|suv|rv\b)", "a ", caption)


@functools.cache
def is_ordinary(word: str) -> bool:
    """Whether it is a correctly spelt word, and no name."""
    listed = word in _MODERN or word in LINKS or word in DETERMINERS or word in people.PEOPLE
    parts = word.split("-")
    return listed or all(
        len(one) > 1 and one.isalpha() and wordnet.is_ordinary(one) for one in parts
    )


def _without_names(line: str, names: Container[str]) -> str:
    """Lower case, with `<BRAND>` for each brand and `<OTHER>` for any other name."""
    line = re.sub(rf"(?i)\b(?:{_ORDINARY_BRANDS})\b", "Brandname", line)
    written = re.findall(r"'s\b|[\w-]+|[,&]", line)
    said = []
    for at, spelling in enumerate(written):
        word = _SPELLINGS.get(spelling.lower(), spelling.lower())
        capital = at > 0 and spelling != spelling.lower()
        named = word in names or (capital and not is_ordinary(word.partition(" ")[0]))
        if word == "brandname" or (word in _BRANDS and (capital or named)):
            word = "<BRAND>"
        elif named and word not in _NO_NAMES:
            word = "<OTHER>" if wordnet.is_listed(word) else "<BRAND>"
        said.append(word)
    text = phrases.joined([word for word in said if word not in _OPINIONS])
    text = re.sub(r"<BRAND>(?:'s)?(?: <\w+>(?:'s)?)*(?: brand(?:ed)?\b)?", "<BRAND>", text)
    text = re.sub(r"(?:<OTHER>(?:'s)? )+(?=<)", "", text)
    return re.sub(r",? (?:in|at) (?:the )?<OTHER>(?:, <OTHER>)?$", "", text)


def clean(line: str, names: Container[str], restyle: bool) -> str | None:
    """Returns the caption, or None. With `restyle`, "the dog is running" is "a dog running"."""
    line = re.sub(r"\s*['’]\s*s\b", "'s", line).strip(" .,")
    if re.search(r"[.!?] *\w|[\"“”():;/?]|'(?!s\b)", line) or not line.isascii():
        return None
    text = _without_names(line.lower() if line.isupper() or line.istitle() else line, names)
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    text = re.sub(r"\b((?:an?|the|of|two|some|and|with) )<OTHER> ([a-z-]+)", _unnamed, text)
    caption = None if _ORDINARY_NAMES.search(text) else people.neutral(text)
    if not caption or "<OTHER>" in caption or caption.count("<") > 1:
        return None
    said, found = phrases.words(caption), phrases.phrases(caption)
    if not found or found[0].start or not _REMARKS.isdisjoint(said):
        return None
    if _BROKEN.search(caption):
        return None
    if "<BRAND>" in said and not _borne(caption):
        return None
    head = said[found[0].end - 1]
    sense = phrases.thing(head)
    if not (sense or head in people.PEOPLE or said[0] in DETERMINERS):
        return None
    if not any(_is_alive(said[one.end - 1]) for one in found):
        caption = _RESTING.sub(lambda at: f" {at[1] or at[2]}", caption)
    if restyle and len(re.findall(r"\b(?:is|are|has|have)\b", caption)) == 1:
        caption = _FINITE.sub(" ", caption)
    single = not phrases.is_plural(head) and head not in phrases.UNCOUNTED | {"sheep", "fish"}
    if single and said[0] not in DETERMINERS and head != "someone":
        caption = f"a {caption}"
    elif restyle and said[0] == "the" and not re.match(r"the (?:\w+ ){1,2}of ", caption):
        caption = "a" * single + caption[3:]
    caption = with_articles(caption.strip())
    return caption if 2 <= len(phrases.words(caption)) <= 20 else None


def _is_alive(noun: str) -> bool:
    sense = phrases.thing(noun)
    return noun in people.PEOPLE or "animal" in noun or bool(sense and sense.file == wordnet.ANIMAL)


def _unnamed(found: re.Match[str]) -> str:
    """Leaves out a name that only describes, as in "a Greek temple"."""
    noun = found[2]
    describes = noun in people.PEOPLE or people.is_guess(noun) or phrases.thing(noun)
    return f"{found[1]}{found[2]}" if describes and noun not in LINKS else found[0]


def _borne(caption: str) -> bool:
    """Whether the brand stands before a thing, or for what a container holds."""
    said = phrases.words(caption)
    at = said.index("<BRAND>")
    phrase = next((one for one in phrases.phrases(caption) if one.start <= at < one.end), None)
    if phrase and at < phrase.end - 1:
        return bool(phrases.thing(said[phrase.end - 1])) and phrase.end - at <= 4
    return bool(re.search(rf"{_HOLDS} <BRAND>", caption))


def unbranded(caption: str) -> str:
    """The plain form of a caption that `clean` returned."""
    said = phrases.words(caption)
    if any(said[one.end - 1] == "<BRAND>" for one in phrases.phrases(caption)):
        return caption.replace(" of <BRAND>", "")
    return with_articles(caption.replace("<BRAND> ", ""))


def cut(caption: str) -> str:
    """Ends a long caption before its last phrase that only adds a detail."""
    tails = re.finditer(
        r",? (?:in front of|next to|near|beside|behind|while|surrounded by|"
        r"with(?= an? | \w+s\b))\b",
        caption,
    )
    for tail in reversed(list(tails)):
        start = caption[: tail.start()]
        found, count = phrases.phrases(start), len(phrases.words(start))
        whole = found and found[-1].end == count and phrases.thing(start.rpartition(" ")[2])
        if whole and count >= 5:
            return start
    return caption
