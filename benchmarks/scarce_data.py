"""Steps to the target on the unicycle and the damaged aircraft, counted on the truth, after the ten random samples."""

from typing import Any

import numpy as np

from benchmarks.common import FIRST_SEED, read
from benchmarks.flying import Flight, fly
from benchmarks.reference_tubes import REFERENCE
from rl_control.core.clock import nanoseconds
from rl_control.experiment.mission import Mission
from rl_control.experiment.mission_loop import make_pilot, make_vehicle
from rl_control.experiment.scenario import load

SEEDS = range(FIRST_SEED, FIRST_SEED + 20)
NOISY = {"estimator.state_noise": 0.01, "estimator.derivative_noise": 0.01}


def arrival(flown: Flight) -> tuple[float, bool]:
    """The steps to the target, and whether it stayed from then on."""
    task, settings = flown.mission.make_task(), flown.mission.task
    there = np.array([task.distance(state) <= settings.tolerance for state in flown.states])
    there = there[flown.mission.learner.samples :]
    return (int(there.argmax()), bool(there[there.argmax() :].all())) if there.any() else (np.inf, False)


def at_full_input(flown: Flight) -> int:
    """The aircraft's steps from the end of the same samples, if it pulled up as hard as it can and never braked."""
    mission, steps = flown.mission, 0
    vehicle = make_vehicle(mission)
    vehicle.state = flown.states[mission.learner.samples]
    while vehicle.state[3] < mission.task.target[0] - mission.task.tolerance:
        vehicle.command(np.array([-30.0, 1.0]), vehicle.time)
        vehicle.advance(vehicle.time + nanoseconds(mission.task.dt))
        steps += 1
    return steps


def after_samples(mission: Mission, samples: list[list[float]]) -> Flight:
    pilot = make_pilot(mission)
    pilot.controller._sample = lambda index: np.array(samples[index])
    return fly(mission, pilot=pilot)


def describe(name: str, scenario: str, changes: dict[str, Any]) -> list[Flight]:
    flights = [fly(load(scenario, changes | {"experiment.seed": seed})) for seed in SEEDS]
    steps, held = np.array([arrival(flown) for flown in flights]).T
    print(
        f"{name}: reached {np.isfinite(steps).sum()} of {len(steps)}, and held {held.sum():g}; "
        f"steps median {np.median(steps):g}, from {steps.min():g} to {steps.max():g}"
    )
    return flights


def main() -> None:
    describe("unicycle", "unicycle", {})
    describe("unicycle, noise of 0.01", "unicycle", NOISY)
    for path in sorted(REFERENCE.glob("unicycle_control_*.json")):
        data = read(path)
        ours = arrival(after_samples(load("unicycle"), data["init_u"]))[0]
        print(f"unicycle, the authors' samples in {path.name}: {ours} steps, against their {data['steps_to_target']}")
    flights = describe("aircraft", "aircraft_damage", {})
    print(f"  steps {[arrival(flown)[0] for flown in flights]}; at full input {list(map(at_full_input, flights))}")
    print(f"  final error at most {max(abs(flown.states[-1, 3] - 5) for flown in flights):.1e}")
    describe("aircraft, noise of 0.01", "aircraft_damage", NOISY)


if __name__ == "__main__":
    main()
