"""Removes an alignment's redundancy once, so that no replicate pays for it.

Equal columns become one pattern and equal sequences one row. The rows are ordered as a minimum
spanning tree takes them up, so that each is described by few changes from an earlier one, and
those with many changes come last, where the matrix's upper triangle is shortest.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bootstrand.jit import kernel
from bootstrand.simd import count_flags, flags, load

_SPAN = 32
_COMPARISONS = 4e10
"""The spanning tree only needs to be good, so a large alignment is judged on some patterns."""


class Patterns(NamedTuple):
    states: NDArray[np.uint8]
    """[rows, patterns]; 0 is unknown."""
    pattern_of_site: NDArray[np.uint32]
    row_of_taxon: NDArray[np.int32]
    relative: NDArray[np.int32]
    """The earlier row that each row is described from; -1 for the first."""


def distinct_rows(matrix: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Where each distinct row first occurs, and which of those each row is."""
    rows = np.ascontiguousarray(matrix)
    number: dict[bytes, int] = {}
    as_bytes = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    which = np.array([number.setdefault(row, len(number)) for row in as_bytes], np.int32)
    return np.unique(which, return_index=True)[1], which


def find_patterns(states: NDArray[np.uint8], check: Callable[[int], None]) -> Patterns:
    """`check` is told the number of rows before any work that is quadratic in it."""
    taxa, row_of_taxon = distinct_rows(states)
    if len(taxa) < 3:  # Joining needs three rows.
        taxa, row_of_taxon = np.arange(len(states)), np.arange(len(states), dtype=np.int32)
    check(len(taxa))
    sites, pattern_of_site = distinct_rows(states[taxa].T)
    states = states[taxa].take(sites, axis=1)

    sampled = min(len(sites), max(512, int(_COMPARISONS / len(taxa) ** 2)))
    sample = np.zeros((len(taxa), -(-sampled // _SPAN) * _SPAN), np.uint8)
    sample[:, :sampled] = states.take(np.arange(sampled) * len(sites) // sampled, axis=1)
    neighbour, order = np.zeros(len(taxa), np.int64), np.arange(len(taxa))
    _spanning_tree(sample, neighbour, order, np.full(len(taxa), -1))
    place = np.argsort(order).astype(np.int32)
    relative = place[neighbour[order]]
    relative[0] = -1
    return Patterns(states[order], pattern_of_site.astype(np.uint32), place[row_of_taxon], relative)


@kernel(_nrt=False)
def _spanning_tree(
    states: NDArray[np.uint8],
    neighbour: NDArray[np.int64],
    added: NDArray[np.int64],
    matches: NDArray[np.int64],
) -> None:
    """Prim's algorithm on Hamming distances. Leaves `added` in the order of addition."""
    rows, width = states.shape
    for done in range(1, rows):
        last, closest = added[done - 1], done
        for index in range(done, rows):
            row, equal = added[index], 0
            for at in range(0, width, _SPAN):
                same = load(states, row * width + at, _SPAN) == load(
                    states, last * width + at, _SPAN
                )
                equal += count_flags(flags(same))
            if equal > matches[row]:
                matches[row], neighbour[row] = equal, last
            if matches[row] > matches[added[closest]]:
                closest = index
        added[done], added[closest] = added[closest], added[done]


def state_counts(states: NDArray[np.uint8], kinds: int) -> NDArray[np.int64]:
    """[patterns, kinds]: how many rows have each state."""
    return np.stack(
        [(states == state).sum(axis=0, dtype=np.int32) for state in range(kinds)], 1
    ).astype(int)
