"""Gymnasium's Hopper, with its mass matrix known, and its actuation and contact forces learned under constraints.

The plant and the structure here are what a user would write.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import product
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np

from benchmarks.model_peers import Data, errors_of, ours, scored_windows
from benchmarks.repeats import FREE, PEERS, Figures, mean_violations, measured, print_ratio
from rl_control.core.arrays import Array, rms
from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.episode import Episode
from rl_control.models.pinn.fitter import PinnFitter
from rl_control.models.pinn.mechanisms import MassMatrix
from rl_control.models.pinn.settings import PinnSettings
from rl_control.models.pinn.structure import Constant, Constraints, Network, Terms, TermsAt
from rl_control.plants.base import Plant

DT, HORIZON, FRICTION = 0.008, 12, 2.0
MOTORS, ENDS = ("thigh", "leg", "foot"), ("heel", "toe")


@cache
def geometry() -> tuple[Any, Array, Array, Array, float]:
    """MuJoCo's model at its reference pose: each link's joint and centre (forward, up), and the ends of the foot."""
    env = gymnasium.make("Hopper-v5", reset_noise_scale=0).unwrapped
    env.reset()
    model, data, foot = env.model, env.data, env.model.geom("foot_geom")
    along = data.geom_xmat[foot.id].reshape(3, 3)[::2, 2] * foot.size[1]
    ends = sorted((data.geom_xpos[foot.id, ::2] + side * along).tolist() for side in (-1, 1))
    return model, data.xanchor[2:, ::2].copy(), data.xipos[1:, ::2].copy(), np.array(ends), float(foot.size[0])


def located(position: Any, link: int, point: Array, xp: ModuleType) -> tuple[Any, list[Any]]:
    """Where a point of a link is, and its derivatives by each joint: each as (forward, up)."""
    model, joints = geometry()[:2]
    signs, angle, pivots = model.jnt_axis[2:, 1].tolist(), 0, [(position[0], position[1])]
    for index, target in enumerate([*joints[1 : link + 1], point]):
        angle, (x, z) = angle + signs[index] * position[2 + index], (target - joints[index]).tolist()
        cos, sin = xp.cos(angle), xp.sin(angle)
        pivots.append((pivots[-1][0] + cos * x + sin * z, pivots[-1][1] - sin * x + cos * z))
    (x, z), turns = pivots.pop(), [(0, 0)] * 4
    turns[: link + 1] = [
        (sign * (z - pivot[1]), sign * (pivot[0] - x)) for sign, pivot in zip(signs, pivots, strict=False)
    ]
    return (x, z), [(1, 0), (0, 1), *turns]


class Hopper(Plant):
    @property
    def channels(self) -> Channels:
        joints = Joint("x", False), Joint("z", False), *(Joint(name, True) for name in ("torso", *MOTORS))
        return Channels(joints, tuple(Input(name, 1.0) for name in MOTORS))

    def mass_matrix(self, position: Any, xp: ModuleType) -> list[list[Any]]:
        model, _, centres = geometry()[:3]
        matrix = np.diag(model.dof_armature).tolist()
        for link, centre in enumerate(centres):
            moves, spins = located(position, link, centre, xp)[1], [0, 0, *model.jnt_axis[2 : 3 + link, 1], 0, 0, 0]
            for i, j in np.ndindex(6, 6):
                matrix[i][j] += model.body_mass[1 + link] * (moves[i][0] * moves[j][0] + moves[i][1] * moves[j][1])
                matrix[i][j] += model.body_inertia[1 + link, 1] * spins[i] * spins[j]
        return matrix

    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> list[Any]:
        raise NotImplementedError("MuJoCo is the simulator")

    def skeleton(self, position: Any, xp: ModuleType) -> list[Any]:
        return [located(position, link, centre, xp)[0] for link, centre in enumerate(geometry()[2])]


def closeness(gap: Any, width: float, xp: ModuleType) -> Any:
    return (1 - xp.tanh(gap / width)) / 2


def pushing(force: Any, rounding: float, xp: ModuleType) -> Any:
    return (force + xp.sqrt(force**2 + rounding**2)) / 2


class Contacts(MassMatrix):
    """Gravity follows from the mass matrix. Each end of the foot has a force while it is near the ground.

    The ground and the joints' stops are damped springs, which networks correct. Both ends and all joints share their
    constants, so one that is seldom touched in the data still behaves.
    """

    def constants(self) -> dict[str, Constant]:
        ground = {"ground.stiffness": 2e4, "ground.damping": 200, "ground.grip": 200}
        joints = {"motor.gain": 100, "motor.damping": 1, "stop.stiffness": 3e3, "stop.damping": 100}
        return {name: Constant(guess, 3.0) for name, guess in (ground | joints).items()}

    def _ends(self, position: Any, velocity: Any, xp: ModuleType) -> Iterator[tuple[str, Any, list[Any], list[Any]]]:
        for name, point in zip(ENDS, geometry()[3], strict=True):
            (_, height), moves = located(position, 3, point, xp)
            rolling = [
                0,
                0,
                *(geometry()[4] * geometry()[0].jnt_axis[2:, 1]),
            ]  # it touches at the bottom of its rounding
            moves = [(forward - roll, up) for (forward, up), roll in zip(moves, rolling, strict=True)]
            speeds = [sum(move[axis] * speed for move, speed in zip(moves, velocity, strict=True)) for axis in (0, 1)]
            yield name, height - geometry()[4], speeds, moves

    def networks(self, state: Any, inputs: Any, xp: ModuleType) -> dict[str, Network]:
        networks, (position, velocity) = {}, (state[:6], state[6:])
        for name, height, (slip, rise), _ in self._ends(position, velocity, xp):
            near = [xp.tanh(height / 0.02), xp.tanh(slip / 0.3), slip, rise]
            networks[name] = Network([*near, *position[2:], *velocity[2:], *inputs], 2, size=0.1)
        for index, name in enumerate(MOTORS):
            angle, speed, (low, high) = position[3 + index], velocity[3 + index], geometry()[0].jnt_range[3 + index]
            stops = [(closeness(gap, 0.003, xp), gap) for gap in (angle - low, high - angle)[name != "foot" :]]
            felt = [shut * value for shut, gap in stops for value in (1, gap, speed, inputs[index])]
            networks[name] = Network([inputs[index], speed, *felt], size=0.1, width=0.25)
        return networks

    def _contacts(self, position: Any, velocity: Any, terms: Terms, xp: ModuleType) -> Iterator[tuple[Any, Any, Any]]:
        """For each end: the force along the ground, the normal one, and how the joints move it."""
        for name, height, (slip, rise), moves in self._ends(position, velocity, xp):
            normal = pushing(terms["ground.stiffness"] * (0.002 - height) - terms["ground.damping"] * rise, 10, xp)
            along = -FRICTION * normal * xp.tanh(terms["ground.grip"] * slip / (FRICTION * normal + 1))
            touching = closeness(height - 0.002, 0.002, xp)
            yield touching * (along + terms[name][0]), touching * (normal + terms[name][1]), moves

    def forces(self, position: Any, velocity: Any, inputs: Any, terms: Terms, xp: ModuleType) -> list[Any]:
        forces = [-9.81 * row[1] for row in self.plant.mass_matrix(position, xp)]
        for joint, (name, command) in enumerate(zip(MOTORS, inputs, strict=True), 3):
            angle, speed, (low, high) = position[joint], velocity[joint], geometry()[0].jnt_range[joint]
            forces[joint] += terms["motor.gain"] * command - terms["motor.damping"] * speed + terms[name][0]
            for gap, side in ((angle - low, 1), (high - angle, -1)):
                spring = -terms["stop.stiffness"] * gap - terms["stop.damping"] * side * speed
                forces[joint] += side * closeness(gap, 0.003, xp) * pushing(spring, 2, xp)
        for along, normal, moves in self._contacts(position, velocity, terms, xp):
            forces = [force + move[0] * along + move[1] * normal for force, move in zip(forces, moves, strict=True)]
        return forces

    def constraints(self, state: Any, inputs: Any, terms_at: TermsAt, xp: ModuleType) -> Constraints:
        pairs = [contact[:2] for contact in self._contacts(state[:6], state[6:], terms_at(state, inputs), xp)]
        cone = [FRICTION * normal + side * along for along, normal in pairs for side in (-1, 1)]
        return {"normal force": (0, [normal for _, normal in pairs], math.inf), "friction cone": (0, cone, math.inf)}


@cache
def trajectories(count: int, seed: int) -> list[Episode]:
    """Up to 0.8 s, or until Gymnasium ends it, under noisy position control about a random crouch."""
    env, rng, episodes = gymnasium.make("Hopper-v5").unwrapped, np.random.default_rng(seed), []
    for _ in range(count):
        env.reset(seed=int(rng.integers(2**31)))
        states, inputs, noise, over = [env.state_vector()], [], np.zeros(3), False
        crouch = rng.uniform(0, 0.3) * np.array([-0.5, -1, 0.5])
        while not over and len(inputs) < 100:
            noise = 0.8 * noise + 0.25 * rng.standard_normal(3)
            inputs.append(np.clip(2 * (crouch - states[-1][3:6]) - 0.1 * states[-1][9:] + noise, -1, 1))
            over = env.step(inputs[-1])[2]
            states.append(env.state_vector())
        episodes.append(Episode(np.array(states), np.array(inputs), np.array(states), recorded=True))
    return episodes


def measure(name: str, amount: int, seed: int) -> Figures:
    episodes, plant, violations = trajectories(100, seed)[:amount], Hopper(), {}
    if name in PEERS:
        predict = PEERS[name](Data(episodes, plant.space, DT, HORIZON))
    else:
        fitter = PinnFitter.of(plant, DT)
        settings = {"horizon": HORIZON * DT, "max_delay": 0, "max_step": DT / 2, "windows": 800, "collocation": 2000}
        model = fitter.fit(
            episodes, PinnSettings(knowledge="benchmarks.hopper:Contacts", constrained=FREE not in name, **settings)
        )
        predict, violations = ours(model), mean_violations(model)
    errors = errors_of(predict, scored_windows(trajectories(100, seed + 500), HORIZON, 4))
    return {"positions": float(rms(errors[:6])), "velocities": float(rms(errors[6:])), **violations}


def main() -> None:
    pairs = [(("neural ODE", 10 * amount), ("contacts", amount)) for amount in (3, 10)]
    others = [("contacts" + FREE, 3), ("neural ODE", 10), ("PySINDy", 100)]
    found = measured(measure, [case for pair in pairs for case in pair], others, seeds=(3000, 3001, 3002))
    for pair, figure in product(pairs, ("positions", "velocities")):
        print_ratio(found, figure, *pair)


if __name__ == "__main__":
    main()
