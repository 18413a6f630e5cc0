"""Array conventions.

Batches put the component first, so that `state[0]` is the first position of one state or of many.
Records of time, such as episodes, put the step first.
"""

from collections.abc import Sequence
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


def pack(lo: Any, hi: Any) -> Array:
    """The ends of intervals, in the one array that kernels take. `interval_kernels` says how."""
    packed = np.empty(np.broadcast(lo, hi).shape, complex)
    packed.real, packed.imag = lo, hi
    return packed


def as_state(values: Any, names: Sequence[str]) -> Array:
    """A caller's values as one finite state."""
    state = np.array(values, dtype=float)
    if state.shape != (len(names),) or not np.isfinite(state).all():
        raise ValueError(f"a state is {len(names)} finite numbers ({', '.join(names)}); got {state}")
    return state


def as_inputs(values: Any, width: int) -> Array:
    """A caller's values as one row of finite inputs for each step."""
    inputs = np.asarray(values, dtype=float)
    if inputs.ndim == 1 and (width == 1 or not inputs.size):
        inputs = inputs.reshape(-1, width)
    if inputs.shape[1:] != (width,) or not np.isfinite(inputs).all():
        raise ValueError(f"inputs must be finite, with the shape (steps, {width}); got {inputs.shape}")
    return inputs
