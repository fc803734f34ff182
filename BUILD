# Third-party packages come from the Python environment on PATH; see `make bazel`.

load(":targets.bzl", "commands", "libraries", "tests", "tools")

package(default_visibility = ["//visibility:public"])

# What any `import tfcap.NAME` runs, and the data that lies outside the libraries' folders.
py_library(
    name = "package",
    srcs = [
        "tfcap/__init__.py",
        "tfcap/errors.py",
        "tfcap/version.py",
    ],
    data = glob([
        "tfcap/presets/*",
        "tfcap/smolvlm/*",
        "tfcap/starter/*",
    ]),
)

# The lowest first. `make lint` checks that the imports keep to this order.
libraries([
    ["limits", "progress", "drawings"],
    ["schema"],
    ["plugins"],
    ["config"],
    ["compute"],
    ["storage"],
    ["text"],
    ["tables"],
    ["photos"],
    ["jobs"],
    ["readers", "metrics"],
    ["layers"],
    ["decoding"],
    ["vision"],
    ["records"],
    ["models"],
    ["captioning"],
    ["runs"],
    ["reports"],
    ["preparation", "inference", "evaluation"],
    ["export", "service", "training"],
    ["bin"],
])

# All that `tfcap.load` and `tfcap.score` need.
py_library(
    name = "api",
    deps = [
        ":evaluation",
        ":inference",
    ],
)

py_library(
    name = "cli",
    srcs = ["tfcap/__main__.py"],
    deps = [":bin"],
)

py_binary(
    name = "tfcap_cli",
    srcs = ["tfcap/__main__.py"],
    main = "tfcap/__main__.py",
    deps = [":cli"],
)

commands(
    exclude = [
        "tfcap/bin/*flag*.py",
        "tfcap/bin/command.py",
    ],
    deps = [":cli"],
)

py_library(
    name = "tool_support",
    srcs = glob(["tools/**/*.py"]),
    data = glob([
        "experiments/**",
        "tools/**/*.toml",
        "tools/**/*.txt",
    ]),
    deps = [":cli"],
)

tools(
    exclude = [
        "tools/benchmarks/*",
        "tools/checks/brand_sets.py",
        "tools/checks/logistic.py",
        "tools/checks/expert_pairs.py",
        "tools/checks/usage.py",
        "tools/experiments/page_titles.py",
        "tools/experiments/seeds.py",
        "tools/pictures/*",
    ] + ["tools/starter/%s.py" % name for name in [
        "cleaning",
        "concepts_*",
        "distil",
        "nouns",
        "people",
        "phrases",
        "slots",
        "table",
        "wordnet",
        "written",
    ]],
    deps = [":tool_support"],
)

py_binary(
    name = "tool_pictures",
    srcs = ["tools/pictures/__main__.py"],
    main = "tools/pictures/__main__.py",
    deps = [":tool_support"],
)

py_library(
    name = "test_support",
    srcs = glob(
        ["tests/**/*.py"],
        exclude = ["tests/**/test_*.py"],
    ),
    data = glob([
        "*.md",
        ".python-version",
        "Makefile",
        "docs/**",
        "setup.cfg",
        "tests/fixtures/**",
    ]),
    deps = [":tool_support"],
)

tests(deps = [":test_support"])
