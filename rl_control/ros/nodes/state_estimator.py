"""From the driver's joint states to one estimate each control period. The sensor's stamps set the beat."""

import math
import time

import numpy as np
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from rl_control.core.clock import SECOND, Ticker
from rl_control.core.episode import Measurement
from rl_control.estimation.estimator import Estimator
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.settings import RobotSettings
from rl_control.ros.hardware import JointReader
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import pack_samples, qos, stamp_of, with_state
from rl_control.ros.nodes.base import ERROR, OK, Diagnosis, GraphNode

_BACKLOG = 8  # messages; under overload the oldest go, so the estimate is never more than a few samples old


class StateEstimatorNode(GraphNode):
    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        super().__init__(name, plan, scenario)
        channels, dt = scenario.plant.channels, scenario.task.dt
        self._reader = JointReader(scenario.robot if plan.mode == "robot" else RobotSettings().completed(channels))
        self._estimator = Estimator(channels, scenario.estimator, dt)
        self._steps, self._watches = Ticker(dt), Ticker(self.watch_period)
        self._watched = bool(np.isfinite(channels.position_limits).any())
        self._states, self._between, self._batches = map(self.output, ("state", "state/between_steps", "samples"))
        self._message, self._joints = JointState(name=channels.joint_names), len(channels.joints)
        self._sim_time: int | None = None
        self._samples: list[Measurement] = []
        self._stamp, self._heard, self._complete = -1, -math.inf, -math.inf
        self.listen("joint_states", self._on_joint_states, None if self.lockstep else _BACKLOG)

    def _on_joint_states(self, message: JointState) -> None:
        self._heard = time.monotonic()
        stamp = stamp_of(message)
        values = self._reader.read(stamp, message.name, message.position, message.velocity)
        if values is None:
            return
        stamp = stamp or self._clock_stamp()
        self._complete = self._heard
        if stamp in (0, self._stamp):  # a paused clock tells nothing new
            return
        self._stamp = stamp
        self.counts["samples"] += 1
        if not math.isfinite(sum(values[: self._joints].tolist())):
            self._between(with_state(self._message, stamp, values))  # for the guard to fault on
            return
        self._samples.append(self._estimator.update(Measurement(stamp, values)))
        watch = self._watches.due(stamp)
        if self._steps.due(stamp):
            state = self._estimator.state
            self._states(with_state(self._message, stamp, state))
            self._batches(pack_samples(Measurement(stamp, state), self._samples))
            self._samples.clear()
            self.counts["states"] += 1
        elif watch and self._watched:
            self._between(with_state(self._message, stamp, self._estimator.state))

    def _clock_stamp(self) -> int:
        """For a driver that leaves its stamps at zero. Only then is a /clock at 1 kHz worth following."""
        if not self.scenario.use_sim_time:
            return time.time_ns()
        if self._sim_time is None:
            self._sim_time = 0
            self.inbox.subscribe(Clock, "/clock", self._on_clock, qos(self.topics["joint_states"], 1), raw=False)
        return self._sim_time

    def _on_clock(self, message: Clock) -> None:
        self._sim_time = message.clock.sec * SECOND + message.clock.nanosec

    def diagnose(self, now: float) -> Diagnosis:
        topic, problem = self.resolve_topic_name(self.topics["joint_states"].name), ""
        if not self.lockstep and now - self._heard > 1:
            problem = f"{topic} is silent ({self.count_publishers(topic)} publishers): check robot.state_topic"
        elif not self.lockstep and now - self._complete > 1:
            missing, seen = sorted(self._reader.missing), list(self._reader.names_seen)
            problem = f"{topic} has no position for {missing}, only for {seen}: check robot.joints"
        elif not self.lockstep and not self.counts["samples"]:
            problem = f"the stamps on {topic} have stopped: is the clock paused?"
        self.complain(problem, f"{topic} is arriving", now)
        return ERROR if problem else OK, problem or "running", {"restarts": self._estimator.restarts}


create = StateEstimatorNode
