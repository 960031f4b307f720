"""Rendering the templates in static/, with the scripts and the style inlined."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from .payload import Payload

if TYPE_CHECKING:
    import jinja2

_LIBRARIES = ("cytoscape", "d3-dispatch", "d3-quadtree", "d3-timer", "d3-force")
_LICENSES = ("d3",)  # Cytoscape.js's bundle contains its own
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)


def render_html(payload: Payload, notes: list[str]) -> str:
    """Return the page. Its Content-Security-Policy allows only its own scripts and style."""
    licenses = [f"/*\n{_read_asset(f'vendor/{name}.LICENSE')}*/" for name in _LICENSES]
    libraries = [_read_asset(f"vendor/{name}.min.js") for name in _LIBRARIES]
    return get_template("page.html").render(
        style=_read_asset("page.css"),
        libraries="\n".join(licenses + libraries),
        script=_inline_imports("main.js", set()),
        data=payload.to_json(),
        notes=notes,
    )


def is_page_file(path: Path) -> bool:
    """Return whether `path` has the head, the data element and the end of any version's page."""
    content = path.read_text("utf-8")
    return (
        content.startswith("<!doctype html>\n")
        and "'\">\n<title>Triples</title>\n" in content
        and '</main>\n<script id="data" type="application/json">' in content
        and content.rstrip().endswith("</script>\n</body>\n</html>")
    )


@cache
def get_template(name: str) -> "jinja2.Template":
    """Return the autoescaping template static/`name`."""
    from jinja2 import Environment

    environment = Environment(autoescape=True)
    environment.filters["csp_hash"] = _compute_csp_hash
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_read_asset(name))


def _read_asset(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text("utf-8")


def _inline_imports(name: str, inlined_names: set[str]) -> str:
    """Replace each import with its module, once. All modules then share one top-level scope."""
    if name in inlined_names:
        return ""
    inlined_names.add(name)
    source = _read_asset(f"scripts/{name}")
    return _IMPORT.sub(lambda match: _inline_imports(match[1], inlined_names), source)


def _compute_csp_hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
