"""Functions of a Gaussian, chained. Each one's outputs join the Gaussian, with their exact means and covariances."""

from typing import Any, NamedTuple

import numpy as np

from rl_control.control.rbf import SQUASH
from rl_control.core.arrays import Array
from rl_control.learners.pilco.moments import passes


class Bumps(NamedTuple):
    """A sum of Gaussian bumps for each output. The arrays are those of `bumps.moments`."""

    centres: Array
    weights: Array
    p: Array
    priors: Array
    reductions: Array

    @classmethod
    def certain(cls, centres: Array, weights: Array, p: Array) -> "Bumps":
        return cls(_packed(centres), _packed(weights), _packed(p), np.zeros(len(p)), np.zeros((0, 0, 0)))

    @classmethod
    def of_gp(cls, centres: Array, lengths: Array, variances: Array, weights: Array, reductions: Array) -> "Bumps":
        """A GP with a squared exponential kernel, from its w and R: see `GpModel.posterior`."""
        weights, reductions = weights * variances[:, None], reductions * variances[:, None, None] ** 2
        return cls(*map(_packed, (centres, weights, lengths**-2.0, variances, reductions)))


class Network:
    """A signal is a matrix whose rows are linear maps of the variables: 1, the `inputs`, and each function's outputs.

    `capacity` is the most variables that there may be. The methods that return signals build the network.
    """

    def __init__(self, inputs: int, capacity: int) -> None:
        self._unit, self._layers, self._depth = np.eye(capacity), passes.no_layers(), 0
        self.one, self.inputs, self._used = self._unit[:1], self._unit[1 : inputs + 1], inputs + 1
        self._trained, self._parameters = -1, 0

    def _append(self, function: Bumps, signal: Array, outputs: int) -> Array:
        first, self._used = self._used, self._used + outputs
        if self._used > len(self._unit):
            raise ValueError(f"the network has room for only {len(self._unit)} variables")
        if outputs:
            passes.add_layer(self._layers, (_packed(signal), first, *function))
            self._depth += 1
        return self._unit[first : self._used]

    def bumps(self, function: Bumps, signal: Array, trained: bool = False) -> Array:
        """The function's arrays may be changed in place later. One function can be `trained`."""
        if trained:
            self._trained, self._parameters = self._depth, sum(array.size for array in function[:3])
        return self._append(function, signal, len(function.p))

    def sin(self, signal: Array) -> Array:
        return self._append(Bumps.certain(*np.zeros((3, 0, 0))), signal, len(signal))

    def sin_cos(self, angles: Array) -> Array:
        """The sines, and then the cosines."""
        return self.sin(np.vstack([angles, angles + np.pi / 2 * self.one]))

    def squash(self, signal: Array, limits: Array) -> Array:
        """limits * (9 sin x + sin 3x) / 8."""
        frequencies, amplitudes = np.array(SQUASH).T
        return np.asarray(np.kron(amplitudes, np.diag(limits)) @ self.sin(np.kron(frequencies[:, None], signal)))

    def saturating_cost(self, offset: Array, widths: Array) -> Array:
        """1 - exp(-|offset|^2 / 2 w^2), for each of the widths w."""
        p = np.outer(widths**-2.0, np.ones(len(offset)))
        bump = Bumps.certain(np.zeros((len(offset), 1)), np.ones((len(p), 1)), p)
        return np.asarray(self.one - self.bumps(bump, offset))

    def forward(self, m: Array, s: Array, signal: Array, steps: int = 1, carried: int = 0) -> tuple[Array, Array, Any]:
        """Each step's mean and covariance of `signal`, for inputs first from N(m, s); and a tape for `backward`.

        The signal's first `carried` entries become the next step's first inputs.
        """
        signal = _packed(signal)
        means, covariances, records = passes.forward(self._layers, signal, _packed(m), _packed(s), steps, carried)
        return means, covariances, (signal, records, carried)

    def backward(self, tape: Any, by_means: Array, by_covariances: Array) -> tuple[Array, Array, Array]:
        """A scalar's gradients in m, in s, and in the trained function's centres, weights and log p, flattened; from
        those in the entries of the signal that are not carried."""
        (signal, records, carried), gradient = tape, np.zeros(self._parameters)
        by_mean, by_covariance = passes.backward(
            self._layers, signal, records, _packed(by_means), _packed(by_covariances), carried, self._trained, gradient
        )
        given = slice(1, len(self.inputs) + 1)
        return by_mean[given], by_covariance[given, given], gradient


def _packed(array: Array) -> Array:
    return np.array(array, float, order="C")
