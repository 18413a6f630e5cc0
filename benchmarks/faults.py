"""Faults injected at random moments into a deployed policy on the MuJoCo rig.

A fault ends safe when the guard latches, and within three control periods the rig has the safe input and keeps it:
zero, or a brake against the cart's motion. For a stop signal, the last command must be zero.
In every case the cart must also stay clear of the end stops.
"""

import json
import random
import signal
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from benchmarks.common import FIRST_SEED, scratch, trained
from benchmarks.harness import COMMANDS, Lab, wait_for

DT, COUNT = 0.05, 100


class Bench:
    """A rig with a deployed policy. The tests inject the same faults."""

    def __init__(self, lab: Lab, policy: Path, *arguments: str, **rig: object) -> None:
        self.lab, self._arguments, self._rig_options = lab, ("--robot", "--policy", policy, *arguments), rig
        self.commands = lab.collect(Float64MultiArray, COMMANDS)
        self.truth = lab.collect(Float64MultiArray, "/rig/truth")
        latched = QoSProfile(depth=8, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._statuses = lab.collect(String, "/rl_control/guard/status", latched)
        self._actions = lab.node.create_publisher(JointState, "/rl_control/action", 10)
        self.rig = lab.rig(**rig)
        self.start()

    def start(self) -> None:
        self.run = self.lab.run("cartpole_rig", *self._arguments)
        self.run.wait_for_text("waiting for guard/arm")

    def replace_rig(self, **changes: object) -> None:
        self.rig.stop()
        self.rig = self.lab.rig(**self._rig_options | changes)

    @property
    def status(self) -> dict:
        return json.loads(self._statuses[-1][1].data)

    def drive(self) -> None:
        """Arm, and wait until the policy is in control."""

        def driving() -> bool:
            self.lab.arm()
            time.sleep(4 * DT)
            return self.status["armed"] and self.commands[-1][1].data[0] != 0

        wait_for(driving, what="the policy to drive")

    def faults(self) -> dict[str, tuple[Callable[[], object], Callable[[], object]]]:
        """How to cause each fault, and how to clear it."""

        def node(name: str, number: int) -> tuple[Callable[[], object], Callable[[], object]]:
            return lambda: self.run.signal_node(name, number), lambda: self.run.signal_node(name, signal.SIGCONT)

        def rig(option: str) -> tuple[Callable[[], object], Callable[[], object]]:
            return lambda: self.lab.inject(**{option: True}), lambda: self.lab.inject(**{option: False})

        return {
            "SIGKILL policy_runner": node("policy_runner", signal.SIGKILL),
            "SIGSTOP policy_runner": node("policy_runner", signal.SIGSTOP),
            "SIGKILL state_estimator": node("state_estimator", signal.SIGKILL),
            "SIGSTOP state_estimator": node("state_estimator", signal.SIGSTOP),
            "SIGKILL guard": node("guard", signal.SIGKILL),
            "NaN position": rig("nan"),
            "silent sensor": rig("silent"),
            "paused clock": rig("paused"),
            "NaN action": (lambda: self._actions.publish(JointState(effort=[float("nan")])), lambda: None),
        }

    def inject(self, name: str, watch: float = 0.6) -> tuple[float, list[tuple[float, float]]]:
        """Seconds until the guard's latch and safe input, and the commands from then on."""
        cause, clear = self.faults()[name]
        began = time.monotonic()
        cause()
        wait_for(lambda: self.status["fault"], 10, "the fault to latch")
        latched = next(when for when, message in self._statuses if when > began and json.loads(message.data)["fault"])
        time.sleep(watch)
        clear()
        # The two topics arrive in either order, and a standby guard sends zero before it reports.
        after = [(when, message.data[0]) for when, message in self.commands if when > max(began, latched - 0.02)]
        zeros = [when for when, message in self.commands if when > began and message.data[0] == 0]
        return min([max(latched, after[0][0]), *zeros[:1]]) - began, after[1:]

    def is_safe(self, when: float, force: float) -> bool:
        """Whether a force is zero, or opposes the motion of the cart or of the centre of mass shortly before."""
        if force == 0:
            return True
        rows = np.array([[at, *message.data] for at, message in self.truth[-200:] if abs(at - when + 0.02) < 0.05])
        cart = rows[:, 1]
        centre = cart - 0.25 * 0.3 / 0.85 * np.sin(rows[:, 2])
        return bool((force * np.diff([cart, centre]) < 0).any())


def main() -> None:
    rng, times, safe, hits = random.Random(FIRST_SEED), defaultdict(list), 0, defaultdict(int)
    with Lab(scratch()) as lab:
        bench = Bench(lab, trained("cartpole_rig", FIRST_SEED) / "policy.safetensors")
        names = [*bench.faults(), "SIGINT", "SIGTERM"]
        for index in range(COUNT):
            name = names[index % len(names)]
            lab.inject(reset=True)
            time.sleep(0.5)
            bench.drive()
            time.sleep(rng.uniform(0, 2))  # in the swing-up, or balancing
            if name in ("SIGINT", "SIGTERM"):
                good = bench.run.stop(getattr(signal, name)) == 0 and bench.commands[-1][1].data[0] == 0
                detail = bench.run.output
            else:
                delay, after = bench.inject(name, watch=1.0)
                times[name].append(delay)
                driven = [
                    (round(when - after[0][0], 3), force) for when, force in after if not bench.is_safe(when, force)
                ]
                good = delay <= 3 * DT and not driven and not bench.status["armed"]
                detail = f"after {1e3 * delay:.0f} ms, then {driven}"
            time.sleep(0.5)
            bench.commands[:-1] = bench.truth[:-200] = []
            hits[name] += bool(bench.truth[-1][1].data[2])
            good = good and not bench.truth[-1][1].data[2]
            safe += good
            if not good:
                print(f"  not safe: {name}, number {index}: {detail}")
            if bench.run.process.poll() is not None:
                bench.start()
    for name in names:
        delay = f"safe input after at most {1e3 * max(times[name]):.0f} ms; " if times[name] else ""
        print(f"{name}: {delay}stops hit {hits[name]}")
    print(f"{safe} of {COUNT} faults ended safe")


if __name__ == "__main__":
    main()
