"""Writes one self-contained HTML page from the files in `templates/`."""

import base64
import fnmatch
import hashlib
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import jinja2

from tfcap.errors import TfcapError
from tfcap.storage import edits, files
from tfcap.version import __version__

_TEMPLATES = resources.files("tfcap.reports") / "templates"
_DOCTYPE = b"<!doctype html>\n"


def check_page(output: Path, inputs: Iterable[files.PathLike], overwrite: bool) -> None:
    """Refuses another extension, an input, and a file with edits."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise TfcapError(f"The report is a web page, so {output} must end in .html.")
    files.refuse_input(output, map(Path, inputs))
    edits.check(output, overwrite)


def write_page(name: str, output: Path, overwrite: bool, /, **values: object) -> None:
    """Renders `NAME.html`, with `NAME.css` and `NAME.js` inside it where they exist."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"counted": counted, "percent": percent, "share": "{:.2%}".format}
    style, script = _source("page.css") + _source(f"{name}.css"), _script(name)
    policy = (
        f"default-src 'none'; img-src data:; style-src {_csp_source(style)}; "
        f"script-src {_csp_source(script)}; base-uri 'none'; form-action 'none'"
    )
    page = environment.get_template(f"{name}.html").render(
        style=style, script=script, policy=policy, version=__version__, **values
    )
    with edits.replacing(output, overwrite) as scratch:
        # Surrogates stand for the undecodable bytes of a file name.
        scratch.write_bytes(_DOCTYPE + page.encode(errors="backslashreplace"))


def counted(number: int, noun: str = "") -> str:
    """Returns `1,200 photos` or `1 photo`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}" if noun else f"{number:,}"


def percent(share: float) -> str:
    """Never rounds some to none, or most to all."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def _source(name: str) -> str:
    file = _TEMPLATES / name
    return file.read_text("utf-8") if file.is_file() else ""


def _script(name: str) -> str:
    """Joins a page's script from `page.js`, any `NAME_*.js`, and `NAME.js`."""
    names = sorted(one.name for one in _TEMPLATES.iterdir())
    parts = ["page.js", *fnmatch.filter(names, f"{name}_*.js"), f"{name}.js"]
    return "".join(map(_source, parts)) if parts[-1] in names else ""


def _csp_source(inline: str) -> str:
    """Returns the Content-Security-Policy source that admits this text and no other."""
    digest = base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()
    return f"'sha256-{digest}'" if inline else "'none'"
