"""Real processes on a private ROS domain, and a node to watch them with. The tests use this too."""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout

COMMANDS = "/effort_controller/commands"
RIG = Path(__file__).with_name("mujoco_rig.py")


def wait_for(condition: Callable[[], Any], timeout: float = 60.0, what: str = "") -> Any:
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what or condition}")
        time.sleep(0.01)
    return result


def alive(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    return False


class Run:
    """One `rl-control run`."""

    def __init__(self, process: subprocess.Popen[bytes], folder: Path, log: Path) -> None:
        self.process, self.folder, self._log = process, folder, log

    @property
    def output(self) -> str:
        return self._log.read_text()

    @property
    def summary(self) -> dict[str, Any]:
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def nodes(self) -> dict[str, int]:
        wait_for((self.folder / "nodes.json").exists, what="nodes.json")
        return json.loads((self.folder / "nodes.json").read_text())

    def wait_for_text(self, text: str, timeout: float = 120.0, count: int = 1) -> None:
        wait_for(lambda: self.output.count(text) >= count or self.process.poll() is not None, timeout, repr(text))
        if self.output.count(text) < count:
            raise RuntimeError(f"the run ended without saying {text!r}:\n{self.output}")

    def signal_node(self, name: str, number: int) -> None:
        os.kill(self.nodes[name], number)

    def family(self) -> list[psutil.Process]:
        launcher = psutil.Process(self.process.pid)
        return [launcher, *launcher.children(recursive=True)]

    def stop(self, number: int = signal.SIGINT) -> int:
        self.process.send_signal(number)
        return self.process.wait(40)


class Lab(ExitStack):
    """Everything started here stays on loopback, and is stopped on leaving."""

    def __init__(self, scratch: Path) -> None:
        super().__init__()
        self.scratch, self._count, self._node = scratch, 0, None
        for self.domain in random.sample(range(30, 100), 70):
            with suppress(Timeout):
                self.enter_context(
                    FileLock(Path(tempfile.gettempdir()) / f"rl_control-domain-{self.domain}", timeout=0)
                )
                break
        os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOG_DIR": str(scratch / "ros_log")}
        os.environ.pop("ROS_STATIC_PEERS", None)
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(self.domain)}

    def start(self, command: Sequence[Any], folder: Path | None = None, **environment: str) -> Run:
        self._count += 1
        log = self.scratch / f"process{self._count}.log"
        with log.open("wb") as file:
            process = subprocess.Popen(
                list(map(str, command)),
                env=self.environment | environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                cwd=self.scratch,
                preexec_fn=_like_a_terminal_job,
            )
        self.callback(_end, process)
        return Run(process, folder or self.scratch, log)

    def run(self, *arguments: Any, folder: Path | None = None, prefix: Sequence[str] = (), **environment: str) -> Run:
        folder = folder or self.scratch / f"run{self._count + 1}"
        command = [*prefix, sys.executable, "-m", "rl_control", "run", *arguments, "--out", folder]
        return self.start(command, folder, **environment)

    def rig(self, **options: Any) -> Run:
        return self.start([sys.executable, RIG, json.dumps(options)])

    def vehicle(self, **options: Any) -> Run:
        command = [sys.executable, "-m", "benchmarks.rotorpy_rig", json.dumps(options)]
        path = os.pathsep.join([str(RIG.parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])])
        return self.start(command, PYTHONPATH=path, OPENBLAS_NUM_THREADS="1")

    @property
    def node(self) -> Any:
        if self._node is None:
            import rclpy
            from rclpy.executors import SingleThreadedExecutor
            from rclpy.signals import SignalHandlerOptions

            context, stopped = rclpy.Context(), threading.Event()
            rclpy.init(args=[], context=context, domain_id=self.domain, signal_handler_options=SignalHandlerOptions.NO)
            self._node, executor = (
                rclpy.create_node("observer", context=context),
                SingleThreadedExecutor(context=context),
            )
            executor.add_node(self._node)

            def spin() -> None:
                while not stopped.is_set():
                    executor.spin_once(0.05)

            thread = threading.Thread(target=spin)
            thread.start()
            for step in (context.shutdown, self._node.destroy_node, executor.shutdown, thread.join, stopped.set):
                self.callback(step)
        return self._node

    def collect(self, kind: Any, topic: str, qos: Any = 5000) -> list[tuple[float, Any]]:
        """A list that grows by (steady time, message)."""
        heard: list[tuple[float, Any]] = []
        self.node.create_subscription(kind, topic, lambda message: heard.append((time.monotonic(), message)), qos)
        return heard

    def call(self, kind: Any, service: str, request: Any = None) -> Any:
        client = next((found for found in self.node.clients if found.srv_name == service), None)
        client = client or self.node.create_client(kind, service)
        wait_for(client.service_is_ready, what=service)
        for _ in range(10):  # a server that has only just appeared can miss a request, or lose its answer
            future = client.call_async(request or kind.Request())
            with suppress(TimeoutError):
                wait_for(future.done, 3)
                return future.result()
        raise TimeoutError(f"{service} does not answer")

    def trigger(self, service: str) -> Any:
        from std_srvs.srv import Trigger

        return self.call(Trigger, f"/rl_control/{service}")

    def set_parameter(self, node: str, name: str, value: Any) -> Any:
        from rcl_interfaces.srv import SetParameters
        from rclpy.parameter import Parameter

        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]

    def arm(self) -> None:
        wait_for(lambda: self.trigger("guard/arm").success or time.sleep(0.1), what="the guard to arm")

    def inject(self, **faults: Any) -> None:
        from std_msgs.msg import String

        publisher = next((found for found in self.node.publishers if found.topic_name == "/rig/inject"), None)
        publisher = publisher or self.node.create_publisher(String, "/rig/inject", 10)
        wait_for(publisher.get_subscription_count, what="the rig")
        publisher.publish(String(data=json.dumps(faults)))


def _like_a_terminal_job() -> None:
    os.setpgrp()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # background shells ignore it, and children would inherit that


def _end(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.wait(30)
    process.kill()
    process.wait()
