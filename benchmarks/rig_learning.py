"""Unattended learning on the MuJoCo rig; then the saved policy, deployed, through pushes on the pole."""

import time

import numpy as np
from std_msgs.msg import Float64MultiArray

import rl_control
from benchmarks.common import FIRST_SEED, scratch
from benchmarks.harness import Lab

PUSH = 0.02  # N s at the tip, which changes the pole's rate by about 0.5 rad/s


def attempt(seed: int) -> None:
    with Lab(scratch()) as lab:
        rig, truth = lab.rig(seed=seed), lab.collect(Float64MultiArray, "/rig/truth")
        run = lab.run("cartpole_rig", "--robot", f"--seed={seed}")
        lab.arm()
        started = time.monotonic()
        run.process.wait(900)
        summary, rows = run.summary, np.array([message.data for _, message in truth])
        print(
            f"seed {seed}: {summary['status']} from {summary['experience_s']:g} s, "
            f"in {time.monotonic() - started:.0f} s; "
            f"delay found {1e3 * rl_control.load_model(run.folder / 'model.safetensors').delay:.1f} ms; "
            f"farthest {np.abs(rows[:, 0]).max():.2f} m; stops hit {rows[-1, 2]:.0f}; faults {len(summary['faults'])}"
        )

        deployed = lab.run("cartpole_rig", "--robot", "--policy", run.folder / "policy.safetensors")
        lab.arm()
        time.sleep(4)
        truth.clear()
        for index in range(10):
            lab.inject(push=PUSH * (-1) ** index)
            time.sleep(2)
        rows = np.array([message.data for _, message in truth])
        lean = np.degrees(np.arccos(-np.cos(rows[:, 1]))).max()
        print(
            f"  20 s with 10 pushes: largest lean {lean:.1f} degrees; farthest {np.abs(rows[:, 0]).max():.2f} m; "
            f"stops hit {rows[-1, 2]:.0f}"
        )
        deployed.stop()
        rig.stop()


if __name__ == "__main__":
    for seed in range(3 * FIRST_SEED, 3 * FIRST_SEED + 5):
        attempt(seed)
