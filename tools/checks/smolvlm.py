"""Compares tfcap's SmolVLM with Transformers', in float32 and on the same pixels and prompt.

python -m tools.checks.smolvlm --data_root=DATA --reference=FILE.npz [--reference_python=PYTHON]
"""

import dataclasses
import subprocess
from pathlib import Path

import numpy as np
from absl import flags

from tfcap.bin import command
from tfcap.compute import arithmetic, runtime, threads
from tfcap.schema.backbones import DEFAULT_WEIGHTS, SMOLVLM
from tools.pictures import sets

_DATA_ROOT = flags.DEFINE_string("data_root", None, "Where the data sets are.", required=True)
_REFERENCE = flags.DEFINE_string("reference", None, "Transformers' results.", required=True)
_PYTHON = flags.DEFINE_string("reference_python", None, "With transformers, to write those anew.")
_WEIGHTS = flags.DEFINE_string("smolvlm_weights", DEFAULT_WEIGHTS[SMOLVLM], "Which model.")
_COUNT = flags.DEFINE_integer("count", 100, "How many pictures.")


def main(_: list[str]) -> None:
    threads.share_cores()
    runtime.start_tensorflow()
    import tensorflow as tf

    from tfcap.captioning import prompting, vlm
    from tfcap.captioning.tracing import traced
    from tfcap.config import SearchConfig
    from tfcap.decoding.beam_search import beam_search
    from tfcap.decoding.constraints import Names
    from tfcap.decoding.sentences import detokenize
    from tfcap.models.base import Tensors
    from tfcap.runs import loading, smolvlm
    from tfcap.runs.directory import RunDirectory

    request = f"{prompting.REQUEST}."
    search = SearchConfig(beam_size=1, max_length=vlm.SEARCH.max_length)
    if _PYTHON.value:
        pictures = sets.sample(sets.read(Path(_DATA_ROOT.value), "judged", "test"), _COUNT.value)
        script = Path(__file__).with_name("reference_smolvlm.py")
        given = [_WEIGHTS.value, request, search.max_length, _REFERENCE.value]
        line = [_PYTHON.value, script, *given, *(one.path for one in pictures)]
        subprocess.run(list(map(str, line)), check=True)
    theirs = dict(np.load(_REFERENCE.value))
    starter = loading.load(RunDirectory.starter(), with_backbone=False)
    model = smolvlm.load(starter, arithmetic.for_smolvlm("float32"), _WEIGHTS.value).opened()
    pairs, tokenizer, squares = model.pairs, model.tokenizer, theirs["pixels"]
    images = np.concatenate(
        [model.features(one)["image_tokens"] for one in np.split(squares, len(squares) // 2)]
    )

    def greedy(batch: Tensors) -> Tensors:
        """The reference's answer is begun as " A", so no other first token is allowed."""
        nothing, image = batch["object_labels"], batch["image_tokens"]
        prompt = prompting.ids_of(pairs, nothing[:, 0] + request, image.shape[1])
        start, unused = model.network.start(image, *prompt), tokenizer.mask()
        names = Names(tokenizer.encode(nothing), nothing != "", unused, (nothing != "") & unused)
        beams = beam_search(model.network.step, start.context, start.state, begun, search, 1, names)
        return {"captions": detokenize(beams.ids, tokenizer)[:, 0]}

    assert tokenizer.lexicon
    edges = tokenizer.lexicon.edges
    lexicon = dataclasses.replace(tokenizer.lexicon, edges=edges[edges[:, 1] == theirs["ids"][-1]])
    begun = dataclasses.replace(tokenizer, lexicon=lexicon)
    write = traced(greedy, {"image_tokens": images.shape[1:]}, model.arithmetic, 1)
    ours = [
        caption.decode()
        for part in np.array_split(images, -(-len(images) // 20))
        for caption in write(
            {"image_tokens": part, "object_labels": np.full((len(part), 1), "", object)}
        )["captions"].numpy()
    ]
    captions = [str(one).strip() for one in theirs["captions"]]
    for own, other in zip(ours, captions, strict=True):
        if own != other:
            print(f"tfcap:        {own}\nTransformers: {other}")
    print(f"The same caption: {np.equal(ours, captions).sum()} of {len(ours)}")

    ids, real = prompting.ids_of(pairs, tf.constant([request]), images.shape[1])
    same = list(ids[real].numpy()) == list(theirs["ids"][:-1])
    same &= np.array_equal(pairs.ids([f" {one}" for one in captions]).values, theirs["tokens"])
    print(f"The same tokens for the prompt and the captions: {same}")
    ids = np.tile(theirs["ids"].astype(np.int32), (len(theirs["logits"]), 1))
    inputs = {"image": images[: len(ids)], "ids": ids, "real": ids >= 0}
    a, b = (
        np.asarray(one, float) for one in (tf.function(model.network)(inputs), theirs["logits"])
    )
    cosines = (a * b).sum(2) / np.linalg.norm(a, axis=2) / np.linalg.norm(b, axis=2)
    print(f"Lowest cosine of the logits, at any place of {len(ids)} prompts: {cosines.min():.7f}")


if __name__ == "__main__":
    command.run(main)
