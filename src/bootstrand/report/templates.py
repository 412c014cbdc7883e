"""The pages' templates, which escape whatever they are given."""

import functools
import html
import re
from pathlib import Path
from typing import Any

import jinja2

ASSETS = Path(__file__).parent / "assets"


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def _with_code(text: str) -> str:
    """Escaped text, with its `settings` as code. A backtick inside a word is a name's own."""
    return re.sub(r"(?<!\w)`([^`]+)`(?!\w)", r"<code>\1</code>", html.escape(text))


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["asset"] = lambda name: (ASSETS / name).read_text("utf-8")
    environment.filters["with_code"] = _with_code
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
