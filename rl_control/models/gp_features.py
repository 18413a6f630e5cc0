"""What the GP's kernel looks at."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, product

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.channels import Channels
from rl_control.models import gp_kernel
from rl_control.models.gp_base import typical_scales

# Each kernel's typical length scale along velocities and inputs. Without products, it has to follow their effect.
_PLAIN_LENGTHS = {"mechanical": 50.0, "rbf": 5.0}


@dataclass(frozen=True)
class GpFeatures:
    """A query's terms: each entry over its scale (the sine, for an angle), the angles' cosines, the
    velocities' smoothed signs, and 1.

    The kernel is a squared exponential on the first two groups, times a linear kernel on products of terms:
    1, velocities, inputs, pairs of velocities, signs, and inputs with velocities. Any rigid mechanism's
    acceleration is such a sum, with coefficients that depend on its positions. That is the `mechanical` kernel;
    `rbf` keeps only the product 1, which leaves the squared exponential alone.
    """

    channels: Channels
    scales: Array
    kernel: str = "mechanical"

    def __post_init__(self) -> None:
        if self.kernel not in _PLAIN_LENGTHS:
            raise ValueError(f"the kernel {self.kernel!r} is not among {list(_PLAIN_LENGTHS)}")

    @classmethod
    def scaled_to(cls, channels: Channels, queries: Array, kernel: str) -> "GpFeatures":
        scales = typical_scales(channels, queries[:, : channels.size])
        scales[channels.angles] = 1
        return cls(channels, scales, kernel)

    @property
    def smooth_terms(self) -> int:
        """How many leading terms the squared exponential sees."""
        return len(self.scales) + len(self.channels.angles)

    @cached_property
    def angular(self) -> Array:
        return np.array([joint.angular for joint in self.channels.joints])

    @cached_property
    def sources(self) -> Array:
        """The entry of the query that each term depends on."""
        velocities = range(len(self.angular), self.channels.size)
        return np.array([*range(len(self.scales)), *self.channels.angles, *velocities, 0], np.uint64)

    @cached_property
    def _groups(self) -> list[tuple[float, list[tuple[int, int]]]]:
        one = len(self.sources) - 1
        if self.kernel == "rbf":
            return [(4.0, [(one, one)])]
        velocities = range(len(self.angular), self.channels.size)
        inputs = range(self.channels.size, len(self.scales))
        return [
            (1.0, [(term, one) for term in (one, *inputs)]),
            (0.1, list(combinations_with_replacement(velocities, 2))),
            (0.003, [(term, one) for term in velocities] + list(product(velocities, inputs))),
            (0.001, [(term, one) for term in range(self.smooth_terms, one)]),
        ]

    @cached_property
    def pairs(self) -> Array:
        """The two terms in each product."""
        return np.array([pair for _, group in self._groups for pair in group], np.uint64)

    @property
    def typical_variances(self) -> Array:
        """The prior's guess at each product's share: gravity and inputs lead, and friction trails."""
        return np.array([variance for variance, group in self._groups for _ in group])

    @property
    def typical_lengths(self) -> Array:
        """The prior's guess at each length scale: coefficients vary with angles, and little with sliders."""
        sources = self.sources[: self.smooth_terms]
        others = np.where(sources < len(self.angular), 50.0, _PLAIN_LENGTHS[self.kernel])
        return np.where(np.isin(sources, self.channels.angles), 1.5, others)

    def __call__(self, queries: Array) -> tuple[Array, Array]:
        """The smooth terms and the products, each (count, ...), of queries (count, query)."""
        terms, slopes = np.empty((2, len(queries), len(self.sources)), np.float32)
        gp_kernel.expand(np.array(queries.T, np.float32, order="C"), self.angular, self.scales, terms, slopes)
        wide = terms.astype(float)
        return wide[:, : self.smooth_terms], wide[:, self.pairs].prod(axis=2)
