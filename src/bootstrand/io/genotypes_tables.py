"""Markers that are 0/1 already: a wide table, or the gene presence of Roary and Rtab files."""

import re

import numpy as np
from numpy.typing import NDArray

from bootstrand.errors import InputError
from bootstrand.io.cells import are_categories
from bootstrand.io.genotypes import MISSING, Markers
from bootstrand.io.tables import Table

_ROARY_COLUMNS = re.compile(
    r"gene|non-unique gene name|annotation|no\. (isolates|sequences)|avg sequences per isolate"
    r"|(genome|order within|accessory( order with)?) fragment|qc|(min|max|avg) group size nuc",
    re.IGNORECASE,
)
_POSITION = re.compile(r"(?:p|pos|position)[ _.]?(\d{1,12})", re.IGNORECASE)
_MUTATION = re.compile(r"(?!D4T$)[A-Z](\d{1,12})(?:[A-Z*][A-Z*/]*|ins|del)")  # D4T is a drug.
_BATCH = 2000


def is_gene_presence(table: Table) -> bool:
    names = {name.lower() for name in table.columns}
    return table.id_column.lower() == "gene" or {"gene", "annotation"} <= names


def gene_presence(table: Table) -> tuple[list[str], Markers]:
    """The samples, which are the columns, and their genes."""
    genes = table.find("gene") if is_gene_presence(table) else table.id_column
    samples = [
        name for name in table.columns if name != genes and not _ROARY_COLUMNS.fullmatch(name)
    ]
    if not samples:
        raise InputError(f"{table.path} lists genes but no samples. Give the whole file.")
    if any(name.lower() == "annotation" for name in table.columns):
        calls = np.empty((len(samples), len(table)), np.int8)
        for row, name in zip(calls, samples, strict=True):  # Roary writes the gene's locus tag.
            row[:] = [cell not in ("", "0", "-", "NA") for cell in table.text(name)]
    else:
        batches = [_as_calls(table.matrix(names, np.float32)) for names in _batches(samples)]
        calls = np.concatenate([batch.T for batch in batches])
    names = table.text(genes)
    if "" in names:
        raise InputError(
            f"{table.place(names.index(''), genes)}: the gene has no name. Give it one."
        )
    return samples, Markers(names, calls)


def named_like_mutations(columns: list[str]) -> list[str]:
    """Such as P103, or else K103N."""
    return list(filter(_POSITION.fullmatch, columns)) or list(filter(_MUTATION.fullmatch, columns))


def binary_columns(table: Table, columns: list[str]) -> list[str]:
    binary = []
    for names in _batches(columns):
        try:
            values = table.matrix(names, np.float32)
        except InputError:
            names = [name for name in names if not are_categories(table.text(name))]
            values = table.matrix(names, np.float32) if names else np.empty((0, 0))
        binary += [names[i] for i in np.flatnonzero(~_odd(values).any(axis=0))]
    return binary


def wide_markers(table: Table, columns: list[str]) -> Markers:
    batches = []
    for names in _batches(columns):
        values = table.matrix(names, np.float32)
        for row, column in np.argwhere(_odd(values))[:1]:
            raise InputError(
                f"{table.place(row, names[column])}: {values[row, column]:g} is neither 0 nor 1. "
                "Write 1 for a mutation, 0 for none and NA where it is unknown."
            )
        batches.append(_as_calls(values))
    numbered = [_POSITION.fullmatch(name) or _MUTATION.fullmatch(name) for name in columns]
    positions = np.array([int(match[1]) for match in numbered if match]) if all(numbered) else None
    return Markers(columns, np.concatenate(batches, axis=1), positions)


def _batches(names: list[str]) -> list[list[str]]:
    """Floats take four times the room of calls, so only some columns are held as floats."""
    return [names[start : start + _BATCH] for start in range(0, len(names), _BATCH)]


def _odd(values: NDArray[np.floating]) -> NDArray[np.bool_]:
    return (values != 0) & (values != 1) & ~np.isnan(values)


def _as_calls(values: NDArray[np.floating]) -> NDArray[np.int8]:
    return np.where(np.isnan(values), np.int8(MISSING), (values > 0).view(np.int8))
