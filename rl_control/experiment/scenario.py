"""A scenario: every setting of an experiment, validated, and the parts that they describe."""

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

from rl_control.control.guard import GuardSettings
from rl_control.control.homing import HomingSettings
from rl_control.control.policy import Policy
from rl_control.core.errors import InputError, nearest
from rl_control.core.settings import Declaration, Settings, declarations, keys, nest, validated
from rl_control.estimation.estimator import EstimatorSettings
from rl_control.experiment import parameter_file
from rl_control.experiment.catalogue import shipped
from rl_control.experiment.settings import ExperimentSettings, RobotSettings
from rl_control.learners.base import Learner
from rl_control.models.base import ModelFitter
from rl_control.plants.base import Plant
from rl_control.sim.simulator import SimSettings
from rl_control.tasks.base import Task, TaskSettings

# For each section with a `type`: the base class, and the shipped types, the first of which is the default.
TYPES: dict[str, tuple[type, dict[str, str]]] = {
    "plant": (Plant, {"cartpole": "rl_control.plants.cartpole:CartPole"}),
    "task": (Task, {"swing_up": "rl_control.tasks.swing_up:SwingUp"}),
    "model": (ModelFitter, {"gp": "rl_control.models.gp:GpFitter"}),
    "learner": (Learner, {"pilco": "rl_control.learners.pilco.learner:Pilco"}),
}
_PLAIN: dict[str, type[Settings]] = {
    "estimator": EstimatorSettings,
    "guard": GuardSettings,
    "homing": HomingSettings,
    "experiment": ExperimentSettings,
    "robot": RobotSettings,
    "sim": SimSettings,
}


@dataclass(frozen=True)
class Scenario:
    """`plant` is what the user believes. `truth` is for the simulator alone."""

    name: str
    types: dict[str, str]
    use_sim_time: bool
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
    truth: Plant

    def make_task(self, plant: Plant | None = None) -> Task:
        task: Task = _resolve("task", self.types["task"])(self.task, plant or self.plant)
        return task

    def make_fitter(self) -> ModelFitter:
        fitter: ModelFitter = _resolve("model", self.types["model"])(self.plant.channels, self.task.dt)
        return fitter

    def make_learner(self) -> Learner:
        learner: Learner = _resolve("learner", self.types["learner"])()
        return learner

    def declarations(self) -> Iterator[Declaration]:
        for section in [*TYPES, *_PLAIN]:
            if section in TYPES:
                choices = f"{', '.join(TYPES[section][1])}, or my_package.module:MyClass"
                yield Declaration(f"{section}.type", self.types[section], str, f"Which {section}", "", choices, False)
            yield from declarations(getattr(self, section), section)
        yield from declarations(self.truth, "sim.plant")

    def values(self) -> dict[str, Any]:
        return {"use_sim_time": self.use_sim_time} | {entry.key: entry.value for entry in self.declarations()}

    def changed(self, changes: Mapping[str, Any]) -> "Scenario":
        return build(self.name, self.values() | dict(changes))

    def identity(self) -> dict[str, Any]:
        """What tells this plant from others with the same channels: its type, and how far it reaches."""
        points = self.plant.skeleton([0.0] * len(self.plant.channels.joints), math)
        return {"type": self.types["plant"], "reach": sum(math.dist(*link) for link in pairwise(points))}

    def check_identity(self, theirs: Mapping[str, Any]) -> None:
        ours = self.identity()
        if theirs["type"] != ours["type"] or not math.isclose(theirs["reach"], ours["reach"], rel_tol=0.2):
            raise InputError(
                f"the policy is for a {theirs['type']} whose links are {theirs['reach']:g} m long, "
                f"but this plant is a {ours['type']} with {ours['reach']:g} m"
            )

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


def locate(source: str | Path) -> Path:
    """A shipped scenario by its name, or a YAML file by its path."""
    # Unlike pathlib's, these never raise on an unknown user or an overlong name.
    path = shipped().get(str(source), os.path.expanduser(source))  # noqa: PTH111
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{source!s:.200} is neither a file nor a shipped scenario ({', '.join(shipped())})")
    return Path(path)


def load(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    path = locate(source)
    return build(path.stem, parameter_file.read(path) | dict(overrides or {}))


def build(name: str, values: Mapping[str, Any]) -> Scenario:
    values = dict(values)
    if not isinstance(use_sim_time := values.pop("use_sim_time", False), bool):
        raise InputError("use_sim_time: Input should be true or false")
    types = {section: values.pop(f"{section}.type", next(iter(names))) for section, (_, names) in TYPES.items()}
    classes = {section: _resolve(section, chosen) for section, chosen in types.items()}
    kinds: dict[str, Any] = {
        section: getattr(found, "settings_type", found) for section, found in classes.items()
    } | _PLAIN
    valid = [key for section, kind in (*kinds.items(), ("sim.plant", kinds["plant"])) for key in keys(kind, section)]
    for key in [key for key in values if key not in valid]:
        members = [member for member in valid if member.startswith(f"{key}.")]
        if not members:
            guess = nearest(key, [*valid, *(f"{section}.type" for section in TYPES)])
            raise InputError(f"unknown setting {key!r:.80}; did you mean {guess!r}?")
        if values.pop(key) is not None:  # an empty group is what commenting out its lines leaves
            raise InputError(f"{key} is a group of settings, such as {members[0]}; it takes no value itself")

    tree = nest(values)
    true_values = tree.get("plant", {}) | tree.get("sim", {}).pop("plant", {})
    sections: dict[str, Any] = {
        section: validated(kind, tree.get(section, {}), section) for section, kind in kinds.items()
    }
    scenario = Scenario(
        name, types, use_sim_time, truth=validated(kinds["plant"], true_values, "sim.plant"), **sections
    )
    return replace(scenario, robot=scenario.robot.completed(scenario.plant.channels))


def _resolve(section: str, chosen: Any) -> Any:
    base, names = TYPES[section]
    module, colon, name = names.get(str(chosen), str(chosen)).partition(":")
    if not colon:
        raise InputError(f"{section}.type: {chosen!r:.80} is not {', '.join(names)}, or my_package.module:MyClass")
    try:
        found = getattr(import_module(module), name)
    except Exception as error:  # a user's module can fail in any way
        raise InputError(f"{section}.type: cannot load {chosen!r:.80}: {error!r}") from None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{section}.type: {chosen} is not a subclass of {base.__module__}.{base.__name__}")
    if missing := sorted(getattr(found, "__abstractmethods__", ())):
        raise InputError(f"{section}.type: {chosen} must define {', '.join(missing)}")
    return found
