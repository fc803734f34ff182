"""Writes BUILD from the imports, or with --check says whether it is in step with them.

There is a library for each subpackage and each top-level module, a binary for each command and
tool, and a test for each test file.
"""

import ast
import difflib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from absl import flags

from tfcap.bin import command
from tfcap.errors import TfcapError

_CHECK = flags.DEFINE_bool("check", False, "Fails if BUILD differs, instead of writing it.")
_ROOT = flags.DEFINE_string("root", str(Path(__file__).parents[1]), "The checkout.")

_HEADER = """\
# Written by tools/update_build.py from the imports. Run `make format` to bring it up to date.
# Third-party packages come from the Python environment on PATH; see `make bazel`.

package(default_visibility = ["//visibility:public"])
"""
_TEST_SUPPORT = "test_support"
# Data that code finds by path, which no import shows.
_DATA = {
    "readers": ["tfcap/presets/*.toml"],
    "reports": ["tfcap/reports/templates/*"],
    "run_directory": ["tfcap/starter/*"],
    "text": ["tfcap/text/*.txt"],
    "vision": ["tfcap/vision/*.txt"],
    _TEST_SUPPORT: [
        "tests/fixtures/**",
        "tools/**/*.py",
        "experiments/**/*.toml",
        "docs/*.md",
        "Makefile",
    ],
    "test_guides": ["*.md", "docs/**", "experiments/**", "tfcap/**/*.py", "tfcap/**/*.md"],
}


def _target(path: Path) -> str:
    """Returns the name of the target that holds a source file."""
    top, name = path.parts[0], path.stem
    if top == "tests":
        return name if name.startswith("test_") else _TEST_SUPPORT
    if top == "tools":
        return f"tool_{name}" if len(path.parts) == 2 else path.parts[1]
    if len(path.parts) == 2:
        return {"__init__": "api", "__main__": "cli"}.get(name, name)
    return path.parts[1]


def _imports(root: Path, path: Path) -> Iterator[Path]:
    """Yields the project's files that `path` imports, at any depth of its code."""
    for node in ast.walk(ast.parse((root / path).read_bytes())):
        if isinstance(node, ast.Import):
            names = [[alias.name] for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names = [[f"{node.module}.{alias.name}", node.module] for alias in node.names]
        else:
            continue
        for choices in names:
            # A tool also finds the modules that lie beside it.
            stems = [
                f"{start}{name.replace('.', '/')}" for name in choices for start in ("", "tools/")
            ]
            found = (Path(stem + end) for stem in stems for end in (".py", "/__init__.py"))
            yield from [file for file in found if (root / file).is_file()][:1]


def _rule(kind: str, name: str, **attributes: str | Iterable[str]) -> str:
    lines = [f"{kind}(", f'    name = "{name}",']
    for key, value in attributes.items():
        if isinstance(value, str):
            text = json.dumps(value)
        else:
            items = [json.dumps(item) for item in value]
            if not items:
                continue
            spread = "".join(f"        {item},\n" for item in items)
            text = f"[{items[0]}]" if len(items) == 1 else f"[\n{spread}    ]"
        lines.append(f"    {key} = glob({text})," if key == "data" else f"    {key} = {text},")
    return "\n".join([*lines, ")\n"])


def build_file(root: Path) -> str:
    """Returns what BUILD should hold."""
    targets: dict[str, list[Path]] = {}
    for folder in ("tfcap", "tools", "tests"):
        for path in sorted(file.relative_to(root) for file in (root / folder).rglob("*.py")):
            targets.setdefault(_target(path), []).append(path)

    rules, binaries = [], []
    for name, paths in targets.items():
        needs = {_target(found) for path in paths for found in _imports(root, path)}
        sources = [path.as_posix() for path in paths]
        if name == "cli":  # It imports the commands by name.
            needs.add("bin")
        if name.startswith("test_") and name != _TEST_SUPPORT:
            # Without a main that calls pytest, a test target would pass with nothing run.
            deps = [f":{need}" for need in sorted(needs | {_TEST_SUPPORT})]
            main = "tests/bazel_main.py"
            options = {"srcs": [main, *sources], "main": main, "args": sources, "deps": deps}
            rules.append(_rule("py_test", name, size="medium", data=_DATA.get(name, []), **options))
            continue
        deps = [f":{need}" for need in sorted(needs - {name})]
        if name.startswith("tool_"):
            # Bazel keeps a script's own folder off the path.
            own = {"srcs": sources, "main": sources[0], "imports": ["tools"], "deps": deps}
            binaries.append(_rule("py_binary", name, **own))
            continue
        rules.append(_rule("py_library", name, srcs=sources, data=_DATA.get(name, []), deps=deps))
        for path in paths:
            if name in ("bin", "cli") and '"__main__":' in (root / path).read_text("utf-8"):
                main = path.as_posix()
                binary = "tfcap_cli" if name == "cli" else f"tfcap_{path.stem}"
                binaries.append(_rule("py_binary", binary, srcs=[main], main=main, deps=[":cli"]))
    return "\n".join([_HEADER, *rules, *binaries])


def main(_: list[str]) -> None:
    path = Path(_ROOT.value, "BUILD")
    wanted = build_file(path.parent)
    if not _CHECK.value:
        path.write_text(wanted, "utf-8")
    elif (present := path.read_text("utf-8")) != wanted:
        changes = difflib.unified_diff(present.splitlines(), wanted.splitlines(), lineterm="")
        raise TfcapError("BUILD is out of step. Run `make format`.\n" + "\n".join(changes))


if __name__ == "__main__":
    command.run(main)
