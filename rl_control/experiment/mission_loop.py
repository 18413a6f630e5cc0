"""A simulated mission in one process: the same estimator, pilot and guard that the nodes wrap."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from rl_control.core.clock import SECOND, nanoseconds
from rl_control.core.seeds import stream
from rl_control.experiment.evaluation import Score
from rl_control.experiment.lockstep import guarded
from rl_control.experiment.logbook import Logbook, Step, Verdict
from rl_control.experiment.mission import Mission
from rl_control.experiment.run_folder import RunFolder
from rl_control.sim.vehicle import Vehicle

if TYPE_CHECKING:
    from rl_control.experiment.pilot import Pilot

EPOCH = SECOND  # the first stamp; ROS takes a stamp of zero to mean none


def make_vehicle(mission: Mission) -> Vehicle:
    start, rng = mission.make_task().start(), stream(mission.experiment.seed, "sensors")
    return Vehicle(mission.truth, mission.sim, mission.sensor, start, rng)


def make_pilot(mission: Mission) -> "Pilot":
    from rl_control.experiment.pilot import Pilot  # CVXPY is slow to import, and the simulator's node needs none of it

    return Pilot(mission)


def steps(mission: Mission, pilot: "Pilot", vehicle: Vehicle) -> Iterator[Step]:
    """Without end. As each is yielded, the vehicle is still in the state that the step measured."""
    estimator, guard = mission.make_estimator(), mission.make_guard(math.inf)
    while True:
        stamp = EPOCH + vehicle.time
        *_, reading = (estimator.update(topic, stamp, values) for topic, values in vehicle.measure().items())
        assert reading
        command = guarded(guard, reading.state, pilot.answer(reading))
        yield pilot.describe()
        pilot.sent(stamp, command)
        vehicle.command(command, vehicle.time)
        vehicle.advance(vehicle.time + nanoseconds(mission.task.dt))


def carry_out(folder: RunFolder, mission: Mission, say: Callable[[str], object]) -> None:
    pilot, vehicle = make_pilot(mission), make_vehicle(mission)
    book, truth = Logbook(folder, mission, say), folder.track("truth")
    pilot.warm_up(say)
    try:
        for step in steps(mission, pilot, vehicle):
            book.add(step)
            truth.add({"stamp": step.stamp, "state": vehicle.state})
            if book.verdict.over:
                return book.conclude()
    finally:
        book.save()
        truth.save()
        pilot.save(folder)


def evaluate(mission: Mission, starts: int) -> Score:
    """Missions on fresh seeds, judged on the simulator's truth. The cost is the mean distance from the goal."""
    successes, distances = 0, []
    for index in range(starts):
        fresh = mission.changed(
            {"experiment.seed": int(stream(mission.experiment.seed, "evaluation", index).integers(2**62))}
        )
        pilot, vehicle, verdict = make_pilot(fresh), make_vehicle(fresh), Verdict(fresh)
        for step in steps(fresh, pilot, vehicle):
            distances.append(pilot.task.distance(vehicle.state))
            verdict.update(vehicle.time, vehicle.state, distances[-1], step.arrived)
            if verdict.over:
                break
        successes += verdict.solved
    return Score(starts, successes, sum(distances) / len(distances))
