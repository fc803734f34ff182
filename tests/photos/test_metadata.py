"""Names from XMP and IPTC-IIM, on small files built here."""

import hashlib
import io
import os
import struct
import zlib
from pathlib import Path

import pytest
from PIL import Image, ImageFile

from tfcap.photos import xmp
from tfcap.photos.metadata import read_metadata

# Prefixes that no program uses, since only the namespace may count.
NAMESPACES = {
    "r": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "e": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "c": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "p": "http://ns.adobe.com/photoshop/1.0/",
    "d": "http://purl.org/dc/elements/1.1/",
    "m": "http://www.metadataworkinggroup.com/schemas/regions/",
    "w": "http://ns.microsoft.com/photo/1.2/",
    "wi": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "wr": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "n": "http://ns.adobe.com/xmp/note/",
    "mm": "http://ns.adobe.com/xap/1.0/mm/",
}
UTF8 = b"\x1c\x01\x5a\x00\x03\x1b%G"


def packet(body="", attributes="", encoding="utf-8"):
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return (
        f'<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF {declared}>'
        f"<r:Description {attributes}>{body}</r:Description></r:RDF></x:xmpmeta>"
        '<?xpacket end="w"?>'
    ).encode(encoding)


def bag(tag, *items):
    return f"<{tag}><r:Bag>{''.join(f'<r:li>{item}</r:li>' for item in items)}</r:Bag></{tag}>"


def alt(tag, languages):
    items = "".join(f'<r:li xml:lang="{key}">{text}</r:li>' for key, text in languages.items())
    return f"<{tag}><r:Alt>{items}</r:Alt></{tag}>"


def fields(attributes="", body=""):
    return f"<r:Description {attributes}>{body}</r:Description>"


def people(*names):
    return bag("e:PersonInImage", *names)


def dataset(number, value):
    return struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value


def resources(iim):
    return b"8BIM\x03\xf3\0\0\0\0\0\x01a\0" + b"8BIM\x04\x04\0\0" + len(iim).to_bytes(4) + iim


def image(format, **options):
    stream = io.BytesIO()
    Image.new("RGB", (8, 8)).save(stream, format, **options)
    return stream.getvalue()


def jpeg(packet=b"", iim=b"", segments=()):
    segments = list(segments)
    if packet:
        segments.append((0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet))
    if iim:
        segments.append((0xED, b"Photoshop 3.0\0" + resources(iim)))
    head = b"".join(struct.pack(">BBH", 0xFF, kind, len(s) + 2) + s for kind, s in segments)
    return b"\xff\xd8" + head + image("JPEG")[2:]


def png(kind, body):
    """Puts a chunk behind the pixels."""
    plain = image("PNG")
    chunk = len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
    return plain[:-12] + chunk + plain[-12:]


def extended(whole, guid=b"A" * 32):
    head = b"http://ns.adobe.com/xmp/extension/\0" + guid + len(whole).to_bytes(4)
    return [(0xE1, head + i.to_bytes(4) + whole[i : i + 300]) for i in range(0, len(whole), 300)]


def metadata_of(source):
    if isinstance(source, bytes):
        return read_metadata(source)
    return read_metadata(source.read_bytes(), source)


def names(source):
    entities, doubts = metadata_of(source)
    assert not doubts
    return list(map(str, entities))


def doubted(source, cause):
    entities, doubts = metadata_of(source)
    assert cause in " ".join(doubts)
    return list(map(str, entities))


def named(body="", attributes=""):
    return names(jpeg(packet(body, attributes)))


ZOE = packet(people("Zoë"))
POINTER = packet(attributes=f'n:HasExtendedXMP="{"A" * 32}"')
OSLO = dataset(90, b"Oslo")
PNG_XMP = b"XML:com.adobe.xmp\0"
WITH_ZOE = {
    "jpeg": lambda: jpeg(ZOE + b"\0\0left over"),
    "extended": lambda: jpeg(
        POINTER, segments=extended(ZOE)[::-1] + extended(packet(people("Old")), b"B" * 32)
    ),
    "png": lambda: png(b"iTXt", PNG_XMP + b"\0\0\0\0" + ZOE),
    "compressed png": lambda: png(b"iTXt", PNG_XMP + b"\1\0\0\0" + zlib.compress(ZOE)),
    "raw png": lambda: png(b"tEXt", b"Raw profile type xmp\0\nxmp\n1\n" + ZOE.hex().encode()),
    "webp": lambda: image("WEBP", xmp=ZOE),
    "avif": lambda: image("AVIF", xmp=ZOE),
    "tiff": lambda: image("TIFF", tiffinfo={700: ZOE}),
    "bigtiff": lambda: image("TIFF", tiffinfo={700: ZOE}, big_tiff=True),
}


@pytest.mark.parametrize("kind", WITH_ZOE)
def test_xmp_is_found_without_decoding_pixels(kind, monkeypatch):
    data = WITH_ZOE[kind]()
    monkeypatch.delattr(ImageFile.ImageFile, "load")
    monkeypatch.delattr(Image.Image, "load")
    assert names(data) == ["PERSON:Zoë"]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF"])
def test_no_metadata_is_no_names(format):
    assert names(image(format)) == []


def test_extended_xmp_that_was_removed_is_not_damage():
    assert names(jpeg(POINTER)) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings(encoding):
    assert names(jpeg(packet(people("Zoë &amp; 李"), encoding=encoding))) == ["PERSON:Zoë & 李"]


def test_people_come_in_order_and_once():
    regions = bag(
        "m:RegionList",
        fields('m:Type="Face" m:Name="Dee"'),
        fields(body="<m:Name>ANN</m:Name><m:Type>Face</m:Type>"),
        fields('m:Type="Pet" m:Name="Rex"'),
        fields('m:Type="Focus" m:Name="Centre"'),
        fields('m:Name="Untyped"'),
        fields('m:Type="Face"'),
    )
    details = [{"x-default": "Боб", "en": "Bob"}, {"x-default": "Cy"}]
    assert named(
        '<w:RegionInfo r:parseType="Resource"><wi:Regions><r:Bag>'
        '<r:li wr:PersonDisplayName="Eve"/></r:Bag></wi:Regions></w:RegionInfo>'
        f'<m:Regions r:parseType="Resource">{regions}</m:Regions>'
        + bag("e:PersonInImageWDetails", *(fields(body=alt("e:PersonName", d)) for d in details))
        + people(" Ann ;Боб; Rex", fields(body="<r:value>Al</r:value>"))
    ) == [f"PERSON:{name}" for name in ("Ann", "Боб", "Al", "Cy", "Dee", "Eve")] + ["ANIMAL:Rex"]


def test_fields_about_the_making_are_never_read():
    body = (
        bag("d:creator", "Ann")
        + bag("d:subject", "Bob")
        + alt("d:rights", {"x-default": "Cy"})
        + '<c:CreatorContactInfo c:CiAdrCity="Oslo" c:CiAdrCtry="Norway"/>'
        + bag("e:LocationCreated", fields('e:City="Oslo"'))
        + bag("mm:Pantry", fields('p:City="Oslo"', people("Dee")))
    )
    iim = b"".join(dataset(number, b"Ann") for number in (25, 80, 110, 116, 118, 122))
    assert names(jpeg(packet(body, 'p:Credit="Eve" p:CaptionWriter="Fay"'), iim)) == []


def test_placeholders_are_dropped_but_names_like_them_stay():
    blanks = ["Unknown", "(unknown)", "Person #2", "Unidentified woman", "N/A", "?", "12", ""]
    assert named(people(*blanks, "Na", "Ann Person")) == ["PERSON:Na", "PERSON:Ann Person"]


@pytest.mark.parametrize(
    ("attributes", "place"),
    [
        ('c:Location="Gate 4" p:City="Oslo" p:Country="Norway"', "Oslo"),
        ('c:Location="Hyde Park" p:City="Unknown" p:State="England"', "Hyde Park"),
        ('c:Location="59.91 N, 10.752 E" p:State="Texas" p:Country="USA"', "Texas"),
        ('p:State="TX" p:Country="United States"', "United States"),
        ('p:Country="The Czech Republic"', "The Czech Republic"),
        ('p:Country="NOR"', None),
    ],
)
def test_the_place_reads_well_after_in(attributes, place):
    assert named(attributes=attributes) == ([f"PLACE:{place}"] if place else [])


def test_the_location_shown_wins_and_is_not_mixed_with_legacy_fields():
    shown = bag("e:LocationShown", fields(), fields('e:CountryName="Peru"'))
    assert named(shown, 'p:City="Oslo"') == ["PLACE:Peru"]
    assert named(bag("e:LocationShown"), 'p:City="Oslo"') == ["PLACE:Oslo"]


@pytest.mark.parametrize(
    "languages",
    [{"de": "Messe", "x-default": "Fair"}, {"x-default": "Messe", "en-GB": "Fair"}, {"fr": "Fair"}],
)
def test_the_event_is_in_english_or_else_the_default(languages):
    assert named(alt("e:Event", languages)) == ["EVENT:Fair"]


@pytest.mark.parametrize(
    ("marker", "encoding"),
    [(UTF8, "utf-8"), (b"", "latin-1"), (b"", "utf-8"), (UTF8[:-2] + b".A", "latin-1")],
)
def test_iim_character_sets(marker, encoding):
    iim = marker + dataset(101, b"Norway") + dataset(90, "Tromsø".encode(encoding)) + b"\0"
    assert names(jpeg(iim=iim)) == ["PLACE:Tromsø"]


@pytest.mark.parametrize(
    "city",
    [
        "Zürich",
        "MÜNCHEN",
        "São Paulo",
        "Évora",
        "Å",
        "Ås",
        "Þórshöfn",
        "Sauðárkrókur",
        "Flúðir",
        "Gießen",
        "A Coruña",
        "Jyväskylä\n    ",
        "île de Ré",
        "Cité Saint-Éloi",
        "Città",
        "Conceição",
        "Côte d’Azur",
        "King’s Lynn",
        "L’Haÿ-les-Roses",
        "Košice\n    ",
        "Šibenik",
        "Vandœuvre",
        "Pääjärvi",
        "Sant Julià de Lòria",
        "Bourg-la-Reine – Sud",
    ],
)
def test_western_names_stay_right(city):
    city = city.strip()
    assert names(jpeg(iim=dataset(90, city.encode("cp1252")))) == [f"PLACE:{city}"]


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("mac_roman", "Zürich Köln Malmö Montréal Genève España Brasília París Córdoba Perú"),
        ("mac_roman", "Tromsø Århus Évora Ávila L’Aquila John’s Nîmes Göinge Gießen Västerås"),
        ("cp1251", "Казань Уфа Київ"),
        ("koi8_r", "Москва"),
        ("cp1253", "Αθήνα"),
        ("cp1250", "Łódź Wrocław Gdańsk Oświęcim"),
        ("cp1254", "İzmir"),
        ("cp850", "München Köln"),
        ("shift_jis", "東京"),
        ("gbk", "北京"),
    ],
)
def test_other_character_sets_give_no_wrong_name(encoding, cities):
    for city in cities.split():
        iim = dataset(90, city.encode(encoding)) + dataset(101, b"Peru")
        assert doubted(jpeg(iim=iim), "city is in an old character set") == ["PLACE:Peru"], city


@pytest.mark.parametrize(
    ("name", "misread"),
    [
        ("Lüneburg", ["latin-1"]),
        ("Lüneburg", ["cp1252", "cp1252"]),
        ("Lüneburg", ["mac_roman"]),
        ("Città", ["cp1252"]),
        ("Århus", ["latin-1"]),
        ("Уфа", ["cp1252"]),
        ("JOSÉ’S", []),
        ("SÃO PAULO", []),
    ],
)
def test_text_that_was_encoded_twice(name, misread):
    stored = name
    for encoding in misread:
        stored = stored.encode().decode(encoding)
    assert names(jpeg(iim=UTF8 + dataset(90, stored.encode()))) == [f"PLACE:{name}"]
    assert named(people(stored)) == [f"PERSON:{name}"]


@pytest.mark.parametrize("marker", [UTF8, b""])
@pytest.mark.parametrize(
    "city",
    [
        "Петропавловск-Камчатский".encode()[:32],
        "Петропавловск-Камчатский".encode()[:31],
        b"Saint-Remy-en-Bouzemont-Saint-Genest"[:32],
        b"Z?rich",
    ],
)
def test_a_city_that_was_cut_gives_way_to_the_country(marker, city):
    iim = marker + dataset(90, city) + dataset(101, b"Peru")
    assert doubted(jpeg(iim=iim), "left out") == ["PLACE:Peru"]


LONG_CITY = "Saint-Remy-en-Bouzemont-Saint-Genest"


@pytest.mark.parametrize(
    ("in_xmp", "in_iim", "digest", "place"),
    [
        ("Bergen", b"Oslo", None, "Bergen"),
        ("Bergen", b"Oslo", hashlib.md5(OSLO).digest(), "Bergen"),
        ("Bergen", b"Oslo", bytes(16), "Bergen"),
        ("Bergen", b"Oslo", b"s" * 16, "Oslo"),
        ("Oslo Airport", b"Oslo", b"s" * 16, "Oslo"),
        (LONG_CITY, LONG_CITY.encode()[:32], b"s" * 16, LONG_CITY),
        ("Łódź", b"?\xf3d?", b"s" * 16, "Łódź"),
    ],
)
def test_the_digest_tells_whether_xmp_or_iim_is_newer(in_xmp, in_iim, digest, place):
    block = b"8BIM\x04\x25\0\0\0\0\0\x10" + digest if digest else b""
    block += resources(dataset(90, in_iim))
    data = jpeg(packet(attributes=f'p:City="{in_xmp}"'), b"", [(0xED, b"Photoshop 3.0\0" + block)])
    assert names(data) == [f"PLACE:{place}"]


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("Holt, Mira", ["Mira Holt"]),
        ("Holt, Mira J.; Mira J. Holt; O'Brien,Seán", ["Mira J. Holt", "Seán O'Brien"]),
        ("van der Berg, Anna; Gogh, Vincent van", ["Anna van der Berg", "Vincent van Gogh"]),
        ("King, Jr.", ["King, Jr."]),
        ("Mira Holt, Tom Berg", ["Mira Holt, Tom Berg"]),
        ("Ann, Bob, Cy", ["Ann, Bob, Cy"]),
        ("Charles, Prince of Wales", ["Charles, Prince of Wales"]),
        ("O&amp;#39;Brien; O&#x2019;Neil", ["O'Brien", "O’Neil"]),
        ("Ren&eacute;e; Zo&amp;amp;euml;; Tom & Jerry", ["Renée", "Zoë", "Tom & Jerry"]),
    ],
)
def test_people_as_programs_store_them(stored, expected):
    assert named(people(stored)) == [f"PERSON:{name}" for name in expected]


def test_iim_in_each_container():
    block = resources(b"\x1c\x02\x78\x80\x02\x00\x01a" + OSLO)
    profile = zlib.compress(f"\nIPTC profile\n{len(block)}\n{block.hex()}\n".encode())
    # Photoshop declares the twelve bytes as three integers.
    as_bytes = image("TIFF", tiffinfo={33723: OSLO + bytes(3)})
    entry = as_bytes.index(struct.pack("<H", 33723)) + 2
    as_integers = as_bytes[:entry] + struct.pack("<HI", 4, 3) + as_bytes[entry + 6 :]
    for data in (
        jpeg(segments=[(0xED, b"Photoshop 3.0\0" + part) for part in (block[:-3], block[-3:])]),
        png(b"zTXt", b"Raw profile type iptc\0\0" + profile),
        image("TIFF", tiffinfo={33723: OSLO}),
        as_integers,
        image("TIFF", tiffinfo={34377: block}),
    ):
        assert names(data) == ["PLACE:Oslo"]


def test_each_type_comes_from_the_first_source_that_has_it(tmp_path):
    photo = tmp_path / "a.jpg"
    photo.write_bytes(jpeg(packet(people("Ann", "Bob"), 'e:Event="Fair"'), OSLO))
    assert names(photo) == ["PERSON:Ann", "PERSON:Bob", "PLACE:Oslo", "EVENT:Fair"]
    (tmp_path / "a.xmp").write_bytes(packet(people("Cy"), 'p:Country="Peru"'))
    assert names(photo) == ["PERSON:Cy", "PLACE:Peru", "EVENT:Fair"]
    (tmp_path / "a.jpg.xmp").write_bytes(packet(people(), 'e:Event=""'))
    assert names(photo) == ["PLACE:Peru"]
    assert names(jpeg(packet(attributes='p:Country="Peru"'), OSLO)) == ["PLACE:Peru"]


@pytest.mark.parametrize("name", ["a.XMP", "A.xmp", "a.JPG.Xmp"])
def test_sidecars_in_any_case_and_added_later(tmp_path, name):
    (tmp_path / "a.jpg").write_bytes(jpeg())
    os.utime(tmp_path, (0, 0))
    assert names(tmp_path / "a.jpg") == []
    (tmp_path / name).write_bytes(ZOE)
    assert names(tmp_path / "a.jpg") == ["PERSON:Zoë"]


def test_a_folder_is_listed_once(tmp_path, monkeypatch):
    (tmp_path / "a.jpg").write_bytes(jpeg())
    os.utime(tmp_path, (0, 0))
    names(tmp_path / "a.jpg")
    monkeypatch.delattr(Path, "iterdir")
    assert names(tmp_path / "a.jpg") == []


@pytest.mark.parametrize(
    ("files", "sidecar", "extension", "owners"),
    [
        ("a.jpg a.png", "a.xmp", "PNG", "a.png"),
        ("a.jpg a.png", "a.xmp", "", ""),
        ("a.jpg a.png", "a.png.xmp", "", "a.png"),
        ("a.jpg a.NEF", "a.xmp", "NEF", "a.jpg"),
        ("a.jpg a.NEF", "a.xmp", "", "a.jpg"),
        ("a.jpg a.NEF", "a.NEF.xmp", "", "a.jpg"),
        ("a.jpg a.png a.CR3", "a.CR3.xmp", "", "a.jpg"),
        ("a.jpg a.NEF a.CR3", "a.CR3.xmp", "", ""),
        ("a.jpg a.MOV", "a.xmp", "MOV", ""),
        ("a.jpg", "a.xmp", "MP4", ""),
        ("a.jpg a.mp4", "a.xmp", "", ""),
        ("a.jpg a.mp4", "a.xmp", "JPG", "a.jpg"),
        ("a.jpg a.b.jpg a.txt", "a.b.xmp", "", "a.b.jpg"),
    ],
)
def test_a_sidecar_names_only_its_own_photo(tmp_path, files, sidecar, extension, owners):
    for name in files.split():
        (tmp_path / name).write_bytes(jpeg())
    (tmp_path / sidecar).write_bytes(packet(people("Ann"), f'p:SidecarForExtension="{extension}"'))
    for name in files.split():
        if name in owners.split():
            assert names(tmp_path / name) == ["PERSON:Ann"]
        elif name.endswith((".jpg", ".png")):
            entities, doubts = metadata_of(tmp_path / name)
            assert not entities and (owners or sidecar in doubts[0])


def test_a_live_photo_keeps_its_sidecar(tmp_path):
    exif = Image.Exif()
    exif[0x8769] = {0x927C: b"Apple iOS\0\0\1MM"}
    (tmp_path / "a.jpg").write_bytes(image("JPEG", exif=exif))
    (tmp_path / "a.mov").write_bytes(b"film")
    (tmp_path / "a.xmp").write_bytes(ZOE)
    assert names(tmp_path / "a.jpg") == ["PERSON:Zoë"]


@pytest.mark.parametrize("name", ["", "Unknown"])
def test_an_unnamed_face_erases_nobody(tmp_path, name):
    faces = bag("m:RegionList", fields(f'm:Type="Face" m:Name="{name}"'))
    (tmp_path / "a.jpg").write_bytes(jpeg(ZOE))
    (tmp_path / "a.xmp").write_bytes(packet(f"<m:Regions>{fields(body=faces)}</m:Regions>"))
    assert doubted(tmp_path / "a.jpg", "no names") == ["PERSON:Zoë"]


def test_photos_that_differ_in_case_keep_their_own_sidecars(tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg())
    if (tmp_path / "A.jpg").exists():
        pytest.skip("this disk ignores case")
    (tmp_path / "A.jpg").write_bytes(jpeg())
    (tmp_path / "a.xmp").write_bytes(ZOE)
    assert (names(tmp_path / "a.jpg"), names(tmp_path / "A.jpg")) == (["PERSON:Zoë"], [])


TWO = packet(people("Ann", "Zoë Holt"))
ANN, IN_OSLO = ["PERSON:Ann"], ["PLACE:Oslo"]
DAMAGED = [
    ("cut short", lambda: jpeg(TWO[: TWO.index(b" Holt")]), ANN),
    ("damaged characters", lambda: jpeg(TWO.replace("ë".encode(), b"\xeb")), ANN),
    ("damaged characters", lambda: jpeg(TWO.replace(b"H", b"\1")), ANN),
    ("damaged characters", lambda: jpeg(packet(people("Ann") + "<d:rights>\1</d:rights>")), ANN),
    ("damaged characters", lambda: jpeg(packet(attributes='p:City="O\ufffd"'), OSLO), IN_OSLO),
    ("another kind", lambda: jpeg(b"<html/>", OSLO), IN_OSLO),
    ("DOCTYPE", lambda: jpeg(b'<!DOCTYPE a [<!ENTITY b "Ann">]><a>&b;</a>'), []),
    ("extended XMP", lambda: jpeg(POINTER, OSLO, extended(ZOE)[1:]), IN_OSLO),
    ("IPTC block", lambda: jpeg(packet(people("Ann")), OSLO[:-1]), ANN),
    ("IPTC block", lambda: jpeg(iim=OSLO + dataset(120, b"A caption")[:-1]), IN_OSLO),
    ("IPTC block", lambda: jpeg(iim=OSLO.replace(b"\4", b"\2")), []),
    ("Photoshop block", lambda: jpeg(segments=[(0xED, b"Photoshop 3.0\0junk")]), []),
    ("IPTC city", lambda: jpeg(iim=UTF8 + dataset(90, b"Troms\xf8")), []),
    ("PNG text chunk", lambda: WITH_ZOE["png"]().replace(b"Zo", b"Jo"), []),
    ("PNG text chunk", lambda: png(b"tEXt", b"Raw profile type iptc\0junk"), []),
    ("does not open", lambda: b"text", []),
]


@pytest.mark.parametrize(("cause", "make", "sound"), DAMAGED)
def test_damage_is_a_doubt_and_the_sound_names_stay(cause, make, sound):
    assert doubted(make(), cause) == sound


def test_a_sidecar_cut_anywhere_gives_whole_names_and_erases_none(tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(packet(people("Bob"))))
    found = set()
    for end in range(TWO.index(b"</x:xmpmeta>")):
        (tmp_path / "a.xmp").write_bytes(TWO[:end])
        found.add(" ".join(doubted(tmp_path / "a.jpg", "sidecar a.xmp")))
    assert found == {"PERSON:Bob", "PERSON:Ann", "PERSON:Ann PERSON:Zoë Holt"}


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(xmp, "MAX_BYTES", 100)
    assert doubted(WITH_ZOE["jpeg"](), "over the limit") == []
