"""Lays out an alignment's patterns for the counting kernel.

A column is one feature of one pattern, over all rows. Equal columns are merged and those that
cannot count are dropped. A row's counts against all rows are then its relative's counts plus
one term, change × weight × column, for each column in which the two differ.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bootstrand.limits import require_memory
from bootstrand.phylo.distance_models import DistanceModel, Feature
from bootstrand.phylo.patterns import Patterns, distinct_rows, state_counts

TILE = 64
"""Rows that the kernel counts against at once: a cache line of each column."""


class Packed(NamedTuple):
    entry_pattern: NDArray[np.uint32]
    entry_column: NDArray[np.uint32]
    entry_scale: NDArray[np.float64]
    """A column's weight is the sum over its entries of scale × the pattern's weight.
    Entry c is the first of column c."""
    planes: NDArray[np.int8]
    """[tiles, columns, TILE]. The last tile ends at the last row: a partial one comes first."""
    term_bounds: NDArray[np.uint32]
    """[tiles + 1, columns]: where a column's terms start, then where those of each tile end."""
    term_target: NDArray[np.uint32]
    """Where in an array of [counters, rows, TILE] the term is added."""
    term_change: NDArray[np.int8]


class _Columns(NamedTuple):
    change: NDArray[np.int8]
    """[columns, rows]: the left value less that of the row's relative."""
    right: NDArray[np.int8]
    entry_pattern: NDArray[np.int64]
    entry_column: NDArray[np.int64]
    entry_scale: NDArray[np.float64]


def pack(patterns: Patterns, model: DistanceModel) -> Packed:
    rows = len(patterns.states)
    counts = state_counts(patterns.states, len(model.features[0].left))
    useful = [(feature, _useful_patterns(feature, counts)) for feature in model.features]
    require_memory(
        5 * max(rows, TILE) * sum(len(used) for _, used in useful),
        f"Packing {rows:,} sequences of {len(counts):,} site patterns",
        "Use fewer sites, or a machine with more memory.",
    )
    by_pattern = np.ascontiguousarray(patterns.states.T)
    ends = np.arange(rows, 0, -TILE)[::-1]
    parts, columns, terms = [], 0, 0
    for counter in range(model.counters):
        own = _columns(
            by_pattern, patterns.relative, [u for u in useful if u[0].counter == counter]
        )
        cells = np.flatnonzero(own.change)
        bounds = np.searchsorted(cells, np.add.outer([0, *ends], np.arange(len(own.right)) * rows))
        parts.append(
            Packed(
                own.entry_pattern.astype(np.uint32),
                (own.entry_column + columns).astype(np.uint32),
                own.entry_scale,
                _tiles(own.right, ends),
                (bounds + terms).astype(np.uint32),
                ((counter * rows + cells % rows) * TILE).astype(np.uint32),
                own.change.ravel()[cells],
            )
        )
        columns, terms = columns + len(own.right), terms + len(cells)
    entries = [np.concatenate([part[field] for part in parts]) for field in range(3)]
    first = np.unique(entries[1], return_index=True)[1]
    order = np.concatenate([first, np.delete(np.arange(len(entries[1])), first)])
    return Packed(
        *(entry[order] for entry in entries),
        np.concatenate([part.planes for part in parts], axis=1),
        np.concatenate([part.term_bounds for part in parts], axis=1),
        np.concatenate([part.term_target for part in parts]),
        np.concatenate([part.term_change for part in parts]),
    )


def _useful_patterns(feature: Feature, counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Those in which the feature is non-zero for some pair of different rows."""
    left, right = feature.left != 0, feature.right != 0
    return np.flatnonzero((counts @ left) * (counts @ right) > counts @ (left & right))


def _columns(
    by_pattern: NDArray[np.uint8],
    relative: NDArray[np.int32],
    features: list[tuple[Feature, NDArray[np.int64]]],
) -> _Columns:
    """The distinct columns of one counter."""
    left, left_sign = _unsigned([_look_up(f.left, by_pattern[used]) for f, used in features])
    right, right_sign, both = left, left_sign, left
    if any(f.left is not f.right for f, _ in features):
        right, right_sign = _unsigned([_look_up(f.right, by_pattern[used]) for f, used in features])
        both = np.hstack([left, right])
    first, which = distinct_rows(both)
    change = left[first]
    change[:, 1:] -= change.take(relative[1:], axis=1)
    # In this order the processor can foresee the length of the kernel's inner loop.
    order = np.argsort(np.count_nonzero(change, axis=1), kind="stable")
    scale = np.concatenate([np.full(len(used), float(f.scale)) for f, used in features])
    return _Columns(
        change[order],
        right[first[order]],
        np.concatenate([used for _, used in features]),
        np.argsort(order)[which],
        scale * left_sign * right_sign,
    )


def _look_up(table: NDArray[Any], states: NDArray[np.uint8]) -> NDArray[np.int8]:
    """`table[states]`, without numpy's eight-byte copy of the indices."""
    translated = states.tobytes().translate(table.astype(np.int8).tobytes().ljust(256))
    return np.frombuffer(translated, np.int8).reshape(states.shape)


def _unsigned(blocks: list[NDArray[np.int8]]) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
    """Makes a column and its negative equal, and returns the signs taken out."""
    values = np.vstack(blocks)
    sign = values[np.arange(len(values)), (values != 0).argmax(axis=1)]
    values *= sign[:, None]
    return values, sign


def _tiles(columns: NDArray[np.int8], ends: NDArray[np.int64]) -> NDArray[np.int8]:
    tiles = np.zeros((len(ends), len(columns), TILE), np.int8)
    for tile, end in zip(tiles, ends, strict=True):
        tile[:, : min(end, TILE)] = columns[:, max(end - TILE, 0) : end]
    return tiles
