"""From an annotation file and its photos to a folder of records."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from tfcap import progress
from tfcap.compute import arithmetic
from tfcap.errors import TfcapError, some
from tfcap.jobs.beam import Beam
from tfcap.preparation import refusals, shards, texts
from tfcap.preparation.plan import Plan, decoded_photo_hashes, make_plan, photo_or_text_hashes
from tfcap.preparation.regions import RegionEncoder, RegionFiles
from tfcap.readers.annotations import Annotations
from tfcap.records import manifest
from tfcap.records.manifest import Features, Manifest, Records, SplitContents, Store
from tfcap.runs.directory import RunDirectory
from tfcap.runs.loading import load
from tfcap.schema.backbones import DEFAULT_GRID, NONE, REGIONS
from tfcap.schema.example import Split
from tfcap.storage import files
from tfcap.storage.files import Location
from tfcap.storage.lazy import Spool
from tfcap.text.brands import BrandFinder, unbranded_captions
from tfcap.vision.backbone import Backbone

_SHARD_SIZE = 256
_FIELDS = ("captions", "triples", "brand", "objects", "entities", "votes")


@dataclasses.dataclass(frozen=True)
class Options:
    """How to store the images. The fields are `tfcap prepare`'s flags."""

    backbone: str = "siglip"
    backbone_weights: str | None = None
    store: Store = "features"
    grid: int | None = None
    precision: str = "auto"
    split: Split | None = None
    reuse: Sequence[Location] = ()
    default_brand: str | None = None
    model: RunDirectory | None = None
    regions: Path | None = None
    max_refused: float | None = None
    beam: Beam | None = None


@dataclasses.dataclass(frozen=True)
class Summary:
    """What was kept, what was left out (ids by reason) and what was refused (reason by path)."""

    records: Records
    left_out: Mapping[str, Sequence[str]]
    refused: dict[str, str]
    unbranded: str

    def __str__(self) -> str:
        stored = self.records.manifest
        kind = f"{stored.backbone} features" if stored.features else "images"
        if stored.backbone == NONE:
            kind = "captions and labels alone"
        elif stored.store == "text":
            kind = "embeddings of text"
        elif stored.backbone == REGIONS and stored.features:
            kind = f"region features on a grid of side {stored.features.grid}"
        lines = [f"Kept in {self.records.folder}, as {kind}:"]
        lines += [
            f"  {split:<5} {contents.images:>9,} images {contents.captions:>11,} captions"
            for split, contents in stored.splits.items()
        ]
        lines += [
            f"Left out {len(ids):,} ({why}): {some(ids, 3)}" for why, ids in self.left_out.items()
        ]
        lines += refusals.describe(self.refused, self.records.folder)
        return "\n".join(filter(None, [*lines, self.unbranded]))


def prepare(annotations: Annotations, output: Location, options: Options) -> Summary:
    """Writes records to `output`. Any that are there stay whole until the new ones are."""
    options = _settled(options)
    files.require_own(output, "prepare")  # This should not wait for the checking of every photo.
    # A brand that cannot be a name should not wait for the encoding.
    finder = BrandFinder(seen=(one.brand or options.default_brand for one in annotations.examples))
    regions = RegionFiles(options.regions, annotations.examples) if options.regions else None
    hasher = photo_or_text_hashes if options.backbone == NONE else decoded_photo_hashes
    examples = annotations.examples
    if options.store == "text":
        examples, hasher = Spool(texts.one_caption_each(examples)), texts.hashes
    plan = make_plan(
        examples,
        options.split,
        options.default_brand,
        regions.hashes if regions else hasher,
    )
    refusals.require_some(plan.refused, any(plan.splits.values()))
    with files.owning(output, "prepare"):
        require_few = functools.partial(
            refusals.require_few, plan.refused, plan.tried, options.max_refused, output
        )
        require_few()
        files.discard_partial(output, "*.tfrecord")
        encoder = _encoder(
            output, options, regions, functools.partial(_earlier, plan, output, options.reuse)
        )
        splits = {split: SplitContents() for split in plan.splits}
        filled: set[str] = set()
        total = sum(map(len, plan.splits.values()))
        with progress.bar(None, "Encoding", "photo", total) as bar:
            for shard, refused in _written(plan, output, options, regions, encoder):
                plan.refused.update(refused)
                require_few()  # The photos' disk may have gone since they were checked.
                kept = [one.example for one in shard.items if str(one.example.image) not in refused]
                splits[shard.split].shards.append(shard.name)
                splits[shard.split].images += len(kept)
                splits[shard.split].captions += sum(len(one.captions) for one in kept)
                filled.update(name for name in _FIELDS if any(getattr(one, name) for one in kept))
                bar.update(len(shard.items))
        refusals.require_some(plan.refused, any(one.images for one in splits.values()))
        stored = Manifest(
            format_version=manifest.FORMAT_VERSION,
            store=options.store,
            backbone=options.backbone,
            weights=options.backbone_weights and Backbone.source(options.backbone_weights),
            features=encoder.features,
            splits=splits,
            fields=[name for name in _FIELDS if name in filled],
        )
        files.write_json(output / refusals.LIST, plan.refused)
        files.write_json(output / manifest.MANIFEST, stored)
        current = {name for contents in stored.splits.values() for name in contents.shards}
        for path in output.glob("*-*-*-*.tfrecord"):
            if path.name not in current:
                path.unlink()
    planned = (one.example for items in plan.splits.values() for one in items)
    written = (one for one in planned if str(one.image) not in plan.refused)
    unbranded = unbranded_captions(written, finder) if finder.brands else ""
    left_out = {**annotations.left_out, **plan.left_out}
    return Summary(Records(output, stored), left_out, plan.refused, unbranded)


def _settled(options: Options) -> Options:
    """Returns the options with the backbone that the regions or the model decide on."""
    if options.regions:
        if options.model or options.backbone_weights or options.store != "features":
            raise TfcapError(
                "--regions stands in for a backbone. Leave out --model, --backbone_weights and "
                "--store."
            )
        return dataclasses.replace(options, backbone=REGIONS)
    if options.model:
        own = options.model.read_info().backbone
        weights = options.backbone_weights or own.weights or None
        options = dataclasses.replace(options, backbone=own.name, backbone_weights=weights)
    if options.backbone == NONE and options.store == "images":
        raise TfcapError("The backbone `none` reads no images. Leave out --store=images.")
    if options.store == "text" and (options.backbone != "siglip" or options.model):
        raise TfcapError("Only SigLIP embeds text. Leave out --backbone and --model.")
    return options


def _encoder(
    output: Location, options: Options, regions: RegionFiles | None, earlier: shards.Earlier
) -> shards.Encoder:
    before = None
    if (output / manifest.MANIFEST).exists():
        before = files.read_versioned(output / manifest.MANIFEST, Manifest, manifest.FORMAT_VERSION)
        if (before.store, before.backbone) != (options.store, options.backbone):
            raise TfcapError(
                f"{output} holds {before.store} for {before.backbone}, not {options.store} for "
                f"{options.backbone}. Choose another --output, or delete that folder."
            )
    if options.store == "images":
        return shards.ImageEncoder()
    if regions:
        return RegionEncoder(regions, regions.features(options.grid))
    precision = arithmetic.floats(options.precision)
    plain = options.model or options.store == "text"  # These have no int8 form.
    chosen = arithmetic.for_features(precision if plain else options.precision)
    if options.model:
        model = load(options.model, arithmetic.Plan(chosen), options.backbone_weights)
        assert model.backbone
        backbone, id = model.backbone, model.backbone_id
    else:
        backbone = Backbone(options.backbone, options.backbone_weights, chosen)
        id = backbone.id
    if before and before.features and not before.features.backbone.same_as(id):
        raise TfcapError(
            f"{output} holds features of {before.features.backbone}, not of {id}. "
            "Choose another --output, or delete that folder."
        )
    if options.store == "text":
        features = Features(id, precision, 0, backbone.width)
        return texts.TextEncoder(features, earlier)
    grid = DEFAULT_GRID if options.grid is None else options.grid
    if options.backbone == NONE:
        return shards.ZeroEncoder(Features(id, "float32", grid, backbone.width))
    features = Features(id, backbone.arithmetic.name, grid, backbone.width)
    return shards.FeatureEncoder(backbone, features, earlier)


def _layout(plan: Plan, tag: str) -> Iterator[shards.Shard]:
    for split, items in plan.splits.items():
        for index, start in enumerate(range(0, len(items), _SHARD_SIZE)):
            part = items[start : start + _SHARD_SIZE]
            yield shards.Shard(split, index, shards.shard_name(split, index, tag, part), part)


def _earlier(plan: Plan, output: Location, reuse: Sequence[Location], tag: str) -> list[Location]:
    """Leaves out this job's own files, so that a resumed job has an unbroken one's batches."""
    own = {output / shard.name for shard in _layout(plan, tag)}
    found = {one for folder in (output, *reuse) for one in folder.glob(f"*-{tag}-*.tfrecord")}
    return sorted(found - own, key=str)


def _written(
    plan: Plan,
    output: Location,
    options: Options,
    regions: RegionFiles | None,
    encoder: shards.Encoder,
) -> Iterator[tuple[shards.Shard, dict[str, str]]]:
    """Writes each file, here or on Beam, and yields it with the images that were refused."""
    layout = functools.partial(_layout, plan, encoder.tag)
    if not options.beam:
        return ((shard, shards.write(output, encoder, shard)) for shard in layout())
    earlier = _earlier(plan, output, options.reuse, encoder.tag)
    # A worker has the starter in a place of its own.
    starter = options.model == RunDirectory.starter()
    sent = dataclasses.replace(options, model=None) if starter else options
    start = functools.partial(_start_worker, output, sent, starter, regions, earlier, encoder.tag)
    # The files themselves show what is done, and a photo that was refused may be back.
    files.remove_tree(scratch := output / ".beam")
    results = options.beam.run(start, ((shard.name, shard) for shard in layout()), scratch)
    return ((shard, refused) for shard, (_, refused) in zip(layout(), results, strict=True))


def _start_worker(
    output: Location,
    options: Options,
    starter: bool,
    regions: RegionFiles | None,
    earlier: list[Location],
    tag: str,
) -> Callable[[shards.Shard], dict[str, str]]:
    if starter:
        options = dataclasses.replace(options, model=RunDirectory.starter())
    encoder = _encoder(output, options, regions, lambda _: earlier)
    if encoder.tag != tag:
        raise TfcapError(
            "A worker has other backbone weights or another arithmetic than this machine. Name "
            "one with --precision, and give all the same weights."
        )
    return functools.partial(shards.write, output, encoder)
