"""A mission's task and controller together: what the `interval_mpc` node wraps, and what `train` calls."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rl_control.control.interval_mpc.controller import IntervalMpc, Tuning
from rl_control.control.interval_mpc.policy import MpcPolicy
from rl_control.core.arrays import Array, pack
from rl_control.core.clock import SECOND, nanoseconds
from rl_control.core.episode import Reading
from rl_control.core.files import write_atomically
from rl_control.core.intervals import Interval
from rl_control.core.seeds import stream
from rl_control.experiment.logbook import Step
from rl_control.experiment.mission import Mission
from rl_control.experiment.run_folder import RunFolder
from rl_control.models.inclusion.actuation import Actuators
from rl_control.models.inclusion.model import Inclusion
from rl_control.models.inclusion.saved import InclusionModel
from rl_control.models.inclusion.tracking import Tracker

_TUBE_PERIOD = 0.05  # s
_LOADING = 5.0  # s; kernels that take longer are being compiled


@dataclass
class _Said:
    complaint: str = ""
    failure: str = ""


class Pilot:
    """While not `engaged` it still answers, so that it can take over at any moment, but learns nothing."""

    def __init__(self, mission: Mission) -> None:
        self._mission, self.task, self._actuators = mission, mission.make_task(), Actuators.of(mission.plant)
        self.model = Inclusion.of(mission.plant, mission.terms, mission.model.window, mission.model.sweeps)
        self._groups = [
            name for name, (_, values) in mission.plant.tracked(self.task.start(), np).items() for _ in values
        ]
        self.controller = self._new_controller(self.model)
        self._times = np.append(0.0, self.controller.times)
        self._reading: Reading | None = None
        self._said, self._tube_due, self._seconds = _Said(), 0, 0.0
        self.engaged = True

    def _new_controller(self, model: Inclusion) -> IntervalMpc:
        mission = self._mission
        tracker = Tracker(model, self._actuators, mission.model, mission.task.dt)
        return IntervalMpc(tracker, self._actuators, self._tuning(), stream(mission.experiment.seed, "excitation"))

    def _tuning(self) -> Tuning:
        mission = self._mission
        weights, limits = mission.weights, pack(*np.array(list(mission.limits.values())).T)
        return Tuning(
            mission.learner,
            mission.task.dt,
            mission.task.horizon,
            np.array([weights[name] for name in self._groups]),
            limits,
        )

    def warm_up(self, say: Callable[[str], object] = len) -> None:
        """Compile or load every kernel now, on a spare controller, so that no real step has to."""
        notice = threading.Timer(_LOADING, say, ["compiling the controller, which takes up to a minute the first time"])
        notice.daemon = True
        notice.start()
        spare, state = self._new_controller(self.model.afresh()), self.task.start()
        spare.steps = self._mission.learner.samples + 1000
        for step in range(3):
            reading = Reading(
                step * nanoseconds(self._mission.task.dt), state, pack(state - 1, state + 1), self.model.unsensed
            )
            spare.step(reading, np.tile(state, (len(spare.times), 1)))
        spare.tube(1)
        notice.cancel()

    def change(self, mission: Mission) -> None:
        """Take on live settings."""
        self._mission, self.task.settings = mission, mission.task
        self.controller.tune(self._tuning())
        self._times = np.append(0.0, self.controller.times)

    def sent(self, stamp: int, command: Array, lateness: int = 0) -> None:
        self.controller.tracker.actuation.record(stamp, command, lateness)

    def answer(self, reading: Reading) -> Array:
        started, last, self._reading = time.thread_time(), self._reading, reading
        controller, elapsed = self.controller, max(0, reading.stamp - (last or reading).stamp) / SECOND
        if not self.engaged:
            self.task.interrupt()
            controller.steps = 0
        self._reference = self.task.reference(min(elapsed, 1.0), reading.state, self._times)
        free = self.engaged and not self._mission.plant.grounded(reading.state)
        self._command = controller.step(reading, self._reference[1:], learn=free)
        self._seconds = time.thread_time() - started
        return self._command

    def describe(self, on_time: bool = True) -> Step:
        """The step just answered. This comes after the command is on its way, since nothing in it is urgent."""
        assert self._reading
        started, reading, controller, mission = time.thread_time(), self._reading, self.controller, self._mission
        whole = not 0 < self._tube_due - reading.stamp <= nanoseconds(_TUBE_PERIOD)
        self._tube_due = reading.stamp + nanoseconds(_TUBE_PERIOD) if whole else self._tube_due
        times, tube = controller.tube(mission.learner.tube_steps if whole else 1)
        return Step(
            stamp=reading.stamp,
            engaged=self.engaged,
            alarm=controller.tracker.alarm is not None,
            valid=controller.tracker.trusted and on_time and bool(np.isfinite(tube.view(float)).all()),
            failed=bool(controller.failure),
            arrived=self.task.arrived,
            distance=self.task.distance(reading.state),
            state=reading.state,
            reference=self._reference[0],
            command=self._command,
            terms=self.model.fit[:, -1],
            bounds=self.model.latest_terms.copy(),
            prediction=tube[1],
            tube=np.concatenate([times[:, None], tube.real, tube.imag], axis=1) if whole else None,
            events=self._news() if self.engaged else [],
            seconds=self._seconds + time.thread_time() - started,
        )

    def _news(self) -> list[tuple[str, str]]:
        tracker, failure, said, news = self.controller.tracker, self.controller.failure, self._said, []
        if tracker.complaint and not said.complaint:
            news.append(("bounds", tracker.complaint))
        elif tracker.alarm and not tracker.complaint:
            news.append(("alarm", "the data contradict what was learned, so learning starts again from the bounds"))
        if failure and failure != said.failure:
            news.append(("solver", f"the QP was not solved, because {failure}; the plan's command was sent instead"))
        self._said = _Said(tracker.complaint, failure)
        return news

    def save(self, folder: RunFolder) -> None:
        """The model as it stands, and the controller as a policy that holds the present reference."""
        if self._reading:
            mission, errors = self._mission, Interval.unpack(self._reading.box).width / 2
            model = InclusionModel(self.model, self._actuators, mission.task.dt, list(mission.plant.states))
            policy = MpcPolicy(model, mission.model, self.controller.tuning, self._reference[0], errors)
            write_atomically(folder.model, model.to_artifact().to_bytes())
            write_atomically(folder.policy, policy.to_artifact().to_bytes())
