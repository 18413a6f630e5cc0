"""Running and scoring any kind of scenario in one process. Imports are late, since each kind needs only its own."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from rl_control.core.artifacts import load
from rl_control.core.episode import Episode
from rl_control.core.errors import InputError
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.experiment.mission import Mission
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import Runnable, Scenario


class Result(Protocol):
    """A dataclass of figures, whose `str` is a sentence."""

    @property
    def good(self) -> bool: ...


def recordings(scenario: Runnable, mode: str, say: Callable[[str], object]) -> list[Episode]:
    """What a new run learns from before its first trial."""
    if not (isinstance(scenario, Scenario) and scenario.experiment.recordings):
        return []
    from rl_control.experiment import recorded

    return recorded.head_start(scenario, mode == "robot", say)


def begin(path: Path | None, scenario: Runnable, mode: str, say: Callable[[str], object]) -> RunFolder:
    """The folder of a new run that learns. Recordings are read first, so that bad ones leave nothing behind."""
    episodes = recordings(scenario, mode, say)
    folder = RunFolder.create(path, scenario, mode)
    if episodes and isinstance(scenario, Scenario):
        from rl_control.experiment import recorded

        recorded.save_as_trials(folder, scenario, episodes)
    return folder


def train(folder: RunFolder, scenario: Runnable, say: Callable[[str], object]) -> None:
    """Carry out the folder's run, whose outcome is then in its summary."""
    if isinstance(scenario, Mission):
        from rl_control.experiment import mission_loop

        return mission_loop.carry_out(folder, scenario, say)
    if isinstance(scenario, EnvScenario):
        from rl_control.experiment import env_loop

        return env_loop.train(folder, scenario, say)
    if isinstance(scenario, GridScenario):
        from rl_control.experiment import grid_loop

        return grid_loop.train(folder, scenario, say)
    from rl_control.experiment import training

    return training.train(folder, say)


def evaluate(folder: RunFolder, scenario: Runnable, starts: int) -> Result:
    """Score what the run has learned, on fresh starts."""
    if isinstance(scenario, Mission):
        from rl_control.experiment import mission_loop

        return mission_loop.evaluate(scenario, starts)
    if not folder.policy.exists():
        raise InputError(f"{folder.path} holds no policy: the run ended before it had learned one")
    if isinstance(scenario, EnvScenario):
        from rl_control.experiment import env_scoring

        return env_scoring.evaluate(folder, scenario, starts)
    if isinstance(scenario, GridScenario):
        from rl_control.experiment import grid_loop

        return grid_loop.evaluate(folder, scenario, starts)
    from rl_control.control.loading import READERS
    from rl_control.experiment import evaluation

    return evaluation.evaluate(scenario, load(folder.policy, READERS), starts)
