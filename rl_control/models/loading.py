"""From an artifact to the model that it holds. Every size is checked first, since the kernels trust them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rl_control.core import stored
from rl_control.core.artifacts import Artifact
from rl_control.core.channels import Channels, Space
from rl_control.models.base import Model
from rl_control.models.gp_features import GpFeatures
from rl_control.models.gp_posterior import GpModel
from rl_control.models.harmonic.basis import Basis
from rl_control.models.harmonic.model import MOST_SUBSTEPS, HarmonicModel
from rl_control.models.pinn.model import PinnModel
from rl_control.models.residual import ResidualModel

MOST_POINTS = 5000  # of a GP, whose memory grows with their square
MOST_STEPS = 1000  # of delay; and of the integrator within one time step


def _check_process(artifact: Artifact) -> Channels:
    """What every Gaussian process has."""
    channels, arrays = stored.channels(artifact.manifest), artifact.arrays
    stored.number(artifact.manifest, "delay", 0, MOST_STEPS * stored.time_step(artifact.manifest))
    stored.positive(arrays, "scales", channels.size + len(channels.inputs))
    for name in {"disturbance"} | (arrays.keys() & {"calibration"}):
        stored.array(arrays, name, channels.size)
    return channels


def _check_gp(artifact: Artifact) -> None:
    channels, arrays = _check_process(artifact), artifact.arrays
    features = GpFeatures(channels, arrays["scales"], artifact.manifest.get("kernel", "mechanical"))
    joints, count = len(channels.joints), len(stored.array(arrays, "queries", None, len(features.scales)))
    if count > MOST_POINTS:
        raise ValueError(f"it has {count} points, and the limit is {MOST_POINTS}")
    stored.array(arrays, "changes", joints, count)
    stored.positive(arrays, "lengths", joints, features.smooth_terms)
    stored.positive(arrays, "variances", joints, len(features.pairs))
    for name in {"noise"} | (arrays.keys() & {"jitter"}):
        stored.positive(arrays, name, joints)
    if "roots" in arrays:
        stored.array(arrays, "roots", joints, count * (count + 1) // 2)


def _check_harmonic(artifact: Artifact) -> None:
    channels, arrays = _check_process(artifact), artifact.arrays
    stored.number(artifact.manifest, "substeps", 1, MOST_SUBSTEPS, whole=True)
    basis, joints = Basis(channels, arrays["scales"]), len(channels.joints)
    count = stored.indices(arrays, "terms", len(basis.kinds) * 2 * len(basis.frequencies), joints, None).shape[1]
    stored.array(arrays, "weights", joints, count)
    stored.array(arrays, "roots", joints, count, count)


def _check_pinn(artifact: Artifact) -> None:
    """The model checks its tapes itself."""
    facts, arrays = artifact.manifest, artifact.arrays
    space, longest = stored.typed(Space, facts["space"]), MOST_STEPS * stored.time_step(facts)
    n = len(space.states)
    if not (n and space.inputs and {*space.angles} <= {*range(n)}):
        raise ValueError("it needs states, with any angles among them, and inputs")
    if "channels" in facts and stored.channels(facts).space != space:
        raise ValueError("its joints are not its states")
    stored.number(facts, "delay", 0, longest)
    stored.number(facts, "lag", 0, np.inf)
    stored.number(facts, "memory", 0, MOST_STEPS, whole=True)
    stored.number(facts, "substeps", 1, MOST_STEPS, whole=True)
    for name in ("disturbance", "noise", "calibration"):
        stored.array(arrays, name, n)
    for name in ("inner", "outer", "posterior"):  # each may be empty, where there is no network
        rows, columns = arrays[name].shape
        stored.array(arrays, name, rows, columns, dtype=np.float64)
    stored.indices(arrays, "outer_places", arrays["outer"].size, len(arrays["outer_places"]))


def _check_residual(artifact: Artifact) -> None:
    _check_gp(artifact)
    facts, prefix = artifact.manifest["physics"], "physics."
    arrays = {name.removeprefix(prefix): array for name, array in artifact.arrays.items() if name.startswith(prefix)}
    _check_pinn(replace(artifact, manifest=facts, arrays=arrays))
    if any(facts[key] != artifact.manifest[key] for key in ("channels", "dt")):
        raise ValueError("its two parts are for different plants")


def _read(form: Any, check: Callable[[Artifact], None], artifact: Artifact) -> Model:
    check(artifact)
    model: Model = form.from_artifact(artifact)
    if not np.isfinite(model.rollout(np.zeros(len(model.space.states)), np.zeros((1, len(model.space.inputs))))).all():
        raise ValueError("its predictions are not finite")
    return model


_CHECKS = (
    (GpModel, _check_gp),
    (HarmonicModel, _check_harmonic),
    (PinnModel, _check_pinn),
    (ResidualModel, _check_residual),
)
READERS = {form.kind: partial(_read, form, check) for form, check in _CHECKS}


def model_from(artifact: Artifact) -> Model:
    return artifact.build(READERS)
