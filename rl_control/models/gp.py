"""Gaussian-process dynamics as what `model.type` names: the settings, and which kind of GP they call for."""

from collections.abc import Sequence
from importlib import import_module
from typing import Literal

from rl_control.core.episode import Episode
from rl_control.core.settings import Settings, setting
from rl_control.models.base import Model, ModelFitter
from rl_control.models.pinn.fitter import PinnFitter
from rl_control.models.pinn.settings import PinnSettings


class GpSettings(Settings):
    kernel: Literal["harmonic", "mechanical", "rbf"] = setting(
        "harmonic", "harmonic; mechanical, which a physics mean takes in its place; or rbf, as moment matching needs"
    )
    iterations: int = setting(40, "Most L-BFGS steps on the hyperparameters", ge=1, le=1000, live=True)
    max_points: int = setting(
        400, "Most samples that tune a harmonic GP; for the others, most inducing points", ge=10, le=5000, live=True
    )
    max_delay: float = setting(
        0.1, "Longest delay to look for between a measurement and its command's effect", unit="s", ge=0, le=1, live=True
    )
    mean: Literal["zero", "physics"] = setting("zero", "zero; or physics, to learn only what model.physics misses")
    physics: PinnSettings = PinnSettings()


class GpFitter(ModelFitter):
    """One GP for each joint: of its acceleration with the harmonic kernel, and otherwise of its change of velocity in
    a step. Torch and Numba are imported only once there is work for them."""

    settings_type = GpSettings

    def prepare(self) -> None:
        import_module("rl_control.models.harmonic.fitting")

    def check(self, settings: GpSettings) -> None:
        if settings.mean == "physics":
            PinnFitter.of(self.plant, self.dt).check(settings.physics)

    def fit(self, episodes: Sequence[Episode], settings: GpSettings) -> Model:
        if settings.mean == "zero" and settings.kernel == "harmonic":
            from rl_control.models.harmonic.fitting import fit

            return fit(self.channels, self.dt, episodes, settings.max_points, settings.iterations, settings.max_delay)
        from rl_control.models.gp_fitting import KernelFit

        kernel = "rbf" if settings.kernel == "rbf" else "mechanical"
        work = KernelFit(self.channels, self.dt, episodes, kernel, settings.max_points, settings.iterations)
        if settings.mean == "zero":
            return work.from_zero(settings.max_delay)
        return work.on_top_of(PinnFitter.of(self.plant, self.dt).fit(episodes, settings.physics))
