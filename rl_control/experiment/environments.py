"""Scenarios as Gymnasium environments."""

from typing import Any

from rl_control.core.errors import InputError
from rl_control.experiment.scenario import Scenario, load
from rl_control.sim.environment import PlantEnv


def make(scenario: str, settings: dict[str, Any] | None = None) -> PlantEnv:
    """`scenario` is a shipped name or a YAML path, and `settings` overrides it by dotted key."""
    loaded = load(scenario, settings)
    if not isinstance(loaded, Scenario):
        raise InputError(
            f"{scenario} is not for learning over trials on a plant, and so makes no Gymnasium environment"
        )
    return PlantEnv(loaded.make_task(loaded.truth), loaded.sim)
