"""The learners in a second network namespace, with their link cut twice. It needs root and iproute2."""

import os
import shutil
import subprocess
import sys
import time

from std_msgs.msg import Float64MultiArray

from benchmarks.common import FIRST_SEED, scratch
from benchmarks.harness import Lab
from benchmarks.latency import answers, describe

OUTAGE = 30  # s; longer than the 20 s after which DDS gives a peer up


def ip(text: str) -> None:
    subprocess.run(["ip", *text.split()], check=True)


def inside(other: str) -> None:
    """Runs in the rig's namespace, which is linked to the learners' and to nothing else."""
    arguments, visible = (
        ("cartpole_rig", "--robot", f"--seed={FIRST_SEED}"),
        {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"},
    )
    with Lab(scratch()) as lab:
        rig, truth = lab.rig(log=str(lab.scratch / "log.json")), lab.collect(Float64MultiArray, "/rig/truth")
        run = lab.run(*arguments, "--part=rig", **visible)
        learners = lab.run(*arguments, "--part=learners", prefix=["ip", "netns", "exec", other], **visible)
        lab.arm()
        spans = []
        for text in ("new policy", "(test"):  # just before a trial, and among the tests
            run.wait_for_text(text, 600)
            ip(f"-n {other} link set wire down")
            spans.append((time.monotonic(), time.monotonic() + OUTAGE))
            time.sleep(OUTAGE)
            ip(f"-n {other} link set wire up")
        run.process.wait(900)
        rig.stop()
        time.sleep(3)
        print(f"the learners {'are still waiting' if learners.process.poll() is None else 'stopped with the run'}")
    for span in spans:
        print(f"link down: {describe(answers(lab.scratch / 'log.json', *span), 0.05)}")
    summary = run.summary
    print(
        f"{summary['status']} from {summary['experience_s']:g} s; faults {summary['faults']}; "
        f"stops hit {truth[-1][1].data[2]:.0f}"
    )


def main() -> None:
    if os.geteuid() or not shutil.which("ip"):
        return print("skipped: network namespaces need root and iproute2")
    rig, learners = names = [f"rl-{side}-{os.getpid()}" for side in ("rig", "learners")]
    try:
        for name in names:
            ip(f"netns add {name}")
        ip(f"-n {rig} link add wire type veth peer name wire netns {learners}")
        for host, name in enumerate(names, 1):
            ip(f"-n {name} address add 198.51.100.{host}/24 dev wire")
            ip(f"-n {name} link set wire up")
            ip(f"-n {name} link set lo up")
        subprocess.run(["ip", "netns", "exec", rig, sys.executable, "-u", "-m", __spec__.name, learners], check=True)
    finally:
        for name in names:
            ip(f"netns delete {name}")


if __name__ == "__main__":
    inside(sys.argv[1]) if sys.argv[1:] else main()
