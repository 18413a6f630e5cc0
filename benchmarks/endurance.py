"""Thirty minutes of deployment on the MuJoCo rig, recording: does memory stay flat?"""

import time

import numpy as np
import psutil
from std_msgs.msg import Float64MultiArray

from benchmarks.common import FIRST_SEED, scratch, trained
from benchmarks.harness import Lab, wait_for

MINUTES, SETTLING = 30, 5


def main() -> None:
    policy = trained("cartpole_rig", FIRST_SEED) / "policy.safetensors"
    with Lab(scratch()) as lab:
        lab.rig()
        run = lab.run("cartpole_rig", "--robot", "--policy", policy)
        lab.arm()
        truth = lab.collect(Float64MultiArray, "/rig/truth")
        processes = {name: psutil.Process(pid) for name, pid in (run.nodes | {"launcher": run.process.pid}).items()}
        memory, upright = [], []
        for _ in range(MINUTES):
            time.sleep(60)
            usage = [process.memory_info() for process in processes.values()]
            # Without pages of libraries, which the kernel may take back, and so hide a leak.
            memory.append([(row.rss - row.shared) / 1e6 for row in usage])
            upright += [np.cos(message.data[1]) < -0.985 for _, message in truth]
            truth.clear()
        hits = wait_for(lambda: truth)[-1][1].data[2]
        run.stop()
    for name, column in zip(processes, np.transpose(memory), strict=True):
        print(
            f"{name}: {column[0]:.1f} MB after 1 minute, {column[SETTLING - 1]:.1f} after {SETTLING}, "
            f"{column[-1]:.1f} after {MINUTES}; at most {column.max():.1f}"
        )
    size = sum(path.stat().st_size for path in (run.folder / "bag").iterdir()) / 1e6
    print(
        f"upright {np.mean(upright):.2%} of the time; stops hit {hits:.0f}; "
        f"faults {run.summary['faults']}; bag {size:.0f} MB"
    )


if __name__ == "__main__":
    main()
