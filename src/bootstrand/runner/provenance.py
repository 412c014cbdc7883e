"""What results depend on besides their settings: the code and its libraries."""

import functools
import hashlib
import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import bootstrand


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@functools.cache
def versions(libraries: tuple[str, ...]) -> dict[str, str]:
    own = {"bootstrand": bootstrand.__version__, "python": platform.python_version()}
    return own | {name: version(name) for name in libraries}


@functools.cache
def code_digest() -> str:
    """Changes with any file of the package, which Snakemake by itself would not notice."""
    files = Path(bootstrand.__file__).parent.rglob("*.*")
    source = hashlib.sha256()
    for path in sorted(p for p in files if p.suffix in (".py", ".toml", ".html", ".js", ".css")):
        source.update(path.read_bytes())
    return source.hexdigest()
