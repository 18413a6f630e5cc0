"""PILCO's objective in plain, eager torch: what the tuned gradient is tested and timed against."""

import numpy as np
import torch

from rl_control.control.experts import LocalExperts
from rl_control.learners.pilco.objective import Objective, Particles
from rl_control.models import gp_kernel
from rl_control.models.gp_posterior import GpModel


def autograd_gradient(
    objective: Objective, model: GpModel, policy: LocalExperts, particles: Particles, dtype: torch.dtype = torch.float32
) -> tuple[float, dict[str, np.ndarray]]:
    def tensor(array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=dtype)

    channels, joints = model.channels, len(model.channels.joints)
    _, pairs, sharpness, anchors, loadings, phases, weights = particles.dynamics.bases
    left, right = torch.tensor(pairs.astype(int)).T
    sharpness, anchors, loadings, phases, weights = map(tensor, (sharpness, anchors, loadings, phases, weights))
    waves, centres = anchors[:, :, : phases.shape[1]], anchors[:, :, phases.shape[1] :]
    query, carry, spread = (tensor(getattr(model.transition, name)).T for name in ("query", "carry", "spread"))
    query_scales, limits, angles = (
        tensor(model.features.scales),
        tensor(channels.input_limits),
        channels.angles.tolist(),
    )
    centre_norms = centres.square().sum(1, keepdim=True)
    is_angle = torch.tensor(np.isin(np.arange(model.size + len(limits)), angles))
    arrays = {name: tensor(array).requires_grad_(name in policy.trainable) for name, array in policy.arrays.items()}

    def act(states: torch.Tensor) -> torch.Tensor:
        rows = torch.cat([torch.where(is_angle[: model.size], states.sin(), states), states[:, angles].cos()], 1)
        offsets = (rows / arrays["scales"])[:, None] - arrays["centres"]
        gate = torch.softmax(-(offsets * arrays["log_sharpness"].exp()).square().sum(2) / 2, 1)
        opinions = arrays["offsets"] + torch.einsum("uef,pef->pue", arrays["gains"], offsets)
        return limits * torch.tanh((opinions * gate[:, None]).sum(2))

    def velocity_change(queries: torch.Tensor) -> torch.Tensor:
        scaled = queries / query_scales
        plain = torch.where(
            is_angle[: len(query_scales)], scaled.sin(), scaled.clamp(-gp_kernel.REACH, gp_kernel.REACH)
        )
        speeds, smooth = gp_kernel.SLIP * plain[:, joints : 2 * joints], torch.cat([plain, scaled[:, angles].cos()], 1)
        terms = torch.cat([smooth, speeds * (1 + speeds.square()).rsqrt(), torch.ones_like(plain[:, :1])], 1)
        z = smooth * sharpness[:, None]
        bumps = torch.exp(z @ centres - (z.square().sum(2, keepdim=True) + centre_norms) / 2)
        shapes = torch.cat([torch.cos(z @ waves + phases[:, None]), bumps], 2)
        return (weights * shapes * ((terms[:, left] * terms[:, right]) @ loadings)).sum(2).T

    states, visited, drives = tensor(particles.starts.T), [], []
    for error, disturbance in zip(tensor(particles.errors), tensor(particles.disturbances), strict=True):
        drives.append(torch.cat([states, act(states + error.T)], 1))
        states = drives[-1] @ carry + velocity_change(drives[-1] @ query) @ spread + disturbance.T
        visited.append(states)
    cost = objective.state_cost(torch.stack(visited).permute(2, 0, 1), torch).mean()
    cost = cost + objective.drive_cost(torch.stack(drives).permute(2, 0, 1), torch).mean()
    cost.backward()
    return cost.item(), {name: arrays[name].grad.numpy() for name in policy.trainable}
