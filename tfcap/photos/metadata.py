"""The people, pets, place and event that a photo's metadata name.

These names are forced into captions, so a wrong one is worse than none. Only fields that say what
the photo shows are read.
"""

import html
import re
from collections.abc import Iterable, Sequence
from html.entities import html5
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import regex

from tfcap.photos import iim, takeout, xmp
from tfcap.photos.embedded import Embedded, read_embedded
from tfcap.photos.sidecars import read_sidecars
from tfcap.schema.example import Entity
from tfcap.tables.fields import tidy_name

# What one source says, by type. None is silence; an empty list is a field that was emptied.
_Names = dict[str, list[str] | None]

# Each lists the city, the spots, the state and the country. The city comes first because it reads
# well after "in", while a spot may be "Eiffel Tower", "Gate 4" or "kitchen".
_SHOWN = tuple(
    f"Iptc4xmpExt:{name}"
    for name in ("City", "LocationName", "Sublocation", "ProvinceState", "CountryName")
)
_LEGACY = ("photoshop:City", "Iptc4xmpCore:Location", "photoshop:State", "photoshop:Country")
_IIM = {iim.CITY: "city", iim.SUBLOCATION: "location", iim.STATE: "state", iim.COUNTRY: "country"}

_PLACEHOLDER = re.compile(
    r"""
    (an?\ )?(unknown|unnamed|unidentified|untitled|unspecified|unconfirmed|unrecogni[sz]ed)
        (\ (person|people|face|man|woman|child|boy|girl|name|location|place|city|country|event)s?)?
    | (no\ )?(person|people|face|name|location|place|city|state|country|event)
    | not\ (set|known|specified|available|applicable) | no\ one | nobody | anonymous | ignored
    | none | null | undefined | n/a | tbd | tba | various | f{16}
    | unbekannte? | unbekannte\ person | inconnue? | desconocid[oa] | desconhecid[oa]
    | sconosciut[oa] | onbekend
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The brackets and numbers in "(Unknown)" and "Person #2".
_DECORATION = re.compile(r"^[\W\d_]+|(?<=[^\W\d_])[\W\d_]+$")
_COORDINATES = re.compile(r"\d[.,]\d{3}|\d ?°")
_CODE = re.compile(r"[A-Z]{2,3}|[A-Z]{2}-\w{1,3}")

_REFERENCE = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w+;)")
# How UTF-8 starts a letter, when read as Windows-1252 or Mac Roman. Without this test, JOSÉ’S
# would pass for UTF-8.
_ENCODED_TWICE = re.compile("[ÂÃÄÅÈÌÎÐ×Øà-íð√]")
_WINDOWS_BYTES = {
    ord(letter): byte
    for byte in range(0x80, 0xA0)
    for letter in bytes([byte]).decode("cp1252", "ignore")
}
# A lost byte, a letter that a program could not write, or UTF-8 that is past mending.
_DAMAGED = re.compile(r"[\ufffd\0-\x1f\x7f-\x9f]|\?[^\W\d_]|[ÂÃ][\xa1-\xbf]")

_SURNAME_FIRST = regex.compile(
    r"""
    (?P<surname> (?:(?i:v[ao]n|de[lnr]?|d[aiou]s?|della|te[nr]|l[ae]|zu|al|el|bin|st\.)\ )*
        (?:\p{Ll}{1,2}['’-])? (?&word) )
    ,\ ? (?P<given> (?&word) (?:\ (?&word))* (?:\ (?:v[ao]n|de[nr]?))* )
    (?(DEFINE) (?P<word> \p{Lu}[\p{L}\p{M}'’.-]* ))
    """,
    regex.VERBOSE,
)
# After a comma these are no given name, but follow the whole name.
_TITLE = re.compile(
    r"""\b( [JS]n?r | Junior | Senior | I{2,3} | IV | Ph\.?D | M\.?D | Esq | [OMC]BE | MP | C[EFOT]O
    | Dr | Prof | Mrs? | Ms | Sir | President | Director | Manager | Mayor | Princess )\b""",
    re.VERBOSE | re.IGNORECASE,
)


class Metadata(NamedTuple):
    """The sound names, and one sentence for each thing that was damaged or unclear."""

    entities: list[Entity]
    doubts: list[str]


def read_metadata(data: bytes, path: Path | None = None) -> Metadata:
    """Returns the people and pets shown, then at most one place and one event.

    Each type comes whole from the first source that has a field for it: the sidecars beside
    its `path`, the file's XMP, then its IIM or Google Takeout's JSON.
    """
    doubts: list[str] = []
    sidecars = [photo for _, photo in read_sidecars(path, data, doubts)] if path else []
    embedded = read_embedded(data, doubts)
    sources = [_from_xmp(photo, doubts) for photo in (*sidecars, embedded.descriptions)]
    *beside, inside = sources
    if _first(beside, "PLACE") is None and (inside["PLACE"] is None or _iim_wins(embedded)):
        inside["PLACE"] = _iim_place(embedded, doubts)
    if _first(beside, "PERSON") is None and inside["PERSON"] and any(map(_faces, sidecars)):
        doubts.append("The sidecar's faces have no names, so the photo's own names were used.")
    if path and _first(sources, "PERSON") is None:
        inside["PERSON"] = _usable(_sound(takeout.read_people(path, doubts), doubts))
    # Programs that know no pets list them among the people too.
    pets = _first(sources, "ANIMAL") or []
    for source in sources:
        source["PERSON"] = source["PERSON"] and [one for one in source["PERSON"] if one not in pets]
    entities = [Entity(kind, name) for kind in inside for name in _first(sources, kind) or ()]
    return Metadata(entities, list(dict.fromkeys(doubts)))


def _first(sources: Iterable[_Names], kind: str) -> list[str] | None:
    return next((source[kind] for source in sources if source[kind] is not None), None)


def _from_xmp(photo: list[Element], doubts: list[str]) -> _Names:
    events = _sound(xmp.texts(photo, "Iptc4xmpExt:Event"), doubts)
    return {
        "PERSON": _people(photo, doubts),
        "ANIMAL": _usable(_sound(xmp.texts(_regions(photo, "Pet"), "mwg-rs:Name"), doubts)) or None,
        "PLACE": _xmp_place(photo, doubts),
        "EVENT": _usable(events)[:1] if events else None,
    }


def _regions(photo: list[Element], kind: str) -> list[Element]:
    regions = xmp.find(photo, "mwg-rs:Regions", "mwg-rs:RegionList")
    return [region for region in regions if xmp.texts([region], "mwg-rs:Type") == [kind]]


def _faces(photo: list[Element]) -> list[Element]:
    return [
        *xmp.find(_regions(photo, "Face"), "mwg-rs:Name"),
        *xmp.find(photo, "MP:RegionInfo", "MPRI:Regions", "MPReg:PersonDisplayName"),
    ]


def _people(photo: list[Element], doubts: list[str]) -> list[str] | None:
    listed = [
        *xmp.find(photo, "Iptc4xmpExt:PersonInImage"),
        *xmp.find(photo, "Iptc4xmpExt:PersonInImageWDetails", "Iptc4xmpExt:PersonName"),
    ]
    people = []
    seen: set[str] = set()
    before = len(doubts)
    for spellings in map(xmp.spellings, [*listed, *_faces(photo)]):
        # One person in several languages, or else a list that was typed into one box.
        for person in [spellings] if len(spellings) > 1 else _split("".join(spellings)):
            names = [_given_name_first(name) for name in _usable(_sound(person, doubts))]
            if names and seen.isdisjoint(map(str.casefold, names)):
                people.append(names[0])
            seen.update(map(str.casefold, names))
    # Only a list that was emptied says that nobody is shown. A face with no name does not.
    return people if people or (listed and len(doubts) == before) else None


def _split(text: str) -> list[list[str]]:
    return [[name] for name in _unescaped(text).split(";")]


def _given_name_first(name: str) -> str:
    parts = _SURNAME_FIRST.fullmatch(name)
    if not parts or _TITLE.search(parts["given"]):
        return name
    return f"{parts['given']} {parts['surname']}"


def _xmp_place(photo: list[Element], doubts: list[str]) -> list[str] | None:
    # LocationCreated is left out: it is where the camera stood, and is often filled in from GPS.
    shown = xmp.find(photo, "Iptc4xmpExt:LocationShown")
    before = len(doubts)
    for nodes, fields in [*(([location], _SHOWN) for location in shown), (photo, _LEGACY)]:
        if place := _place(_parts(nodes, fields), doubts):
            return place
    emptied = shown or any(xmp.find(photo, field) for field in _LEGACY)
    return [] if emptied and len(doubts) == before else None


def _parts(nodes: list[Element], fields: Sequence[str]) -> list[str]:
    return [next(iter(xmp.texts(nodes, field)), "") for field in fields]


def _iim_wins(embedded: Embedded) -> bool:
    """The Metadata Working Group's rule: IIM edited after the XMP wins where it differs."""
    return embedded.iim_is_newer and any(
        key in embedded.datasets and not iim.is_copy(embedded.datasets, key, name)
        for key, name in zip(_IIM, _xmp_copies(embedded), strict=True)
    )


def _xmp_copies(embedded: Embedded) -> list[str]:
    return [_unescaped(part) for part in _parts(embedded.descriptions, _LEGACY)]


def _iim_place(embedded: Embedded, doubts: list[str]) -> list[str]:
    parts = []
    for (key, label), name in zip(_IIM.items(), _xmp_copies(embedded), strict=True):
        try:
            # XMP has the whole of a name that IIM had to cut, or could not spell.
            same = iim.is_copy(embedded.datasets, key, name)
            parts.append(name if same else iim.text(embedded.datasets, key))
        except ValueError as error:
            doubts.append(f"The IPTC {label} {error}, so it was left out.")
            parts.append("")
    return _place(parts, doubts)


def _place(parts: Sequence[str], doubts: list[str]) -> list[str]:
    """Returns the first part that reads well after "in", in a list, or else an empty list."""
    local = _sound(parts[:-2], doubts)
    wide = [name for name in _sound(parts[-2:], doubts) if not _CODE.fullmatch(name)]
    return [name for name in _usable(local + wide) if not _COORDINATES.search(name)][:1]


def _sound(texts: Iterable[str], doubts: list[str]) -> list[str]:
    """Returns the names mended and tidy, without those that are past mending."""
    names = []
    for text in texts:
        if _DAMAGED.search(name := tidy_name(_decoded(_unescaped(text)))):
            doubts.append(f"The name {name[:60]!r} has damaged characters, so it was left out.")
        else:
            names.append(name)
    return names


def _unescaped(text: str) -> str:
    """Resolves `&#39;` and `&eacute;`, which web programs escape once more with each save."""

    def resolved(found: re.Match[str]) -> str:
        if found[1].startswith("#"):
            return html.unescape(f"&{found[1]}") or "\ufffd"
        return html5.get(found[1], f"&{found[1]}")

    return _REFERENCE.sub(resolved, text)


def _decoded(text: str) -> str:
    """Undoes each time that a program took UTF-8 for an older character set: LÃ¼neburg."""
    while _ENCODED_TWICE.search(text):
        try:
            if "√" in text:
                text = text.encode("mac_roman").decode()
            else:
                text = text.translate(_WINDOWS_BYTES).encode("latin-1").decode()
        except UnicodeError:
            break
    return text


def _usable(names: Iterable[str]) -> list[str]:
    bare = ((name, _DECORATION.sub("", name)) for name in names)
    return [name for name, core in bare if core and not _PLACEHOLDER.fullmatch(core)]
