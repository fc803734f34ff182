"""The small English words that depend on what follows, which a model cannot see in a slot.

The patterns are RE2's. A word or name comes with the space before it.
"""

import tensorflow as tf


def _words(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


# Audi and Hourglass, but not Uniqlo or OnePlus; HP and M&M's, which are spelt out, but not NASA or
# FIFA; 8 and 18.
_VOWEL_SOUND = (
    r"((?i:[aeiouàáâäåæèéêëìíîïòóôöøùúûü]|hour|hones|hono|heir)"
    r"|[FHLMNRSX]([^\pL]|[A-Z]{1,2}(\PL|$)|[^AEIOUY\P{Lu}]{2}|$)|8|1[18](\d\d)?(\D|$)).*"
)
_CONSONANT_SOUND = (
    r"((?i:u[bfgklrstv][aeiou]|uni([^dmn]|dir|mod)|unanim|unary|unesco|ukr|eu|ewe"
    r"|us[^h]|once|one(\PL|$|[nps]|way)|ouija)|[Uu]([^\p{Ll}]|$)).*"
)
# As in "an Uber" and "an Ubuntu", which start like "a ubiquitous".
_OO_SOUND = r"(?i:uber|ubu|ulu).*"
# The spelling of these does not tell: "an suv", "a usb", "an herb", "an $8". The model has seen
# such a word with its article, so its own choice stands.
_EITHER_SOUND = (
    r"(?i:[fhlmnrsux]\pL{0,2}s?(\PL.*)?|[fhlmnrs][^aeiou]*|hdmi|x.*|uber|herb.*|histori.*|homage"
    r"|[^\pL\pN].*|1[18].*)"
)
# An "a" before one of these is no article, as in "the letter a on a wall".
_NO_NOUN = _words(
    "a about above across after against along an and are around as at atop in inside into is of "
    "off on onto or out outside over under underneath up upon"
)
# One is at these, and in any other place.
_VENUE = _words(
    "Abbey Airport Arena Aquarium Base Beach Bridge Castle Cathedral Center Centre Church College "
    "Dam Falls Gallery Gate Hall Hospital Hotel House Library Mall Market Memorial Monument Museum "
    "Palace Pier Resort Restaurant School Stadium Station Temple Theater Theatre Tower University "
    "Zoo Louvre Colosseum Mahal Canyon"
)
# One is on these.
_ROAD = _words(
    "Avenue Boulevard Drive Expressway Freeway Highway Lane Motorway Parkway River Road Street "
    "Trail Turnpike Canal"
)
_WITH_THE = _words(
    "Alps Bahamas Canyon Desert Federation Gambia Islands Maldives Mountains Netherlands Ocean "
    "Philippines Republic Sea Colosseum Gallery Hotel Library Louvre Mahal Memorial Monument "
    "Museum Tower Academy Agency Army Association Commission Council Foundation Institute Navy "
    "Society Union Awards Bowl Ceremony Championships? Conference Convention Cup Exhibition Fair "
    "Festival Finals? Games League Marathon Olympics Open Oscars Parade Prix Series Show Summit "
    "Tournament Expressway Freeway Highway Motorway Parkway River Trail Turnpike Canal"
)
_TAKES_THE = (
    rf"(.* )?{_WITH_THE}|United (States|Kingdom|Nations|Arab).*|U\.?(S|S\.?A|K|A\.?E|N)\.?"
    r"|Tour de .*|(University|Museum|Republic|Gulf|Isle|Statue|Bank|Battle) of .*|.* Cross"
)


def with_articles(words: tf.Tensor, following: tf.Tensor, is_name: tf.Tensor) -> tf.Tensor:
    """Makes each "a" or "an" among `words` suit what follows it, which may be a name."""
    consonant = _like(following, f" {_CONSONANT_SOUND}") & ~_like(following, f" {_OO_SOUND}")
    vowel = _like(following, f" {_VOWEL_SOUND}") & ~consonant
    article = tf.strings.regex_replace(words, "n", "") + tf.where(vowel, "n", "")
    sure = is_name | ~_like(following, f" (?:{_EITHER_SOUND}|{_NO_NOUN})")
    return tf.where(
        _like(words, "[Aa]n?| an?| An") & _like(following, " .+") & sure, article, words
    )


def with_prepositions(words: tf.Tensor, following: tf.Tensor) -> tf.Tensor:
    """Gives a following place, event or organization its "at" or "on" for "in", or its "the"."""
    venue = _like(following, f".* {_VENUE}( of .*)?| (Mount|Lake) .*")
    words = tf.where(venue & (words == " in"), " at", words)
    words = tf.where(_like(following, f" .* {_ROAD}") & (words == " in"), " on", words)
    takes_the = _like(following, f" (?:{_TAKES_THE})") & ~_like(following, " (?i:the) .*")
    return tf.where(
        takes_the & _like(words, " (in|at|on|near|during|of|from|and)"), words + " the", words
    )


def _like(texts: tf.Tensor, pattern: str) -> tf.Tensor:
    return tf.strings.regex_full_match(texts, f"(?s){pattern}")
