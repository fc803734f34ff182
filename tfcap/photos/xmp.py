"""XMP packets: the RDF forms that programs write, behind one way to look a property up."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

MAX_BYTES = 16 * 2**20

# Properties are asked for by these prefixes, whichever ones the file itself uses.
_NAMESPACES = {
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
}
_RDF = f"{{{_NAMESPACES['rdf']}}}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_TRAILER = re.compile(r"<\?xpacket\s+end\b")
_NOT_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Some programs write a bare ampersand, or HTML's `&eacute;`.
_STRAY_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)")


def parse(packet: bytes, source: str, warnings: list[str]) -> list[Element]:
    """Returns the descriptions of the photo itself, as far as they are whole.

    A bad byte becomes U+FFFD, and character references are left in the text. Damage is added to
    `warnings`, in a sentence that starts with `source`.
    """
    if len(packet) > MAX_BYTES:
        warnings.append(f"{source} is over the limit of {MAX_BYTES >> 20} MB, and was not read.")
        return []
    # Like JSON, XMP is in UTF-8, 16 or 32 and starts with ASCII, so the same test tells which.
    text = packet.decode(json.detect_encoding(packet), "replace")
    # Programs that edit in place leave padding and old bytes behind the packet.
    text = _NOT_XML.sub("\ufffd", _TRAILER.split(text, maxsplit=1)[0].strip("\0 \t\r\n"))
    try:
        root, whole = _tree(_STRAY_AMPERSAND.sub("&amp;", text))
    except DefusedXmlException:
        warnings.append(f"{source} has a DOCTYPE, and was not read.")
        return []
    rdf = next(root.iter(f"{_RDF}RDF"), None)
    if not whole:
        warnings.append(f"{source} is damaged or cut short, so names may be missing.")
    elif rdf is None and (len(root[0]) or not root[0].tag.startswith("{adobe:ns:meta/}")):
        warnings.append(f"{source} is XML of another kind, and was not read.")
    elif "\ufffd" in text:
        warnings.append(f"{source} has damaged characters.")
    return [] if rdf is None else list(rdf)


def _tree(text: str) -> tuple[Element, bool]:
    """Returns a holder of all that comes before any error, and whether there was none."""
    unclosed = [root := Element("document")]
    try:
        for event, node in iterparse(io.StringIO(text), ("start", "end"), forbid_dtd=True):
            if event == "end":
                unclosed.pop()
                continue
            if len(unclosed) == 1:
                root.append(node)
            unclosed.append(node)
    except ParseError:
        # What is unclosed may be half a name, or seem a field that was emptied.
        while len(unclosed) > 1 and not len(node := unclosed.pop()):
            node.text = None
            if node.tag != f"{_RDF}Description":
                unclosed[-1].remove(node)
        return root, False
    return root, True


def find(nodes: Iterable[Element], *path: str) -> list[Element]:
    """Returns the values at a path of properties, such as `MP:RegionInfo`, `MPRI:Regions`.

    Lists are flattened; language alternatives stay one value. Nothing is searched for at other
    depths, since XMP nests the metadata of a montage's source photos under the same names.
    """
    for name in path:
        prefix, local = name.split(":")
        tag = f"{{{_NAMESPACES[prefix]}}}{local}"
        nodes = [item for node in nodes for field in _fields(node, tag) for item in _items(field)]
    return list(nodes)


def spellings(value: Element) -> list[str]:
    """Returns a value's text in each of its languages: English, then the default, then others."""
    choices = sorted(value.findall(f"{_RDF}Alt/{_RDF}li"), key=_language_rank) or [value]
    # A value with qualifiers keeps its text in rdf:value.
    texts = ((find([choice], "rdf:value") or [choice])[0].text or "" for choice in choices)
    # A no-break space stays, since it may be the last byte of a letter that was encoded twice.
    return [text.strip(" \t\r\n") for text in texts if text.strip()]


def texts(nodes: Iterable[Element], *path: str) -> list[str]:
    """Returns the first spelling of each value at the path, or "" for a value that is empty."""
    return [next(iter(spellings(value)), "") for value in find(nodes, *path)]


def _fields(node: Element, tag: str) -> Iterator[Element]:
    for holder in (node, *node.findall(f"{_RDF}Description")):
        if tag in holder.attrib:
            field = Element(tag)
            field.text = holder.attrib[tag]
            yield field
        yield from holder.findall(tag)


def _items(field: Element) -> list[Element]:
    for child in field:
        if child.tag in (f"{_RDF}Bag", f"{_RDF}Seq"):
            # An emptied list is one empty value, so that it differs from an absent one.
            return list(child) or [child]
    return [field]


def _language_rank(choice: Element) -> tuple[bool, bool]:
    language = choice.get(_LANGUAGE, "").lower()
    return language.split("-")[0] != "en", language != "x-default"
