"""A robot learns to control itself from seconds of experience."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rl_control.control.interval_mpc.policy import MpcPolicy
    from rl_control.control.network import EnvPolicy
    from rl_control.control.policy import Policy
    from rl_control.control.table import TablePolicy
    from rl_control.core.artifacts import Artifact
    from rl_control.models.base import Model
    from rl_control.models.inclusion.saved import InclusionModel

__all__ = ["load_model", "load_policy"]

if find_spec("gymnasium"):  # `ros2 launch` imports this package on the system's Python, which need not have it
    from gymnasium import register

    register(
        "rl_control/CartPoleSwingUp-v0", "rl_control.experiment.environments:make", kwargs={"scenario": "cartpole"}
    )
    register("rl_control/GridWorld-v0", "rl_control.sim.gridworld:GridWorld")


def load_policy(path: str | Path) -> "Policy | MpcPolicy | EnvPolicy | TablePolicy":
    """A saved policy: `policy.dt`, `policy.reset()` and `policy.act(state)`."""
    from rl_control.control.loading import READERS
    from rl_control.control.network import EnvPolicy
    from rl_control.control.table import TablePolicy
    from rl_control.core.artifacts import load

    def read_mpc(artifact: "Artifact") -> "MpcPolicy":
        from rl_control.control.interval_mpc.policy import MpcPolicy  # it imports CVXPY, which no other policy needs

        return MpcPolicy.from_artifact(artifact)

    readers: dict[str, Any] = {form.kind: form.from_artifact for form in (EnvPolicy, TablePolicy)}
    readers = {**READERS, **readers, "policy/interval_mpc": read_mpc}
    return load(path, readers)


def load_model(path: str | Path) -> "Model | InclusionModel":
    """A saved model: `model.dt` and `model.rollout(x0, inputs)`."""
    from rl_control.core.artifacts import load
    from rl_control.models.inclusion.saved import InclusionModel
    from rl_control.models.loading import READERS

    readers: dict[str, Any] = {**READERS, InclusionModel.kind: InclusionModel.from_artifact}
    return load(path, readers)
