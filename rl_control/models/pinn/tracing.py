"""A structure's known parts and their derivatives, traced into tapes. Networks appear in them only as inputs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import casadi
import numpy as np

from rl_control.core import tape
from rl_control.core.arrays import Array, rms
from rl_control.core.errors import InputError
from rl_control.models.pinn.field import Tapes
from rl_control.models.pinn.structure import Network, Structure, Terms
from rl_control.models.symbolic import recorded, stacked

MOST_WEIGHTS = 6000


class Block(NamedTuple):
    """Where one network lies among all their features, hidden units and outputs."""

    features: slice
    hidden: slice
    outputs: slice


class Relations(NamedTuple):
    """The constraints, with one row for each expression. They look at the networks in `calls` places.

    `features` takes (x, u), and gives every call's features. `values` takes (x, u, every call's outputs, constants),
    and gives for each row its value and then its derivatives by those outputs and constants.
    """

    names: list[str]
    least: Array
    greatest: Array
    calls: int
    features: Array
    values: Array


class Trace:
    """Features, outputs and constants are all of size 1 in the tapes, once `scale_to` has seen some data.

    A constant's parameter is its distance from the guess, in doubts. Each network's last feature is 1.
    """

    def __init__(self, structure: Structure) -> None:
        space, self._structure, self.constants = structure.plant.space, structure, structure.constants()
        self._x, self._u, self._c = (
            casadi.SX.sym("z", len(part)) for part in (space.states, space.inputs, self.constants)
        )
        self._point = casadi.vertsplit(self._x), casadi.vertsplit(self._u)
        self.settings, self.sizes = structure.settings, [one.size for one in self._networks(*self._point).values()]
        self.blocks: dict[str, Block] = {}
        self.features = self.hidden = self.outputs = weights = 0
        for name, network in self._networks(*self._point).items():
            sizes = len(network.inputs) + 1, math.ceil(network.width * structure.settings.width), network.outputs
            starts = self.features, self.hidden, self.outputs
            block = self.blocks[name] = Block(*(slice(a, a + b) for a, b in zip(starts, sizes, strict=True)))
            self.features, self.hidden, self.outputs = (part.stop for part in block)
            weights += sizes[0] * sizes[1] + sizes[2] * (sizes[0] + sizes[1])
        if not 0 < weights + len(self.constants) <= MOST_WEIGHTS:
            raise InputError(f"model: it needs 1 to {MOST_WEIGHTS} unknown numbers, not {weights}; see model.width")
        self.centres, self.spreads, self.scales = np.zeros(self.features), np.ones(self.features), np.ones(self.outputs)

    def _networks(self, state: Sequence[Any], inputs: Sequence[Any]) -> dict[str, Network]:
        return self._structure.networks(list(state), list(inputs), casadi)

    def _features(self, state: Sequence[Any], inputs: Sequence[Any]) -> Any:
        raw = stacked([value for network in self._networks(state, inputs).values() for value in (*network.inputs, 1)])
        return (raw - self.centres) / self.spreads if self.features else raw

    def values(self, parameters: Any, xp: Any = np) -> dict[str, Any]:
        """The constants, in their own units."""
        return {name: one.value(parameters[index], xp) for index, (name, one) in enumerate(self.constants.items())}

    def _terms(self, outputs: Any) -> Terms:
        scaled = [outputs[index] * scale for index, scale in enumerate(self.scales.tolist())]
        return self.values(self._c, casadi) | {name: scaled[block.outputs] for name, block in self.blocks.items()}

    def tapes(self, around: Array | None = None) -> Tapes:
        """With `around`, the field is linear in the constants about those parameters, and takes their change."""
        outputs, point, c = casadi.SX.sym("t", self.outputs), casadi.vertcat(self._x, self._u), self._c
        field = stacked(self._structure.field(*self._point, self._terms(outputs), casadi))
        if field.numel() != self._x.numel():
            raise InputError(f"model.knowledge: `field` must give {self._x.numel()} values, one for each state")
        everything = varied = casadi.vertcat(point, outputs, c)
        if around is not None and len(around):
            change, varied = casadi.SX.sym("d", len(around)), casadi.vertcat(point, outputs)
            field = casadi.substitute(field + casadi.jtimes(field, c, change), c, casadi.SX(around))
            everything = casadi.vertcat(varied, change)
        features = self._features(*self._point)
        parts = features, casadi.jacobian(features, point), field, casadi.jacobian(field, varied)
        return Tapes._make(recorded("model", everything, parts))

    def relations(self) -> Relations:
        features, outputs = [], []

        def terms_at(state: Sequence[Any], inputs: Sequence[Any]) -> Terms:
            features.append(self._features(state, inputs))
            outputs.append(casadi.SX.sym("t", self.outputs))
            return self._terms(outputs[-1])

        constraints = self._structure.constraints(*self._point, terms_at, casadi)
        rows = [(name, low, value, high) for name, (low, values, high) in constraints.items() for value in values]
        point, unknowns = casadi.vertcat(self._x, self._u), stacked([*outputs, self._c])
        values = stacked([row[2] for row in rows])
        table = casadi.horzcat(values, casadi.jacobian(values, unknowns))
        least, greatest = (np.array([row[end] for row in rows], float) for end in (1, 3))
        tapes = tape.record(point, features), tape.record(casadi.vertcat(point, unknowns), [table])
        return Relations([row[0] for row in rows], least, greatest, len(outputs), *tapes)

    def scale_to(self, points: Array, rates: Array) -> None:
        """`points` are (state + input, count), and `rates` is the typical size of each state's derivative."""
        tapes, (width, count) = self.tapes(), points.shape
        everything = np.vstack([points, np.zeros((self.outputs + len(self.constants), count))])[None]
        features = tape.evaluate_many(tapes.features, everything)[0]
        constant = np.isin(np.arange(self.features), [block.features.stop - 1 for block in self.blocks.values()])
        self.centres = np.where(constant, 0, features.mean(axis=1))
        self.spreads = np.where(constant, 1, np.maximum(features.std(axis=1), 0.01 * np.abs(self.centres) + 1e-4))
        slopes = tape.evaluate_many(tapes.slopes, everything).reshape(len(rates), -1, count)
        effects = (rms(slopes[:, width : width + self.outputs], axis=2) / rates[:, None]).max(axis=0)
        sizes = [network.size for network in self._networks(*self._point).values() for _ in range(network.outputs)]
        self.scales = np.array(sizes) / np.where(effects > 0, effects, 1)
