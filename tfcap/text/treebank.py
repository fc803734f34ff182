"""Penn Treebank tokens, as pycocoevalcap's Java tokenizer gives them."""

import re

_TOKEN = re.compile(r"\w+(?=n't)|n't|'(?:s|re|ve|ll|d|m)\b|\w+(?:[-/]\w+)*|[#$%&]")


def tokenize(caption: str) -> list[str]:
    """Returns a caption's lower-case tokens, without punctuation."""
    return _TOKEN.findall(caption.lower())
