"""The time of one step of interval MPC: beside CVXPY's own solve of its QP, by window, and on the wall clock."""

import time
from collections import defaultdict
from typing import Any

import cvxpy as cp
import numpy as np

from benchmarks.common import FIRST_SEED, scratch
from benchmarks.flying import fly
from benchmarks.harness import Lab
from rl_control.control.interval_mpc.relaxations import instances
from rl_control.experiment.mission_loop import make_pilot
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import load


def timed(scenario: str, seed: int, changes: dict[str, Any], times: dict[str, list[float]], skip: int) -> Any:
    """Add the seconds from reading to command, and for the tube and the log after that. Returns each step's choice."""
    mission = load(scenario, changes | {"experiment.seed": seed})
    pilot, choices = make_pilot(mission), []
    pilot.warm_up()

    def watched(name: str) -> Any:
        method = getattr(pilot, name)

        def call(*arguments: Any) -> Any:
            started = time.perf_counter()
            result = method(*arguments)
            if pilot.controller.steps > skip:
                times[name].append(time.perf_counter() - started)
                choices.append(pilot.controller.choice)
            return result

        return call

    pilot.answer, pilot.describe = watched("answer"), watched("describe")
    fly(mission, pilot=pilot)
    return pilot.controller.chooser.programs["blend"].problem, choices[::2]


def beside_cvxpy() -> None:
    times: dict[str, list[float]] = defaultdict(list)
    for seed in range(FIRST_SEED, FIRST_SEED + 20):
        problem, choices = timed("unicycle", seed, {}, times, skip=10)
        for solver in (None, cp.CLARABEL):
            for index, choice in enumerate(choices):
                values = next(instances(choice, "blend", 0.5))
                for parameter in problem.parameters():
                    parameter.value = values[parameter.name()]
                started = time.perf_counter()
                problem.solve(solver=solver, warm_start=True)
                times[str(solver)] += [time.perf_counter() - started] * bool(index)
    step, tube, default, clarabel = (
        1e3 * np.median(times[name]) for name in ("answer", "describe", "None", "CLARABEL")
    )
    print(f"unicycle: {step:.3f} ms a step, and {tube:.3f} ms more for its published tube and log")
    for name, theirs in (("default solver", default), ("Clarabel", clarabel)):
        print(f"  CVXPY, {name}: {theirs:.2f} ms, {theirs / step:.1f}x; with the tube {theirs / (step + tube):.1f}x")


def by_window() -> None:
    for window in (10, 50, 100, 200, 400, 800):
        times: dict[str, list[float]] = defaultdict(list)
        changes = {"model.window": window, "task.duration": window / 10 + 20, "learner.dither": 0.2}
        timed("unicycle", FIRST_SEED, changes, times, skip=window)
        print(f"unicycle, window {window}: {1e3 * np.median(times['answer']):.2f} ms")


def by_relaxation() -> None:
    for relaxation in ("blend", "pessimistic", "optimistic"):
        times: dict[str, list[float]] = defaultdict(list)
        timed("quadrotor_damage", FIRST_SEED, {"learner.relaxation": relaxation}, times, skip=0)
        median, slow = 1e3 * np.percentile(np.add(times["answer"], times["describe"]), [50, 99])
        print(f"quadrotor, {relaxation}, with its tubes: median {median:.2f} ms, p99 {slow:.2f} ms")


def in_real_time(seed: int) -> None:
    with Lab(scratch()) as lab:
        run = lab.run("quadrotor_damage", "--realtime", "--seed", seed)
        run.process.wait(300)
    steps = RunFolder(run.folder).track("steps").read()
    median, slow = 1e3 * np.percentile(steps["seconds"], [50, 99])
    alarms = steps["time"][steps["alarm"]].round(3).tolist()
    print(
        f"quadrotor over ROS in real time: {run.summary['status']}; median {median:.2f} ms, p99 {slow:.2f} ms; "
        f"{len(steps['time'])} of {round(steps['time'][-1] / 0.005) + 1} periods answered; "
        f"peak {steps['distance'].max():.3f} m; alarms at {alarms}"
    )


def main() -> None:
    beside_cvxpy()
    by_window()
    by_relaxation()
    for seed in range(FIRST_SEED, FIRST_SEED + 3):
        in_real_time(seed)


if __name__ == "__main__":
    main()
