"""Structures for a plant with joints, from knowing only its kinematics to knowing everything but friction."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from itertools import accumulate
from types import ModuleType
from typing import Any

from rl_control.core.errors import InputError
from rl_control.models.pinn.structure import Constant, Constraints, Network, Structure, Terms, TermsAt
from rl_control.plants.base import Plant, accelerations

_SLIPS = {False: 0.05, True: 0.3}  # m/s and rad/s, over which friction may change its sign


class Mechanism(Structure):
    """Positions change at the velocities. If those are measured a little late, that lag is a constant too."""

    plant: Plant

    @abstractmethod
    def acceleration(
        self, position: Any, velocity: Any, inputs: Any, terms: Terms, xp: ModuleType
    ) -> Sequence[Any]: ...

    def constants(self) -> dict[str, Constant]:
        lag = self.settings.velocity_lag
        return {"velocity_lag": Constant(lag, 2.0, "s")} if lag else {}

    def field(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        joints, lag = len(state) // 2, terms.get("velocity_lag", 0)
        velocity = state[joints:]
        then = [state[index] - lag * speed for index, speed in enumerate(velocity)]
        changes = self.acceleration(then, velocity, inputs, terms, xp)
        return *(speed + lag * change for speed, change in zip(velocity, changes, strict=True)), *changes

    def constraints(self, state: Any, inputs: Any, terms_at: TermsAt, xp: ModuleType) -> Constraints:
        if not self.settings.symmetric:
            return {}
        points = (state, inputs), ([-value for value in state], [-value for value in inputs])
        here, mirrored = (self.field(x, u, terms_at(x, u), xp)[len(state) // 2 :] for x, u in points)
        return {"symmetry": (0.0, [one + other for one, other in zip(here, mirrored, strict=True)], 0.0)}

    def posture(self, state: Any, xp: ModuleType) -> list[Any]:
        """The positions as a network should see them: each angle, from its link and from the base, as waves."""
        angular = self.plant.space.angles
        angles = [state[index] for index in angular]
        waves = [wave(angle) for angle in (*angles, *list(accumulate(angles))[1:]) for wave in (xp.sin, xp.cos)]
        return [state[index] for index in range(len(state) // 2) if index not in angular] + waves

    def everything(self, state: Any, inputs: Any, xp: ModuleType) -> list[Any]:
        return [*self.posture(state, xp), *state[len(state) // 2 :], *inputs]


class Kinematics(Mechanism):
    def networks(self, state: Any, inputs: Any, xp: ModuleType) -> dict[str, Network]:
        return {"acceleration": Network(self.everything(state, inputs, xp), len(state) // 2, width=2)}

    def acceleration(self, position: Any, velocity: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        return terms["acceleration"]


class Forced(Mechanism):
    """Each joint has an unknown friction, which never pushes it along; and a residual force may depend on anything."""

    def networks(self, state: Any, inputs: Any, xp: ModuleType) -> dict[str, Network]:
        joints, networks = self.plant.channels.joints, {}
        efforts = list(zip(self.plant.channels.inputs, inputs, strict=True))
        for joint, speed in zip(joints, state[len(joints) :], strict=True):
            direction = xp.tanh(speed / _SLIPS[joint.angular])
            # Drag, and a gearbox's loss, which grows with its load.
            loads = [
                xp.sqrt(value**2 + (0.02 * effort.limit) ** 2)
                for effort, value in efforts
                if effort.joint == joint.name
            ]
            shapes = [speed, speed * xp.sqrt(speed**2 + 1e-4), direction, *(direction * load for load in loads)]
            networks[f"{joint.name}.friction"] = Network(shapes, size=0.05, width=0.25)
        if self.settings.residual:
            networks["residual"] = Network(self.everything(state, inputs, xp), len(joints), self.settings.residual)
        return networks

    def forces(self, position: Any, velocity: Any, inputs: Any, terms: Terms, xp: ModuleType) -> list[Any]:
        """What the networks add to each joint."""
        names = self.plant.channels.joint_names
        rests = terms.get("residual", [0] * len(names))
        return [rest - terms[f"{name}.friction"][0] for name, rest in zip(names, rests, strict=True)]

    def constraints(self, state: Any, inputs: Any, terms_at: TermsAt, xp: ModuleType) -> Constraints:
        terms, names = terms_at(state, inputs), self.plant.channels.joint_names
        velocity = state[len(names) :]
        known = self.known_friction(velocity, terms, xp)
        losses = [
            speed * (terms[f"{name}.friction"][0] + part)
            for name, speed, part in zip(names, velocity, known, strict=True)
        ]
        return super().constraints(state, inputs, terms_at, xp) | {"dissipation": (0.0, losses, math.inf)}

    def known_friction(self, velocity: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        return [0] * len(velocity)

    def gains(self, doubt: float) -> dict[str, Constant]:
        return {f"{effort.joint}.gain": Constant(1.0, doubt) for effort in self.plant.channels.inputs if doubt > 1}

    def efforts(self, inputs: Any, terms: Terms) -> list[Any]:
        """What the commands really apply."""
        pairs = zip(self.plant.channels.inputs, inputs, strict=True)
        return [terms.get(f"{effort.joint}.gain", 1) * value for effort, value in pairs]


class MassMatrix(Forced):
    """M(q) q'' + C(q, q') = gain * input + load(q) - friction(q'), where C follows from the plant's M."""

    def constants(self) -> dict[str, Constant]:
        return super().constants() | self.gains(self.settings.doubt)

    def networks(self, state: Any, inputs: Any, xp: ModuleType) -> dict[str, Network]:
        return super().networks(state, inputs, xp) | {
            "load": Network(self.posture(state, xp), len(state) // 2, width=0.5)
        }

    def forces(self, position: Any, velocity: Any, inputs: Any, terms: Terms, xp: ModuleType) -> list[Any]:
        channels, forces = self.plant.channels, super().forces(position, velocity, inputs, terms, xp)
        for effort, value in zip(channels.inputs, self.efforts(inputs, terms), strict=True):
            forces[channels.joint_names.index(effort.joint)] += value
        return [force + load for force, load in zip(forces, terms["load"], strict=True)]

    def acceleration(self, position: Any, velocity: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        """With p = M q' the momentum, C = (dp/dq) q' - d(q' . p / 2)/dq. CasADi differentiates, so `xp` must be it."""
        if (matrix := self.plant.mass_matrix(position, xp)) is None:
            raise InputError(f"model.knowledge: {type(self.plant).__name__} defines no `mass_matrix`")
        q, speeds = xp.SX.sym("q", len(position)), xp.vertcat(*velocity)
        momentum = xp.SX(xp.blockcat([list(row) for row in self.plant.mass_matrix(xp.vertsplit(q), xp) or ()])) @ speeds
        whirl = xp.jtimes(momentum, q, speeds) - xp.gradient(xp.dot(speeds, momentum) / 2, q)
        whirl = xp.vertsplit(xp.substitute(whirl, q, xp.vertcat(*position)))
        forces = self.forces(position, velocity, inputs, terms, xp)
        return accelerations(matrix, [force - part for force, part in zip(forces, whirl, strict=True)])


class Physics(Forced):
    """The plant's own equations, with unknown constants. Without a mass matrix, the networks give accelerations."""

    def constants(self) -> dict[str, Constant]:
        return self.plant_constants() | self.gains(self.settings.gain_doubt) | super().constants()

    def known_friction(self, velocity: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        return self.plant_with(terms).friction(velocity, xp)

    def acceleration(self, position: Any, velocity: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        plant, forces = self.plant_with(terms), self.forces(position, velocity, inputs, terms, xp)
        matrix = plant.mass_matrix(position, xp)
        extra = forces if matrix is None else accelerations(matrix, forces)
        known = plant.acceleration(position, velocity, self.efforts(inputs, terms), xp)
        return [part + more for part, more in zip(known, extra, strict=True)]
