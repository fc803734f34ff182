"""Choosing how each job computes, from `--precision` and the processor."""

import dataclasses
import functools
import os
import sys
from pathlib import Path
from typing import Literal

from tfcap.errors import TfcapError, suggest

PRECISIONS = ("auto", "float32", "bfloat16", "int8")
# So many photos are done op by op before a graph would have been traced.
FEW = 8


@dataclasses.dataclass(frozen=True)
class Arithmetic:
    """How one network computes.

    Attributes:
        policy: Keras' dtype policy.
        frozen: Its weights never change, so a graph prepares them once. Such a graph has no
            gradients, and cannot be exported.
        onednn: It calls oneDNN's kernels for frozen weights.
        int8: Its large products are in int8.
        eager: It runs op by op, and no graph is traced for it.
    """

    policy: str = "float32"
    frozen: bool = False
    onednn: bool = False
    int8: bool = False
    eager: bool = False

    @property
    def name(self) -> str:
        return "int8" if self.int8 else self.policy

    def for_few(self) -> Arithmetic:
        """Only float32 gives a graph's results without the kernels that only a graph can call."""
        return Arithmetic(eager=True) if self.name == "float32" else self


EXACT = Arithmetic()


@dataclasses.dataclass(frozen=True)
class Plan:
    """The arithmetic of a model's two networks."""

    backbone: Arithmetic = EXACT
    network: Arithmetic = EXACT


ALL_EXACT = Plan()


def for_labelling(precision: str) -> Arithmetic:
    """For a backbone that has its pretrained weights. Without VNNI, int8 would gain a sixth."""
    return _quickest(precision) if has_vnni() else for_features(precision)


def for_features(precision: str) -> Arithmetic:
    """For features that a model learns from: int8 only if it is asked for."""
    return _frozen(floats(precision), int8=precision == "int8")


def for_texts(precision: str) -> Arithmetic:
    return _frozen(floats(precision))


def for_captioning(precision: str, rounds_backbone: bool, rounds_search: bool = False) -> Plan:
    """`auto` takes int8 only for the parts that bear rounding."""
    backbone = for_labelling(precision) if rounds_backbone else for_features(precision)
    search = _quickest(precision) if rounds_search else for_features(precision)
    return Plan(backbone, _frozen(_mixed(precision), search.int8))


def for_smolvlm(precision: str) -> Plan:
    """Where there is bfloat16, `auto` keeps the language model in that, as it is stored."""
    native = floats(precision) == "bfloat16"
    network = for_features(precision) if native else _quickest(precision)
    return Plan(_quickest(precision), network)


def for_evaluation(precision: str) -> Plan:
    """The search is as in validation, and the same on every machine."""
    return Plan(for_features(precision), _frozen("float32"))


def for_export(precision: str) -> Plan:
    return Plan(Arithmetic(floats(precision)))


def for_training(precision: str, policy: str, tunes_backbone: bool) -> Plan:
    """Weights that learn stay in float32, since small updates would vanish in bfloat16."""
    learning = Arithmetic(_mixed(precision) if policy == "auto" else policy)
    return Plan(learning if tunes_backbone else Arithmetic(floats(precision)), learning)


def floats(precision: str) -> Literal["float32", "bfloat16"]:
    """Turns `auto` and `int8` into bfloat16 where the processor has it, else into float32."""
    if precision not in PRECISIONS:
        raise TfcapError(f"There is no precision '{precision}'. {suggest(precision, PRECISIONS)}")
    if precision == "int8" and not has_onednn():
        raise TfcapError("int8 needs Linux, a processor with AVX2, oneDNN, and no GPU. Use auto.")
    native = precision != "float32" and "avx512_bf16" in _instructions()
    return "bfloat16" if native or precision == "bfloat16" else "float32"


def has_onednn() -> bool:
    """TensorFlow itself uses oneDNN only with VNNI, but its kernels are there for all."""
    return "avx2" in _instructions()


def has_vnni() -> bool:
    return bool({"avx512_vnni", "avx_vnni"} & _instructions())


def _quickest(precision: str) -> Arithmetic:
    return _frozen(floats(precision), int8=precision in ("auto", "int8") and has_onednn())


def _mixed(precision: str) -> str:
    return "mixed_bfloat16" if floats(precision) == "bfloat16" else "float32"


def _frozen(policy: str, int8: bool = False) -> Arithmetic:
    native = policy == "float32" or floats("auto") == "bfloat16"
    return Arithmetic(policy, frozen=True, onednn=native and has_onednn(), int8=int8)


def _instructions() -> frozenset[str]:
    # Without oneDNN, TensorFlow emulates bfloat16, which is far slower than float32.
    unused = os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "0"
    tensorflow = sys.modules.get("tensorflow")
    on_gpu = tensorflow and tensorflow.config.get_visible_devices("GPU")
    return frozenset() if unused or on_gpu else _processor()


@functools.cache
def _processor() -> frozenset[str]:
    cpuinfo = Path("/proc/cpuinfo")
    return frozenset(cpuinfo.read_text().split() if cpuinfo.exists() else ())
