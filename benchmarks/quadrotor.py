"""Untold rotor faults: interval MPC, the same without learning, a fixed controller and INDI, on the same flights."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from benchmarks.baselines import Indi, Nominal
from benchmarks.common import FIRST_SEED
from benchmarks.flying import fly, fly_baseline
from rl_control.experiment.scenario import load

_STIFF = {"position": 2440.0, "velocity": 374.0, "tilt": 12.0, "heading": 0.056, "tilt_rate": 0.053}
CONTROLLERS: dict[str, Any] = {
    "interval MPC": {},
    "stiff interval MPC": {f"learner.weights.{name}": weight for name, weight in _STIFF.items()}
    | {"learner.effort": 0.117, "learner.smoothness": 1.0, "task.horizon": 0.557},
    "without learning": {"model.learn": False},
    "nominal": Nominal,
    "INDI": Indi,
}
CASES: dict[str, tuple[int, tuple[float, float], dict[str, Any]]] = {  # flights, the range of the loss, other truths
    "20 to 80%": (100, (0.2, 0.8), {}),
    "total": (100, (1.0, 1.0), {}),
    "20 to 80%, 10 ms of undeclared delay": (20, (0.2, 0.8), {"sim.plant.delay": 0.015}),
    "healthy": (100, (0.0, 0.0), {}),
}


def flight(controller: str, case: str, seed: int) -> dict[str, float]:
    rng, (_, losses, truths) = np.random.default_rng(seed), CASES[case]
    time, rotor, loss = rng.uniform(1, 3.5), int(rng.integers(4)), rng.uniform(*losses)
    changes = {"sim.fault.time": time, "sim.fault.rotor": rotor, "sim.fault.loss": loss, "experiment.seed": seed}
    mission, kind = load("quadrotor_damage", changes | truths), CONTROLLERS[controller]
    flown = fly(mission.changed(kind)) if isinstance(kind, dict) else fly_baseline(mission, kind(mission))
    fell, settled = flown.verdict.steps < mission.task.steps, flown.errors[round((time + 4) / mission.task.dt) :]
    tubes, escapes = flown.escapes()
    return {
        "loss": loss,
        "peak": flown.errors.max(),
        "drop": flown.states[0, 2] - flown.states[:, 2].min(),
        "settled": np.inf if fell else settled.max(),
        "fell": fell,
        "detection": next((alarm - time for alarm in flown.alarms if alarm >= time), np.inf),
        "false alarms": sum(alarm < time or not loss for alarm in flown.alarms),
        "spin": np.abs(flown.states[-1, -1]),
        "jitter": flown.commands[100:200].std(axis=0).mean(),
        "tubes": tubes,
        "escapes": escapes,
        "failures": sum(step.failed for step in flown.steps),
    }


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        for controller in sys.argv[1:] or CONTROLLERS:
            for case in CASES if controller == "interval MPC" else list(CASES)[:-1]:
                seeds = range(FIRST_SEED, FIRST_SEED + CASES[case][0])
                rows = list(pool.map(partial(flight, controller, case), seeds))
                got = {key: np.array([row[key] for row in rows]) for key in rows[0]}
                print(
                    f"{controller}, {case}: within 0.25 m {(got['peak'] <= 0.25).sum()}; "
                    f"recovered {((got['drop'] < 1.5) & (got['settled'] <= 0.5)).sum()}; fell {got['fell'].sum()}; "
                    f"peak median {np.median(got['peak']):.4f} m, worst {got['peak'].max():.4f} m; "
                    f"worst drop {got['drop'].max():.3f} m; worst after 4 s {got['settled'].max():.3f} m; "
                    f"spin median {np.median(got['spin']):.1f} rad/s; "
                    f"jitter in hover {np.nanmedian(got['jitter']):.2f} N"
                )
                if controller == "interval MPC":
                    slowest = got["detection"][got["loss"] >= 0.3].max(initial=0)
                    print(
                        f"  losses from 30% detected within {1e3 * slowest:.1f} ms, all within "
                        f"{1e3 * got['detection'][got['loss'] > 0].max(initial=0):.1f} ms; "
                        + "; ".join(
                            f"{key} {got[key].sum()}" for key in ("false alarms", "tubes", "escapes", "failures")
                        )
                    )


if __name__ == "__main__":
    main()
