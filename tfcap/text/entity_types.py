"""The broad types of entity, and the narrower or shorter names that other systems give them."""

from tfcap.schema.example import ANY_TYPE

PERSON = "PERSON"
# Several people in one slot, as in "Ada and Grace". A model that has it never tells them apart.
PEOPLE = "PEOPLE"

_NARROWER = {
    PERSON: "PER PERS HUMAN MAN WOMAN CHILD ACTOR ARTIST ATHLETE AUTHOR MUSICIAN PLAYER POLITICIAN",
    "BRAND": "LOGO MAKE MANUFACTURER PRODUCT TRADEMARK",
    "PLACE": "GPE LOC LOCATION FAC FACILITY LANDMARK CITY TOWN COUNTRY STATE REGION VENUE PARK "
    "ADMINISTRATIVE_AREA TOURIST_ATTRACTION CIVIC_STRUCTURE LANDMARKS_OR_HISTORICAL_BUILDINGS "
    "BODY_OF_WATER MOUNTAIN MUSEUM AIRPORT STADIUM_OR_ARENA THEATER",
    "ORGANIZATION": "ORG ORGANISATION COMPANY CORPORATION TEAM CLUB SPORTS_TEAM MUSIC_GROUP "
    "SPORTS_ORGANIZATION GOVERNMENT_ORGANIZATION EDUCATIONAL_ORGANIZATION COLLEGE_OR_UNIVERSITY",
    "EVENT": "FESTIVAL CONFERENCE OCCASION SPORTS_EVENT MUSIC_EVENT",
}

# What a model takes a type for, if it has learnt only the broader one.
BROADER = {narrow: broad for broad, names in _NARROWER.items() for narrow in names.split()}
KNOWN = (*_NARROWER, "ANIMAL", "WORK", "LAW", ANY_TYPE, PEOPLE, *BROADER)

# For `regex` and RE2. A type of the user's own is in lower case, or in upper case with no space
# after its colon. That tells it from the first word of "Mission: Impossible" and "CSI: Miami".
TYPED = (
    rf"(?s)\s*(?:(?:(?i:{'|'.join(KNOWN)})|\p{{Ll}}[\p{{Ll}}\pM\pN_]*)\s*:"
    r"|[\p{Lu}\p{Lo}_][\p{Lu}\p{Lo}\pM\pN_]*:\S).*"
)


def plain_word(kind: str) -> str:
    """Returns the common noun that stands in for a name of that type."""
    return "product" if kind == "BRAND" else kind.lower().replace("_", " ")
