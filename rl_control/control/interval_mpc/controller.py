"""One step of interval MPC: learn, look past the delay, plan, and choose."""

from dataclasses import dataclass

import numpy as np

from rl_control.control.interval_mpc.compiled_qp import SolveFailed
from rl_control.control.interval_mpc.planner import Cost, Plan, improve, tracked_values
from rl_control.control.interval_mpc.relaxations import Choice, Chooser
from rl_control.control.interval_mpc.settings import MpcSettings
from rl_control.core.arrays import Array, pack
from rl_control.core.clock import nanoseconds
from rl_control.core.episode import Reading
from rl_control.core.intervals import Interval
from rl_control.models.inclusion.actuation import END, MEAN, RANGE, Actuators, follow, lag_shares
from rl_control.models.inclusion.taylor import affine_step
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
        self._half_range, self._input_box = (
            (actuators.upper - actuators.lower) / 2,
            pack(actuators.lower, actuators.upper),
        )
        mean, end = lag_shares(actuators.lag, tuning.dt)
        self._shares, self._reached = pack([mean, 0.0 if actuators.lag else 1.0], [mean, end]), end
        n, edges = len(tuning.limits), np.concatenate([tuning.limits.imag, -tuning.limits.real])
        self._normals, self._edges = np.vstack([np.eye(n), -np.eye(n)])[edges < np.inf], edges[edges < np.inf]
        self.chooser = Chooser(n, len(actuators.rest), len(self._edges), tuning.settings.solver_iterations)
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
        if self._plan and len(self._plan.commands) != len(spans):
            self._plan = None

    def step(self, reading: Reading, reference: Array, learn: bool = True) -> Array:
        """The command for a reading. `reference` has the state wanted at each of `times`.

        The caller tells `tracker.actuation` which command was really sent.
        """
        actuators, settings, dt = self.actuators, self.tuning.settings, self.tuning.dt
        self.tracker.observe(reading, learn and self.steps * dt > actuators.delay + 1e-9)
        self.failure = ""
        start = self._look_past_delay(reading)
        lagged = start[len(reading.state) :]
        if self.steps < settings.samples:
            wanted = fallback = self._sample()
            root, offset = np.zeros((len(start), len(start))), np.zeros(len(start))
        else:
            root, offset = self._look_ahead(start, reference)
            wanted = lagged + (actuators.rest - lagged) * settings.effort / (settings.effort + settings.smoothness)
            fallback = self._plan.commands[0] if self._plan else lagged
        self.steps += 1
        wanted = np.clip(wanted, actuators.lower, actuators.upper)
        self.choice = choice = self._pose(start, wanted, root, offset)
        if settings.dither:  # the QP serves a command that is off by this much, so the limits still hold
            shake = settings.dither * self._rng.uniform(-1, 1, len(lagged))
            slopes = choice.weights @ Interval.unpack(choice.gains).middle + choice.direct
            self.choice = choice._replace(offset=choice.offset - slopes @ shake)
        try:
            command = wanted + self._half_range * self.chooser.choose(self.choice, settings)
        except SolveFailed as error:
            command, self.failure = fallback, str(error) if np.isfinite(offset).all() else "the plan diverged"
        self._command = np.clip(command, actuators.lower, actuators.upper)
        return self._command

    def _look_past_delay(self, reading: Reading) -> Array:
        """Where the commands already sent will take the plant. Returns the estimate of that, with the inputs then."""
        actuation, delay = self.tracker.actuation, self.actuators.delay
        self._box, self._inputs, self._time = reading.box, actuation.inputs, self.tracker.seconds(reading.stamp)
        if not delay:
            return np.concatenate([reading.state, Interval.unpack(self._inputs).middle])
        drive = actuation.ahead(reading.stamp, reading.stamp + nanoseconds(delay))
        self._box, self._inputs = self.model.advance(self._box, drive, self._time, delay), drive[END]
        self._time += delay
        state = self.model.predict(reading.state, drive[MEAN], delay)
        return np.concatenate([state, Interval.unpack(self._inputs).middle])

    def _look_ahead(self, start: Array, reference: Array) -> tuple[Array, Array]:
        cost, estimate = self._cost, self.model.estimate(self.actuators.lag)
        goals, nodes = tracked_values(cost.tracked, reference), len(cost.spans)
        if self._plan:
            self._plan, root, offset = improve(
                estimate, cost, goals, start, self._plan, self.tuning.settings.iterations
            )
            if np.isfinite(offset).all():
                return root, offset
        gains = np.zeros((nodes, len(cost.rest), len(start)))
        idle = Plan(np.tile(start, (nodes + 1, 1)), np.tile(cost.rest, (nodes, 1)), gains)
        plan, root, offset = improve(estimate, cost, goals, start, idle, _FIRST_ITERATIONS)
        self._plan = plan if np.isfinite(offset).all() else None
        return root, offset

    def _pose(self, start: Array, wanted: Array, root: Array, offset: Array) -> Choice:
        """The choice of a change from `wanted`, in half ranges."""
        actuators, settings, dt, model = self.actuators, self.tuning.settings, self.tuning.dt, self.model
        n, half = len(self._box), self._half_range
        drive = follow(self._inputs, wanted * (1 + 1j), actuators.lag, dt)
        limits = follow(self._inputs, self._input_box, actuators.lag, dt)[RANGE]
        base, gains = affine_step(
            model.equations, model.bounds, model.window, self._box, drive, limits, self._shares, self._time, dt
        )
        state, scale = start[:n], (dt * (settings.effort + settings.smoothness)) ** -0.5
        unmoved = np.concatenate([state, start[n:] + self._reached * (wanted - start[n:])])
        normals = self._normals
        farthest = np.maximum(normals * self._box.real, normals * self._box.imag).sum(axis=1)
        return Choice(
            scale * root[:, :n],
            scale * self._reached * half * root[:, n:],
            scale * (root @ unmoved + offset),
            base,
            (gains.view(float) * half.repeat(2)).view(complex),
            (actuators.lower - wanted) / half,
            (actuators.upper - wanted) / half,
            normals,
            self._edges - normals @ state,
            farthest - normals @ state,
        )

    def _sample(self) -> Array:
        """First rest, which isolates the drift; then each input alone; and then all together."""
        settings, rest = self.tuning.settings, self.actuators.rest
        lower = settings.sample_lower or rest + (self.actuators.lower - rest) / 10
        upper = settings.sample_upper or rest + (self.actuators.upper - rest) / 10
        varied = (np.arange(1, len(rest) + 1) == self.steps) | (self.steps > len(rest))
        return np.where(varied, self._rng.uniform(lower, upper), rest)

    def tube(self, steps: int) -> tuple[Array, Array]:
        """Times from the last reading, and packed boxes that hold the state then, for `steps` after the delay.

        They hold under the command for that reading, whatever is commanded after it.
        """
        dt, delay = self.tuning.dt, self.actuators.delay
        drive, boxes = follow(self._inputs, self._command * (1 + 1j), self.actuators.lag, dt), [self._box]
        for step in range(steps):
            boxes.append(self.model.advance(boxes[-1], drive, self._time + step * dt, dt))
            drive = follow(drive[END], self._input_box, self.actuators.lag, dt)
        return delay + dt * np.arange(steps + 1), np.array(boxes)
