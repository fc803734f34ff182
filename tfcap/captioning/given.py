"""The names that a caption is given, and those that it then holds, for every interface alike.

Shapes: B images, C names, N brands. A batch has `entity_labels` as `TYPE:Name`, which of them are
`required`, and their `sources`, all [B, C] and with the required ones first.
"""

from collections.abc import Sequence

import tensorflow as tf

from tfcap.layers.strings import look_up
from tfcap.models.base import Tensors
from tfcap.schema.example import ANY_TYPE
from tfcap.text.brands import Brand
from tfcap.text.entity_types import BROADER, TYPED

_IN_WORDS = r"\pL\pN\pM_"
# These scripts have no spaces, so each of their letters counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
# A company is one thing, be it called a brand or an organization.
_SAME_KIND = {kind: BROADER.get(kind, kind) for kind in (*BROADER, *BROADER.values())}
_SAME_KIND = {kind: broad.replace("ORGANIZATION", "BRAND") for kind, broad in _SAME_KIND.items()}


def parse(labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns each label's type in upper case, and its name. One without a type is all name."""
    typed = tf.strings.regex_full_match(labels, TYPED)
    kinds = tf.strings.upper(tf.strings.regex_replace(labels, "(?s):.*", ""), "utf-8")
    names = tf.where(typed, tf.strings.regex_replace(labels, "^[^:]*:", ""), labels)
    return tf.where(typed, tf.strings.strip(kinds), ANY_TYPE), tf.strings.strip(names)


def repeats(kinds: tf.Tensor, names: tf.Tensor) -> tf.Tensor:
    """[B, C]: whether an earlier name means the same. Paris the person is not Paris the place."""
    broad = tf.gather(
        [*_SAME_KIND.values(), ""], look_up(kinds, _numbers(_SAME_KIND), len(_SAME_KIND))
    )
    kinds, untyped = tf.where(broad == "", kinds, broad), kinds == ANY_TYPE
    return _after(_equal(_key(names)) & (_equal(kinds) | untyped[..., None] | untyped[:, None]))


def without_aliases(labels: tf.Tensor, brands: Sequence[Brand]) -> tf.Tensor:
    """Empties each of `labels` [B, C] that is one of the `brands` which an earlier label names."""
    owners = _brand_numbers(*parse(labels), brands)
    return tf.where((owners >= 0) & _after(_equal(owners)), "", labels)


def spelt(captions: tf.Tensor, names: tf.Tensor) -> tf.Tensor:
    """[B, C]: whether each of `captions` [B] holds its `names` whole, as `mentions.find` has it."""
    places = tf.where(names != "")
    texts, parts = _spaced(tf.gather(captions, places[:, 0])), _spaced(tf.gather_nd(names, places))
    lower_texts, lower_parts = (tf.strings.lower(one, "utf-8") for one in (texts, parts))
    pairs = tf.stack([texts, lower_texts, texts]), tf.stack([parts, lower_parts, lower_parts])
    holds = tf.map_fn(
        lambda pair: tf.size(tf.strings.split(*pair, maxsplit=1)) > 1,
        tuple(tf.reshape(side, [-1]) for side in pairs),
        fn_output_signature=tf.bool,
    )
    exact, any_case, lower = tf.unstack(tf.reshape(holds, (3, tf.size(texts))))
    found = exact | any_case & ~(lower & (texts != lower_texts))  # "an apple" is not Apple.
    return tf.tensor_scatter_nd_update(tf.zeros_like(names, tf.bool), places, found)


def held_names(
    batch: Tensors, held: tf.Tensor, own: Sequence[Brand] = (), named: tf.Tensor | None = None
) -> Tensors:
    """Returns a caption's `names` as `TYPE:Name`, and their `sources`, padded with empty text.

    They are those of the batch that are `held` [B, C], and the `own` brands `named` [B, N].
    """
    kinds, names = parse(batch["entity_labels"])
    found = {"names": kinds + ":" + names, "sources": batch["sources"]}
    if named is not None:
        owners = tf.where(held, _brand_numbers(None, names, own), -1)
        given = tf.reduce_any(owners[..., None] == tf.range(len(own)), 1)
        held = tf.concat([held, named & ~given], 1)
        added = {"names": [f"BRAND:{brand.name}" for brand in own], "sources": "model"}
        found = {
            key: tf.concat([found[key], tf.broadcast_to(added[key], tf.shape(named))], 1)
            for key in found
        }
    order = tf.argsort(tf.cast(~held, tf.int32), stable=True)
    return {key: tf.gather(tf.where(held, found[key], ""), order, batch_dims=1) for key in found}


def _brand_numbers(kinds: tf.Tensor | None, names: tf.Tensor, brands: Sequence[Brand]) -> tf.Tensor:
    """Each name's place among the brands, or -1. With `kinds`, a person or a place is no brand."""
    spellings = {one: n for n, brand in enumerate(brands) for one in (brand.name, *brand.aliases)}
    with tf.init_scope():
        keys = _key(tf.constant(list(spellings))).numpy()
    numbers = look_up(_key(names), dict(zip(keys, spellings.values(), strict=True)), -1)
    if kinds is None:
        return numbers
    companies = [ANY_TYPE, *(kind for kind, broad in _SAME_KIND.items() if broad == "BRAND")]
    return tf.where(tf.reduce_any(kinds[..., None] == companies, -1), numbers, -1)


def _numbers(kinds: Sequence[str] | dict[str, str]) -> dict[str, int]:
    return {kind: number for number, kind in enumerate(kinds)}


def _key(names: tf.Tensor) -> tf.Tensor:
    """Is equal for "Coca-Cola" and "coca cola", and not for "Disney" and "Disney+"."""
    bare = tf.strings.regex_replace(tf.strings.lower(names, "utf-8"), r"[\s'’.-]", "")
    return tf.where(bare == "", names, bare)


def _spaced(texts: tf.Tensor) -> tf.Tensor:
    """Puts one space on each side of every word and mark."""
    texts = tf.strings.regex_replace(texts, "’", "'")
    apart = tf.strings.regex_replace(texts, rf"[^{_IN_WORDS}]|[{_UNSPACED}]", r" \0 ")
    return tf.strings.regex_replace(" " + apart + " ", r"[\s\pZ]+", " ")


def _equal(values: tf.Tensor) -> tf.Tensor:
    return values[..., None] == values[:, None]


def _after(alike: tf.Tensor) -> tf.Tensor:
    """From [B, C, C] to [B, C]: whether each entry is alike to one before it."""
    order = tf.range(tf.shape(alike)[1])
    return tf.reduce_any(alike & (order[:, None] > order), 2)
