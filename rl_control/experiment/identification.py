"""What `fit` reads of a scenario whose plant is control-affine. A plant with joints has its whole `Scenario`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from rl_control.core.settings import Settings, keys, setting
from rl_control.experiment.configuration import Configuration
from rl_control.experiment.mission import Mission
from rl_control.experiment.settings import RunSettings
from rl_control.models.base import ModelFitter
from rl_control.models.inclusion.settings import InclusionSettings
from rl_control.models.pinn.fitter import PinnFitter
from rl_control.models.pinn.settings import PinnSettings
from rl_control.plants.affine import AffinePlant
from rl_control.recordings.settings import RecordingSettings, settings_for

_FOR_CONTROL = "learner", "estimator", "guard", "robot", "sim"


class Sampling(Settings):
    dt: float = setting(0.01, "The model's time step", unit="s", ge=0.001, le=1)


@dataclass(frozen=True)
class Identification(Configuration):
    TYPES: ClassVar[dict[str, tuple[type, dict[str, str]]]] = {
        "plant": Mission.TYPES["plant"],
        "model": (PinnFitter, {"pinn": "rl_control.models.pinn.fitter:PinnFitter"}),
    }
    PLAIN = "task", "data", "experiment"
    TRUTHS: ClassVar[dict[str, tuple[str, str]]] = {}

    plant: AffinePlant
    model: PinnSettings
    task: Sampling
    data: RecordingSettings
    experiment: RunSettings

    @classmethod
    def build(cls, name: str, values: Mapping[str, Any]) -> "Identification":
        """A mission's scenario serves too: what only its controller reads is left out."""
        task = Mission.resolve("task", Mission.chosen("task", values)).settings_type
        for_task = {"task.type", *keys(task, "task")} - {"task.dt"}  # a mistyped task.dt must not pass for one of them
        unused = {"terms", *InclusionSettings.model_fields}
        kept = {
            key: value
            for key, value in values.items()
            if key not in for_task
            and key.partition(".")[0] not in _FOR_CONTROL
            and not (key.startswith("model.") and (key.split(".")[1] in unused or value == "inclusion"))
        }
        if values.get("robot.twist_frame") == "world":
            kept.setdefault("data.velocity_frame", "world")
        kinds = cls.kinds(kept)
        space = cls.plant_of(kinds, kept).space
        plain: dict[str, Any] = {
            "task": Sampling,
            "data": settings_for(space.states + space.inputs),
            "experiment": RunSettings,
        }
        return cls.validate(name, kept, kinds | plain)

    def outline(self) -> str:
        return f"for `fit`, in steps of {self.task.dt:g} s"

    def make_fitter(self) -> ModelFitter:
        fitter: ModelFitter = self.resolve("model", self.types["model"]).of(self.plant, self.task.dt)
        return fitter
