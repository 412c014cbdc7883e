"""The cells of a table, packed so that a hundred million of them take a few bytes each."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

_BATCH = 2**19
_LONGEST_NUMBER = 32


class Grid:
    def __init__(self, rows: list[bytes], width: int) -> None:
        """Each row holds `width` cells in UTF-8, and a NUL ends each cell."""
        sizes = np.fromiter(map(len, rows), np.int64, len(rows))
        self._data = b"".join(rows)
        self._bytes = np.frombuffer(self._data, np.uint8)
        self._row_starts = np.append(0, np.cumsum(sizes))
        self._offsets = np.zeros((len(rows), width + 1), np.min_scalar_type(sizes.max()))
        for batch in self.batches(width):
            start, stop = self._row_starts[[batch.start, batch.stop]]
            ends = np.flatnonzero(self._bytes[start:stop] == 0).reshape(-1, width)
            self._offsets[batch, 1:] = ends + (start + 1 - self._row_starts[batch, None])

    def __len__(self) -> int:
        return len(self._offsets)

    @property
    def size(self) -> int:
        return len(self._data) + self._offsets.nbytes

    def first_cells(self) -> list[str]:
        start = self._data[: 2**16].decode(errors="ignore")
        return [cell.strip() for cell in start.split("\0")[:-1]]

    def batches(self, columns: int) -> Iterator[slice]:
        """Runs of rows whose temporary arrays stay small."""
        step = max(1, _BATCH // max(1, columns))
        return (slice(row, min(row + step, len(self))) for row in range(0, len(self), step))

    def text(self, column: int, rows: slice = slice(None)) -> list[str]:
        bounds = self._row_starts[:-1][rows, None] + self._offsets[rows, column : column + 2]
        pieces = [self._data[start:stop] for start, stop in zip(*bounds.T.tolist(), strict=True)]
        return [cell.strip() for cell in b"".join(pieces).decode().split("\0")[:-1]]

    def is_empty(self, column: int) -> bool:
        return not any(any(self.text(column, rows)) for rows in self.batches(1000))

    def short_cells(self, rows: slice, columns: NDArray[np.int64]) -> NDArray[np.bytes_]:
        """Cells as strings of one width. Those too long to be a plain number become `…`."""
        offsets = self._offsets[rows]
        starts = offsets.take(columns, axis=1)
        lengths = offsets[:, 1:].take(columns, axis=1) - starts - 1
        starts = starts + self._row_starts[rows, None]
        too_long = lengths > _LONGEST_NUMBER
        width = 3 if too_long.any() else 1
        width = max(width, int(lengths.max(where=~too_long, initial=0)))
        characters = np.empty((*starts.shape, width), np.uint8)
        for place in range(width):
            characters[..., place] = self._bytes.take(starts + place, mode="clip") * (
                place < lengths
            )
        cells = characters.view(f"S{width}")[..., 0]
        cells[too_long] = "…".encode()
        return cells
