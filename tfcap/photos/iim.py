"""IPTC-IIM, the older binary metadata, and the Photoshop resources that carry it.

Pillow reads both, but takes a field that is cut short for a whole one, and so gives half a name.
"""

import re

Key = tuple[int, int]
Datasets = dict[Key, bytes]

CITY, SUBLOCATION, STATE, COUNTRY = (2, 90), (2, 92), (2, 95), (2, 101)
# Programs cut a longer name at this many bytes.
_LIMITS = {CITY: 32, SUBLOCATION: 32, STATE: 32, COUNTRY: 64}
_TAG_MARKER = 0x1C
_CHARACTER_SET = (1, 90)
_UTF8 = (b"\x1b%G", b"\x1b%/I")
_LATIN1 = (b"", b"\x1b-A", b"\x1b.A")

# Where Western names have signs, and the letters that Windows adds to Latin-1. Anywhere else, the
# same bytes are a Mac's letters: Kšln, Espa–a, Bras’lia.
_EXPECTED = re.compile(
    r"""
    ’(?=[A-ZÀ-Þ]) | (?<=\w{4})’(?=s\b) | (?<=\b[dl])’ | (?<=\ )[–—](?=\ ) | –(?=[A-Z])
    | (?<!\w)[“„«](?=.*[”“»]) | (?<=\w)[”“»](?!\w) | (?<=\d)[°ºª] | (?<=l)·(?=l) | [\xa0´]
    | (?<=[aeou])š | (?<=i)š(?=\w) | \bŠ | (?:\bŽ|(?<=[aeiou])ž)(?=[aeiou]) | [Œœ](?=u)
    """,
    re.VERBOSE,
)
# How other character sets look when they are read as Latin-1.
_FOREIGN = re.compile(
    r"""
    [^\ -~À-ÖØ-öø-ÿ]                                # Wroc³aw
    | [À-ÿ]{4} | \b[À-ÿ]{3}\b | ^[À-ÿ]{2}$          # Êàçàíü
    | [a-zß-ÿ][À-Þ] | \w[À-Þ][A-Z]?[a-z]            # JohnÕs, LÕAquila
    | ^(?!île|é)[ß-ÿ][a-z]                          # çvila
    | ñ(?![aeiouáéíóú]) | \bÝ                       # Gdañsk, Ýzmir
    """,
    re.VERBOSE,
)


def resources(block: bytes, warnings: list[str]) -> dict[int, bytes]:
    """Returns Photoshop's image resources by id, up to any damage. The last may be cut short."""
    found: dict[int, bytes] = {}
    at = 0
    while block[at : at + 4].isalnum() and len(block) >= at + 12:
        # After the signature and the id comes a name. Names and data are padded to even offsets.
        start = at + 11 + (block[at + 6] | 1)
        size = int.from_bytes(block[start - 4 : start])
        found.setdefault(int.from_bytes(block[at + 4 : at + 6]), block[start : start + size])
        at = start + size + size % 2
    if block[at:].strip(b"\0"):
        warnings.append("The Photoshop block is damaged, so names may be missing.")
    return found


def parse(block: bytes, warnings: list[str]) -> Datasets:
    """Returns the first value of each (record, dataset) that comes whole before any damage."""
    datasets: Datasets = {}
    at, end = 0, len(block.rstrip(b"\0"))
    while at < end:
        start, size = at + 5, int.from_bytes(block[at + 3 : at + 5])
        if size & 0x8000:  # The size of the real size.
            start += size & 0x7FFF
            size = int.from_bytes(block[at + 5 : start])
        if block[at] != _TAG_MARKER or start + size > len(block):
            warnings.append("The IPTC block is damaged or cut short, so names may be missing.")
            break
        value = block[start : start + size].rstrip(b"\0")
        # Where no field follows, this one's size may be what is damaged.
        if start + size >= end or block[start + size] in (_TAG_MARKER, 0):
            datasets.setdefault((block[at + 1], block[at + 2]), value)
        at = start + size
    return datasets


def text(datasets: Datasets, key: Key) -> str:
    """Decodes a part of the place, which is empty if absent. Raises ValueError with the cause."""
    value = datasets.get(key, b"")
    marker = datasets.get(_CHARACTER_SET, b"")
    try:
        # Many programs write UTF-8 without saying so, and other text is hardly ever valid UTF-8.
        name = value.decode()
    except UnicodeDecodeError as error:
        name = value.decode("cp1252", "replace")
        if marker in _UTF8:
            cut = error.end == len(value)
            raise ValueError("is cut short or damaged" if cut else "is damaged") from None
        if marker not in _LATIN1 or _FOREIGN.search(_EXPECTED.sub("'", name.strip())):
            raise ValueError("is in an old character set other than Latin-1") from None
        width = 1
    else:
        width = len(name[-1:].encode())
    if len(value) <= _LIMITS[key] < len(value) + width:
        raise ValueError("fills its field and may be cut short")
    return name


def is_copy(datasets: Datasets, key: Key, name: str) -> bool:
    """Whether a field holds what a program would have written there for this name."""
    value = datasets.get(key, b"").strip()
    full = len(value) > _LIMITS[key] - 4
    written = (name.encode(code, "replace") for code in ("utf-8", "cp1252", "mac_roman", "cp1251"))
    return any(one.startswith(value) if full else one == value for one in written)
