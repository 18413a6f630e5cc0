"""One simulated mission under any controller, scored on the truth. The tests use this too."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.clock import SECOND, nanoseconds
from rl_control.core.intervals import Interval
from rl_control.experiment.logbook import Step, Verdict
from rl_control.experiment.mission import Mission
from rl_control.experiment.mission_loop import make_pilot, make_vehicle, steps


@dataclass
class Flight:
    """`states` are the true ones, at each step."""

    mission: Mission
    verdict: Verdict
    states: Array
    commands: Array
    steps: list[Step] = field(default_factory=list)

    @property
    def alarms(self) -> list[float]:
        return [index * self.mission.task.dt for index, step in enumerate(self.steps) if step.alarm]

    @property
    def errors(self) -> Array:
        """The distance from where it started, at each step."""
        return np.linalg.norm(self.states[:, :3] - self.states[0, :3], axis=1)

    def escapes(self) -> tuple[int, int]:
        """The steps with a valid tube, and those whose tube the truth left.

        The declared bounds do not hold across a fault. So a tube counts only if it ends before the fault, or begins
        once the fault has been detected.
        """
        mission, counted, escaped = self.mission, 0, 0
        fault, dt = mission.sim.fault.time, mission.task.dt
        if not fault or mission.truth.after(mission.sim.fault) == mission.truth:
            fault = np.inf
        detected = next((time for time in self.alarms if time >= fault), np.inf)
        late = round(mission.plant.delay / dt)
        assert abs(late * dt - mission.plant.delay) < 1e-9, "the truth is kept only at whole steps"
        for index, step in enumerate(self.steps):
            boxes, first = Interval.unpack(step.prediction[None]), index + late + 1
            if step.tube is not None:
                boxes, first = Interval(*np.split(step.tube[:, 1:], 2, axis=1)), index + late
            truth = self.states[first : first + len(boxes)]
            if step.valid and len(truth) and ((first + len(boxes) - 1) * dt <= fault or index * dt >= detected):
                counted, escaped = counted + 1, escaped + (not boxes[: len(truth)].contains(truth).all())
        return counted, escaped


def fly(mission: Mission, vehicle: Any = None, pilot: Any = None) -> Flight:
    """Under interval MPC."""
    vehicle, verdict, states, log = vehicle or make_vehicle(mission), Verdict(mission), [], []
    for step in steps(mission, pilot or make_pilot(mission), vehicle):
        states.append(vehicle.state.copy())
        log.append(step)
        verdict.update(vehicle.time, step.state, step.distance, step.arrived)
        if verdict.over:
            break
    return Flight(mission, verdict, np.array(states), np.array([step.command for step in log]), log)


def fly_baseline(mission: Mission, controller: Any) -> Flight:
    vehicle, estimator, verdict, states = make_vehicle(mission), mission.make_estimator(), Verdict(mission), []
    commands = []
    while not verdict.over:
        *_, reading = (
            estimator.update(topic, SECOND + vehicle.time, part) for topic, part in vehicle.measure().items()
        )
        states.append(vehicle.state.copy())
        verdict.update(vehicle.time, reading.state, float(np.linalg.norm(reading.state[:3] - states[0][:3])), True)
        commands.append(controller.answer(reading))
        vehicle.command(commands[-1], vehicle.time)
        vehicle.advance(vehicle.time + nanoseconds(mission.task.dt))
    return Flight(mission, verdict, np.array(states), np.array(commands))
