"""From ids to sentences, in core TensorFlow ops, so that any server can run it.

Shapes: B images, N captions, T steps, C names.
"""

import tensorflow as tf

from tfcap.decoding import gender, grammar
from tfcap.decoding.tokenizer import Tokenizer
from tfcap.text.entity_types import BROADER
from tfcap.text.things import STUFF, THING

_LOCATED = ("PLACE", "EVENT", "ORGANIZATION")
_OPENS = r"(?s).*[(\[“‘/-]"


def detokenize(
    ids: tf.Tensor,
    tokenizer: Tokenizer,
    marks: tf.Tensor | None = None,
    names: tf.Tensor | None = None,
    gender_neutral: bool = False,
) -> tf.Tensor:
    """Returns [...] sentences for ids [..., T]. A row without words gives empty text.

    Where `marks` [B, N, T] has a number from 1, that entry of `names` [B, C] is written as it is.
    """
    first, later = tokenizer.first_pieces, tokenizer.pieces
    pieces = tf.concat([tf.gather(first, ids[..., :1]), tf.gather(later, ids[..., 1:])], -1)
    if marks is not None:
        pieces = _filled(pieces, marks, names)
    named = tf.zeros_like(ids, tf.bool) if marks is None else marks > 0
    english = {b" a", b" an"} <= {piece.lower() for piece in later}
    if english:
        pieces = _mended(pieces, ids, named, tokenizer)
    if marks is not None or tokenizer.brands:
        pieces = _parted(pieces, ids, named, tokenizer, " and" if english else ",")
    if gender_neutral:
        kept = named | tf.gather(tokenizer.mask(tokenizer.brands), ids)
        pieces = tf.where(kept, gender.shielded(pieces), pieces)
    text = tf.strings.reduce_join(pieces, axis=-1)
    if not tokenizer.whole_words:  # Bytes need not add up to characters.
        text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8", errors="ignore")
    text = gender.neutral(text) if gender_neutral else text
    closed = tf.strings.regex_full_match(text, "(?s)(.*[.!?])?")  # A name may end like a sentence.
    return tf.where(closed, text, text + tokenizer.ending)


def _filled(pieces: tf.Tensor, marks: tf.Tensor, names: tf.Tensor) -> tf.Tensor:
    """Puts each name in place of its first token, and nothing in place of the others."""
    begins = (marks > 0) & (marks != _shifted(marks, 1, 0))
    pieces = tf.where(marks > 0, "", pieces)
    spaces = tf.where(tf.strings.regex_full_match(_shifted(pieces, 1, "("), _OPENS), "", " ")
    chosen = tf.gather(names, tf.maximum(marks - 1, 0), batch_dims=1)
    return tf.where(begins, spaces + chosen, pieces)


def _mended(pieces: tf.Tensor, ids: tf.Tensor, named: tf.Tensor, tokenizer: Tokenizer) -> tf.Tensor:
    """Changes no name. A subword alone says too little of how its word sounds."""
    located = [id for kind, id in tokenizer.slots.items() if BROADER.get(kind, kind) in _LOCATED]
    whole = tf.where(named | tokenizer.whole_words, pieces, _listed_words(pieces, tokenizer))
    places = tf.where(named & tf.gather(tokenizer.mask(located), ids), pieces, "")
    mended = grammar.with_articles(pieces, _shifted(whole, -1, ""), _shifted(named, -1, False))
    return tf.where(named, pieces, grammar.with_prepositions(mended, _shifted(places, -1, "")))


def _listed_words(pieces: tf.Tensor, tokenizer: Tokenizer) -> tf.Tensor | str:
    """With a closed list, the start of the word that each piece begins."""
    if not (tokenizer.lexicon and tokenizer.lexicon.dead_ends):
        return ""
    second = _shifted(pieces, -1, "")
    return tf.strings.regex_replace(pieces + second + _shifted(second, -1, ""), "(?s)(.) .*", r"\1")


def _parted(
    pieces: tf.Tensor, ids: tf.Tensor, named: tf.Tensor, tokenizer: Tokenizer, link: str
) -> tf.Tensor:
    """Keeps two names from touching, as "Puma Asics" would be a name that nobody gave.

    The last two of a row of names get the `link` if they are of one type. Others get a comma.
    """
    nouns = [id for kind, id in tokenizer.slots.items() if kind in (THING, STUFF)]
    named &= ~tf.gather(tokenizer.mask(nouns), ids)
    brand = tf.gather(tokenizer.mask(tokenizer.brands), ids)
    touches = (named | brand) & (pieces != "") & _shifted(named | brand, 1, False)
    kinds = tf.where(brand | (not tokenizer.slots), -1, ids)
    last = (kinds == _shifted(kinds, 1, 0)) & ~_shifted(touches, -1, False)
    spaced = tf.strings.regex_replace(pieces, "^ ?", " ")
    return tf.where(touches, tf.where(last, link, ",") + spaced, pieces)


def _shifted(values: tf.Tensor, steps: int, fill: object) -> tf.Tensor:
    """Moves [..., T] one step later, or for -1 earlier."""
    edge = tf.fill(tf.shape(values[..., :1]), fill)
    return tf.concat([edge, values[..., :-1]] if steps > 0 else [values[..., 1:], edge], -1)
