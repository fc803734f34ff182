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
        ":schema",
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
    name = "bin",
    srcs = [
        "tfcap/bin/__init__.py",
        "tfcap/bin/caption.py",
        "tfcap/bin/command.py",
        "tfcap/bin/demo.py",
        "tfcap/bin/evaluate.py",
        "tfcap/bin/export.py",
        "tfcap/bin/flag_files.py",
        "tfcap/bin/label.py",
        "tfcap/bin/names.py",
        "tfcap/bin/prepare.py",
        "tfcap/bin/report.py",
        "tfcap/bin/score.py",
        "tfcap/bin/shared_flags.py",
        "tfcap/bin/train.py",
    ],
    deps = [
        ":api",
        ":captioning",
        ":compute",
        ":drawings",
        ":errors",
        ":evaluation",
        ":export",
        ":inference",
        ":jobs",
        ":limits",
        ":photos",
        ":preparation",
        ":readers",
        ":records",
        ":reports",
        ":runs",
        ":schema",
        ":storage",
        ":tables",
        ":training",
    ],
)

py_library(
    name = "captioning",
    srcs = [
        "tfcap/captioning/__init__.py",
        "tfcap/captioning/generation.py",
        "tfcap/captioning/given.py",
        "tfcap/captioning/labels.py",
        "tfcap/captioning/model.py",
        "tfcap/captioning/outputs.py",
    ],
    deps = [
        ":compute",
        ":config",
        ":decoding",
        ":errors",
        ":layers",
        ":models",
        ":readers",
        ":runs",
        ":schema",
        ":storage",
        ":text",
        ":vision",
    ],
)

py_library(
    name = "compute",
    srcs = [
        "tfcap/compute/__init__.py",
        "tfcap/compute/runtime.py",
        "tfcap/compute/threads.py",
    ],
    deps = [":errors"],
)

py_library(
    name = "config",
    srcs = ["tfcap/config.py"],
    deps = [":schema"],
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
        ":captioning",
        ":errors",
        ":metrics",
        ":models",
        ":photos",
        ":progress",
        ":readers",
        ":records",
        ":reports",
        ":runs",
        ":schema",
        ":storage",
        ":text",
    ],
)

py_library(
    name = "export",
    srcs = [
        "tfcap/export/__init__.py",
        "tfcap/export/graph_colours.py",
        "tfcap/export/graph_decoding.py",
        "tfcap/export/graph_files.py",
        "tfcap/export/graph_scans.py",
        "tfcap/export/replay.py",
        "tfcap/export/saved_model.py",
        "tfcap/export/signatures.py",
    ],
    deps = [
        ":captioning",
        ":errors",
        ":models",
        ":photos",
        ":storage",
        ":vision",
    ],
)

py_library(
    name = "inference",
    srcs = [
        "tfcap/inference/__init__.py",
        "tfcap/inference/captioner.py",
        "tfcap/inference/hints.py",
        "tfcap/inference/labelling.py",
        "tfcap/inference/loading.py",
        "tfcap/inference/spotting.py",
    ],
    deps = [
        ":captioning",
        ":compute",
        ":config",
        ":errors",
        ":models",
        ":photos",
        ":readers",
        ":records",
        ":runs",
        ":schema",
        ":storage",
        ":tables",
        ":text",
        ":vision",
    ],
)

py_library(
    name = "jobs",
    srcs = [
        "tfcap/jobs/__init__.py",
        "tfcap/jobs/beam.py",
        "tfcap/jobs/photo_job.py",
    ],
    deps = [
        ":bin",
        ":compute",
        ":errors",
        ":photos",
        ":progress",
        ":storage",
        ":tables",
        ":version",
    ],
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
        ":compute",
        ":config",
        ":errors",
        ":schema",
        ":storage",
        ":text",
    ],
)

py_library(
    name = "limits",
    srcs = ["tfcap/limits.py"],
    deps = [":errors"],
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
        ":limits",
        ":progress",
        ":schema",
        ":storage",
        ":text",
        ":version",
    ],
)

py_library(
    name = "models",
    srcs = [
        "tfcap/models/__init__.py",
        "tfcap/models/base.py",
        "tfcap/models/multi_encoder.py",
        "tfcap/models/show_and_tell.py",
        "tfcap/models/top_down.py",
    ],
    deps = [
        ":config",
        ":layers",
        ":schema",
        ":text",
    ],
)

py_library(
    name = "photos",
    srcs = [
        "tfcap/photos/__init__.py",
        "tfcap/photos/colours.py",
        "tfcap/photos/embedded.py",
        "tfcap/photos/folders.py",
        "tfcap/photos/gaps.py",
        "tfcap/photos/given_images.py",
        "tfcap/photos/ids.py",
        "tfcap/photos/iim.py",
        "tfcap/photos/image_formats.py",
        "tfcap/photos/images.py",
        "tfcap/photos/jpeg_scans.py",
        "tfcap/photos/matching.py",
        "tfcap/photos/metadata.py",
        "tfcap/photos/sidecars.py",
        "tfcap/photos/xmp.py",
    ],
    deps = [
        ":errors",
        ":schema",
        ":storage",
        ":tables",
    ],
)

py_library(
    name = "preparation",
    srcs = [
        "tfcap/preparation/__init__.py",
        "tfcap/preparation/alt_texts.py",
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
        ":captioning",
        ":compute",
        ":errors",
        ":jobs",
        ":photos",
        ":progress",
        ":readers",
        ":records",
        ":runs",
        ":schema",
        ":storage",
        ":tables",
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
        "tfcap/readers/columns.py",
        "tfcap/readers/conceptual_captions.py",
        "tfcap/readers/configs.py",
        "tfcap/readers/flickr8k.py",
        "tfcap/readers/headerless.py",
        "tfcap/readers/judgements.py",
        "tfcap/readers/karpathy.py",
        "tfcap/readers/knowledge_graph.py",
        "tfcap/readers/labels.py",
        "tfcap/readers/predictions.py",
        "tfcap/readers/regions.py",
        "tfcap/readers/results.py",
        "tfcap/readers/synonyms.py",
    ],
    data = glob(["tfcap/presets/*.toml"]),
    deps = [
        ":config",
        ":errors",
        ":limits",
        ":photos",
        ":schema",
        ":storage",
        ":tables",
        ":text",
    ],
)

py_library(
    name = "records",
    srcs = [
        "tfcap/records/__init__.py",
        "tfcap/records/batches.py",
        "tfcap/records/codec.py",
        "tfcap/records/dataset.py",
        "tfcap/records/feature_cache.py",
        "tfcap/records/manifest.py",
    ],
    deps = [
        ":captioning",
        ":errors",
        ":models",
        ":photos",
        ":schema",
        ":storage",
        ":vision",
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
    ],
    data = glob(["tfcap/reports/templates/*"]),
    deps = [
        ":errors",
        ":metrics",
        ":photos",
        ":progress",
        ":readers",
        ":schema",
        ":storage",
        ":tables",
        ":text",
        ":version",
    ],
)

py_library(
    name = "runs",
    srcs = [
        "tfcap/runs/__init__.py",
        "tfcap/runs/archives.py",
        "tfcap/runs/directory.py",
    ],
    deps = [
        ":errors",
        ":schema",
        ":storage",
    ],
)

py_library(
    name = "schema",
    srcs = [
        "tfcap/schema/__init__.py",
        "tfcap/schema/backbones.py",
        "tfcap/schema/example.py",
        "tfcap/schema/outputs.py",
        "tfcap/schema/results.py",
        "tfcap/schema/scales.py",
    ],
    deps = [":errors"],
)

py_library(
    name = "storage",
    srcs = [
        "tfcap/storage/__init__.py",
        "tfcap/storage/edits.py",
        "tfcap/storage/files.py",
        "tfcap/storage/index.py",
        "tfcap/storage/journal.py",
        "tfcap/storage/lazy.py",
        "tfcap/storage/npz.py",
        "tfcap/storage/remote.py",
    ],
    deps = [
        ":compute",
        ":errors",
    ],
)

py_library(
    name = "tables",
    srcs = [
        "tfcap/tables/__init__.py",
        "tfcap/tables/delimited.py",
        "tfcap/tables/fields.py",
        "tfcap/tables/formulas.py",
        "tfcap/tables/headers.py",
        "tfcap/tables/lists.py",
        "tfcap/tables/reading.py",
        "tfcap/tables/rows.py",
        "tfcap/tables/text.py",
        "tfcap/tables/workbooks.py",
        "tfcap/tables/writing.py",
    ],
    deps = [
        ":errors",
        ":limits",
        ":schema",
        ":storage",
        ":text",
    ],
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
        ":progress",
        ":schema",
        ":storage",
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
        "tfcap/training/losses.py",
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
        ":captioning",
        ":compute",
        ":config",
        ":errors",
        ":evaluation",
        ":layers",
        ":metrics",
        ":models",
        ":progress",
        ":readers",
        ":records",
        ":runs",
        ":schema",
        ":storage",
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
        ":compute",
        ":errors",
        ":layers",
        ":photos",
        ":progress",
        ":schema",
        ":storage",
        ":tables",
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
        ":bin",
        ":captioning",
        ":compute",
        ":errors",
        ":photos",
        ":readers",
        ":records",
        ":runs",
        ":schema",
        ":storage",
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
        "tests/bin/__init__.py",
        "tests/captioning/__init__.py",
        "tests/compute/__init__.py",
        "tests/conftest.py",
        "tests/decoding/__init__.py",
        "tests/export/__init__.py",
        "tests/fault_support.py",
        "tests/image_support.py",
        "tests/inference/__init__.py",
        "tests/jobs/__init__.py",
        "tests/metrics/__init__.py",
        "tests/models/__init__.py",
        "tests/photos/__init__.py",
        "tests/preparation/__init__.py",
        "tests/readers/__init__.py",
        "tests/report_support.py",
        "tests/reports/__init__.py",
        "tests/siglip_support.py",
        "tests/spacy_support.py",
        "tests/storage/__init__.py",
        "tests/support.py",
        "tests/tables/__init__.py",
        "tests/text/__init__.py",
        "tests/tools/__init__.py",
        "tests/training/__init__.py",
        "tests/vision/__init__.py",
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
        ":compute",
        ":drawings",
        ":preparation",
        ":readers",
        ":schema",
        ":storage",
        ":tables",
        ":text",
        ":training",
    ],
)

py_test(
    name = "test_commands",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/bin/test_commands.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/bin/test_commands.py"],
    deps = [
        ":api",
        ":cli",
        ":test_support",
    ],
)

py_test(
    name = "test_flag_ranges",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/bin/test_flag_ranges.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/bin/test_flag_ranges.py"],
    deps = [
        ":api",
        ":evaluation",
        ":preparation",
        ":readers",
        ":reports",
        ":runs",
        ":test_support",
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
        "tests/bin/test_guides.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/bin/test_guides.py"],
    deps = [
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_installation",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/bin/test_installation.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/bin/test_installation.py"],
    deps = [
        ":compute",
        ":test_support",
    ],
)

py_test(
    name = "test_label_command",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/bin/test_label_command.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/bin/test_label_command.py"],
    deps = [
        ":errors",
        ":inference",
        ":preparation",
        ":readers",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_names_command",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/bin/test_names_command.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/bin/test_names_command.py"],
    deps = [
        ":errors",
        ":preparation",
        ":readers",
        ":reports",
        ":schema",
        ":test_support",
    ],
)

py_test(
    name = "test_named_captions",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/captioning/test_named_captions.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/captioning/test_named_captions.py"],
    deps = [
        ":api",
        ":captioning",
        ":config",
        ":errors",
        ":evaluation",
        ":export",
        ":preparation",
        ":readers",
        ":runs",
        ":schema",
        ":test_support",
        ":training",
    ],
)

py_test(
    name = "test_names",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/captioning/test_names.py",
        "tests/text/test_names.py",
    ],
    main = "tests/bazel_main.py",
    args = [
        "tests/captioning/test_names.py",
        "tests/text/test_names.py",
    ],
    deps = [
        ":captioning",
        ":errors",
        ":inference",
        ":schema",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_starter",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/captioning/test_starter.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/captioning/test_starter.py"],
    deps = [
        ":api",
        ":captioning",
        ":errors",
        ":export",
        ":inference",
        ":layers",
        ":preparation",
        ":readers",
        ":runs",
        ":schema",
        ":test_support",
        ":text",
        ":training",
    ],
)

py_test(
    name = "test_threads",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/compute/test_threads.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/compute/test_threads.py"],
    deps = [
        ":compute",
        ":test_support",
    ],
)

py_test(
    name = "test_beam_search",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/decoding/test_beam_search.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/decoding/test_beam_search.py"],
    deps = [
        ":config",
        ":decoding",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_serving",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/export/test_serving.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/export/test_serving.py"],
    deps = [
        ":api",
        ":captioning",
        ":errors",
        ":export",
        ":runs",
        ":test_support",
    ],
)

py_test(
    name = "test_inference",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/inference/test_inference.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/inference/test_inference.py"],
    deps = [
        ":api",
        ":errors",
        ":evaluation",
        ":preparation",
        ":readers",
        ":records",
        ":runs",
        ":test_support",
    ],
)

py_test(
    name = "test_photo_job",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/jobs/test_photo_job.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/jobs/test_photo_job.py"],
    deps = [
        ":errors",
        ":jobs",
        ":storage",
        ":tables",
        ":test_support",
    ],
)

py_test(
    name = "test_chunks",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/metrics/test_chunks.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/metrics/test_chunks.py"],
    deps = [
        ":evaluation",
        ":metrics",
        ":schema",
        ":storage",
        ":test_support",
    ],
)

py_test(
    name = "test_coverage",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/metrics/test_coverage.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/metrics/test_coverage.py"],
    deps = [
        ":evaluation",
        ":metrics",
        ":schema",
        ":test_support",
    ],
)

py_test(
    name = "test_java_metrics",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/metrics/test_java_metrics.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/metrics/test_java_metrics.py"],
    deps = [
        ":metrics",
        ":test_support",
    ],
)

py_test(
    name = "test_metrics",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/metrics/test_metrics.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/metrics/test_metrics.py"],
    deps = [
        ":errors",
        ":metrics",
        ":test_support",
        ":version",
    ],
)

py_test(
    name = "test_people",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/metrics/test_people.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/metrics/test_people.py"],
    deps = [
        ":errors",
        ":metrics",
        ":schema",
        ":test_support",
    ],
)

py_test(
    name = "test_ratings",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/metrics/test_ratings.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/metrics/test_ratings.py"],
    deps = [
        ":layers",
        ":metrics",
        ":schema",
        ":test_support",
    ],
)

py_test(
    name = "test_reward",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/metrics/test_reward.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/metrics/test_reward.py"],
    deps = [
        ":errors",
        ":metrics",
        ":test_support",
    ],
)

py_test(
    name = "test_significance",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/metrics/test_significance.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/metrics/test_significance.py"],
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
        "tests/metrics/test_spo.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/metrics/test_spo.py"],
    deps = [
        ":errors",
        ":metrics",
        ":readers",
        ":schema",
        ":test_support",
    ],
)

py_test(
    name = "test_models",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/models/test_models.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/models/test_models.py"],
    deps = [
        ":captioning",
        ":config",
        ":layers",
        ":models",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_folders",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/photos/test_folders.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/photos/test_folders.py"],
    deps = [
        ":errors",
        ":photos",
        ":test_support",
    ],
)

py_test(
    name = "test_image_limits",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/photos/test_image_limits.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/photos/test_image_limits.py"],
    deps = [
        ":photos",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_images",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/photos/test_images.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/photos/test_images.py"],
    deps = [
        ":export",
        ":photos",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_metadata",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/photos/test_metadata.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/photos/test_metadata.py"],
    deps = [
        ":photos",
        ":test_support",
    ],
)

py_test(
    name = "test_prepare",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/preparation/test_prepare.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/preparation/test_prepare.py"],
    deps = [
        ":errors",
        ":preparation",
        ":readers",
        ":records",
        ":schema",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_prepare_memory",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/preparation/test_prepare_memory.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/preparation/test_prepare_memory.py"],
    deps = [
        ":errors",
        ":preparation",
        ":readers",
        ":storage",
        ":test_support",
    ],
)

py_test(
    name = "test_prepare_sources",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/preparation/test_prepare_sources.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/preparation/test_prepare_sources.py"],
    deps = [
        ":api",
        ":errors",
        ":photos",
        ":preparation",
        ":readers",
        ":records",
        ":schema",
        ":test_support",
        ":training",
        ":vision",
    ],
)

py_test(
    name = "test_annotations",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/readers/test_annotations.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/readers/test_annotations.py"],
    deps = [
        ":errors",
        ":readers",
        ":schema",
        ":test_support",
    ],
)

py_test(
    name = "test_config",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/readers/test_config.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/readers/test_config.py"],
    deps = [
        ":config",
        ":errors",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_labels",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/readers/test_labels.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/readers/test_labels.py"],
    deps = [
        ":errors",
        ":readers",
        ":schema",
        ":test_support",
    ],
)

py_test(
    name = "test_limits",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/readers/test_limits.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/readers/test_limits.py"],
    deps = [
        ":errors",
        ":limits",
        ":readers",
        ":tables",
        ":test_support",
    ],
)

py_test(
    name = "test_predictions",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/readers/test_predictions.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/readers/test_predictions.py"],
    deps = [
        ":errors",
        ":readers",
        ":schema",
        ":test_support",
    ],
)

py_test(
    name = "test_saved_forms",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/readers/test_saved_forms.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/readers/test_saved_forms.py"],
    deps = [
        ":bin",
        ":errors",
        ":readers",
        ":tables",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_report",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/reports/test_report.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/reports/test_report.py"],
    deps = [
        ":errors",
        ":readers",
        ":reports",
        ":schema",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_report_browser",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/reports/test_report_browser.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/reports/test_report_browser.py"],
    deps = [
        ":reports",
        ":schema",
        ":test_support",
    ],
)

py_test(
    name = "test_side_by_side",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/reports/test_side_by_side.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/reports/test_side_by_side.py"],
    deps = [
        ":errors",
        ":reports",
        ":schema",
        ":test_support",
    ],
)

py_test(
    name = "test_edits",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/storage/test_edits.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/storage/test_edits.py"],
    deps = [
        ":errors",
        ":evaluation",
        ":runs",
        ":storage",
        ":tables",
        ":test_support",
    ],
)

py_test(
    name = "test_faults",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/storage/test_faults.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/storage/test_faults.py"],
    deps = [
        ":api",
        ":captioning",
        ":errors",
        ":export",
        ":layers",
        ":runs",
        ":storage",
        ":test_support",
        ":text",
        ":training",
    ],
)

py_test(
    name = "test_unreadable",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/storage/test_unreadable.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/storage/test_unreadable.py"],
    deps = [
        ":errors",
        ":runs",
        ":storage",
        ":test_support",
        ":training",
        ":vision",
    ],
)

py_test(
    name = "test_result_tables",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/tables/test_result_tables.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/tables/test_result_tables.py"],
    deps = [
        ":errors",
        ":readers",
        ":tables",
        ":test_support",
    ],
)

py_test(
    name = "test_round_trips",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/tables/test_round_trips.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/tables/test_round_trips.py"],
    deps = [
        ":api",
        ":metrics",
        ":readers",
        ":reports",
        ":schema",
        ":tables",
        ":test_support",
    ],
)

py_test(
    name = "test_tables",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/tables/test_tables.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/tables/test_tables.py"],
    deps = [
        ":errors",
        ":tables",
        ":test_support",
    ],
)

py_test(
    name = "test_brands",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/text/test_brands.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/text/test_brands.py"],
    deps = [
        ":api",
        ":errors",
        ":readers",
        ":tables",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_treebank",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/text/test_treebank.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/text/test_treebank.py"],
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
        "tests/text/test_triples.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/text/test_triples.py"],
    deps = [
        ":errors",
        ":readers",
        ":schema",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_vocabulary",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/text/test_vocabulary.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/text/test_vocabulary.py"],
    deps = [
        ":decoding",
        ":layers",
        ":schema",
        ":test_support",
        ":text",
    ],
)

py_test(
    name = "test_tools",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/tools/test_tools.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/tools/test_tools.py"],
    deps = [
        ":benchmarks",
        ":errors",
        ":readers",
        ":test_support",
    ],
)

py_test(
    name = "test_brand_training",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/training/test_brand_training.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/training/test_brand_training.py"],
    deps = [
        ":api",
        ":captioning",
        ":errors",
        ":evaluation",
        ":export",
        ":preparation",
        ":readers",
        ":records",
        ":runs",
        ":schema",
        ":test_support",
        ":text",
        ":training",
    ],
)

py_test(
    name = "test_divergence",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/training/test_divergence.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/training/test_divergence.py"],
    deps = [
        ":errors",
        ":readers",
        ":runs",
        ":test_support",
        ":training",
    ],
)

py_test(
    name = "test_losses",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/training/test_losses.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/training/test_losses.py"],
    deps = [
        ":test_support",
        ":text",
        ":training",
    ],
)

py_test(
    name = "test_scale",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/training/test_scale.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/training/test_scale.py"],
    deps = [
        ":api",
        ":errors",
        ":evaluation",
        ":jobs",
        ":preparation",
        ":readers",
        ":records",
        ":runs",
        ":storage",
        ":test_support",
        ":training",
    ],
)

py_test(
    name = "test_train",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/training/test_train.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/training/test_train.py"],
    deps = [
        ":api",
        ":captioning",
        ":config",
        ":errors",
        ":evaluation",
        ":preparation",
        ":readers",
        ":records",
        ":runs",
        ":schema",
        ":storage",
        ":test_support",
        ":training",
    ],
)

py_test(
    name = "test_backbones",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/vision/test_backbones.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/vision/test_backbones.py"],
    deps = [
        ":compute",
        ":errors",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_brand_spotter",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/vision/test_brand_spotter.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/vision/test_brand_spotter.py"],
    deps = [
        ":errors",
        ":test_support",
        ":text",
        ":vision",
    ],
)

py_test(
    name = "test_labeller",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/vision/test_labeller.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/vision/test_labeller.py"],
    deps = [
        ":compute",
        ":errors",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_model_files",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/vision/test_model_files.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/vision/test_model_files.py"],
    deps = [
        ":errors",
        ":preparation",
        ":readers",
        ":runs",
        ":schema",
        ":test_support",
        ":vision",
    ],
)

py_test(
    name = "test_text_tower",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/vision/test_text_tower.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/vision/test_text_tower.py"],
    deps = [
        ":errors",
        ":test_support",
        ":vision",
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
        ":photos",
        ":readers",
        ":runs",
    ],
)

py_binary(
    name = "tool_check_backbones",
    srcs = ["tools/check_backbones.py"],
    main = "tools/check_backbones.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":compute",
        ":schema",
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
        ":compute",
        ":metrics",
        ":readers",
        ":records",
        ":schema",
        ":tables",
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
        ":bin",
        ":errors",
        ":readers",
        ":reports",
        ":schema",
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
        ":storage",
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
        ":bin",
        ":captioning",
        ":compute",
        ":evaluation",
        ":photos",
        ":readers",
        ":runs",
        ":schema",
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
        ":tables",
        ":text",
    ],
)

py_binary(
    name = "tool_check_scale",
    srcs = ["tools/check_scale.py"],
    main = "tools/check_scale.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":compute",
        ":records",
        ":schema",
        ":storage",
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
        ":metrics",
        ":readers",
        ":schema",
        ":tables",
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
        ":inference",
        ":metrics",
        ":readers",
        ":schema",
        ":tables",
        ":tool_starter_slots",
    ],
)

py_binary(
    name = "tool_check_text_tower",
    srcs = ["tools/check_text_tower.py"],
    main = "tools/check_text_tower.py",
    imports = ["tools"],
    deps = [
        ":bin",
        ":compute",
        ":schema",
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
        ":readers",
        ":reports",
        ":schema",
        ":tables",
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
        ":tables",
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
        ":captioning",
        ":compute",
        ":errors",
        ":runs",
    ],
)

py_binary(
    name = "tool_page_titles",
    srcs = ["tools/page_titles.py"],
    main = "tools/page_titles.py",
    imports = ["tools"],
    deps = [
        ":schema",
        ":tables",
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
        ":compute",
        ":evaluation",
        ":metrics",
        ":records",
        ":runs",
        ":schema",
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
        ":readers",
        ":schema",
        ":storage",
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
        ":schema",
        ":tables",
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
        ":readers",
        ":schema",
        ":tables",
        ":text",
    ],
)
