"""Records of captions without images: SigLIP's embedding of a text stands in for a photo's."""

import functools
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from tfcap.preparation.plan import Hashes, Item
from tfcap.preparation.shards import Earlier, Encoded, feature_tag
from tfcap.records import codec
from tfcap.records.feature_cache import FeatureCache
from tfcap.records.manifest import Features
from tfcap.schema.example import Example
from tfcap.vision.siglip_text import TextTower


def one_caption_each(examples: Iterable[Example]) -> Iterator[Example]:
    """Yields an example for each caption, since each is embedded on its own. No image is read."""
    for example in examples:
        several = len(example.captions) > 1
        for number, caption in enumerate(example.captions, 1):
            id_ = f"{example.id}#{number}" if several else example.id
            yield msgspec.structs.replace(
                example, id=id_, image=None, captions=(caption,), triples=()
            )


def hashes(example: Example) -> Hashes:
    """Examples with one text share its embedding and its split."""
    content = codec.content_hash(_text(example).encode())
    return Hashes(content, content)


class TextEncoder:
    """Stores embeddings, computing only those that are not among the `earlier`."""

    previews = 0

    def __init__(self, features: Features, earlier: Earlier) -> None:
        self.features, self.tag = features, f"text{feature_tag(features)}"
        self._cache = FeatureCache(earlier(self.tag))

    @functools.cached_property
    def _tower(self) -> TextTower:
        return TextTower(self.features.backbone.weights, self.features.precision)

    def __call__(self, items: Sequence[Item]) -> Iterator[Encoded]:
        texts = {one.content: _text(one.example) for one in items if one.content not in self._cache}
        # Training adds far more noise than the shortcut does.
        vectors = self._tower.embed(list(texts.values()), exact=False) if texts else ()
        fresh = {key: codec.pack({"pooled": one}) for key, one in zip(texts, vectors, strict=True)}
        return ((item, fresh.get(item.content) or self._cache[item.content]) for item in items)


def _text(example: Example) -> str:
    return example.alt_text or example.captions[0]
