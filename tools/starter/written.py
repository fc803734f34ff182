"""Model-written scenes, for the kinds of picture that no published text describes."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from tools.starter.cleaning import with_articles


def written_scenes(chance: random.Random) -> Iterator[tuple[str, str]]:
    """Yields distinct scenes, each with its caption. written.toml explains its templates."""
    source = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))

    def filled(text: str) -> str:
        while "{" in text:
            text = re.sub(r"\{(\w+)\}", lambda name: f"({source['lists'][name[1]]})", text)
        while "(" in text:
            text = re.sub(
                r"\(([^()]*)\)", lambda options: chance.choice(options[1].split("|")), text
            )
        return text

    def side(text: str, group: int) -> str:
        text = re.sub(r"\[([^>\]]*)>?([^\]]*)\]", lambda both: both[group], text)
        return with_articles(" ".join(text.split()).replace(" ,", ","))

    seen: set[str] = set()
    for count, template in source["scenes"]:
        wanted = len(seen) + count
        for _ in range(4 * count):
            text = filled(template)
            if len(seen) < wanted and (scene := side(text, 1)) not in seen:
                seen.add(scene)
                yield scene, side(text, 2)
