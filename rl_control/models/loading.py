"""From an artifact to the model that it holds."""

from rl_control.core.artifacts import Artifact
from rl_control.models.base import Model
from rl_control.models.gp_posterior import GpModel
from rl_control.models.harmonic.model import HarmonicModel
from rl_control.models.pinn.model import PinnModel
from rl_control.models.residual import ResidualModel

READERS = {form.kind: form.from_artifact for form in (GpModel, HarmonicModel, PinnModel, ResidualModel)}


def model_from(artifact: Artifact) -> Model:
    return artifact.build(READERS)
