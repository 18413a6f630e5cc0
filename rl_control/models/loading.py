"""From an artifact to the model that it holds."""

from rl_control.core.artifacts import Artifact
from rl_control.models.base import Model
from rl_control.models.gp_posterior import GpModel


def model_from(artifact: Artifact) -> Model:
    return artifact.build({GpModel.kind: GpModel.from_artifact})
