"""A robot learns to control itself from seconds of experience."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rl_control.control.policy import Policy
    from rl_control.models.base import Model

__all__ = ["load_model", "load_policy"]

if find_spec("gymnasium"):  # `ros2 launch` imports this package on the system's Python, which need not have it
    from gymnasium import register

    register(
        "rl_control/CartPoleSwingUp-v0", "rl_control.experiment.environments:make", kwargs={"scenario": "cartpole"}
    )


def load_policy(path: str | Path) -> "Policy":
    """A saved policy: `policy.dt`, `policy.reset()` and `policy.act(state)`."""
    from rl_control.control.loading import policy_from
    from rl_control.core.artifacts import load

    return load(path, policy_from)


def load_model(path: str | Path) -> "Model":
    """A saved model: `model.dt` and `model.rollout(x0, inputs)`."""
    from rl_control.core.artifacts import load
    from rl_control.models.loading import model_from

    return load(path, model_from)
