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
        "tfcap/bin/prepare.py",
        "tfcap/bin/score.py",
        "tfcap/bin/shared_flags.py",
        "tfcap/bin/train.py",
    ],
    deps = [
        ":api",
        ":backbones",
        ":drawings",
        ":errors",
        ":evaluation",
        ":example",
        ":files",
        ":inference",
        ":models",
        ":preparation",
        ":progress",
        ":readers",
        ":records",
        ":reports",
        ":run_directory",
        ":runtime",
        ":training",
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
        "tfcap/decoding/sentences.py",
    ],
    deps = [
        ":config",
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
        "tfcap/evaluation/evaluate.py",
        "tfcap/evaluation/measure.py",
        "tfcap/evaluation/predict.py",
        "tfcap/evaluation/score.py",
    ],
    deps = [
        ":errors",
        ":example",
        ":files",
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
        ":vision",
    ],
)

py_library(
    name = "example",
    srcs = ["tfcap/example.py"],
)

py_library(
    name = "files",
    srcs = ["tfcap/files.py"],
    deps = [":errors"],
)

py_library(
    name = "inference",
    srcs = [
        "tfcap/inference/__init__.py",
        "tfcap/inference/captioner.py",
        "tfcap/inference/export.py",
        "tfcap/inference/loading.py",
        "tfcap/inference/results.py",
    ],
    deps = [
        ":config",
        ":errors",
        ":files",
        ":models",
        ":outputs",
        ":readers",
        ":run_directory",
        ":runtime",
        ":vision",
    ],
)

py_library(
    name = "layers",
    srcs = [
        "tfcap/layers/__init__.py",
        "tfcap/layers/heads.py",
        "tfcap/layers/lstm.py",
        "tfcap/layers/standardize.py",
        "tfcap/layers/steps.py",
        "tfcap/layers/words.py",
    ],
    deps = [
        ":config",
        ":files",
        ":scales",
        ":text",
    ],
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
        "tfcap/metrics/cider.py",
        "tfcap/metrics/corpus.py",
        "tfcap/metrics/java.py",
        "tfcap/metrics/meteor.py",
        "tfcap/metrics/metric.py",
        "tfcap/metrics/ngrams.py",
        "tfcap/metrics/people.py",
        "tfcap/metrics/ratings.py",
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
        ":outputs",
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
        "tfcap/models/inputs.py",
        "tfcap/models/outputs.py",
        "tfcap/models/show_and_tell.py",
    ],
    deps = [
        ":backbones",
        ":config",
        ":decoding",
        ":errors",
        ":files",
        ":layers",
        ":outputs",
        ":readers",
        ":records",
        ":run_directory",
        ":runtime",
        ":text",
        ":vision",
    ],
)

py_library(
    name = "outputs",
    srcs = ["tfcap/outputs.py"],
)

py_library(
    name = "preparation",
    srcs = [
        "tfcap/preparation/__init__.py",
        "tfcap/preparation/feature_cache.py",
        "tfcap/preparation/plan.py",
        "tfcap/preparation/prepare.py",
        "tfcap/preparation/shards.py",
    ],
    deps = [
        ":errors",
        ":example",
        ":files",
        ":models",
        ":progress",
        ":readers",
        ":records",
        ":run_directory",
        ":runtime",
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
        "tfcap/readers/coco.py",
        "tfcap/readers/columns.py",
        "tfcap/readers/configs.py",
        "tfcap/readers/delimited.py",
        "tfcap/readers/fields.py",
        "tfcap/readers/flickr8k.py",
        "tfcap/readers/folders.py",
        "tfcap/readers/formulas.py",
        "tfcap/readers/headers.py",
        "tfcap/readers/ids.py",
        "tfcap/readers/images.py",
        "tfcap/readers/karpathy.py",
        "tfcap/readers/predictions.py",
        "tfcap/readers/rows.py",
        "tfcap/readers/synonyms.py",
        "tfcap/readers/tables.py",
        "tfcap/readers/text.py",
        "tfcap/readers/workbooks.py",
    ],
    data = glob(["tfcap/presets/*.toml"]),
    deps = [
        ":backbones",
        ":config",
        ":errors",
        ":example",
        ":files",
        ":outputs",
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
    name = "reports",
    srcs = [
        "tfcap/reports/__init__.py",
        "tfcap/reports/deviations.py",
        "tfcap/reports/tables.py",
    ],
    deps = [
        ":errors",
        ":files",
        ":readers",
    ],
)

py_library(
    name = "run_directory",
    srcs = ["tfcap/run_directory.py"],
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
    name = "text",
    srcs = [
        "tfcap/text/__init__.py",
        "tfcap/text/brands.py",
        "tfcap/text/clauses.py",
        "tfcap/text/lexicon.py",
        "tfcap/text/tagger.py",
        "tfcap/text/treebank.py",
        "tfcap/text/triples.py",
        "tfcap/text/vocabulary.py",
        "tfcap/text/word_classes.py",
    ],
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
        "tfcap/training/batches.py",
        "tfcap/training/checkpoints.py",
        "tfcap/training/cross_validation.py",
        "tfcap/training/data.py",
        "tfcap/training/objective.py",
        "tfcap/training/optimization.py",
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
        ":layers",
        ":losses",
        ":models",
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
        "tfcap/vision/checkpoint.py",
        "tfcap/vision/graph_decoding.py",
        "tfcap/vision/inception.py",
        "tfcap/vision/network.py",
        "tfcap/vision/pixels.py",
        "tfcap/vision/resnet.py",
        "tfcap/vision/siglip.py",
        "tfcap/vision/thumbnail.py",
    ],
    deps = [
        ":backbones",
        ":errors",
        ":files",
        ":readers",
    ],
)

py_library(
    name = "test_support",
    srcs = [
        "tests/__init__.py",
        "tests/bazel_main.py",
        "tests/conftest.py",
        "tests/spacy_support.py",
        "tests/support.py",
    ],
    data = glob([
        "tests/fixtures/**",
        "tools/*.py",
        "experiments/**/*.toml",
        "docs/*.md",
    ]),
    deps = [
        ":api",
        ":cli",
        ":drawings",
        ":example",
        ":preparation",
        ":readers",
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
    name = "test_images",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_images.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_images.py"],
    deps = [
        ":errors",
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
        ":inference",
        ":models",
        ":preparation",
        ":readers",
        ":records",
        ":run_directory",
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
    name = "test_tools",
    size = "medium",
    srcs = [
        "tests/bazel_main.py",
        "tests/test_tools.py",
    ],
    main = "tests/bazel_main.py",
    args = ["tests/test_tools.py"],
    deps = [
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
    name = "tfcap_prepare",
    srcs = ["tfcap/bin/prepare.py"],
    main = "tfcap/bin/prepare.py",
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
    name = "tool_call_saved_model",
    srcs = ["tools/call_saved_model.py"],
    main = "tools/call_saved_model.py",
)

py_binary(
    name = "tool_check_agreement",
    srcs = ["tools/check_agreement.py"],
    main = "tools/check_agreement.py",
    deps = [
        ":api",
        ":bin",
        ":readers",
    ],
)

py_binary(
    name = "tool_check_backbones",
    srcs = ["tools/check_backbones.py"],
    main = "tools/check_backbones.py",
    deps = [
        ":backbones",
        ":bin",
        ":runtime",
        ":vision",
    ],
)

py_binary(
    name = "tool_check_metrics",
    srcs = ["tools/check_metrics.py"],
    main = "tools/check_metrics.py",
    deps = [
        ":metrics",
        ":text",
        ":tool_expert_pairs",
    ],
)

py_binary(
    name = "tool_check_spo",
    srcs = ["tools/check_spo.py"],
    main = "tools/check_spo.py",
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
    name = "tool_derive_table",
    srcs = ["tools/derive_table.py"],
    main = "tools/derive_table.py",
    deps = [
        ":bin",
        ":example",
        ":readers",
        ":reports",
        ":text",
    ],
)

py_binary(
    name = "tool_expert_pairs",
    srcs = ["tools/expert_pairs.py"],
    main = "tools/expert_pairs.py",
    deps = [
        ":metrics",
        ":readers",
    ],
)

py_binary(
    name = "tool_install_spacy_model",
    srcs = ["tools/install_spacy_model.py"],
    main = "tools/install_spacy_model.py",
    deps = [":text"],
)

py_binary(
    name = "tool_reference_backbone",
    srcs = ["tools/reference_backbone.py"],
    main = "tools/reference_backbone.py",
)

py_binary(
    name = "tool_run_experiment",
    srcs = ["tools/run_experiment.py"],
    main = "tools/run_experiment.py",
    deps = [
        ":bin",
        ":config",
        ":errors",
        ":example",
        ":readers",
    ],
)

py_binary(
    name = "tool_update_build",
    srcs = ["tools/update_build.py"],
    main = "tools/update_build.py",
    deps = [
        ":bin",
        ":errors",
    ],
)

py_binary(
    name = "tool_write_triples",
    srcs = ["tools/write_triples.py"],
    main = "tools/write_triples.py",
    deps = [
        ":bin",
        ":errors",
        ":example",
        ":readers",
        ":reports",
        ":text",
    ],
)
