"""BPE subwords (Sennrich et al. 2016), as a SentencePiece model that tensorflow-text also runs.

Case is kept, and a character that training never saw is spelt in bytes, so any name can be written.
A piece carries the space before it, and the caller puts a space before a text's first word.
"""

import functools
import io
from collections.abc import Iterable

import regex
import sentencepiece

from tfcap.errors import TfcapError

# A sample of this many sentences chooses the pieces, which bounds the memory.
_SAMPLE = 500_000
_SPACE_BEFORE_MARK = regex.compile(r" (?=[,;:.!?](?: |$)|'s\b|n't\b)")


def tidy(caption: str) -> str:
    """Closes up tokenized punctuation, as in "a dog 's ball .", and drops the last full stop."""
    closed = _SPACE_BEFORE_MARK.sub("", " ".join(caption.split()))
    return closed.removesuffix(".")


def learn(texts: Iterable[str], size: int) -> bytes:
    """Returns a model of at most `size` pieces, whose first four are the reserved tokens."""
    model = io.BytesIO()
    sentencepiece.set_random_generator_seed(0)
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f" {tidy(text)}" for text in texts),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            input_sentence_size=_SAMPLE,
            byte_fallback=True,
            normalizer=unchanging(),
            pad_id=0,
            bos_id=1,
            eos_id=2,
            unk_id=3,
        )
    except RuntimeError as error:
        raise TfcapError(
            f"{size:,} subwords cannot be learnt from these captions. text.subwords must leave "
            f"room for 260 reserved pieces and every common character. ({error})"
        ) from None
    return model.getvalue()


@functools.lru_cache(maxsize=8)
def processor(model: bytes) -> sentencepiece.SentencePieceProcessor:
    return sentencepiece.SentencePieceProcessor(model_proto=model)


def spellings(model: bytes) -> list[bytes]:
    """Returns, by id, the UTF-8 that a piece adds to a sentence."""
    pieces = processor(model)

    def spelling(id: int) -> bytes:
        if pieces.is_byte(id):
            return bytes.fromhex(pieces.id_to_piece(id)[3:5])
        is_text = not (pieces.is_control(id) or pieces.is_unknown(id))
        return pieces.id_to_piece(id).replace("▁", " ").encode() * is_text

    return list(map(spelling, range(len(pieces))))


def unchanging() -> sentencepiece.SentencePieceNormalizer:
    """Text stays as it is. With no rule at all, tensorflow-text would say so on standard error."""
    sentencepiece.set_min_log_level(2)
    return sentencepiece.SentencePieceNormalizer(
        norm_map=[("\t", " ")],
        add_dummy_prefix=False,
        escape_whitespaces=True,
        remove_extra_whitespaces=False,
    )
