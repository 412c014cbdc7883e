"""Reads which columns belong to which gene, from a RAxML partition file or NEXUS charsets."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bootstrand.errors import InputError
from bootstrand.io import nexus
from bootstrand.io.text import SMALLER, excerpt, read_text, split_lines
from bootstrand.limits import require_memory

_RANGE = re.compile(r"([0-9]{1,15})(?:-([0-9]{1,15}|\.)(?:[\\/]([0-9]{1,15}))?)?")
_EXAMPLE = "'DNA, gene1 = 1-300' or, in NEXUS, 'charset gene1 = 1-300;'"


def read_partitions(path: Path, sites: int) -> dict[str, NDArray[np.int64]]:
    """The columns of each partition, counted from 0. No column is in two partitions."""
    text = read_text(path)
    chosen: list[str] = []
    if nexus.is_nexus(text) or re.search(r"(?im)^[ \t]*charset\s", text):
        definitions, chosen = _charsets(text, path)
    else:
        definitions = _raxml(text, path)
    if not definitions:
        raise InputError(f"{path} defines no partition. Write lines such as {_EXAMPLE}.")
    partitions: dict[str, NDArray[np.int64]] = {}
    held = 0
    for name, ranges in definitions:
        if name in partitions:
            raise InputError(f"{path}: two partitions are named {excerpt(name)}. Rename one.")
        partitions[name] = _columns(ranges, sites, partitions, f"{path}, partition {excerpt(name)}")
        if (held := held + len(partitions[name])) > 10 * sites:
            require_memory(40 * held, f"Reading {path}", SMALLER)
    if chosen and _overlap(partitions, sites):
        partitions = {name: partitions[name] for name in partitions if name.lower() in chosen}
    if overlap := _overlap(partitions, sites):
        raise InputError(f"{path}: {overlap}. Keep one set of partitions that do not overlap.")
    return partitions


def _raxml(text: str, path: Path) -> list[tuple[str, str]]:
    definitions = []
    for number, line in enumerate(split_lines(text, path), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        head, _, ranges = line.rpartition("=")
        # The model, which comes first, may hold commas within braces.
        name = re.sub(r"\{[^{}]*\}", "", head).split(",", 1)[-1].strip()
        if not name:
            raise InputError(
                f"{path}, line {number:,}: {excerpt(line)} is no partition. Write {_EXAMPLE}."
            )
        definitions.append((name, ranges.partition("#")[0].rstrip("; \t")))
    return definitions


def _charsets(text: str, path: Path) -> tuple[list[tuple[str, str]], list[str]]:
    """The charsets, and those that the file's last partition scheme is made of."""
    definitions, scheme = [], []
    for statement in nexus.statements([text], path):
        command, rest = nexus.command(statement)
        name, _, value = rest.rpartition("=")
        if command == "charset":
            definitions.append((nexus.unquote(name.strip().lstrip("* ")), value))
        elif command in ("charpartition", "partition"):
            scheme = [word.lower() for word in nexus.words(value.replace(":", " "))]
    return definitions, [name.lower() for name, _ in definitions if name.lower() in scheme]


def _columns(
    ranges: str, sites: int, earlier: dict[str, NDArray[np.int64]], where: str
) -> NDArray[np.int64]:
    included = np.zeros(sites, bool)
    tight = re.sub(r" ?([-\\/]) ?", r"\1", " ".join(ranges.replace("–", "-").split()))
    for word in nexus.words(tight.replace(",", " ")):
        if match := _RANGE.fullmatch(word):
            first, step = int(match[1]), int(match[3] or 1)
            last = sites if match[2] == "." else int(match[2] or first)
            if not (1 <= first <= last <= sites and step):
                raise InputError(
                    f"{where}: {word} is no range within the alignment's columns, 1-{sites}. "
                    "Check that the two files belong together."
                )
            included[first - 1 : last : step] = True
        elif word in earlier:
            included[earlier[word]] = True
        else:
            raise InputError(f"{where}: {excerpt(word)} is no range such as 1-300 or 1-300\\3.")
    if not included.any():
        raise InputError(f"{where} has no columns. Write {_EXAMPLE}.")
    return np.flatnonzero(included)


def _overlap(partitions: dict[str, NDArray[np.int64]], sites: int) -> str | None:
    owner = np.full(sites, -1)
    for number, (name, columns) in enumerate(partitions.items()):
        if len(taken := columns[owner[columns] >= 0]):
            other = list(partitions)[owner[taken[0]]]
            return f"column {taken[0] + 1:,} is in both {excerpt(other)} and {excerpt(name)}"
        owner[columns] = number
    return None


def columns_of(ranges: str, sites: int, where: str) -> NDArray[np.int64]:
    """The columns, counted from 0, of ranges written as in a partition file."""
    return _columns(ranges, sites, {}, where)
