"""Linear algebra for designs that may lose rank."""

import numpy as np
from numpy.typing import NDArray

from bootstrand.jit import kernel

Floats = NDArray[np.float64]

LEAST_PIVOT = 1e-10
"""A column is aliased when earlier ones leave less than this share of its sum of squares."""


def orthogonalize(design: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """An orthonormal basis `design @ back`, `back`, and which columns earlier ones explain."""
    rows, columns = design.shape
    basis, back = np.zeros((columns, rows)), np.eye(columns)
    aliased = np.zeros(columns, bool)
    for column in range(columns):
        rest = design[:, column]
        for _ in range(2):  # The second pass of Gram–Schmidt removes the rounding of the first.
            overlap = basis[:column] @ rest
            rest = rest - overlap @ basis[:column]
            back[:, column] -= back[:, :column] @ overlap
        length = np.linalg.norm(rest)
        aliased[column] = length <= 1e-9 * np.linalg.norm(design[:, column])
        if not aliased[column]:
            basis[column] = rest / length
            back[:, column] /= length
    return basis[~aliased].T, np.ascontiguousarray(back[:, ~aliased]), aliased


@kernel
def sweep(matrix: Floats, nulls: Floats) -> int:
    """Replace a symmetric matrix by a generalized inverse, and return the rank it lacks.

    That many rows of `nulls` receive a basis of the null space (Goodnight's sweep operator).
    """
    size, lacking = len(matrix), 0
    largest = 0.0
    for k in range(size):
        largest = max(largest, abs(matrix[k, k]))
    for k in range(size):
        pivot = matrix[k, k]
        if not pivot > LEAST_PIVOT * largest:
            for j in range(size):
                nulls[lacking, j] = matrix[j, k] if j < k else 0.0
                matrix[j, k] = matrix[k, j] = 0.0
            nulls[lacking, k] = -1.0
            lacking += 1
            continue
        matrix[k, k] = 1.0
        for j in range(size):
            matrix[k, j] /= pivot
        for i in range(size):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]
    return lacking


@kernel(fastmath={"reassoc", "contract"})
def dot(left: Floats, right: Floats, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += left[i] * right[i]
    return total
