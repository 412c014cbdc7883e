"""Moves finished results into their folder. summary.json lists the files that are ours."""

import contextlib
import fcntl
import itertools
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from bootstrand.errors import InputError
from bootstrand.runner.files import atomic, exchange, locked, sha256

SUMMARY = "summary.json"
_JOURNAL = ".bootstrand-publishing.json"


def read_record(folder: Path) -> dict[str, Any] | None:
    """The folder's summary.json, if bootstrand wrote it."""
    try:
        record = json.loads((folder / SUMMARY).read_bytes())
    except (OSError, ValueError):
        return None
    ours = isinstance(record, dict) and {"format", "fingerprint", "files"} <= record.keys()
    return record if ours else None


def is_intact(folder: Path, record: dict[str, Any]) -> bool:
    return all(
        (folder / name).is_file() and sha256(folder / name) == checksum
        for name, checksum in record["files"].items()
    )


def checksums(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): sha256(path) for path in files}


def is_movable(folder: Path) -> bool:
    """Whether the folder as a whole can be replaced by one made beside it."""
    return not (
        Path.cwd().is_relative_to(folder)
        or folder.is_mount()
        or (folder.parent.exists() and not os.access(folder.parent, os.W_OK))
    )


def refuse_to_overwrite(folder: Path, names: list[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Results need a folder.")
    ours = _owned(folder)
    for name in names:
        if name not in ours and ((folder / name).exists() or (folder / name).is_symlink()):
            raise InputError(
                f"{folder / name} exists and bootstrand did not write it. "
                "Move it, or choose another folder."
            )


def refuse_to_replace_inputs(folder: Path, inputs: Iterable[Path]) -> None:
    ours = {(folder / name).resolve() for name in _owned(folder)}
    for path in inputs:
        if path.resolve() in ours:
            raise InputError(
                f"{path} is an input, and new results in {folder} would replace it. "
                "Choose another folder."
            )


@contextlib.contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Yields an empty folder to fill. If that succeeds, its files replace the earlier results."""
    folder = folder.resolve()
    home = folder.parent if is_movable(folder) else folder
    stage = home / f".{folder.name}.bootstrand-stage"
    with locked(stage, fcntl.LOCK_EX | fcntl.LOCK_NB, folder):
        filled = stage / "results"
        try:
            for leftover in stage.iterdir():
                shutil.rmtree(leftover)
            filled.mkdir()
            yield filled
            _replace(folder, filled)
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def _replace(folder: Path, filled: Path) -> None:
    if not folder.exists():
        filled.rename(folder)
        return
    new = checksums(filled)
    refuse_to_overwrite(folder, list(new))
    ours = _owned(folder)
    for name, known in ours.items():
        if known and (folder / name).is_file() and sha256(folder / name) not in known:
            _keep_edited(folder / name)
    known_paths = {folder / name for name in ours} | {(folder / name).parent for name in ours}
    if is_movable(folder) and all(path in known_paths for path in folder.rglob("*")):
        shutil.copymode(folder, filled)
        exchange(filled, folder)
    else:
        _replace_in_place(folder, filled, ours, new)


def _replace_in_place(
    folder: Path, filled: Path, ours: dict[str, list[str]], new: dict[str, str]
) -> None:
    """For a folder that also holds the user's files. Old and new results never stand together,
    and summary.json is present only beside a whole set."""
    journal: dict[str, Any]
    journal = {name: [*ours.get(name, []), new.get(name)] for name in ours | new} | {SUMMARY: []}
    with atomic(folder / _JOURNAL) as file:
        file.write(json.dumps(journal).encode())
    for name in sorted(ours, key=lambda name: name != SUMMARY):
        (folder / name).unlink(missing_ok=True)
    for name in sorted(new, key=lambda name: name == SUMMARY):
        (folder / name).parent.mkdir(exist_ok=True)
        (filled / name).rename(folder / name)
    (folder / _JOURNAL).unlink()


def _owned(folder: Path) -> dict[str, list[str]]:
    """The files that bootstrand wrote here, each with the checksums that it may have."""
    owned: dict[str, list[str]] = {}
    if (folder / _JOURNAL).exists():
        owned = json.loads((folder / _JOURNAL).read_bytes())
    elif record := read_record(folder):
        owned = {name: [checksum] for name, checksum in record["files"].items()} | {SUMMARY: []}
    # A summary.json from elsewhere must not make us delete anything outside the folder.
    return {n: sums for n, sums in owned.items() if not n.startswith("/") and ".." not in n}


def _keep_edited(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1))
    shutil.copy2(path, next(name for name in names if not name.exists()))
