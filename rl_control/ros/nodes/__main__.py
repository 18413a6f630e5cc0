"""One node's process: `python -m rl_control.ros.nodes NAME PLAN LIFELINE [standby]`, started by the launcher.

The node writes an empty line to the file descriptor LIFELINE as a sign of life, and its reason if it fails.
It stops on SIGINT or SIGTERM, or when standard input closes, so it never outlives its launcher.
"""

import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor

from rl_control.core.errors import InputError, RunError
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import AnyScenario, build
from rl_control.ros import graph, middleware
from rl_control.ros.inbox import Doorbell
from rl_control.ros.launch_plan import HEARTBEAT, LaunchPlan
from rl_control.ros.nodes.base import GraphNode
from rl_control.ros.nodes.guard.standby import Standby

_HOUSEKEEPING_PERIOD = 0.1
_SERVICE_PERIOD = 0.02  # s between looks at the services, which the executor handles
_EVENT_PERIOD = 1.0  # s between its turns without a request, in which it logs a peer's incompatible QoS


class Process:
    def __init__(self, lifeline: int) -> None:
        self._lifeline, self.stopping, self.promoted = lifeline, False, threading.Event()
        os.set_blocking(lifeline, False)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(self, "stopping", True))
        threading.Thread(target=self._watch_launcher, daemon=True).start()

    def _watch_launcher(self) -> None:
        while os.read(0, 1):
            self.promoted.set()
        self.stopping = True

    def tell(self, text: str = "") -> None:
        with suppress(OSError):
            os.write(self._lifeline, " ".join(text.split())[:2000].encode() + b"\n")

    def spin(self, node: GraphNode) -> None:
        executor, doorbell = SingleThreadedExecutor(), Doorbell(node)
        beat = looked = served = kept = 0.0
        executor.add_node(node)
        try:
            while not node.done:
                node.receive()
                now = time.monotonic()
                node.poll(now)
                if self.stopping and node.wind_down(now):
                    break
                if now - looked >= _SERVICE_PERIOD:
                    looked = now
                    if doorbell.rings() or now - served >= _EVENT_PERIOD:
                        served = now
                        for _ in range(2):  # the first call only ends the previous round, if that had work
                            executor.spin_once(0)
                if now - beat >= HEARTBEAT:
                    beat = now
                    self.tell()
                if now - kept >= _HOUSEKEEPING_PERIOD:
                    kept = now
                    node.housekeep(now)
        finally:
            node.close()


def main(name: str, plan: LaunchPlan, process: Process, standby: bool) -> None:
    scenario = RunFolder(Path(plan.folder)).scenario()
    if name != "simulator":
        scenario = build(scenario.name, {k: v for k, v in scenario.values().items() if not k.startswith("sim.")})
    assert isinstance(scenario, AnyScenario)
    module = import_module(graph.module(scenario, name))
    hidden = middleware.start(f"{name}_{os.getpid()}", plan.namespace)
    if standby:
        spare = Standby(hidden, plan, scenario)
        while not process.promoted.wait(0.05):
            spare.listen()
            process.tell()
            if process.stopping:
                return
    node = spare.take_over(module.create) if standby else module.create(name, plan, scenario)
    hidden.destroy_node()
    process.spin(node)


if __name__ == "__main__":
    this, status = Process(int(sys.argv[3])), 0
    try:
        main(sys.argv[1], LaunchPlan.from_json(sys.argv[2]), this, "standby" in sys.argv[4:])
    except Exception as error:
        expected, status = isinstance(error, InputError | RunError), 1
        this.tell(str(error) if expected else repr(error))
        if not expected:
            traceback.print_exc()
    rclpy.try_shutdown()
    os._exit(status)  # a learner's thread may be deep in a computation that nobody needs now
