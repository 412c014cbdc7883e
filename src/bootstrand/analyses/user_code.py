"""Settings that name something in a user's Python file, as `file.py:name`."""

import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, PlainSerializer, SerializationInfo

from bootstrand.analyses.settings import Source
from bootstrand.errors import InputError, nearest


def code_sources(setting: str | None) -> Iterator[Source]:
    """The file, if the setting names one. Results depend on it as on any other input."""
    file, _, name = (setting or "").rpartition(":")
    if file.endswith(".py") and name:
        yield Source(path=Path(file))


def load_code(setting: str) -> Any:
    """Runs the file and returns what it defines under the name."""
    [source], name = code_sources(setting), setting.rpartition(":")[2]
    try:
        defined = runpy.run_path(str(source.path))
    except Exception as error:
        raise InputError(f"{source.path} fails when it is run: {error!r}.") from error
    if name not in defined:
        public = [other for other in defined if not other.startswith("_")]
        raise InputError(f"{source.path} defines no '{name}'. {nearest(name, public)}")
    return defined[name]


def _file_exists(setting: str) -> str:
    if setting.endswith(".py"):
        raise ValueError(f"Say what to take from the file, as {setting}:name")
    file = setting.rpartition(":")[0]
    if file.endswith(".py") and not Path(file).expanduser().is_file():
        raise ValueError(f"There is no file '{file}'. Paths are relative to the working directory")
    return setting


def _as_written(setting: str, info: SerializationInfo) -> str:
    for source in code_sources(setting) if info.context and info.context.get("absolute") else ():
        return f"{source.path.absolute()}:{setting.rpartition(':')[2]}"
    return setting


NameOrCode = Annotated[str, AfterValidator(_file_exists), PlainSerializer(_as_written)]
"""A built-in name, or `file.py:name`."""
