"""Macros that find their files by glob, so that a new file needs no edit of BUILD."""

def _stem(path):
    return path.rpartition("/")[2].removesuffix(".py")

def _flat(path):
    return path.removesuffix(".py").replace("/", "_")

def libraries(layers):
    """Defines a library for each folder or module of tfcap, with its data files.

    Args:
        layers: Lists of names, the lowest first. Each depends on the layer before it.
    """
    below = []
    for layer in layers:
        for name in layer:
            native.py_library(
                name = name,
                srcs = native.glob(["tfcap/%s.py" % name, "tfcap/%s/**/*.py" % name]),
                data = native.glob(["tfcap/%s/**" % name], exclude = ["**/*.py", "**/*.pyc"]),
                deps = below + [":package"],
            )
        below = [":" + name for name in layer]

def commands(exclude, deps):
    """Defines tfcap_NAME for each tfcap/bin/NAME.py."""
    for path in native.glob(["tfcap/bin/*.py"], exclude = exclude + ["**/__init__.py"]):
        native.py_binary(name = "tfcap_" + _stem(path), srcs = [path], main = path, deps = deps)

def tools(exclude, deps):
    """Defines tool_NAME for tools/NAME.py, and tool_JOB_NAME for tools/JOB/NAME.py."""
    for path in native.glob(["tools/**/*.py"], exclude = exclude + ["**/__init__.py"]):
        name = "tool_" + _flat(path.removeprefix("tools/"))
        native.py_binary(name = name, srcs = [path], main = path, deps = deps)

def tests(deps):
    """Defines tests_FOLDER for each folder of tests, whose files then share TensorFlow's start."""
    by_folder = {}
    for path in native.glob(["tests/**/test_*.py"]):
        by_folder.setdefault("/".join(path.split("/")[:2]), []).append(path)

    # Without a main that calls pytest, a test target would pass with nothing run.
    main = "tests/bazel_main.py"
    for folder, paths in by_folder.items():
        native.py_test(
            name = _flat(folder),
            size = "medium",
            srcs = [main] + paths,
            main = main,
            args = paths,
            # Weights are downloaded into the user's cache, and pycocoevalcap writes beside itself.
            tags = ["no-sandbox"],
            deps = deps,
        )
