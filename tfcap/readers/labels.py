"""Objects and entities from where users have them, matched to photos."""

import dataclasses
import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Protocol

import msgspec

from tfcap import limits
from tfcap.errors import TfcapError, some
from tfcap.photos.folders import find_files
from tfcap.photos.matching import Listing, Place
from tfcap.readers import annotation_table, cloud_vision, conceptual_captions, knowledge_graph
from tfcap.readers.columns import COLUMNS
from tfcap.schema.example import Example
from tfcap.storage.index import Index
from tfcap.storage.lazy import Hold, Mapped, Spool, filtered
from tfcap.tables.reading import JSON_LINES, Table, read_table
from tfcap.tables.text import numbered_lines, parse_json, read_json, spooled_json

_log = logging.getLogger(__name__)

_JSON = (".json", *JSON_LINES)


class _Source(Protocol):
    def each(self, photos: Sequence[Path], root: Path) -> Iterator[Example | None]: ...

    def sample(self) -> str: ...


@dataclasses.dataclass(frozen=True)
class Labels:
    """Labels by photo. Those of several sources are joined."""

    _sources: Sequence[_Source]
    _matched: Mapping[Path, Example | None] = dataclasses.field(default_factory=dict)

    def among(self, images: Iterable[Path]) -> Labels:
        """Returns the labels of one job, in which no two photos get one entry by sharing a name.

        It logs how many photos have none, and raises `TfcapError` if that is all of them.
        """
        images = list(images)
        return Labels(self._sources, dict(zip(images, self._checked(images), strict=True)))

    def of(self, image: Path) -> Example | None:
        """Returns the image's objects and entities, or None if the labels do not list it.

        Call `among` first where there are several images. Otherwise it counts as the only one.
        """
        return self._matched[image] if image in self._matched else next(self._match([image]))

    def only(self, images: Iterable[Path]) -> Labels:
        """Returns just these images' labels, in a form that can be sent to another process."""
        return Labels((), {image: self.of(image) for image in images})

    def unreached(self) -> str:
        """After `among`, says which entities reach no photo. It is empty if all is well.

        An entry whose own photo exists, and is not among the images, does not count.
        """
        lost = [
            f"{some([one.name for one in source.entries[number][1].entities], 3)} "
            f"({source.spelling(number)})"
            for source in self._sources
            if isinstance(source, Listing)
            for number in source.unreached(list(self._matched), lambda one: one.entities)
        ]
        cure = "Each path must fit one photo, in a folder of the same name. Correct or remove it."
        return f"Required names reach no photo: {some(lost, 3)}. {cure}" if lost else ""

    def apply(
        self, examples: Sequence[Example], hold: Hold[Example] = list, root: Path = Path()
    ) -> Sequence[Example]:
        """Gives each example that is listed these objects and entities in place of its own.

        `root` is the folder in which the examples' image paths start.
        """
        labels = iter(self._checked(Spool(one.image for one in examples if one.image), root))
        return hold(
            msgspec.structs.replace(example, objects=found.objects, entities=found.entities)
            if example.image and (found := next(labels))
            else example
            for example in examples
        )

    def _checked(self, images: Sequence[Path], root: Path = Path()) -> Sequence[Example | None]:
        matched, distinct = Spool(self._match(images, root)), Index(images).groups()
        missed = filtered(lambda positions: matched[positions[0]] is None, distinct)
        first = images[missed[0][0]] if missed else None
        why = self._other_folder(Mapped(lambda positions: images[positions[0]], missed), root)
        if len(missed) == len(distinct):
            theirs = f"the images are such as {first}" if missed else "no image is named"
            raise TfcapError(
                f"No label matches any image: the labels are for {self._sources[0].sample()} and "
                f"the like, and {theirs}.{why} Give the same paths, or file names that occur only "
                "once on each side."
            )
        if missed:
            counts = f"{len(distinct) - len(missed):,} of {len(distinct):,}"
            _log.warning("The labels match %s images; %s is one without.%s", counts, first, why)
        return matched

    def _other_folder(self, missed: Sequence[Path], root: Path) -> str:
        """Returns a sentence on the first image whose name is listed for another folder."""
        for source in self._sources:
            if isinstance(source, Listing):
                for image, fit in zip(missed, source.fits(missed, root), strict=True):
                    if fit.elsewhere:
                        entry = source.spelling(fit.entries[0])
                        return f" {entry} is not taken for {image}, as the folders differ."
        return ""

    def _match(self, images: Sequence[Path], root: Path = Path()) -> Iterator[Example | None]:
        found = [source.each(images, root) for source in self._sources]
        for image, *own in zip(images, *found, strict=True):
            yield _joined(parts, image) if (parts := [one for one in own if one]) else None


def read_labels(paths: Sequence[Path], images: Path | None = None) -> Labels:
    """Reads annotation tables, Cloud Vision and Knowledge Graph replies, and Image Labels TSV.

    Args:
        paths: Files, or folders of JSON files. Each is recognised by its content.
        images: The folder in which a table's image paths start; by default the table's own.
    """
    replies: list[tuple[Place, cloud_vision.Reply]] = []
    types = knowledge_graph.Types()
    published: list[_Source] = []

    def read(path: Path) -> Iterable[tuple[Place, Example]]:
        """Returns a table's entries. Any other file goes to `replies`, `types` or `published`."""
        documents = _documents(path)
        if documents and all(map(knowledge_graph.is_reply, documents)):
            for document in documents:
                types.add(document, path)
        elif documents and all(map(cloud_vision.is_reply, documents)):
            folder = next((one for one in paths if one in path.parents), path.parent)
            for photo, reply in cloud_vision.read(list(documents), path):
                replies.append((_place(photo, reply, folder), reply))
        elif conceptual_captions.is_tsv(path):
            published.append(_image_labels(path))
        else:
            return _table(read_table(path, COLUMNS), images or path.parent)
        return ()

    rows = Spool(itertools.chain.from_iterable(map(read, label_files(paths))))
    failures = [f"{at.path.name}: {reply.failure}" for at, reply in replies if reply.failure]
    if failures:
        _log.warning(
            "Cloud Vision replies that are errors: %d, as for %s", len(failures), failures[0]
        )
    answered = [
        (p, cloud_vision.labels_of(reply, types)) for p, reply in replies if not reply.failure
    ]
    sources = [*(_listing(entries) for entries in (rows, answered) if entries), *published]
    if not sources:
        raise TfcapError(
            f"There are no labels in {', '.join(map(str, paths))}. Give a table or Cloud Vision's "
            "replies for some images; Knowledge Graph replies only add types to those."
        )
    return Labels(sources)


def label_files(paths: Sequence[Path]) -> Iterable[Path]:
    """Returns the files that `read_labels` reads."""
    return find_files(paths, _JSON, "JSON files")


def _place(photo: PurePath, reply: cloud_vision.Reply, folder: Path) -> Place:
    """Neither a bucket's name nor a web site's folders say where the user keeps a photo."""
    if not reply.uri:
        return Place.of(Path(photo), folder)
    if reply.uri.startswith(("http://", "https://")):
        return Place(photo, 0)
    return Place(photo, max(0, len(photo.parts) - 1 - reply.uri.startswith("gs://")))


def _documents(path: Path) -> Sequence[object]:
    """Returns the file's JSON values, or those in its list; none if it is not JSON."""
    suffix = path.suffix.lower()
    if suffix not in _JSON:
        return []
    if suffix in JSON_LINES:
        return spooled_json((parse_json(line, path, n) for n, line in numbered_lines(path)), path)
    document = read_json(path)
    if isinstance(document, list):
        return document
    if not (cloud_vision.is_reply(document) or knowledge_graph.is_reply(document)):
        raise TfcapError(
            f"{path} is neither a reply of Cloud Vision or the Knowledge Graph nor a list of rows. "
            "Save each reply as it came, and keep other JSON files out of their folder."
        )
    return [document]


def _table(table: Table, root: Path) -> Iterator[tuple[Place, Example]]:
    if "image" not in table.columns or {"objects", "entities"}.isdisjoint(table.columns):
        raise TfcapError(
            f"{table.path} is no table of labels. It needs the column 'image', and 'objects' or "
            f"'entities'; it has: {', '.join(table.columns)}."
        )
    # A photo that the labeller could not read is not a photo with nothing in it.
    rows = filtered(lambda row: not annotation_table.has_failed(row), table.rows)
    examples = annotation_table.read(dataclasses.replace(table, rows=rows), root)
    return ((Place.of(example.image, root), example) for example in examples if example.image)


def _image_labels(path: Path) -> conceptual_captions.Rows:
    rows = conceptual_captions.Rows(path)
    if not any(example.objects for example in rows.examples):
        raise TfcapError(f"{path} has captions and URLs but no labels. Use the Image Labels file.")
    return rows


def _listing(entries: Sequence[tuple[Place, Example]]) -> Listing[Example]:
    def merged(positions: Sequence[int]) -> tuple[Place, Example]:
        paths, parts = zip(*map(entries.__getitem__, positions), strict=True)
        return paths[0], _joined(parts, Path(paths[0].path))

    return Listing(Spool(map(merged, Index(place.path for place, _ in entries).groups())))


def _joined(parts: Sequence[Example], image: Path) -> Example:
    objects = tuple(dict.fromkeys(name for part in parts for name in part.objects))
    entities = tuple(dict.fromkeys(entity for part in parts for entity in part.entities))
    limits.LABELS.check(len(objects) + len(entities), f"{image}, with all its sources,")
    return Example(image.name, image, objects=objects, entities=entities)
