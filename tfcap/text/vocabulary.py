"""A vocabulary of words or subwords, with brands and slots, which remembers their spelling."""

import functools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import ClassVar

import msgspec
import regex

from tfcap.schema.example import ANY_TYPE, Entity
from tfcap.storage import files
from tfcap.text import mentions, subwords
from tfcap.text.brands import Brand, BrandFinder
from tfcap.text.entity_types import BROADER, PEOPLE, PERSON, plain_word
from tfcap.text.words import JOINS_PREVIOUS, split

PAD, START, END, UNKNOWN = range(4)
_RESERVED = ("<pad>", "<start>", "<end>", "<unknown>")


class Vocabulary(msgspec.Struct, frozen=True, dict=True):
    """Maps captions to ids, and holds the pieces from which ids are written out again.

    Attributes:
        tokens: By id, in their usual spelling. Case makes no other token.
        ending: What closes a sentence: a full stop if most captions have one.
        brands: Each is one token, its classword, however it is written.
        classwords: The id of each brand.
        types: Of the entities that the model tells apart. The first is `ANY_TYPE`.
        slots: In type mode, the id that stands for a name of each type.
        bpe: The model of the subwords, which take the first ids. Empty for whole words.
        symbols: Whether its captions are split with their symbols, as those of every new run are.
    """

    # Stands for a brand or a slot in the captions that words are counted in. It makes no token.
    GAP: ClassVar[str] = " \ufffc "

    tokens: tuple[str, ...] = _RESERVED
    ending: str = ""
    brands: tuple[Brand, ...] = ()
    classwords: tuple[int, ...] = ()
    types: tuple[str, ...] = ()
    slots: tuple[int, ...] = ()
    bpe: bytes = b""
    symbols: bool = False

    @classmethod
    def of_subwords(cls, texts: Iterable[str], size: int) -> Vocabulary:
        model = subwords.learn(texts, size)
        pieces = subwords.processor(model)
        return cls(tuple(pieces.id_to_piece(list(range(len(pieces))))), bpe=model)

    def grown(
        self,
        captions: Iterable[str],
        brands: Sequence[Brand],
        min_count: int,
        max_words: int,
        barred: Container[str] = (),
    ) -> Vocabulary:
        """Adds the commonest words seen `min_count` times, and new brands. No id changes.

        Args:
            captions: As `gapped` returns them.
            brands: Those that it has, in order, and then any others.
            min_count: For a new word.
            max_words: For old and new words together. Subwords leave no room for words.
            barred: Words in lower case that are not to be added.
        """
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        counts: Counter[str] = Counter()
        stops = 0
        for caption in captions:
            stops += 1 if caption.rstrip().endswith(".") else -1
            for position, token in enumerate(split(caption), caption.startswith(self.GAP)):
                counts[token.lower()] += 1
                # A capital at the start of a sentence says little about the word.
                spellings[token.lower()][token] += 1000 if position else 1
        fresh = [
            key
            for key, count in counts.items()
            if count >= min_count and key not in self.word_ids and key not in barred
        ]
        fresh.sort(key=lambda key: (-counts[key], key))
        room = 0 if self.bpe else max(0, max_words - len(self.words))
        tokens = (*self.tokens, *(spellings[key].most_common(1)[0][0] for key in fresh[:room]))
        names = [brand.name for brand in brands[len(self.brands) :]]
        return msgspec.structs.replace(
            self,
            tokens=(*tokens, *names),
            ending="." * (stops > 0) if counts else self.ending,
            symbols=True,
            brands=tuple(brands),
            classwords=(*self.classwords, *range(len(tokens), len(tokens) + len(names))),
        )

    def typed(self, types: Iterable[str], with_slots: bool) -> Vocabulary:
        """Adds new types of entity and, if asked, their slots. No id changes."""
        known = tuple(dict.fromkeys((ANY_TYPE, *self.types, *types)))
        fresh = [f"<{one}>" for one in known[len(self.slots) :] if with_slots]
        slots = (*self.slots, *range(len(self), len(self) + len(fresh)))
        tokens = (*self.tokens, *fresh)
        return msgspec.structs.replace(self, tokens=tokens, types=known, slots=slots)

    def __len__(self) -> int:
        return len(self.tokens)

    @functools.cached_property
    def finder(self) -> BrandFinder:
        return BrandFinder(self.brands)

    @functools.cached_property
    def word_ids(self) -> dict[str, int]:
        """Of the ordinary words, in lower case. A classword may be spelt like one."""
        special = {*range(len(_RESERVED)), *self.classwords, *self.slots}
        return {token.lower(): id for id, token in enumerate(self.tokens) if id not in special}

    @functools.cached_property
    def type_ids(self) -> dict[str, int]:
        """Indices into `types`, also for the narrower types that those stand for."""
        own = {kind: index for index, kind in enumerate(self.types)}
        return {kind: own[broad] for kind, broad in BROADER.items() if broad in own} | own

    @property
    def gathers_people(self) -> bool:
        """Whether several people share one slot."""
        return bool(self.slots) and {PERSON, PEOPLE} <= self.type_ids.keys()

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.tokens[id] for id in self.word_ids.values())

    def encode(
        self, caption: str, with_brands: bool = True, entities: Sequence[Entity] = ()
    ) -> list[int]:
        """Returns the ids to be predicted: the caption's tokens, then `END`."""
        ids = []
        for part in self._parts(caption, with_brands, entities):
            if isinstance(part, int):
                ids.append(part)
            elif self.bpe:
                # The space before a brand or a slot comes with it.
                ids += subwords.processor(self.bpe).encode(_composed(part).rstrip(" "))
            else:
                words = split(part, self.symbols)
                ids += [self.word_ids.get(word.lower(), UNKNOWN) for word in words]
        return [*ids, END]

    def _parts(
        self, caption: str, with_brands: bool, entities: Sequence[Entity]
    ) -> Iterator[str | int]:
        entities = entities if self.slots else ()
        if self.bpe:
            # The full stop of "Acme Inc." belongs to the name.
            named = caption.rstrip().endswith(tuple(one.name for one in entities))
            caption = " " + subwords.tidy(caption.rstrip() + "." * named)
        if self.gathers_people:
            entities = [*entities, *self._groups(caption, entities)]
        for part in mentions.split(caption, [entity.name for entity in entities]):
            if isinstance(part, int):
                yield self.slots[self.type_ids.get(entities[part].type, 0)]
            elif with_brands:
                for piece in self.finder.split(part):
                    yield self.classwords[piece] if isinstance(piece, int) else piece
            else:
                yield part

    def _groups(self, caption: str, entities: Sequence[Entity]) -> list[Entity]:
        """Returns each list of people in the caption, such as "Ada and Grace", as one name."""
        person = self.type_ids[PERSON]
        names = [one.name for one in entities if self.type_ids.get(one.type) == person]
        if len(names) < 2:
            return []
        lists = regex.finditer(r"\L<n>(?:(?:,? and|,| &) \L<n>)+", caption, regex.I, n=names)
        return [Entity(PEOPLE, found[0]) for found in lists]

    def pieces(self) -> tuple[list[bytes], list[bytes]]:
        """Returns, by id, the UTF-8 that a token adds: as a sentence's first, and later on.

        A slot that no name fills is its type's plain word.
        """
        first = ["" if id < len(_RESERVED) else token for id, token in enumerate(self.tokens)]
        for id, kind in zip(self.slots, self.types, strict=False):
            first[id] = plain_word(kind)
        later = [text if text.lower() in ("", *JOINS_PREVIOUS) else f" {text}" for text in first]
        for id in (
            *self.word_ids.values(),
            *self.slots,
        ):  # No classword: "adidas" keeps its spelling.
            if first[id].islower():
                first[id] = first[id][0].title() + first[id][1:]
        spelt = subwords.spellings(self.bpe) if self.bpe else []
        return (
            [piece.lstrip(b" ") for piece in spelt] + [one.encode() for one in first[len(spelt) :]],
            spelt + [one.encode() for one in later[len(spelt) :]],
        )

    def fingerprint(self) -> str:
        """Of all that gives an id its meaning. Stored weights depend on its value."""
        brands = [(brand.name, brand.aliases) for brand in self.brands]
        parts = (self.tokens, self.ending, brands, self.classwords, self.types, self.slots)
        return files.digest(msgspec.json.encode(parts), self.bpe, b"symbols" * self.symbols)


def gapped(caption: str, finder: BrandFinder | None, names: Sequence[str]) -> str:
    """Returns the caption with `GAP` for each brand and name, which are tokens of their own."""

    def closed(parts: Iterable[str | int]) -> str:
        return "".join(part if isinstance(part, str) else Vocabulary.GAP for part in parts)

    caption = closed(mentions.split(caption, names))
    return closed(finder.split(caption)) if finder else caption


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
