"""A mission: a scenario in which interval MPC learns a plant during the one trajectory that it controls."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

from pydantic import create_model

from rl_control.control.interval_mpc.settings import MpcSettings
from rl_control.control.mission_guard import MissionGuard, MissionGuardSettings
from rl_control.core.errors import InputError, require_within
from rl_control.core.settings import Settings, setting
from rl_control.estimation.bounded import BoundedEstimator, bounded_estimator
from rl_control.experiment.configuration import Configuration
from rl_control.experiment.settings import RunSettings, VehicleInterface
from rl_control.models.inclusion.settings import InclusionSettings
from rl_control.plants.affine import AffinePlant, FaultSettings, Limit, Term
from rl_control.sim.vehicle import VehicleSettings
from rl_control.tasks.mission import MissionSettings, MissionTask

MOST_SIMULATED, MOST_WORK = 10**8, 10**9  # in one run: steps of the integrator; and visits to nodes, or to samples


@dataclass(frozen=True)
class Mission(Configuration):
    """`plant` and `estimator` are what the user believes. `truth` and `sensor` are for the simulator alone."""

    TYPES: ClassVar[dict[str, tuple[type, dict[str, str]]]] = {
        "plant": (
            AffinePlant,
            {
                "quadrotor": "rl_control.plants.quadrotor:Quadrotor",
                "autopilot": "rl_control.plants.autopilot:Autopilot",
                "unicycle": "rl_control.plants.unicycle:Unicycle",
                "aircraft": "rl_control.plants.aircraft:Aircraft",
            },
        ),
        "task": (
            MissionTask,
            {
                "hover": "rl_control.tasks.flight:Hover",
                "waypoints": "rl_control.tasks.flight:Waypoints",
                "figure_eight": "rl_control.tasks.flight:FigureEight",
                "reach": "rl_control.tasks.mission:Reach",
            },
        ),
        "model": (InclusionSettings, {"inclusion": "rl_control.models.inclusion.settings:InclusionSettings"}),
        "learner": (MpcSettings, {"interval_mpc": "rl_control.control.interval_mpc.settings:MpcSettings"}),
    }
    PLAIN = "estimator", "guard", "experiment", "robot", "sim"
    TRUTHS: ClassVar[dict[str, tuple[str, str]]] = {"plant": ("truth", "plant"), "sensor": ("sensor", "estimator")}

    plant: AffinePlant
    task: MissionSettings
    model: InclusionSettings
    learner: MpcSettings
    estimator: Settings
    guard: MissionGuardSettings
    experiment: RunSettings
    robot: VehicleInterface
    sim: VehicleSettings
    truth: AffinePlant
    sensor: Settings

    @classmethod
    def build(cls, name: str, values: Mapping[str, Any]) -> "Mission":
        kinds = cls.kinds(values)
        plant: AffinePlant = cls.plant_of(kinds, values)
        try:
            terms, groups = plant.unknowns(), plant.tracked([0.5] * len(plant.states), math)
        except Exception as error:  # a user's plant can fail in any way
            raise InputError(f"plant: `states`, `unknowns` or `tracked` raises {error!r:.200}") from None
        weights = tuple((group, float(weight)) for group, (weight, _) in groups.items())
        kinds |= {
            "model": _with_terms(kinds["model"], tuple(terms)),
            "learner": _with_weights_and_limits(kinds["learner"], weights, plant.states),
            "estimator": plant.noise_type,
            "guard": MissionGuardSettings,
            "experiment": RunSettings,
            "robot": VehicleInterface,
            "sim": VehicleSettings,
        }
        defaults = {f"model.terms.{term}.{key}": value for term, known in terms.items() for key, value in known}
        defaults |= {"robot.state_topic": plant.sensors[0], **plant.suited_settings()}
        mission = cls.validate(name, defaults | dict(values), kinds)
        mission._check()
        return mission

    def outline(self) -> str:
        return f"one run of {self.task.steps} steps of {self.task.dt:g} s"

    def _check(self) -> None:
        plant, learner = self.plant, self.learner
        if not isinstance(plant, self.resolve("task", self.types["task"]).plant_type):
            raise InputError(
                f"task.type: {self.types['task']} does not suit the plant {self.types['plant']}; try reach"
            )
        self.make_task()
        for key, value in self.sim.fault:
            if key not in ("time", *plant.faults) and value != getattr(FaultSettings(), key):
                raise InputError(f"sim.fault.{key}: the plant {self.types['plant']} has no such fault")
        for state, (least, most) in self.limits.items():
            if not least < most:
                raise InputError(f"learner.limits.{state}: must be [least, greatest], not {[least, most]}")
        for key in ("sample_lower", "sample_upper"):
            if len(getattr(learner, key)) not in (0, len(plant.inputs)):
                raise InputError(f"learner.{key}: needs one entry for each of {list(plant.inputs)}")
        if plant.delay + self.model.timing_error > 100 * self.task.dt:
            raise InputError("plant.delay and model.timing_error: together, at most 100 control periods")
        steps, model = self.task.steps, self.model
        require_within(self.task.duration / self.sim.max_step, MOST_SIMULATED, "task.duration / sim.max_step")
        require_within(steps * learner.nodes * learner.iterations, MOST_WORK, "steps x learner.nodes x iterations")
        require_within(steps * model.window * model.sweeps, MOST_WORK, "steps x model.window x sweeps")

    @property
    def terms(self) -> dict[str, Term]:
        return dict(dict(self.model)["terms"])

    @property
    def weights(self) -> dict[str, float]:
        return dict(dict(self.learner)["weights"])

    @property
    def limits(self) -> dict[str, tuple[float, float]]:
        return dict(dict(self.learner)["limits"])

    def make_task(self) -> MissionTask:
        task: MissionTask = self.resolve("task", self.types["task"])(self.task, self.plant)
        return task

    def make_estimator(self) -> BoundedEstimator:
        """Odometry may be much slower than the IMU, and is lost once the state would be stale without it."""
        return bounded_estimator(self.plant, self.estimator, self.guard.timeout * self.task.dt, 3.5 * self.task.dt)

    def make_guard(self, timeout: float) -> MissionGuard:
        nominal = {name: term.nominal for name, term in self.terms.items()}
        return MissionGuard(self.plant, self.guard, nominal, self.task.dt, timeout)


def _group(name: str, fields: dict[str, Any]) -> tuple[type[Settings], Settings]:
    kind: type[Settings] = create_model(name, __base__=Settings, **fields)
    return kind, kind()


@cache
def _with_terms(base: type[Settings], names: tuple[str, ...]) -> type[Settings]:
    return create_model("Model", __base__=base, terms=_group("Terms", dict.fromkeys(names, (Term, Term()))))


@cache
def _with_weights_and_limits(
    base: type[Settings], defaults: tuple[tuple[str, float], ...], states: tuple[str, ...]
) -> type[Settings]:
    weights = {
        name: (float, setting(weight, "Weight on its squared error", ge=0, le=1e6, live=True))
        for name, weight in defaults
    }
    limits = {
        name: (tuple[Limit, Limit], setting((-math.inf, math.inf), "Its least and greatest value")) for name in states
    }
    return create_model("Learner", __base__=base, weights=_group("Weights", weights), limits=_group("Limits", limits))
