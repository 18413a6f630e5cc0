"""RotorPy's Hummingbird: a rotor loss, in one process and over ROS, and waypoints behind MAVROS's topics."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from std_msgs.msg import Float64MultiArray

from benchmarks.common import FIRST_SEED, scratch
from benchmarks.flying import fly
from benchmarks.harness import Lab, wait_for
from benchmarks.hummingbird import Hummingbird
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import load


def rotor_loss(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    return {"time": rng.uniform(1, 3.5), "rotor": int(rng.integers(4)), "loss": 0.5}


def in_one_process() -> None:
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + 10):
        fault = rotor_loss(seed)
        mission = load("quadrotor_hummingbird", {f"sim.fault.{key}": value for key, value in fault.items()})
        flown = fly(mission, Hummingbird(seed, fault))
        detection = next((alarm - fault["time"] for alarm in flown.alarms if alarm >= fault["time"]), np.inf)
        rows.append((flown.errors.max(), detection, len(flown.alarms), *flown.escapes()))
    peak, detection, alarms, tubes, escapes = np.array(rows).T
    print(
        f"one process: {(peak <= 0.25).sum()} of {len(peak)} within 0.25 m, worst peak {peak.max():.4f} m; detected "
        f"within {1e3 * detection.max():.1f} ms; {alarms.sum():g} alarms; "
        f"{escapes.sum():g} escapes in {tubes.sum():g} steps"
    )


def flown_for(truth: list[tuple[float, Any]], seconds: float) -> np.ndarray:
    wait_for(lambda: truth and truth[-1][1].data[0] >= seconds, what="the flight")
    return np.array([message.data for _, message in truth if message.data[0]])


def over_ros() -> None:
    with Lab(scratch()) as lab:
        lab.vehicle(seed=FIRST_SEED, fault=(fault := rotor_loss(FIRST_SEED)))
        run, truth = lab.run("quadrotor_hummingbird", "--robot"), lab.collect(Float64MultiArray, "/rig/truth")
        run.wait_for_text("ready")
        lab.inject()
        lab.arm()
        lab.inject(released=True)
        path, events = flown_for(truth, 8), run.summary["events"]
        run.stop()
    steps, peak = RunFolder(run.folder).track("steps").read(), np.linalg.norm(path[:, 1:4] - (0, 0, 5), axis=1).max()
    print(
        f"over ROS in real time: peak {peak:.4f} m; fault at {fault['time']:.3f} s; "
        f"alarms at {[event['time'] for event in events]}; p99 {1e3 * np.percentile(steps['seconds'], 99):.2f} ms; "
        f"landed at z = {truth[-1][1].data[3]:.2f} m"
    )


def behind_mavros(seed: int, folder: Path) -> None:
    rng = np.random.default_rng(seed)
    wind = rng.uniform(2, 5) * np.exp(2j * np.pi * rng.uniform())
    fault = {"time": rng.uniform(1, 4), "mass": rng.uniform(0.8, 1.3), "wind": [wind.real, wind.imag, 0]}
    with Lab(folder) as lab:
        lab.vehicle(seed=seed, mavros=True, fault=fault)
        run, truth = lab.run("quadrotor_mavros", "--robot"), lab.collect(Float64MultiArray, "/rig/truth")
        run.wait_for_text("ready")
        lab.arm()
        time.sleep(3)
        lab.inject(offboard=True)
        path, silenced = flown_for(truth, 11), time.monotonic()
        lab.inject(silent=True)
        wait_for(lambda: not truth[-1][1].data[4], what="the failsafe")
        failsafe = truth[-1][0] - silenced
    corners = np.vstack([(0, 0, 5), np.reshape(load("quadrotor_mavros").task.waypoints, (-1, 3))])
    route = np.linspace(corners[:-1], corners[1:], 500).reshape(-1, 3)
    nearest = np.linalg.norm(path[:, None, 1:4] - corners[1:-1], axis=2).min(axis=0)
    print(
        f"MAVROS, mass x {fault['mass']:.2f}, wind {abs(wind):.1f} m/s: waypoints passed within {nearest.max():.2f} m; "
        f"off the route by at most {np.linalg.norm(path[:, None, 1:4] - route, axis=2).min(axis=1).max():.2f} m; final "
        f"error {np.linalg.norm(path[-1, 1:4] - corners[-1]):.3f} m; failsafe {failsafe:.2f} s after odometry is lost"
    )


def main() -> None:
    in_one_process()
    over_ros()
    for seed in range(FIRST_SEED, FIRST_SEED + 5):
        behind_mavros(seed, scratch())


if __name__ == "__main__":
    main()
