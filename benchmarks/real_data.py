"""Held-out predictions of three real machines. The data are DFKI RIC's Underactuated Lab's, and NanoBench's."""

import sys
import time
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from benchmarks import model_peers
from benchmarks.common import command, read, scratch
from benchmarks.model_peers import Data, errors_of, integrated, ours, scored_windows
from benchmarks.neural_ode import neural_ode
from rl_control import load_model
from rl_control.core.arrays import Array
from rl_control.experiment.recorded import episodes_in
from rl_control.experiment.scenario import load_for_fitting

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = {  # the files to fit, and the one to test on
    "quanser_cartpole": (["quanser_cartpole/167332dirtran.csv"], "quanser_cartpole/167332rtc.csv"),
    "dfki_double_pendulum": (
        [f"double_pendulum/20220812-{time}-PM_measured.csv" for time in ("060143", "060245")],
        "double_pendulum/20220812-055640-PM_measured.csv",
    ),
    "crazyflie": (
        [f"crazyflie/B2_circle_{pace}_rep1.csv" for pace in ("slow", "fast")],
        "crazyflie/B3_figure8_fast_rep1.csv",
    ),
}
DISTURBED, UNDISTURBED_STEPS = DATA / "quanser_cartpole/167332dirtrandist.csv", 350


def labs_model(dt: float, dry: str) -> model_peers.Predictor:
    """From model_parameters.yml, whose inertias are about the joints. `dry` is the shape of the dry friction."""
    p = YAML(typ="safe").load(DATA / "double_pendulum" / "model_parameters.yml")
    moment, rotor = p["m2"] * p["r2"], p["gr"] ** 2 * p["Ir"]

    def field(state: Array, torques: Array) -> Array:
        (first, second), speeds = state[:2], state[2:]
        coupling, whirl = p["l1"] * moment * np.cos(second), p["l1"] * moment * np.sin(second)
        shared = p["I2"] + coupling - p["gr"] * p["Ir"]
        upper = p["I1"] + p["I2"] + p["m2"] * p["l1"] ** 2 + 2 * coupling + rotor + p["Ir"]
        hanging = p["g"] * moment * np.sin(first + second)
        shape = np.arctan(100 * speeds) if dry == "arctan" else np.tanh(100 * speeds)
        left = (
            torques - np.array([[p["b1"]], [p["b2"]]]) * speeds - np.array([[p["cf1"]], [p["cf2"]]]) * shape - hanging
        )
        left[0] += whirl * speeds[1] * (2 * speeds[0] + speeds[1]) - p["g"] * (
            p["m1"] * p["r1"] + p["m2"] * p["l1"]
        ) * np.sin(first)
        left[1] -= whirl * speeds[0] ** 2
        lower = p["I2"] + rotor
        changes = np.array([lower * left[0] - shared * left[1], upper * left[1] - shared * left[0]])
        return np.vstack([speeds, changes / (upper * lower - shared**2)])

    return integrated(field, dt, 0.001)


def grouped(errors: Array) -> str:
    """A vehicle's as position, attitude in rad, velocity and rates."""
    if len(errors) == 13:
        errors = np.array([np.linalg.norm(part) for part in np.split(errors, [3, 7, 10])]) * (1, 2, 1, 1)
    return ", ".join(f"{error:.3g}" for error in errors)


def compare(name: str) -> None:
    files, test = [DATA / path for path in SETS[name][0]], DATA / SETS[name][1]
    scenario, as_logged = load_for_fitting(name), load_for_fitting(name, {"data.spike_threshold": 0})
    dt, steps = scenario.task.dt, round(0.5 / scenario.task.dt)
    cut = scored_windows(episodes_in([test], as_logged, len), steps, steps // 5)

    def fitted(label: str, data: list[Path], *changes: str) -> None:
        folder, started = scratch(), time.perf_counter()
        command("fit", name, *data, "--test", test, "--out", folder, *(f"--set={change}" for change in changes))
        wall, summary = time.perf_counter() - started, read(folder / "summary.json")
        coverage = np.array(list(summary["errors"]["coverage"].values()))
        print(
            f"{name}, {label}: {grouped(errors_of(ours(load_model(folder / 'model.safetensors')), cut))}; in the band "
            f"{coverage.mean():.1%} ({coverage.min():.1%} to {coverage.max():.1%}); "
            f"{summary['compute_s']:.1f} s to fit, {wall:.1f} s in all"
        )

    others = []
    fitted("physics", files)
    fitted("nothing known", files, "model.knowledge=nothing", "model.width=8")
    if name == "quanser_cartpole":
        fitted("physics, with the disturbed run too", [*files, DISTURBED])
        fitted("constants alone", files, "model.rounds=0")
        # One swing-up leaves one block to hold back, which favours a black box that has hardly learned at all.
        others = [(episodes_in([DISTURBED], scenario, len)[0], 0, UNDISTURBED_STEPS)]
    if name == "dfki_double_pendulum":
        for dry in ("arctan", "tanh"):
            print(f"{name}, the lab's model with {dry} friction: {grouped(errors_of(labs_model(dt, dry), cut))}")
    data = Data(episodes_in(files, scenario, len), scenario.plant.space, dt, steps, others)
    for peer in (neural_ode, model_peers.sindy):
        print(f"{name}, {peer.__name__}: {grouped(errors_of(peer(data), cut))}")


def main() -> None:
    if not DATA.exists():
        return print("skipped: ../shared is absent")
    for name in sys.argv[1:] or SETS:
        compare(name)


if __name__ == "__main__":
    main()
