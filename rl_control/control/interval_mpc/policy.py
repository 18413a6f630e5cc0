"""Interval MPC as a saved policy: the controller itself, as data, holding the plant at one target."""

from dataclasses import replace
from typing import Any

import numpy as np

from rl_control.control.interval_mpc.controller import IntervalMpc, Tuning
from rl_control.control.interval_mpc.settings import MpcSettings
from rl_control.core import stored
from rl_control.core.arrays import Array, pack
from rl_control.core.artifacts import Artifact
from rl_control.core.clock import nanoseconds
from rl_control.core.episode import Reading
from rl_control.models.inclusion.saved import InclusionModel
from rl_control.models.inclusion.settings import InclusionSettings
from rl_control.models.inclusion.tracking import Tracker


class MpcPolicy:
    """It learns as it acts, from the states alone, and starts again from the declared bounds at each `reset`."""

    kind = "policy/interval_mpc"

    def __init__(
        self, model: InclusionModel, learning: InclusionSettings, tuning: Tuning, target: Array, errors: Array
    ) -> None:
        """`errors` bound each state's measurement error."""
        self._model, self._learning, self._tuning, self._errors = model, learning, tuning, errors
        self.dt, self.target = tuning.dt, target
        self._controller: IntervalMpc | None = None

    def reset(self) -> None:
        self._controller = None

    def act(self, state: Any) -> Array:
        model, state = self._model, self._model.as_state(state)
        if self._controller is None:
            tracker = Tracker(model.inclusion.afresh(), model.actuators, self._learning, self.dt)
            self._controller = IntervalMpc(tracker, model.actuators, self._tuning, np.random.default_rng(0))
        controller = self._controller
        stamp = nanoseconds(self.dt) * controller.steps
        reading = Reading(stamp, state, pack(state - self._errors, state + self._errors), model.inclusion.unsensed)
        command = controller.step(reading, np.tile(self.target, (len(controller.times), 1)))
        controller.tracker.actuation.record(stamp, command)
        return command

    def to_artifact(self) -> Artifact:
        tuning, model = self._tuning, self._model.to_artifact()
        settings = {
            "learning": self._learning.model_dump(include=set(InclusionSettings.model_fields)),
            "control": tuning.settings.model_dump(include=set(MpcSettings.model_fields)),
            "horizon": tuning.horizon,
        }
        arrays = {
            "weights": tuning.weights,
            "limits": tuning.limits.view(float),
            "target": self.target,
            "errors": self._errors,
        }
        return Artifact(self.kind, model.manifest | settings, model.arrays | arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "MpcPolicy":
        manifest, arrays = artifact.manifest, artifact.arrays
        model = InclusionModel.from_artifact(replace(artifact, kind=InclusionModel.kind))
        n = len(model.states)
        tracked, inputs = int(model.inclusion.equations.tracked[0, 1]) // (n + 1), len(model.actuators.rest)
        weights, errors = (stored.array(arrays, *one).astype(float) for one in (("weights", tracked), ("errors", n)))
        limits, control = arrays["limits"].astype(float).view(complex).reshape(n), MpcSettings(**manifest["control"])
        if (weights < 0).any() or (errors < 0).any() or not (limits.real < limits.imag).all():
            raise ValueError("its weights, errors or limits are out of range")
        if {len(control.sample_lower), len(control.sample_upper)} - {0, inputs}:
            raise ValueError("its sizes do not agree")
        tuning = Tuning(control, model.dt, float(stored.number(manifest, "horizon", model.dt, 3600)), weights, limits)
        return cls(model, InclusionSettings(**manifest["learning"]), tuning, model.as_state(arrays["target"]), errors)
