"""Saved replies of Google's Knowledge Graph Search API, which give names their types."""

import re
from pathlib import Path

import msgspec

from tfcap.tables.fields import tidy_name
from tfcap.tables.text import conform

THING = "THING"

# A reply lists a type together with those above it in schema.org, so these give way to any other.
_BROAD = (
    {"Thing"},
    {"CreativeWork", "Event", "Intangible", "Organization", "Place", "Product"},
    {"AdministrativeArea", "CivicStructure", "CreativeWorkSeries", "Landform", "LocalBusiness"}
    | {"SportsOrganization", "PerformingGroup", "TouristAttraction"},
    {"BodyOfWater", "EducationalOrganization"},
)


class _Result(msgspec.Struct):
    id: str = msgspec.field(default="", name="@id")
    types: list[str] | str = msgspec.field(default_factory=list, name="@type")
    name: object = ""


class _Element(msgspec.Struct, rename="camel"):
    result: _Result
    result_score: float | None = None


class _Reply(msgspec.Struct, rename="camel"):
    item_list_element: list[_Element]


def is_reply(document: object) -> bool:
    """Whether parsed JSON is a reply of `entities:search`."""
    return isinstance(document, dict) and "itemListElement" in document


class Types:
    """The types that the replies so far have given, such as `SPORTS_TEAM`."""

    def __init__(self) -> None:
        self._by_id: dict[str, str] = {}
        self._by_name: dict[str, tuple[float, str]] = {}

    def add(self, document: object, path: Path) -> None:
        for element in conform(document, _Reply, path, "Knowledge Graph JSON").item_list_element:
            result = element.result
            if not result.types:
                continue
            type_ = _most_specific(result.types)
            if result.id:
                self._by_id[result.id.removeprefix("kg:")] = type_
            scored = (element.result_score or 0.0, type_)
            for name in _spellings(result.name):
                self._by_name[name] = max(scored, self._by_name.get(name, scored))

    def by_id(self, id_: str) -> str | None:
        return self._by_id.get(id_)

    def by_name(self, name: str) -> str | None:
        """Returns the type of the best-scored result of that name."""
        return self._by_name.get(name.casefold(), (0, None))[1]


def _most_specific(types: list[str] | str) -> str:
    def depth(name: str) -> int:
        return next((n for n, level in enumerate(_BROAD) if name in level), len(_BROAD))

    listed = [types] if isinstance(types, str) else types
    name = max((re.split("[:/]", one)[-1] for one in reversed(listed)), key=depth)
    return re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).upper()


def _spellings(name: object) -> list[str]:
    """A reply in several languages has a list of JSON-LD value objects for the name."""
    values = name if isinstance(name, list) else [name]
    texts = (value.get("@value") if isinstance(value, dict) else value for value in values)
    return [tidy_name(text).casefold() for text in texts if isinstance(text, str)]
