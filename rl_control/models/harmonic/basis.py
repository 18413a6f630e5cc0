"""An acceleration is a weighted sum of terms: each a product of rates and inputs, times a wave in the angles."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.channels import Channels
from rl_control.models.harmonic import kernel

_HIGHEST, _MOST_FREQUENCIES = 7, 64
KINDS = "load", "drive", "whirl", "damping", "dry friction", "place", "curvature"


@dataclass(frozen=True)
class Basis:
    """A *point* is a state and then the inputs, and `scales` has an entry for each.

    The *factors* are a point's entries over their scales, the velocities' smoothed signs, and 1. The *waves* are
    cos(n . angles) and sin(n . angles) for each of the `frequencies` n. A *term* is a product of three factors and
    a wave, and is numbered product * waves + wave.
    """

    channels: Channels
    scales: Array

    @cached_property
    def _lattice(self) -> dict[tuple[int, ...], tuple[int, int, int]]:
        """The lowest frequencies, without their negatives; each is an earlier one, plus or minus one angle."""
        lattice = {(0,) * len(self.channels.angles): (0, 0, 0)}
        for order in range(_HIGHEST):
            ring = {}
            for parent, old in enumerate(lattice):
                for angle in range(len(old) if sum(map(abs, old)) == order else 0):
                    for sign in (1, -1):
                        new = (*old[:angle], old[angle] + sign, *old[angle + 1 :])
                        if new not in lattice and new > (0,) * len(new):
                            ring[new] = parent, angle, sign
            if order and len(lattice) + len(ring) > _MOST_FREQUENCIES:
                break
            lattice |= ring
        return lattice

    @cached_property
    def frequencies(self) -> Array:
        return np.array(list(self._lattice), int)

    @cached_property
    def _groups(self) -> list[list[tuple[int, int, int]]]:
        """For each of `KINDS`. The first three make up any rigid mechanism."""
        joints, width = len(self.channels.joints), len(self.scales)
        sliders = [index for index in range(joints) if index not in self.channels.angles]
        velocities, inputs, one = range(joints, 2 * joints), range(2 * joints, width), width + joints
        signs = range(width, one)
        return [
            [(one, one, one)],
            [(effort, one, one) for effort in inputs],
            [(*pair, one) for pair in combinations_with_replacement(velocities, 2)],
            [(speed, one, one) for speed in velocities],
            [(sign, one, one) for sign in signs],
            [(place, one, one) for place in sliders],
            [(place, place, one) for place in sliders] + [(entry,) * 3 for entry in (*sliders, *velocities, *inputs)],
        ]

    @cached_property
    def kinds(self) -> Array:
        """Of each product."""
        return np.repeat(np.arange(len(KINDS)), [len(group) for group in self._groups])

    @cached_property
    def tables(self) -> tuple[Array, ...]:
        """As the kernels take them."""
        products = np.array([product for group in self._groups for product in group], np.uint64)
        steps, angles = np.array(list(self._lattice.values())), self.channels.angles.astype(np.uint64)
        return (1 / self.scales).astype(np.float32), angles, steps, self.frequencies.astype(np.float32), products

    def __call__(self, points: Array) -> tuple[Array, Array]:
        """The products and the waves, each (..., count), of points (point, count)."""
        products, waves = kernel.expanded(
            np.array(points, np.float32, order="C"), len(self.channels.joints), self.tables
        )
        return products, waves
