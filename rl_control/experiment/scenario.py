"""A scenario: every setting of an experiment, validated, and the parts that they describe."""

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from rl_control.control.guard import GuardSettings
from rl_control.control.homing import HomingSettings
from rl_control.control.policy import Policy
from rl_control.core.classes import resolve
from rl_control.core.errors import InputError
from rl_control.core.settings import Declaration, Settings
from rl_control.estimation.estimator import EstimatorSettings
from rl_control.experiment import parameter_file
from rl_control.experiment.catalogue import shipped
from rl_control.experiment.configuration import Configuration
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.grid_scenario import GridScenario, anchored
from rl_control.experiment.identification import Identification
from rl_control.experiment.mission import Mission
from rl_control.experiment.settings import ExperimentSettings, RobotSettings
from rl_control.learners.base import Learner
from rl_control.learners.model_free import learner as model_free
from rl_control.models.base import ModelFitter
from rl_control.plants.affine import AffinePlant
from rl_control.plants.base import Plant
from rl_control.plants.contract import check_channels
from rl_control.recordings.settings import RecordingSettings, settings_for
from rl_control.sim.simulator import SimSettings
from rl_control.tasks.base import Task, TaskSettings

_PLAIN: dict[str, type[Settings]] = {
    "estimator": EstimatorSettings,
    "guard": GuardSettings,
    "homing": HomingSettings,
    "experiment": ExperimentSettings,
    "robot": RobotSettings,
    "sim": SimSettings,
}


@dataclass(frozen=True)
class Scenario(Configuration):
    """Learning over trials. `plant` is what the user believes, and `truth` is for the simulator alone."""

    TYPES: ClassVar[dict[str, tuple[type, dict[str, str]]]] = {
        "plant": (
            Plant,
            {
                "cartpole": "rl_control.plants.cartpole:CartPole",
                "double_cartpole": "rl_control.plants.double_cartpole:DoubleCartPole",
                "double_pendulum": "rl_control.plants.double_pendulum:DoublePendulum",
                "pendubot": "rl_control.plants.pendubot:Pendubot",
                "black_box": "rl_control.plants.black_box:BlackBox",
            },
        ),
        "task": (
            Task,
            {
                "swing_up": "rl_control.tasks.swing_up:SwingUp",
                "balance": "rl_control.tasks.balance:Balance",
                "reach": "rl_control.tasks.reach:Reach",
            },
        ),
        "model": (
            ModelFitter,
            {"gp": "rl_control.models.gp:GpFitter", "pinn": "rl_control.models.pinn.fitter:PinnFitter"},
        ),
        "learner": (Learner, {"pilco": "rl_control.learners.pilco.learner:Pilco", **model_free.TYPES}),
    }
    PLAIN = *_PLAIN, "data"
    TRUTHS: ClassVar[dict[str, tuple[str, str]]] = {"plant": ("truth", "plant")}
    STAND_INS = ("plant",)

    plant: Plant
    task: TaskSettings
    model: Settings
    learner: Settings
    estimator: EstimatorSettings
    guard: GuardSettings
    homing: HomingSettings
    experiment: ExperimentSettings
    robot: RobotSettings
    sim: SimSettings
    data: RecordingSettings
    truth: Plant

    @classmethod
    def build(cls, name: str, values: Mapping[str, Any]) -> "Scenario":
        kinds = cls.kinds(values)
        kinds["plant"] = kinds["plant"].for_settings(values)
        check_channels(plant := cls.plant_of(kinds, values))
        stated = [key for key, value in values.items() if key.startswith("sim.plant.") and value is not None]
        if stated and not plant.has_equations and "sim.plant.type" not in stated:
            raise InputError(f"{stated[0]:.80}: this plant has no equations, so name a stand-in in sim.plant.type")
        space = plant.space
        kinds |= _PLAIN | {"data": settings_for(space.states + space.inputs)}
        scenario = cls.validate(name, values, kinds)
        preferred = cls.resolve("learner", scenario.types["learner"]).model_defaults(scenario.learner)
        if defaults := {f"model.{key}": preferred[key] for key in preferred if key in kinds["model"].model_fields}:
            scenario = cls.validate(name, {**defaults, **values}, kinds)
        _check_stand_in(plant, scenario.truth)
        return replace(scenario, robot=scenario.robot.completed(scenario.plant.channels))

    def declarations(self) -> Iterator[Declaration]:
        """With no equations and no stand-in, there is no truth to state."""
        return (one for one in super().declarations() if self.truth.has_equations or "sim.plant." not in one.key)

    def outline(self) -> str:
        return f"trials of {self.task.steps} steps of {self.task.dt:g} s"

    @property
    def needs_model(self) -> bool:
        return bool(self.resolve("learner", self.types["learner"]).needs_model)

    def make_task(self, plant: Plant | None = None) -> Task:
        task: Task = self.resolve("task", self.types["task"])(self.task, plant or self.plant)
        return task

    def make_fitter(self) -> ModelFitter:
        fitter: ModelFitter = self.resolve("model", self.types["model"]).of(self.plant, self.task.dt)
        return fitter

    def make_learner(self) -> Learner:
        learner: Learner = self.resolve("learner", self.types["learner"])()
        return learner

    def check_learner(self) -> None:
        self.resolve("learner", self.types["learner"]).check(self.learner, self.make_task(), self.model)

    def identity(self) -> dict[str, Any]:
        """What tells this plant from others with the same channels: its type, and how far it reaches. Also whether
        its trials start held up."""
        points = self.plant.points(np.zeros(self.plant.channels.size))
        reach = sum(math.dist(*link) for link in pairwise(points))
        return {"type": self.types["plant"], "reach": reach, "held": self.make_task().held_start is not None}

    def check_identity(self, theirs: Mapping[str, Any]) -> None:
        ours = self.identity()
        if theirs["type"] != ours["type"] or not math.isclose(theirs["reach"], ours["reach"], rel_tol=0.2):
            raise InputError(
                f"the policy is for a {theirs['type']} whose links are {theirs['reach']:g} m long, "
                f"but this plant is a {ours['type']} with {ours['reach']:g} m"
            )
        if theirs.get("held") and not ours["held"]:
            raise InputError("the policy only balances, so it needs task.type: balance, which lets go after a fall")

    def check_policy(self, policy: Policy) -> None:
        """Refuse a policy that was made for another plant, channel set or time step."""
        ours, theirs = self.plant.channels, policy.channels
        if (theirs.state_names, theirs.state_units) != (ours.state_names, ours.state_units):
            raise InputError(
                f"the policy is for the joints {theirs.joint_names}, but this plant has {ours.joint_names}"
            )
        if theirs.inputs != ours.inputs:
            made_for, given = ({effort.joint: effort.limit for effort in side.inputs} for side in (theirs, ours))
            raise InputError(f"the policy is for the inputs and limits {made_for}, but this plant has {given}")
        if abs(policy.dt - self.task.dt) > 1e-9:
            raise InputError(f"the policy is for a time step of {policy.dt:g} s, but task.dt is {self.task.dt:g} s")


def _check_stand_in(plant: Plant, truth: Plant) -> None:
    def build(one: Plant) -> str:
        channels = one.channels
        kinds = ["link" if joint.swings else "turntable" if joint.angular else "slider" for joint in channels.joints]
        return ", ".join(f"{'driven ' * (index in channels.driven)}{kind}" for index, kind in enumerate(kinds))

    check_channels(truth)
    if build(truth) != build(plant):
        raise InputError(f"sim.plant.type: its joints are [{build(truth)}], but the plant's are [{build(plant)}]")


AnyScenario = Scenario | Mission
"""Those with a plant, which run over ROS too."""
Runnable = AnyScenario | EnvScenario | GridScenario
Fittable = Scenario | Identification


def locate(source: str | Path) -> Path:
    """A shipped scenario by its name, or a YAML file by its path."""
    # Unlike pathlib's, these never raise on an unknown user or an overlong name.
    path = shipped().get(str(source), os.path.expanduser(source))  # noqa: PTH111
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{source!s:.200} is neither a file nor a shipped scenario ({', '.join(shipped())})")
    return Path(path)


def values_of(source: str | Path, overrides: Mapping[str, Any] | None) -> tuple[str, dict[str, Any]]:
    """The scenario's name, and what it sets. What is under `tune` is for that command alone."""
    path = locate(source)
    values = {key: value for key, value in parameter_file.read(path).items() if key.partition(".")[0] != "tune"}
    return path.stem, anchored(values, path.parent) | dict(overrides or {})


def load(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Runnable:
    return build(*values_of(source, overrides))


def load_for_fitting(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Fittable:
    """A GP gives way to a physics-informed model, which has constants to tell, unless it is asked for by name."""
    name, values = values_of(source, overrides)
    if _plantless(values):
        raise InputError(f"{name} has no plant, so there is no model to fit")
    if _is_affine(values):
        return Identification.build(name, values)
    by_name = "model.mean" in values or "model.kernel" in values or "model.type" in (overrides or {})
    if Scenario.chosen("model", values) == "gp" and not by_name and _plant_class(values).has_equations:
        kept = {key: value for key, value in values.items() if key not in ("model.iterations", "model.max_points")}
        values = {key.replace("model.physics.", "model."): value for key, value in kept.items()} | {
            "model.type": "pinn"
        }
    return Scenario.build(name, values)


def build(name: str, values: Mapping[str, Any]) -> Runnable:
    """An environment or a grid, or else the plant, decides which kind of scenario it is."""
    if plantless := _plantless(values):
        return plantless.build(name, values)
    if only_fits(values):
        raise InputError("model.type: with this plant, pinn is only for `fit`; interval MPC controls by an inclusion")
    if _is_affine(values):
        return Mission.build(name, values)
    scenario = Scenario.build(name, values)
    scenario.check_learner()  # not in Scenario.build, which also serves fits, and they use no learner
    return scenario


def _plantless(values: Mapping[str, Any]) -> type[EnvScenario | GridScenario] | None:
    sections = {key.partition(".")[0] for key, value in values.items() if value is not None}
    sections = sections if "plant" in sections else {key.partition(".")[0] for key in values}  # an empty one counts
    return EnvScenario if "env" in sections else GridScenario if "grid" in sections else None


def only_fits(values: Mapping[str, Any]) -> bool:
    return values.get("model.type") == "pinn" and _is_affine(values)


def _plant_class(values: Mapping[str, Any]) -> Any:
    shipped_plants = Scenario.TYPES["plant"][1] | Mission.TYPES["plant"][1]
    return resolve("plant.type", Scenario.chosen("plant", values), (Plant, AffinePlant), shipped_plants)


def _is_affine(values: Mapping[str, Any]) -> bool:
    return issubclass(_plant_class(values), AffinePlant)
