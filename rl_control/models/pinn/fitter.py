"""A physics-informed model as what `model.type` names. Torch and CasADi are imported only once there is work."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rl_control.core.classes import resolve
from rl_control.core.episode import Episode
from rl_control.core.errors import InputError
from rl_control.models.base import ModelFitter
from rl_control.models.pinn.settings import PinnSettings
from rl_control.models.pinn.structure import Structure
from rl_control.plants.aerial import RIGID_BODY
from rl_control.plants.base import Plant

if TYPE_CHECKING:
    from rl_control.models.pinn.model import PinnModel

_JOINTS = {
    "physics": "mechanisms:Physics",
    "mass_matrix": "mechanisms:MassMatrix",
    "kinematics": "mechanisms:Kinematics",
}
_BODIES = {"physics": "vehicles:Multirotor", "kinematics": "vehicles:FreeBody"}
_OTHERS = {"physics": "vehicles:NamedTerms"}
_MOST_STAGES = 4000


def structure_of(plant: Any, settings: PinnSettings) -> Structure:
    levels = _JOINTS if isinstance(plant, Plant) else _BODIES if plant.states == RIGID_BODY else _OTHERS
    names = {level: f"{__package__}.{name}" for level, name in (levels | {"nothing": "structure:Nothing"}).items()}
    structure: Structure = resolve("model.knowledge", settings.knowledge, Structure, names)(plant, settings)
    return structure


def check(plant: Any, settings: PinnSettings, dt: float) -> None:
    """Trace the model as a fit would, and name the first mistake."""
    from rl_control.models.pinn.tracing import Trace
    from rl_control.plants.contract import blamed

    if 4 * max(settings.horizon, dt) / min(dt, settings.max_step) > _MOST_STAGES:
        raise InputError(f"model.horizon: at most {_MOST_STAGES // 4} steps of task.dt, or of model.max_step")
    settings.check_work(dt)
    structure = structure_of(plant, settings)
    with blamed("model: one of its equations"):
        trace = Trace(structure)
        trace.tapes()
        trace.relations()


class PinnFitter(ModelFitter):
    settings_type = PinnSettings

    def check(self, settings: PinnSettings) -> None:
        check(self.plant, settings, self.dt)

    def prepare(self) -> None:
        import_module("rl_control.models.pinn.identification")

    def fit(self, episodes: Sequence[Episode], settings: PinnSettings) -> "PinnModel":
        from rl_control.models.pinn.identification import identify

        return identify(structure_of(self.plant, settings), episodes, self.dt)
