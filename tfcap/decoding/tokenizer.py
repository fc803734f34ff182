"""All that the search, the rules for names and detokenizing know of a model's tokens.

Shapes: B images, C texts, L tokens of a text, V tokens.
"""

import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
import tensorflow as tf

from tfcap.decoding.lexicon import Lexicon


@dataclasses.dataclass(frozen=True, eq=False)
class Tokenizer:
    """Any id may have any role, so it suits a pretrained model's tokens as well as a run's own.

    Attributes:
        pieces: By id, the UTF-8 that a token adds to a sentence, with any space before it.
        first_pieces: Likewise, at the start of a sentence.
        encode: From texts [B, C] to the ids [B, C, L] that they have in mid-sentence, padded.
        special: The ids that are no text, `pad`, `start` and `end` among them.
        common: The ids, such as those of "a" and "on", that may well come twice.
        whole_words: Whether every token is a whole word.
        ending: What closes a sentence.
        slots: By type of entity, the id that stands for a name. `ANY_TYPE` serves other types.
        brands: The ids that are each a brand's name.
        resources: What a SavedModel must track for `encode`.
        lexicon: Which tokens may follow which, outside names. With one, `end` need not be special.
    """

    pieces: Sequence[bytes]
    first_pieces: Sequence[bytes]
    encode: Callable[[tf.Tensor], tf.Tensor]
    pad: int
    start: int
    end: int
    special: Collection[int]
    common: Collection[int] = ()
    whole_words: bool = False
    ending: str = ""
    slots: Mapping[str, int] = dataclasses.field(default_factory=dict)
    brands: Collection[int] = ()
    resources: Sequence[object] = ()
    lexicon: Lexicon | None = None

    def mask(self, *ids: Collection[int]) -> np.ndarray:
        """[V]: whether each token is among any of the `ids`."""
        return np.isin(np.arange(len(self.pieces)), [one for some in ids for one in some])
