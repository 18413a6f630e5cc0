"""A robot learns to control itself from seconds of experience."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rl_control.control.interval_mpc.policy import MpcPolicy
    from rl_control.control.network import EnvPolicy
    from rl_control.control.policy import Policy
    from rl_control.core.artifacts import Artifact
    from rl_control.models.base import Model
    from rl_control.models.inclusion.saved import InclusionModel

__all__ = ["load_model", "load_policy"]

if find_spec("gymnasium"):  # `ros2 launch` imports this package on the system's Python, which need not have it
    from gymnasium import register

    register(
        "rl_control/CartPoleSwingUp-v0", "rl_control.experiment.environments:make", kwargs={"scenario": "cartpole"}
    )


def load_policy(path: str | Path) -> "Policy | MpcPolicy | EnvPolicy":
    """A saved policy: `policy.dt`, `policy.reset()` and `policy.act(state)`."""
    from rl_control.control.loading import policy_from
    from rl_control.control.network import EnvPolicy
    from rl_control.core.artifacts import load

    def build(artifact: "Artifact") -> "Policy | MpcPolicy | EnvPolicy":
        if artifact.kind == EnvPolicy.kind:
            return artifact.build({EnvPolicy.kind: EnvPolicy.from_artifact})
        if artifact.kind != "policy/interval_mpc":
            return policy_from(artifact)
        from rl_control.control.interval_mpc.policy import MpcPolicy  # it imports CVXPY, which no other policy needs

        return artifact.build({MpcPolicy.kind: MpcPolicy.from_artifact})

    return load(path, build)


def load_model(path: str | Path) -> "Model | InclusionModel":
    """A saved model: `model.dt` and `model.rollout(x0, inputs)`."""
    from rl_control.core.artifacts import load
    from rl_control.models.inclusion.saved import InclusionModel
    from rl_control.models.loading import READERS

    readers: dict[str, Any] = {**READERS, InclusionModel.kind: InclusionModel.from_artifact}
    return load(path, lambda artifact: artifact.build(readers))
