"""The prior variance of each term, from the marginal likelihood.

Its logarithm is a typical value, plus an effect for each group that the term is in, such as its product or its
frequency. The effects have normal priors. So what the data show of some terms carries over to their relatives, and a
term that nothing has been seen of stays in doubt.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack, solve_triangular
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack

from rl_control.core.arrays import Array
from rl_control.models.harmonic.basis import Basis

_LEVELS = np.log([1.0, 1.0, 0.1, 0.003, 0.001, 1e-4, 1e-5])  # for each kind of product, with targets scaled to 1
_DECAY = 1.3  # of the log variance, with each harmonic
_NEGLIGIBLE = np.log(3e-6)
_NOISES, _NOISE_SPREAD, _NOISE_RANGE = np.log([1e-3, 1e-4]), 3.0, (-1.5, 2.3)
_WIDEST = 3.5  # effects, in standard deviations


class Examples(NamedTuple):
    """features (count, term), and targets (joint, count). A target's noise variance is a + b * `violence`."""

    features: Array
    targets: Array
    violence: Array


class Prior:
    """Its parameters are the effects, each in its own standard deviations, and then each joint's log a and log b."""

    def __init__(self, basis: Basis) -> None:
        self._joints, waves = len(basis.channels.joints), 2 * len(basis.frequencies)
        product, wave = np.divmod(np.arange(len(basis.kinds) * waves), waves)
        orders = np.abs(basis.frequencies[wave // 2])
        typical = _LEVELS[basis.kinds[product]] - _DECAY * np.maximum(orders.sum(axis=1) - 1, 0)
        self.terms = np.flatnonzero((typical > _NEGLIGIBLE) & (wave != 1))  # wave 1 is sin(0)
        joint, term = np.divmod(np.arange(self._joints * len(self.terms)), len(self.terms))
        self._typical, product, wave, orders = (part[self.terms[term]] for part in (typical, product, wave, orders))
        kind, (frequency, phase) = basis.kinds[product], np.divmod(wave, 2)
        # The standard deviation of an effect, and what the terms that share it have in common.
        groups: list[tuple[Any, ...]] = [
            (2.0, product),
            (2.0, joint, product),
            (2.0, kind, phase),
            *((1.5, kind, order) for order in orders.T),
            *((1.5, joint, kind, order % 2) for order in orders.T),
            (1.5, kind, frequency),
            (1.0, joint, kind, frequency),
            (1.0, joint, term),
        ]
        self._design = hstack([spread * _membership(keys) for spread, *keys in groups], format="csr")
        self.start = np.zeros(self._design.shape[1] + 2 * self._joints)

    def variances(self, parameters: Array) -> Array:
        """(joint, term)."""
        logarithms = self._typical + self._design @ parameters[: self._design.shape[1]]
        return np.exp(logarithms.clip(max=6.0)).reshape(self._joints, -1)

    def noises(self, parameters: Array) -> Array:
        """a and b, (joint, 2)."""
        return np.exp(_NOISES + _NOISE_SPREAD * parameters[self._design.shape[1] :].reshape(-1, 2))

    def surprise(self, parameters: Array, examples: Examples) -> tuple[float, Array]:
        """The negative log posterior, and its gradient."""
        total, by_variance, by_noise = parameters @ parameters / 2, [], []
        shapes = np.array([np.ones_like(examples.violence), examples.violence])
        for variances, noises, targets in zip(
            self.variances(parameters), self.noises(parameters), examples.targets, strict=True
        ):
            noise = noises @ shapes
            scaled = examples.features * np.sqrt(variances) / np.sqrt(noise)[:, None]
            value, by_term, by_example = _evidence(scaled, targets / np.sqrt(noise))
            total += value + np.log(noise).sum() / 2
            by_variance.append(by_term)
            by_noise.append(_NOISE_SPREAD * noises * (shapes @ (by_example / noise)))
        return total, parameters + np.concatenate([np.concatenate(by_variance) @ self._design, *by_noise])

    def most_probable(self, start: Array, examples: Examples, iterations: int) -> tuple[Array, float]:
        bounds = [(-_WIDEST, _WIDEST)] * self._design.shape[1] + [_NOISE_RANGE] * (2 * self._joints)
        options = {"maxiter": iterations, "ftol": 1e-4}
        result = minimize(self.surprise, start, (examples,), "L-BFGS-B", jac=True, bounds=bounds, options=options)
        return result.x, float(result.fun)


def _membership(keys: list[Array]) -> csr_array:
    groups = np.unique(np.ravel_multi_index(keys, [key.max() + 1 for key in keys]), return_inverse=True)[1]
    return csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))


def _evidence(features: Array, targets: Array) -> tuple[float, Array, Array]:
    """For weights and noise of unit variance: -log p(targets), and its slope by each one's log variance.

    It factorises the smaller of the two matrices that would serve.
    """
    tall = features if len(features) > features.shape[1] else features.T
    factor = np.linalg.cholesky(tall.T @ tall + np.eye(tall.shape[1]))
    inverse = lapack.dtrtri(factor, lower=True)[0]
    long, short = np.square(tall @ inverse.T).sum(axis=1), 1 - np.square(inverse).sum(axis=0)
    if tall is features:
        weights, known, leverage = cho_solve((factor, True), targets @ features), short, long
    else:
        weights, known, leverage = cho_solve((factor, True), targets) @ features, long, short
    residuals = targets - features @ weights
    value = (residuals @ residuals + weights @ weights) / 2 + np.log(factor.diagonal()).sum()
    return float(value), (known - weights**2) / 2, (1 - leverage - residuals**2) / 2


def posterior(features: Array, targets: Array, variances: Array, noise: Array) -> tuple[Array, Array]:
    """The weights' mean, and a root of their covariance."""
    scaled = features * np.sqrt(variances) / np.sqrt(noise)[:, None]
    factor = np.linalg.cholesky(scaled.T @ scaled + np.eye(len(variances)))
    root = np.sqrt(variances)[:, None] * solve_triangular(factor, np.eye(len(variances)), lower=True).T
    return root @ (root.T @ (targets / noise @ features)), root
