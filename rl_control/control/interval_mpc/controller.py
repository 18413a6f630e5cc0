"""One step of interval MPC: learn, look past the delay, plan, and choose."""

import math
from dataclasses import dataclass

import numpy as np

from rl_control.control.interval_mpc.compiled_qp import SolveFailed
from rl_control.control.interval_mpc.planner import Cost, Plan, improve, tracked_values
from rl_control.control.interval_mpc.posing import Outset, Setting, pose, tube
from rl_control.control.interval_mpc.relaxations import Chooser
from rl_control.control.interval_mpc.settings import MpcSettings
from rl_control.core.arrays import Array, pack
from rl_control.core.clock import nanoseconds
from rl_control.core.episode import Reading
from rl_control.core.intervals import Interval, middles
from rl_control.models.inclusion.actuation import END, MEAN, Actuators, follow
from rl_control.models.inclusion.tracking import Tracker

_FIRST_ITERATIONS = 5  # for a plan that starts from nothing
_LAST_HOLD = 0.3  # of the horizon, for which the plan's last state is charged


@dataclass(frozen=True)
class Tuning:
    """`weights` has one entry for each tracked value, and `limits` a packed interval for each state."""

    settings: MpcSettings
    dt: float
    horizon: float
    weights: Array
    limits: Array


def node_spans(dt: float, horizon: float, nodes: int) -> Array:
    """One control period, and then stretches that grow evenly to fill the horizon."""
    nodes = max(2, min(nodes, round(horizon / dt)))
    return dt + np.arange(nodes) * max(0.0, horizon - nodes * dt) / (nodes * (nodes - 1) / 2)


class IntervalMpc:
    """After each `step`, `failure` says why its QP went unsolved, if it did; the command is then the plan's."""

    def __init__(self, tracker: Tracker, actuators: Actuators, tuning: Tuning, rng: np.random.Generator) -> None:
        self.tracker, self.model, self.actuators, self._rng = tracker, tracker.model, actuators, rng
        self._half_range, self._still = (actuators.upper - actuators.lower) / 2, np.zeros(len(actuators.rest))
        limited = int(np.isfinite(tuning.limits.view(float)).sum())
        self.chooser = Chooser(len(tuning.limits), len(actuators.rest), limited, tuning.settings.solver_iterations)
        self._plan: Plan | None = None
        self.steps, self.failure = 0, ""
        self.tune(tuning)

    def tune(self, tuning: Tuning) -> None:
        self.tuning, settings, actuators = tuning, tuning.settings, self.actuators
        spans = node_spans(tuning.dt, tuning.horizon, settings.nodes)
        self.times = actuators.delay + np.cumsum(spans)
        """From now, for which `step` needs the reference."""
        holds = spans + _LAST_HOLD * tuning.horizon * (np.arange(len(spans)) == len(spans) - 1)
        margins = np.minimum(settings.limit_margin, Interval.unpack(tuning.limits).width / 4)
        self._cost = Cost(
            self.model.equations.tracked,
            tuning.weights,
            spans,
            holds,
            pack(tuning.limits.real + margins, tuning.limits.imag - margins),
            settings.effort / self._half_range**2,
            settings.smoothness / self._half_range**2,
            actuators.rest,
            actuators.lower,
            actuators.upper,
        )
        commands, stiffness = pack(actuators.lower, actuators.upper), settings.effort + settings.smoothness
        self._setting = Setting(commands, tuning.limits, actuators.lag, tuning.dt, stiffness)
        if self._plan and len(self._plan.commands) != len(spans):
            self._plan = None

    def step(self, reading: Reading, reference: Array, learn: bool = True) -> Array:
        """The command for a reading. `reference` has the state wanted at each of `times`.

        The caller tells `tracker.actuation` which command was really sent.
        """
        actuators, settings, model = self.actuators, self.tuning.settings, self.model
        self.tracker.observe(reading, learn and self.steps * self.tuning.dt > actuators.delay + 1e-9)
        self._outset = outset = self._look_past_delay(reading)
        self._reading, self.failure, start = reading, "", outset.estimate
        lagged, restarted = start[len(reading.state) :], self.tracker.learning and model.count <= len(actuators.rest)
        if self.steps < settings.samples or (settings.samples and restarted):
            wanted = fallback = self._within(self._sample(self.steps if self.steps < settings.samples else model.count))
            root, offset = np.zeros((len(start), len(start))), np.zeros(len(start))
        else:
            root, offset = self._look_ahead(start, reference)
            wanted = actuators.rest + (lagged - actuators.rest) * (settings.smoothness / self._setting.stiffness)
            fallback = self._plan.commands[0] if self._plan else lagged
        self.steps += 1
        shake = settings.dither * self._rng.uniform(-1, 1, len(lagged)) if settings.dither else self._still
        self.choice = pose(
            model.equations, model.bounds, model.window, self._setting, outset, wanted, shake, root, offset
        )
        try:
            command = wanted + self._half_range * self.chooser.choose(self.choice, settings)
        except SolveFailed as error:
            command, self.failure = fallback, str(error) if np.isfinite(offset).all() else "the plan diverged"
        self._command = self._within(command)
        return self._command

    def _within(self, command: Array) -> Array:
        return np.minimum(np.maximum(command, self.actuators.lower), self.actuators.upper)

    def _look_past_delay(self, reading: Reading) -> Outset:
        """Where the commands already sent will take the plant."""
        actuation, delay, time = self.tracker.actuation, self.actuators.delay, self.tracker.seconds(reading.stamp)
        box, state, inputs = reading.box, reading.state, actuation.inputs
        if delay:
            drive = actuation.ahead(reading.stamp, reading.stamp + nanoseconds(delay))
            box, state = self.model.advance(box, drive, time, delay), self.model.predict(state, drive[MEAN], delay)
            inputs = drive[END]
        return Outset(box, inputs, np.concatenate([state, middles(inputs)]), time + delay)

    def _look_ahead(self, start: Array, reference: Array) -> tuple[Array, Array]:
        cost, estimate = self._cost, self.model.estimate(self.actuators.lag)
        goals, nodes = tracked_values(cost.tracked, reference), len(cost.spans)
        if self._plan:
            self._plan, root, offset = improve(
                estimate, cost, goals, start, self._plan, self.tuning.settings.iterations
            )
            if math.isfinite(sum(offset.tolist())):
                return root, offset
        gains = np.zeros((nodes, len(cost.rest), len(start)))
        idle = Plan(np.tile(start, (nodes + 1, 1)), np.tile(cost.rest, (nodes, 1)), gains)
        plan, root, offset = improve(estimate, cost, goals, start, idle, _FIRST_ITERATIONS)
        self._plan = plan if np.isfinite(offset).all() else None
        return root, offset

    def _sample(self, index: int) -> Array:
        """First rest, which isolates the drift; then each input alone; and then all together."""
        settings, rest = self.tuning.settings, self.actuators.rest
        lower = settings.sample_lower or rest + (self.actuators.lower - rest) / 10
        upper = settings.sample_upper or np.maximum(lower, rest + (self.actuators.upper - rest) / 10)
        varied = (np.arange(1, len(rest) + 1) == index) | (index > len(rest))
        return np.where(varied, self._rng.uniform(np.minimum(lower, upper), upper), rest)

    def tube(self, steps: int) -> tuple[Array, Array]:
        """Times from the last reading, and packed boxes that hold the state then, for `steps` after the delay.

        They hold under the command for that reading, whatever is commanded after it.
        """
        model, setting, outset, delay = self.model, self._setting, self._outset, self.actuators.delay
        if self.tracker.actuation.punctual:
            drive = follow(outset.inputs, self._command * (1 + 1j), setting.lag, setting.dt)
        else:
            before, drive = self.tracker.actuation.foresee(self._reading.stamp, self._command)
            if delay:
                outset = outset._replace(box=model.advance(self._reading.box, before, outset.time - delay, delay))
        boxes = tube(model.equations, model.bounds, model.window, setting, outset, drive, steps)
        return delay + setting.dt * np.arange(steps + 1), boxes
