"""Saved replies of Google's Cloud Vision API."""

import math
import re
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec

from tfcap import limits
from tfcap.errors import TfcapError
from tfcap.photos.ids import identity, locate
from tfcap.readers.knowledge_graph import THING, Types
from tfcap.schema.example import Entity, Example
from tfcap.tables.fields import parse_name, tidy_name
from tfcap.tables.text import conform, placed

UNTYPED = "NAME"

_FIELD = re.compile(r"\w+annotations?|web_?detection|responses", re.IGNORECASE)


class _Annotation(msgspec.Struct, rename="camel"):
    """A label, logo, landmark, localized object or web entity. Only their field names differ."""

    description: str = ""
    name: str = ""
    mid: str = ""
    entity_id: str = ""
    score: float = 0.0

    @property
    def text(self) -> str:
        return tidy_name(self.description or self.name)

    @property
    def keys(self) -> set[str]:
        return {self.mid, self.entity_id, self.text.casefold()} - {""}


class _Web(msgspec.Struct, rename="camel"):
    web_entities: list[_Annotation] = []


class _Context(msgspec.Struct, rename="camel"):
    uri: str = ""
    image_uri: str = ""


class _Status(msgspec.Struct):
    code: int = 0
    message: str = ""


class Reply(msgspec.Struct, rename="camel"):
    """The parts of an `AnnotateImageResponse` that tfcap reads."""

    label_annotations: list[_Annotation] = []
    localized_object_annotations: list[_Annotation] = []
    logo_annotations: list[_Annotation] = []
    landmark_annotations: list[_Annotation] = []
    web_detection: _Web = msgspec.field(default_factory=_Web)
    context: _Context = msgspec.field(default_factory=_Context)
    error: _Status = msgspec.field(default_factory=_Status)

    @property
    def uri(self) -> str:
        return self.context.uri or self.context.image_uri

    @property
    def failure(self) -> str:
        """Why it has no labels. Those that come beside an error are still valid."""
        if msgspec.structs.replace(self, context=_Context(), error=_Status()) != Reply():
            return ""
        return self.error.message or (f"error {self.error.code}" if self.error.code else "")


class _Batch(msgspec.Struct):
    responses: list[Reply]


def is_reply(document: object) -> bool:
    """Whether parsed JSON is a reply or a batch of them. `{}` is the reply that found nothing."""
    if not isinstance(document, dict) or "image" in document:
        return False
    return set(document) <= {"error", "context"} or any(map(_FIELD.fullmatch, document))


def read(documents: list[Any], path: Path) -> list[tuple[PurePath, Reply]]:
    """Returns the replies of one file, each with its photo's path or the end of that path."""
    replies = []
    try:
        documents = _in_camel_case(documents)
    except RecursionError:
        raise TfcapError(f"{path} is nested too deeply. Save the reply as it came.") from None
    for document in documents:
        if "responses" in document:
            replies += conform(document, _Batch, path, "Cloud Vision JSON").responses
        else:
            replies.append(conform(document, Reply, path, "Cloud Vision JSON"))
    found = []
    for number, reply in enumerate(replies, 1):
        with placed(f"{path}, reply {number}"):
            _check(reply)
        if reply.uri:
            found.append((_path_of(reply.uri), reply))
        elif len(replies) == 1 or reply.failure:
            found.append((identity(path.with_suffix("")), reply))
        else:
            raise TfcapError(
                f"{path}, reply {number} of {len(replies)}: nothing says which photo it is about. "
                'Add "context": {"uri": "PHOTO"} to each reply, or save each as PHOTO.json.'
            )
    return found


def labels_of(reply: Reply, types: Types) -> Example:
    """Returns the reply's objects and entities, each best first."""
    objects = [*reply.label_annotations, *reply.localized_object_annotations]
    typed = [(one, "BRAND") for one in reply.logo_annotations]
    typed += [(one, "PLACE") for one in reply.landmark_annotations]
    seen = {key for one in objects for key in one.keys}
    named = {key: type_ for one, type_ in typed for key in one.keys}
    for one in reply.web_detection.web_entities:
        type_ = (
            next((named[key] for key in sorted(one.keys) if key in named), None)
            or types.by_id(one.entity_id)
            # A search for a common noun also finds the films and songs that are named after it.
            or (None if one.keys.isdisjoint(seen) else THING)
            or types.by_name(one.text)
            or (THING if _is_spelt_as_noun(one.text) else UNTYPED)
        )
        if type_ == THING:
            objects.append(one)
        else:
            typed.append((one, type_))

    entities: dict[str, Entity] = {}
    for one, type_ in sorted(typed, key=lambda pair: -pair[0].score):
        if one.text:
            entities.setdefault(one.text.casefold(), Entity(type_, one.text))
    # The service starts every label with a capital, which a caption would copy.
    nouns = (one.text.lower() for one in sorted(objects, key=lambda one: -one.score) if one.text)
    return Example("", objects=tuple(dict.fromkeys(nouns)), entities=tuple(entities.values()))


def _check(reply: Reply) -> None:
    annotations = [
        *reply.label_annotations,
        *reply.localized_object_annotations,
        *reply.logo_annotations,
        *reply.landmark_annotations,
        *reply.web_detection.web_entities,
    ]
    limits.LABELS.check(len(annotations), "it")
    for one in annotations:
        name = parse_name(one.description or one.name)
        if math.isnan(one.score):  # It would scramble the order of the others too.
            raise TfcapError(f"the score of '{name}' is NaN. Give a number, or remove the score.")


def _is_spelt_as_noun(text: str) -> bool:
    """`guitar` and `Photo shoot` are; `Birthday` could as well be a name."""
    return text.islower() or (text[1:].islower() and text.partition(" ")[2].islower())


def _path_of(uri: str) -> PurePath:
    if uri.startswith(("http://", "https://", "file://")):
        uri = unquote(urlsplit(uri).path)
    # A bucket's object names are not escaped, and may hold `#` and `?`.
    key = identity(locate(Path("/"), uri.removeprefix("gs://")))
    return PurePath(*key.parts[1:])


def _in_camel_case(value: Any) -> Any:
    """Client libraries write the fields in snake case, or absent ones as null."""
    if isinstance(value, list):
        return [_in_camel_case(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        re.sub("_([a-z])", lambda letter: letter[1].upper(), key): _in_camel_case(item)
        for key, item in value.items()
        if item is not None
    }
