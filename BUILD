# Written by tools/update_build.py from the imports. Run `make format` to bring it up to date.
# Third-party packages come from the Python environment on PATH; see `make bazel`.

package(default_visibility = ["//visibility:public"])

py_library(
    name = "api",
    srcs = ["tfcap/__init__.py"],
    deps = [
        ":errors",
        ":evaluation",
        ":inference",
        ":metrics",
        ":results",
        ":version",
    ],
)

py_library(
    name = "cli",
    srcs = ["tfcap/__main__.py"],
    deps = [
        ":bin",
        ":errors",
        ":version",
    ],
)

py_library(
    name = "backbones",
    srcs = ["tfcap/backbones.py"],
)

py_library(
    name = "bin",
    srcs = [
        "tfcap/bin/__init__.py",
        "tfcap/bin/caption.py",
        "tfcap/bin/command.py",
        "tfcap/bin/demo.py",
        "tfcap/bin/evaluate.py",
        "tfcap/bin/export.py",
        "tfcap/bin/label.py",
        "tfcap/bin/names.py",
        "tfcap/bin/photo_job.py",
        "tfcap/bin/prepare.py",
        "tfcap/bin/report.py",
        "tfcap/bin/score.py",
        "tfcap/bin/shared_flags.py",
        "tfcap/bin/train.py",
    ],
    deps = [
        ":api",
        ":backbones",
        ":drawings",
        ":edits",
        ":errors",
        ":evaluation",
        ":example",
        ":files",
        ":inference",
        ":journal",
        ":lazy",
        ":models",
        ":pipelines",
        ":preparation",
        ":progress",
        ":readers",
        ":records",
        ":remote",
        ":reports",
        ":results",
        ":run_directory",
        ":runtime",
        ":streams",
        ":training",
        ":version",
    ],
)

py_library(
    name = "config",
    srcs = ["tfcap/config.py"],
    deps = [":scales"],
)

py_library(
    name = "decoding",
    srcs = [
        "tfcap/decoding/__init__.py",
        "tfcap/decoding/beam_search.py",
        "tfcap/decoding/constraints.py",
        "tfcap/decoding/grammar.py",
        "tfcap/decoding/sentences.py",
    ],
    deps = [
        ":config",
        ":layers",
        ":text",
    ],
)

py_library(
    name = "drawings",
    srcs = ["tfcap/drawings.py"],
)

py_library(
    name = "edits",
    srcs = ["tfcap/edits.py"],
    deps = [
        ":errors",
        ":files",
    ],
)

py_library(
    name = "errors",
    srcs = ["tfcap/errors.py"],
)

py_library(
    name = "evaluation",
    srcs = [
        "tfcap/evaluation/__init__.py",
        "tfcap/evaluation/coco_results.py",
        "tfcap/evaluation/evaluate.py",
        "tfcap/evaluation/measure.py",
        "tfcap/evaluation/predict.py",
        "tfcap/evaluation/score.py",
    ],
    deps = [
        ":backbones",
        ":edits",
        ":errors",
        ":example",
        ":files",
        ":lazy",
        ":metrics",
        ":models",
        ":outputs",
        ":progress",
        ":readers",
        ":records",
        ":reports",
        ":run_directory",
        ":scales",
        ":text",
    ],
)

py_library(
    name = "example",
    srcs = ["tfcap/example.py"],
)

py_library(
    name = "files",
    srcs = ["tfcap/files.py"],
    deps = [
        ":errors",
        ":remote",
    ],
)

py_library(
    name = "inference",
    srcs = [
        "tfcap/inference/__init__.py",
        "tfcap/inference/captioner.py",
        "tfcap/inference/export.py",
        "tfcap/inference/hints.py",
        "tfcap/inference/loading.py",
        "tfcap/inference/replay.py",
        "tfcap/inference/signatures.py",
        "tfcap/inference/spotting.py",
    ],
    deps = [
        ":backbones",
        ":config",
        ":errors",
        ":example",
        ":files",
        ":models",
        ":outputs",
        ":readers",
        ":results",
        ":run_directory",
        ":runtime",
        ":text",
        ":vision",
    ],
)

py_library(
    name = "journal",
    srcs = ["tfcap/journal.py"],
    deps = [":files"],
)

py_library(
    name = "layers",
    srcs = [
        "tfcap/layers/__init__.py",
        "tfcap/layers/copying.py",
        "tfcap/layers/coverage.py",
        "tfcap/layers/final.py",
        "tfcap/layers/heads.py",
        "tfcap/layers/lookup.py",
        "tfcap/layers/lstm.py",
        "tfcap/layers/memory.py",
        "tfcap/layers/onednn.py",
        "tfcap/layers/packing.py",
        "tfcap/layers/parts.py",
        "tfcap/layers/sources.py",
        "tfcap/layers/standardize.py",
        "tfcap/layers/steps.py",
        "tfcap/layers/transformer.py",
        "tfcap/layers/words.py",
    ],
    deps = [
        ":config",
        ":errors",
        ":files",
        ":runtime",
        ":scales",
        ":text",
    ],
)

py_library(
    name = "lazy",
    srcs = ["tfcap/lazy.py"],
    deps = [":files"],
)

py_library(
    name = "limits",
    srcs = ["tfcap/limits.py"],
    deps = [":errors"],
)

py_library(
    name = "losses",
    srcs = ["tfcap/losses.py"],
    deps = [
        ":layers",
        ":text",
    ],
)

py_library(
    name = "metrics",
    srcs = [
        "tfcap/metrics/__init__.py",
        "tfcap/metrics/bleu.py",
        "tfcap/metrics/brands.py",
        "tfcap/metrics/chunks.py",
        "tfcap/metrics/cider.py",
        "tfcap/metrics/corpus.py",
        "tfcap/metrics/coverage.py",
        "tfcap/metrics/frequencies.py",
        "tfcap/metrics/java.py",
        "tfcap/metrics/meteor.py",
        "tfcap/metrics/metric.py",
        "tfcap/metrics/ngrams.py",
        "tfcap/metrics/people.py",
        "tfcap/metrics/ratings.py",
        "tfcap/metrics/reward.py",
        "tfcap/metrics/rouge.py",
        "tfcap/metrics/scores.py",
        "tfcap/metrics/scoring.py",
        "tfcap/metrics/sentences.py",
        "tfcap/metrics/significance.py",
        "tfcap/metrics/spice.py",
        "tfcap/metrics/spo.py",
    ],
    deps = [
        ":errors",
        ":example",
        ":files",
        ":lazy",
        ":limits",
        ":outputs",
        ":progress",
        ":scales",
        ":text",
        ":version",
    ],
)

py_library(
    name = "models",
    srcs = [
        "tfcap/models/__init__.py",
        "tfcap/models/arrays.py",
        "tfcap/models/base.py",
        "tfcap/models/captioning.py",
        "tfcap/models/generation.py",
        "tfcap/models/given.py",
        "tfcap/models/inputs.py",
        "tfcap/models/labels.py",
        "tfcap/models/multi_encoder.py",
        "tfcap/models/outputs.py",
        "tfcap/models/show_and_tell.py",
        "tfcap/models/top_down.py",
    ],
    deps = [
        ":backbones",
        ":config",
        ":decoding",
        ":errors",
        ":example",
        ":files",
        ":layers",
        ":npz",
        ":outputs",
        ":readers",
        ":records",
        ":results",
        ":run_directory",
        ":runtime",
        ":streams",
        ":text",
        ":vision",
    ],
)

py_library(
    name = "npz",
    srcs = ["tfcap/npz.py"],
    deps = [
        ":errors",
        ":files",
    ],
)

py_library(
    name = "outputs",
    srcs = ["tfcap/outputs.py"],
)

py_library(
    name = "pipelines",
    srcs = ["tfcap/pipelines.py"],
    deps = [
        ":errors",
        ":files",
        ":runtime",
        ":streams",
    ],
)

py_library(
    name = "preparation",
    srcs = [
        "tfcap/preparation/__init__.py",
        "tfcap/preparation/alt_texts.py",
        "tfcap/preparation/feature_cache.py",
        "tfcap/preparation/label.py",
        "tfcap/preparation/names.py",
        "tfcap/preparation/plan.py",
        "tfcap/preparation/prepare.py",
        "tfcap/preparation/refusals.py",
        "tfcap/preparation/regions.py",
        "tfcap/preparation/shards.py",
        "tfcap/preparation/texts.py",
        "tfcap/preparation/twins.py",
    ],
    deps = [
        ":backbones",
        ":errors",
        ":example",
        ":files",
        ":lazy",
        ":models",
        ":pipelines",
        ":progress",
        ":readers",
        ":records",
        ":run_directory",
        ":runtime",
        ":streams",
        ":text",
        ":vision",
    ],
)

py_library(
    name = "progress",
    srcs = ["tfcap/progress.py"],
)

py_library(
    name = "readers",
    srcs = [
        "tfcap/readers/__init__.py",
        "tfcap/readers/annotation_table.py",
        "tfcap/readers/annotations.py",
        "tfcap/readers/brands.py",
        "tfcap/readers/cloud_vision.py",
        "tfcap/readers/coco.py",
        "tfcap/readers/colours.py",
        "tfcap/readers/columns.py",
        "tfcap/readers/conceptual_captions.py",
        "tfcap/readers/configs.py",
        "tfcap/readers/delimited.py",
        "tfcap/readers/embedded.py",
        "tfcap/readers/fields.py",
        "tfcap/readers/flag_files.py",
        "tfcap/readers/flickr8k.py",
        "tfcap/readers/folders.py",
        "tfcap/readers/formulas.py",
        "tfcap/readers/given_images.py",
        "tfcap/readers/headerless.py",
        "tfcap/readers/headers.py",
        "tfcap/readers/ids.py",
        "tfcap/readers/iim.py",
        "tfcap/readers/image_formats.py",
        "tfcap/readers/images.py",
        "tfcap/readers/index.py",
        "tfcap/readers/jpeg_scans.py",
        "tfcap/readers/judgements.py",
        "tfcap/readers/karpathy.py",
        "tfcap/readers/knowledge_graph.py",
        "tfcap/readers/labels.py",
        "tfcap/readers/lists.py",
        "tfcap/readers/losses.py",
        "tfcap/readers/matching.py",
        "tfcap/readers/metadata.py",
        "tfcap/readers/predictions.py",
        "tfcap/readers/regions.py",
        "tfcap/readers/results.py",
        "tfcap/readers/rows.py",
        "tfcap/readers/sidecars.py",
        "tfcap/readers/synonyms.py",
        "tfcap/readers/tables.py",
        "tfcap/readers/text.py",
        "tfcap/readers/workbooks.py",
        "tfcap/readers/xmp.py",
    ],
    data = glob(["tfcap/presets/*.toml"]),
    deps = [
        ":backbones",
        ":config",
        ":errors",
        ":example",
        ":files",
        ":lazy",
        ":limits",
        ":outputs",
        ":results",
        ":text",
    ],
)

py_library(
    name = "records",
    srcs = [
        "tfcap/records/__init__.py",
        "tfcap/records/codec.py",
        "tfcap/records/dataset.py",
        "tfcap/records/manifest.py",
    ],
    deps = [
        ":backbones",
        ":errors",
        ":example",
        ":files",
    ],
)

py_library(
    name = "remote",
    srcs = ["tfcap/remote.py"],
    deps = [
        ":errors",
        ":runtime",
    ],
)

py_library(
    name = "reports",
    srcs = [
        "tfcap/reports/__init__.py",
        "tfcap/reports/actions.py",
        "tfcap/reports/annotations.py",
        "tfcap/reports/brands.py",
        "tfcap/reports/deviations.py",
        "tfcap/reports/pages.py",
        "tfcap/reports/pairs.py",
        "tfcap/reports/photos.py",
        "tfcap/reports/preferences.py",
        "tfcap/reports/report.py",
        "tfcap/reports/review.py",
        "tfcap/reports/side_by_side.py",
        "tfcap/reports/tables.py",
    ],
    data = glob(["tfcap/reports/templates/*"]),
    deps = [
        ":edits",
        ":errors",
        ":example",
        ":files",
        ":limits",
        ":metrics",
        ":progress",
        ":readers",
        ":results",
        ":text",
        ":version",
    ],
)

py_library(
    name = "results",
    srcs = ["tfcap/results.py"],
    deps = [":outputs"],
)

py_library(
    name = "run_directory",
    srcs = ["tfcap/run_directory.py"],
    data = glob(["tfcap/starter/*"]),
    deps = [
        ":backbones",
        ":errors",
        ":files",
        ":scales",
    ],
)

py_library(
    name = "runtime",
    srcs = ["tfcap/runtime.py"],
    deps = [":errors"],
)

py_library(
    name = "scales",
    srcs = ["tfcap/scales.py"],
    deps = [":errors"],
)

py_library(
    name = "streams",
    srcs = ["tfcap/streams.py"],
)

py_library(
    name = "text",
    srcs = [
        "tfcap/text/__init__.py",
        "tfcap/text/brands.py",
        "tfcap/text/clauses.py",
        "tfcap/text/entity_types.py",
        "tfcap/text/hypernyms.py",
        "tfcap/text/label_matching.py",
        "tfcap/text/lexicon.py",
        "tfcap/text/mentions.py",
        "tfcap/text/names.py",
        "tfcap/text/proper_nouns.py",
        "tfcap/text/restoring.py",
        "tfcap/text/subwords.py",
        "tfcap/text/tagger.py",
        "tfcap/text/treebank.py",
        "tfcap/text/triples.py",
        "tfcap/text/vocabulary.py",
        "tfcap/text/word_classes.py",
        "tfcap/text/words.py",
    ],
    data = glob(["tfcap/text/*.txt"]),
    deps = [
        ":errors",
        ":example",
        ":files",
        ":progress",
    ],
)

py_library(
    name = "training",
    srcs = [
        "tfcap/training/__init__.py",
        "tfcap/training/adaptation.py",
        "tfcap/training/batches.py",
        "tfcap/training/checkpoints.py",
        "tfcap/training/cluster.py",
        "tfcap/training/cross_validation.py",
        "tfcap/training/data.py",
        "tfcap/training/objective.py",
        "tfcap/training/optimization.py",
        "tfcap/training/self_critical.py",
        "tfcap/training/setup.py",
        "tfcap/training/summaries.py",
        "tfcap/training/survey.py",
        "tfcap/training/targets.py",
        "tfcap/training/trainer.py",
        "tfcap/training/validation.py",
    ],
    deps = [
        ":backbones",
        ":config",
        ":errors",
        ":evaluation",
        ":example",
        ":files",
        ":losses",
        ":metrics",
        ":models",
        ":npz",
        ":progress",
        ":readers",
        ":records",
        ":run_directory",
        ":runtime",
        ":scales",
        ":text",
        ":version",
        ":vision",
    ],
)

py_library(
    name = "version",
    srcs = ["tfcap/version.py"],
)

py_library(
    name = "vision",
    srcs = [
        "tfcap/vision/__init__.py",
        "tfcap/vision/backbone.py",
        "tfcap/vision/blank.py",
        "tfcap/vision/brand_examples.py",
        "tfcap/vision/brand_spotter.py",
        "tfcap/vision/checkpoint.py",
        "tfcap/vision/graph_colours.py",
        "tfcap/vision/graph_decoding.py",
        "tfcap/vision/graph_files.py",
        "tfcap/vision/graph_scans.py",
        "tfcap/vision/inception.py",
        "tfcap/vision/labeller.py",
        "tfcap/vision/model_files.py",
        "tfcap/vision/network.py",
        "tfcap/vision/people_check.py",
        "tfcap/vision/pixels.py",
        "tfcap/vision/prompt_cache.py",
        "tfcap/vision/prompts.py",
        "tfcap/vision/resnet.py",
        "tfcap/vision/siglip.py",
        "tfcap/vision/siglip_encoder.py",
        "tfcap/vision/siglip_int8.py",
        "tfcap/vision/siglip_text.py",
        "tfcap/vision/thumbnail.py",
    ],
    data = glob(["tfcap/vision/*.txt"]),
    deps = [
        ":backbones",
        ":errors",
        ":example",
        ":files",
        ":layers",
        ":npz",
        ":outputs",
        ":progress",
        ":readers",
        ":runtime",
        ":streams",
        ":text",
    ],
)

py_library(
    name = "benchmarks",
    srcs = [
        "tools/benchmarks/__init__.py",
        "tools/benchmarks/commands.py",
        "tools/benchmarks/contest.py",
        "tools/benchmarks/inputs.py",
        "tools/benchmarks/ours.py",
        "tools/benchmarks/peers_addons.py",
        "tools/benchmarks/peers_coco.py",
        "tools/benchmarks/peers_torch.py",
        "tools/benchmarks/rows.py",
        "tools/benchmarks/worker.py",
    ],
    deps = [
        ":api",
        ":backbones",
        ":bin",
        ":errors",
        ":example",
        ":files",
        ":models",
        ":readers",
        ":records",
        ":run_directory",
        ":runtime",
        ":streams",
        ":text",
        ":training",
        ":vision",
    ],
)

py_library(
    name = "test_support",
    srcs = [
        "tests/__init__.py",
        "tests/bazel_main.py",
        "tests/conftest.py",
        "tests/fault_support.py",
        "tests/image_support.py",
        "tests/report_support.py",
        "tests/siglip_support.py",
        "tests/spacy_support.py",
        "tests/support.py",
    ],
    data = glob([
        "tests/fixtures/**",
        "tools/**/*.py",
        "experiments/**/*.toml",
        "docs/*.md",
        "Makefile",
    ]),
    deps = [
        ":api",
        ":cli",
        ":drawings",
        ":example",
        ":files",
        ":outputs",
        ":preparation",
        ":readers",
        ":reports",
        ":results",
        ":runtime",
        ":text",
        ":training",
    ],
)

py_test(
    name = "test_annotations",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_annotations.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_annotations.py"],
    deps = [
        ":errors",
        ":example",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_backbones",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_backbones.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_backbones.py"],
    deps = [
        ":errors",
        ":runtime",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_beam_search",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_beam_search.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_beam_search.py"],
    deps = [
        ":config",
        ":decoding",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_brand_spotter",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_brand_spotter.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_brand_spotter.py"],
    deps = [
        ":errors",
        ":test_support",
        ":text",
        ":vision",
    ],
)

py_test(
    name = "test_brand_training",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_brand_training.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_brand_training.py"],
    deps = [
        ":api",
        ":errors",
        ":evaluation",
        ":example",
        ":inference",
        ":models",
        ":preparation",
        ":readers",
        ":records",
        ":results",
        ":run_directory",
        ":test_support",
        ":text",
        ":training",
    ],
)

py_test(
    name = "test_brands",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_brands.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_brands.py"],
    deps = [
        ":api",
        ":errors",
        ":readers",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_chunks",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_chunks.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_chunks.py"],
    deps = [
        ":evaluation",
        ":example",
        ":files",
        ":metrics",
        ":outputs",
        ":test_support",
    ],
)

py_test(
    name = "test_commands",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_commands.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_commands.py"],
    deps = [
        ":api",
        ":cli",
        ":test_support",
    ],
)

py_test(
    name = "test_config",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_config.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_config.py"],
    deps = [
        ":config",
        ":errors",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_coverage",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_coverage.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_coverage.py"],
    deps = [
        ":evaluation",
        ":example",
        ":metrics",
        ":outputs",
        ":test_support",
    ],
)

py_test(
    name = "test_divergence",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_divergence.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_divergence.py"],
    deps = [
        ":errors",
        ":readers",
        ":run_directory",
        ":test_support",
        ":training",
    ],
)

py_test(
    name = "test_edits",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_edits.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_edits.py"],
    deps = [
        ":edits",
        ":errors",
        ":evaluation",
        ":files",
        ":reports",
        ":run_directory",
        ":test_support",
    ],
)

py_test(
    name = "test_faults",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_faults.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_faults.py"],
    deps = [
        ":api",
        ":errors",
        ":files",
        ":inference",
        ":layers",
        ":models",
        ":run_directory",
        ":test_support",
        ":text",
        ":training",
    ],
)

py_test(
    name = "test_flag_ranges",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_flag_ranges.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_flag_ranges.py"],
    deps = [
        ":api",
        ":evaluation",
        ":preparation",
        ":readers",
        ":reports",
        ":run_directory",
        ":test_support",
    ],
)

py_test(
    name = "test_folders",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_folders.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_folders.py"],
    deps = [
        ":errors",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_given_names",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_given_names.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_given_names.py"],
    deps = [
        ":errors",
        ":example",
        ":inference",
        ":models",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_guides",
    size = "medium",
    data = glob([
        "*.md",
        "docs/**",
        "experiments/**",
        "tfcap/**/*.py",
        "tfcap/**/*.md",
    ]),
    srcs = [
        "tests/bazel_main.py",
        "tests/test_guides.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_guides.py"],
    deps = [
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_image_limits",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_image_limits.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_image_limits.py"],
    deps = [
        ":readers",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_images",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_images.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_images.py"],
    deps = [
        ":readers",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_inference",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_inference.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_inference.py"],
    deps = [
        ":api",
        ":errors",
        ":evaluation",
        ":preparation",
        ":readers",
        ":records",
        ":run_directory",
        ":test_support",
    ],
)

py_test(
    name = "test_installation",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_installation.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_installation.py"],
    deps = [
        ":runtime",
        ":test_support",
    ],
)

py_test(
    name = "test_java_metrics",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_java_metrics.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_java_metrics.py"],
    deps = [
        ":metrics",
        ":test_support",
    ],
)

py_test(
    name = "test_label_command",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_label_command.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_label_command.py"],
    deps = [
        ":errors",
        ":preparation",
        ":readers",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_labeller",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_labeller.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_labeller.py"],
    deps = [
        ":errors",
        ":streams",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_labels",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_labels.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_labels.py"],
    deps = [
        ":errors",
        ":example",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_limits",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_limits.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_limits.py"],
    deps = [
        ":errors",
        ":limits",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_losses",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_losses.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_losses.py"],
    deps = [
        ":losses",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_metadata",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_metadata.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_metadata.py"],
    deps = [
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_metrics",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_metrics.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_metrics.py"],
    deps = [
        ":errors",
        ":metrics",
        ":test_support",
        ":version",
    ],
)

py_test(
    name = "test_model_files",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_model_files.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_model_files.py"],
    deps = [
        ":backbones",
        ":errors",
        ":preparation",
        ":readers",
        ":run_directory",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_models",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_models.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_models.py"],
    deps = [
        ":config",
        ":layers",
        ":models",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_named_captions",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_named_captions.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_named_captions.py"],
    deps = [
        ":api",
        ":config",
        ":errors",
        ":evaluation",
        ":example",
        ":inference",
        ":models",
        ":preparation",
        ":readers",
        ":results",
        ":run_directory",
        ":test_support",
        ":training",
    ],
)

py_test(
    name = "test_names",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_names.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_names.py"],
    deps = [
        ":errors",
        ":example",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_names_command",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_names_command.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_names_command.py"],
    deps = [
        ":errors",
        ":example",
        ":preparation",
        ":readers",
        ":reports",
        ":test_support",
    ],
)

py_test(
    name = "test_people",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_people.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_people.py"],
    deps = [
        ":errors",
        ":example",
        ":metrics",
        ":test_support",
    ],
)

py_test(
    name = "test_photo_job",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_photo_job.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_photo_job.py"],
    deps = [
        ":bin",
        ":errors",
        ":journal",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_predictions",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_predictions.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_predictions.py"],
    deps = [
        ":errors",
        ":example",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_prepare",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_prepare.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_prepare.py"],
    deps = [
        ":errors",
        ":example",
        ":preparation",
        ":readers",
        ":records",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_prepare_memory",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_prepare_memory.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_prepare_memory.py"],
    deps = [
        ":errors",
        ":lazy",
        ":preparation",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_prepare_sources",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_prepare_sources.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_prepare_sources.py"],
    deps = [
        ":api",
        ":errors",
        ":example",
        ":preparation",
        ":readers",
        ":records",
        ":test_support",
        ":training",
        ":vision",
    ],
)

py_test(
    name = "test_ratings",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_ratings.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_ratings.py"],
    deps = [
        ":layers",
        ":metrics",
        ":outputs",
        ":scales",
        ":test_support",
    ],
)

py_test(
    name = "test_report",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_report.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_report.py"],
    deps = [
        ":errors",
        ":outputs",
        ":readers",
        ":reports",
        ":results",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_report_browser",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_report_browser.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_report_browser.py"],
    deps = [
        ":reports",
        ":results",
        ":test_support",
    ],
)

py_test(
    name = "test_result_tables",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_result_tables.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_result_tables.py"],
    deps = [
        ":errors",
        ":readers",
        ":reports",
        ":test_support",
    ],
)

py_test(
    name = "test_reward",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_reward.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_reward.py"],
    deps = [
        ":errors",
        ":metrics",
        ":test_support",
    ],
)

py_test(
    name = "test_round_trips",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_round_trips.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_round_trips.py"],
    deps = [
        ":api",
        ":example",
        ":metrics",
        ":outputs",
        ":readers",
        ":reports",
        ":results",
        ":test_support",
    ],
)

py_test(
    name = "test_saved_forms",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_saved_forms.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_saved_forms.py"],
    deps = [
        ":errors",
        ":readers",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_scale",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_scale.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_scale.py"],
    deps = [
        ":api",
        ":errors",
        ":evaluation",
        ":files",
        ":lazy",
        ":pipelines",
        ":preparation",
        ":readers",
        ":records",
        ":run_directory",
        ":test_support",
        ":training",
    ],
)

py_test(
    name = "test_serving",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_serving.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_serving.py"],
    deps = [
        ":api",
        ":errors",
        ":inference",
        ":models",
        ":run_directory",
        ":test_support",
    ],
)

py_test(
    name = "test_side_by_side",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_side_by_side.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_side_by_side.py"],
    deps = [
        ":errors",
        ":reports",
        ":results",
        ":test_support",
    ],
)

py_test(
    name = "test_significance",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_significance.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_significance.py"],
    deps = [
        ":metrics",
        ":test_support",
    ],
)

py_test(
    name = "test_spo",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_spo.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_spo.py"],
    deps = [
        ":errors",
        ":example",
        ":metrics",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_starter",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_starter.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_starter.py"],
    deps = [
        ":api",
        ":errors",
        ":example",
        ":inference",
        ":layers",
        ":models",
        ":preparation",
        ":readers",
        ":results",
        ":run_directory",
        ":test_support",
        ":text",
        ":training",
    ],
)

py_test(
    name = "test_streams",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_streams.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_streams.py"],
    deps = [
        ":streams",
        ":test_support",
    ],
)

py_test(
    name = "test_tables",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_tables.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_tables.py"],
    deps = [
        ":errors",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_text_tower",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_text_tower.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_text_tower.py"],
    deps = [
        ":errors",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_tools",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_tools.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_tools.py"],
    deps = [
        ":benchmarks",
        ":errors",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_train",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_train.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_train.py"],
    deps = [
        ":api",
        ":config",
        ":errors",
        ":evaluation",
        ":example",
        ":files",
        ":models",
        ":preparation",
        ":readers",
        ":records",
        ":run_directory",
        ":test_support",
        ":training",
    ],
)

py_test(
    name = "test_treebank",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_treebank.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_treebank.py"],
    deps = [
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_triples",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_triples.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_triples.py"],
    deps = [
        ":errors",
        ":example",
        ":readers",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_unreadable",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_unreadable.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_unreadable.py"],
    deps = [
        ":errors",
        ":files",
        ":models",
        ":test_support",
        ":training",
        ":vision",
    ],
)

py_test(
    name = "test_vocabulary",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_vocabulary.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_vocabulary.py"],
    deps = [
        ":decoding",
        ":example",
        ":layers",
        ":test_support",
        ":text",
    ],
)

py_binary(
    name = "tfcap_cli",
    srcs = ["tfcap/__main__.py"],
    main = "tfcap/__main__.py",
    deps = [":cli"],
)

py_binary(
    name = "tfcap_caption",
    srcs = ["tfcap/bin/caption.py"],
    main = "tfcap/bin/caption.py",
    deps = [":cli"],
)

py_binary(
    name = "tfcap_demo",
    srcs = ["tfcap/bin/demo.py"],
    main = "tfcap/bin/demo.py",
    deps = [":cli"],
)

py_binary(
    name = "tfcap_evaluate",
    srcs = ["tfcap/bin/evaluate.py"],
    main = "tfcap/bin/evaluate.py",
    deps = [":cli"],
)

py_binary(
    name = "tfcap_export",
    srcs = ["tfcap/bin/export.py"],
    main = "tfcap/bin/export.py",
    deps = [":cli"],
)

py_binary(
    name = "tfcap_label",
    srcs = ["tfcap/bin/label.py"],
    main = "tfcap/bin/label.py",
    deps = [":cli"],
)

py_binary(
    name = "tfcap_names",
    srcs = ["tfcap/bin/names.py"],
    main = "tfcap/bin/names.py",
    deps = [":cli"],
)

py_binary(
    name = "tfcap_prepare",
    srcs = ["tfcap/bin/prepare.py"],
    main = "tfcap/bin/prepare.py",
    deps = [":cli"],
)

py_binary(
    name = "tfcap_report",
    srcs = ["tfcap/bin/report.py"],
    main = "tfcap/bin/report.py",
    deps = [":cli"],
)

py_binary(
    name = "tfcap_score",
    srcs = ["tfcap/bin/score.py"],
    main = "tfcap/bin/score.py",
    deps = [":cli"],
)

py_binary(
    name = "tfcap_train",
    srcs = ["tfcap/bin/train.py"],
    main = "tfcap/bin/train.py",
    deps = [":cli"],
)

py_binary(
    name = "tool_benchmark",
    srcs = ["tools/benchmark.py"],
    main = "tools/benchmark.py",
    imports = ["tools"],
    deps = [
        ":benchmarks",
        ":bin",
    ],
)

py_binary(
    name = "tool_build_data",
    srcs = ["tools/build_data.py"],
    main = "tools/build_data.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":errors",
    ],
)

py_binary(
    name = "tool_call_saved_model",
    srcs = ["tools/call_saved_model.py"],
    main = "tools/call_saved_model.py",
    imports = ["tools"],
)

py_binary(
    name = "tool_check_agreement",
    srcs = ["tools/check_agreement.py"],
    main = "tools/check_agreement.py",
    imports = ["tools"],
    deps = [
        ":api",
        ":bin",
        ":readers",
        ":run_directory",
    ],
)

py_binary(
    name = "tool_check_backbones",
    srcs = ["tools/check_backbones.py"],
    main = "tools/check_backbones.py",
    imports = ["tools"],
    deps = [
        ":backbones",
        ":bin",
        ":runtime",
        ":vision",
    ],
)

py_binary(
    name = "tool_check_brands",
    srcs = ["tools/check_brands.py"],
    main = "tools/check_brands.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":example",
        ":metrics",
        ":readers",
        ":records",
        ":runtime",
        ":text",
        ":vision",
    ],
)

py_binary(
    name = "tool_check_growth",
    srcs = ["tools/check_growth.py"],
    main = "tools/check_growth.py",
    imports = ["tools"],
    deps = [
        ":backbones",
        ":bin",
        ":errors",
        ":readers",
        ":reports",
        ":tool_usage",
    ],
)

py_binary(
    name = "tool_check_kills",
    srcs = ["tools/check_kills.py"],
    main = "tools/check_kills.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":cli",
        ":drawings",
        ":errors",
        ":journal",
    ],
)

py_binary(
    name = "tool_check_metrics",
    srcs = ["tools/check_metrics.py"],
    main = "tools/check_metrics.py",
    imports = ["tools"],
    deps = [
        ":metrics",
        ":text",
        ":tool_expert_pairs",
    ],
)

py_binary(
    name = "tool_check_precision",
    srcs = ["tools/check_precision.py"],
    main = "tools/check_precision.py",
    imports = ["tools"],
    deps = [
        ":backbones",
        ":bin",
        ":evaluation",
        ":example",
        ":models",
        ":outputs",
        ":readers",
        ":run_directory",
        ":runtime",
        ":streams",
        ":vision",
    ],
)

py_binary(
    name = "tool_check_restoring",
    srcs = ["tools/check_restoring.py"],
    main = "tools/check_restoring.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":metrics",
        ":readers",
        ":text",
    ],
)

py_binary(
    name = "tool_check_scale",
    srcs = ["tools/check_scale.py"],
    main = "tools/check_scale.py",
    imports = ["tools"],
    deps = [
        ":backbones",
        ":bin",
        ":example",
        ":files",
        ":records",
        ":runtime",
        ":tool_usage",
    ],
)

py_binary(
    name = "tool_check_spo",
    srcs = ["tools/check_spo.py"],
    main = "tools/check_spo.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":example",
        ":metrics",
        ":readers",
        ":text",
        ":tool_expert_pairs",
    ],
)

py_binary(
    name = "tool_check_starter",
    srcs = ["tools/check_starter.py"],
    main = "tools/check_starter.py",
    imports = ["tools"],
    deps = [
        ":api",
        ":bin",
        ":example",
        ":inference",
        ":metrics",
        ":readers",
        ":reports",
        ":tool_starter_slots",
    ],
)

py_binary(
    name = "tool_check_text_tower",
    srcs = ["tools/check_text_tower.py"],
    main = "tools/check_text_tower.py",
    imports = ["tools"],
    deps = [
        ":backbones",
        ":bin",
        ":runtime",
        ":vision",
    ],
)

py_binary(
    name = "tool_derive_table",
    srcs = ["tools/derive_table.py"],
    main = "tools/derive_table.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":example",
        ":readers",
        ":reports",
        ":text",
        ":tool_page_titles",
        ":tool_starter_table",
    ],
)

py_binary(
    name = "tool_expert_pairs",
    srcs = ["tools/expert_pairs.py"],
    main = "tools/expert_pairs.py",
    imports = ["tools"],
    deps = [
        ":metrics",
        ":readers",
    ],
)

py_binary(
    name = "tool_install_spacy_model",
    srcs = ["tools/install_spacy_model.py"],
    main = "tools/install_spacy_model.py",
    imports = ["tools"],
    deps = [":text"],
)

py_binary(
    name = "tool_package_starter",
    srcs = ["tools/package_starter.py"],
    main = "tools/package_starter.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":errors",
        ":models",
        ":run_directory",
        ":runtime",
    ],
)

py_binary(
    name = "tool_page_titles",
    srcs = ["tools/page_titles.py"],
    main = "tools/page_titles.py",
    imports = ["tools"],
    deps = [
        ":example",
        ":readers",
        ":text",
    ],
)

py_binary(
    name = "tool_plot_boosts",
    srcs = ["tools/plot_boosts.py"],
    main = "tools/plot_boosts.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":evaluation",
        ":example",
        ":metrics",
        ":records",
        ":run_directory",
        ":runtime",
    ],
)

py_binary(
    name = "tool_reference_backbone",
    srcs = ["tools/reference_backbone.py"],
    main = "tools/reference_backbone.py",
    imports = ["tools"],
)

py_binary(
    name = "tool_reference_text_tower",
    srcs = ["tools/reference_text_tower.py"],
    main = "tools/reference_text_tower.py",
    imports = ["tools"],
)

py_binary(
    name = "tool_run_experiment",
    srcs = ["tools/run_experiment.py"],
    main = "tools/run_experiment.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":config",
        ":errors",
        ":example",
        ":files",
        ":readers",
    ],
)

py_binary(
    name = "tool_starter_slots",
    srcs = ["tools/starter_slots.py"],
    main = "tools/starter_slots.py",
    imports = ["tools"],
)

py_binary(
    name = "tool_starter_table",
    srcs = ["tools/starter_table.py"],
    main = "tools/starter_table.py",
    imports = ["tools"],
    deps = [
        ":example",
        ":readers",
        ":text",
        ":tool_starter_slots",
    ],
)

py_binary(
    name = "tool_update_build",
    srcs = ["tools/update_build.py"],
    main = "tools/update_build.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":errors",
    ],
)

py_binary(
    name = "tool_usage",
    srcs = ["tools/usage.py"],
    main = "tools/usage.py",
    imports = ["tools"],
    deps = [":errors"],
)

py_binary(
    name = "tool_write_triples",
    srcs = ["tools/write_triples.py"],
    main = "tools/write_triples.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":errors",
        ":example",
        ":readers",
        ":reports",
        ":text",
    ],
)
