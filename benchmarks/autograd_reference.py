"""PILCO's objective in plain, eager torch: what the tuned gradient is tested and timed against."""

import numpy as np
import torch

from rl_control.control.tracker import Tracker
from rl_control.core.integrators import runge_kutta
from rl_control.learners.pilco.objective import Objective, Particles
from rl_control.models.harmonic import kernel
from rl_control.models.harmonic.model import HarmonicModel


def autograd_gradient(
    objective: Objective,
    model: HarmonicModel,
    policy: Tracker,
    particles: Particles,
    dtype: torch.dtype = torch.float32,
) -> tuple[float, dict[str, np.ndarray]]:
    def tensor(array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=dtype)

    channels, basis, joints = model.channels, model.basis, len(model.channels.joints)
    triples, angles, count = torch.tensor(basis.tables[4].astype(int)), channels.angles, particles.starts.shape[1]
    weights = torch.zeros(count, joints, len(triples), 2 * len(basis.frequencies), dtype=dtype)
    weights[(slice(None), *model.terms.T.astype(int))] = tensor(particles.dynamics.weights.T)
    weights = weights.flatten(1, 2)
    point, remembered = tensor(model.transition.point.T), tensor(model.transition.carry[channels.size :].T)
    scales, frequencies, limits = tensor(basis.scales), tensor(basis.frequencies.T), tensor(channels.input_limits)
    is_angle = torch.tensor(np.isin(np.arange(model.size), angles))
    arrays = {name: tensor(array).requires_grad_(name in policy.trainable) for name, array in policy.arrays.items()}
    gains = arrays["gains"] / arrays["scales"]

    def act(step: int, states: torch.Tensor) -> torch.Tensor:
        errors = states - arrays["path"][step]
        errors = torch.where(is_angle, (errors + np.pi) % (2 * np.pi) - np.pi, errors)
        return limits * torch.tanh(arrays["offsets"][step] + errors @ gains[step].T)

    def field(points: torch.Tensor) -> torch.Tensor:
        scaled = (points / scales).clamp(-kernel.REACH, kernel.REACH)
        speeds, phases = kernel.SLIP * scaled[:, joints : 2 * joints], points[:, angles] @ frequencies
        factors = torch.cat([scaled, speeds * (1 + speeds.square()).rsqrt(), torch.ones_like(scaled[:, :1])], 1)
        waves = torch.stack([phases.cos(), phases.sin()], 2).flatten(1)
        changes = (weights @ waves[..., None]).view(count, joints, -1) @ factors[:, triples].prod(2)[..., None]
        return torch.cat(
            [points[:, joints : 2 * joints], changes[..., 0], torch.zeros_like(points[:, 2 * joints :])], 1
        )

    states, strengths, visited, drives = tensor(particles.starts.T), tensor(particles.strengths.T), [], []
    for step, (error, push) in enumerate(zip(tensor(particles.errors), tensor(particles.disturbances), strict=True)):
        drives.append(torch.cat([states, act(min(step, policy.arrival), states + error.T)], 1))
        moved = runge_kutta(field, (drives[-1] * strengths) @ point, model.dt, model.dt / model.substeps)
        states = torch.cat([moved[:, : channels.size], drives[-1] @ remembered], 1) + push.T
        visited.append(states)
    cost = objective.state_cost(torch.stack(visited).permute(2, 0, 1), torch).mean()
    cost = cost + objective.drive_cost(torch.stack(drives).permute(2, 0, 1), torch).mean()
    cost.backward()
    return cost.item(), {name: arrays[name].grad.numpy() for name in policy.trainable}
