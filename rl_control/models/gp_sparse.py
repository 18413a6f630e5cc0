"""Summarising many samples at a few inducing points (Titsias, 2009; Snelson and Ghahramani, 2006).

The inducing values are u = f(Z) + e, where e has a small variance, the jitter. Given u, f is an ordinary GP with u as
its data and the jitter as its noise. All samples inform a Gaussian posterior over u.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from rl_control.core.arrays import Array

Kernel = Callable[[Array, Array], Array]
"""The prior covariances between two sets of queries: (joint, first, second)."""

_ROUNDING = 0.3  # about what float32 may add to a drawn function, as a share of the noise's deviation
_LEAST_JITTER = 1e-7  # of the prior variance, for the factorisations
_AT_ONCE = 1000  # samples


def least_explained_first(kernel: Kernel, candidates: Array, priors: Array, noise: Array, count: int) -> Array:
    """`count` row numbers, each of the candidate that those before it leave most uncertain, relative to the noise.

    This is a pivoted Cholesky factorisation. `priors` (joint, candidate) are the variances before any is chosen.
    """
    left, jitter, order = priors.copy(), _jitter(priors, noise, count), []
    factor, free = np.zeros((len(noise), count, len(candidates))), np.ones(len(candidates), bool)
    for row in range(count):
        best = int(np.where(free, (left / noise[:, None]).sum(axis=0), -np.inf).argmax())
        unexplained = kernel(candidates[[best]], candidates) - factor[:, None, :row, best] @ factor[:, :row]
        factor[:, row] = unexplained[:, 0] / np.sqrt(left[:, best] + jitter)[:, None]
        left, free[best] = np.maximum(left - factor[:, row] ** 2, 0), False
        order.append(best)
    return np.array(order)


def summarise(
    kernel: Kernel, queries: Array, changes: Array, priors: Array, noise: Array, inducing: Array
) -> dict[str, Array]:
    """The posterior over u at the rows `inducing`, as `GpModel` holds it. `changes` and `priors` are (joint, sample).

    With L L' = cov(u) and A = L^-1 cov(u, f), u has the covariance L B^-1 L' and the mean L B^-1 A D^-1 y, for
    B = I + A D^-1 A'. D is diagonal: the noise, plus the variance that u leaves in each sample (FITC).
    """
    points, identity = queries[inducing], np.eye(len(inducing))
    jitter = _jitter(priors[:, inducing], noise, len(inducing))
    lowers = np.linalg.cholesky(kernel(points, points) + jitter[:, None, None] * identity)
    precisions, evidence = np.tile(identity, (len(noise), 1, 1)), np.zeros((len(noise), len(inducing)))
    for first in range(0, len(queries), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        for joint, cross in enumerate(kernel(points, queries[part])):
            whitened = solve_triangular(lowers[joint], cross, lower=True)
            deviation = np.sqrt(noise[joint] + np.maximum(priors[joint, part] - np.square(whitened).sum(axis=0), 0))
            whitened /= deviation
            precisions[joint] += whitened @ whitened.T
            evidence[joint] += whitened @ (changes[joint, part] / deviation)

    means, roots = [], []
    for lower, precision, weighted in zip(lowers, precisions, evidence, strict=True):
        # Factorised from its far corner, B = U U' with U upper triangular, so the root L U'^-1 is lower triangular.
        upper = cholesky(precision[::-1, ::-1], lower=True)[::-1, ::-1]
        root = solve_triangular(upper, lower.T).T
        means.append(root @ solve_triangular(upper, weighted))
        roots.append(root[np.tril_indices(len(root))])
    return {"queries": points, "changes": np.array(means), "roots": np.array(roots, np.float32), "jitter": jitter}


def _jitter(priors: Array, noise: Array, count: int) -> Array:
    """The least that float32 bears. A draw sums `count` terms of about prior / sqrt(jitter), each with its rounding.

    It never exceeds the noise, at which draws are as well conditioned as those of a GP that is not sparse.
    """
    prior = priors.mean(axis=1)
    bearable = count * (np.finfo(np.float32).eps * prior / _ROUNDING) ** 2 / noise
    return np.minimum(np.maximum(bearable, _LEAST_JITTER * prior), noise)
