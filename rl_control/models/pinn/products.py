"""The tuned inner loop: many products of small matrices, which a matrix library would take one at a time."""

import numpy as np
from numba import njit

from rl_control.core.arrays import Array


@njit(cache=True, nogil=True, fastmath={"contract"})
def products(left: Array, right: Array, first: int) -> Array:
    """Of (group, row, column, batch), from the column `first` on, and (group, column, last, batch). Both are contiguous."""
    (groups, rows, _, count), (_, inner, columns, _) = left.shape, right.shape
    result = np.zeros((groups, rows, columns, count), left.dtype)
    for group in range(groups):
        for row in range(rows):
            for index in range(inner):
                factors = left[group, row, first + index]
                if factors.any():  # physics is sparse
                    for column in range(columns):
                        for lane in range(count):
                            result[group, row, column, lane] += factors[lane] * right[group, index, column, lane]
    return result
