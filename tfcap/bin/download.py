"""Downloads the pretrained models, for a machine that will be offline.

  tfcap download [--all]

They go into Hugging Face's cache, or into the folder that HF_HOME names. Copy that folder to the
other machine, and set HF_HOME there too.
"""

from absl import flags

from tfcap.bin import command
from tfcap.runs import smolvlm_files
from tfcap.schema.backbones import DEFAULT_WEIGHTS, PINNED_COMMITS, SMOLVLM
from tfcap.vision import model_files

_ALL = flags.DEFINE_bool("all", False, "Adds the backbones that only training uses.")


def main(_: list[str]) -> None:
    siglip = DEFAULT_WEIGHTS["siglip"]
    model_files.locate(siglip, model_files.TOKENIZER)
    smolvlm_files.fetch()
    for source in PINNED_COMMITS if _ALL.value else (siglip, DEFAULT_WEIGHTS[SMOLVLM]):
        weights = model_files.locate(source, model_files.WEIGHTS)
        command.tell(f"{source}, {weights.stat().st_size / 1e6:,.0f} MB, is in {weights.parent}.")


if __name__ == "__main__":
    command.run(main)
