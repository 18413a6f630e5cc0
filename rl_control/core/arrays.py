"""Array conventions.

Batches put the component first, so that `state[0]` is the first position of one state or of many.
Records of time, such as episodes, put the step first.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def wrap(angle: Array) -> Array:
    """The same angle within [-pi, pi]."""
    return angle - 2 * np.pi * np.rint(angle / (2 * np.pi))


def column(vector: Array, like: Array) -> Array:
    """`vector`, shaped to broadcast along the first axis of `like`."""
    return vector.reshape(-1, *[1] * (like.ndim - 1))


def rms(values: Array, axis: int = 0) -> Array:
    return np.asarray(np.sqrt(np.mean(np.square(values), axis=axis)))
