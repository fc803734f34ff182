"""From a run directory to a model."""

import dataclasses

from tfcap.captioning.model import Model
from tfcap.compute.arithmetic import ALL_EXACT, Plan
from tfcap.readers.configs import read_stored_config
from tfcap.runs import weights
from tfcap.runs.directory import RunDirectory
from tfcap.storage import files
from tfcap.text.vocabulary import Vocabulary
from tfcap.vision.backbone import Backbone
from tfcap.vision.concepts import ConceptLabeller
from tfcap.vision.labeller import ObjectLabeller


def load(
    run: RunDirectory,
    plan: Plan = ALL_EXACT,
    backbone_weights: str | None = None,
    with_backbone: bool = True,
) -> Model:
    """Returns the run's best model. Without its backbone, it reads only cached features."""
    info = run.read_info()
    vocabulary = files.read_json(run.vocabulary, Vocabulary)
    archive, config = weights.read(run, vocabulary), read_stored_config(run.config)
    parent = None if info.examples is None else load(run.parent, plan, with_backbone=False)
    model = Model.build(config, vocabulary, info, plan.network, parent=parent)
    archive.assign_to(weights.named(model))
    labeller = ObjectLabeller.load(run.labeller) if config.labels.labeller else None
    concepts = ConceptLabeller.load(run.concepts) if info.checks else None
    tuned = {name: one for name, one in archive.arrays.items() if name.startswith("backbone/")}
    model = dataclasses.replace(model, labeller=labeller, concepts=concepts, tuned=tuned)
    if config.search.match:
        model = dataclasses.replace(model, judge=load(run.judge, plan, with_backbone=False))
    if not with_backbone:
        return model
    source = backbone_weights or info.backbone.weights
    backbone = Backbone(info.backbone.name, source, plan.backbone, tuned)
    backbone.require(info.backbone)
    return dataclasses.replace(model, backbone=backbone)
