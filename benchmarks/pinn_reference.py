"""The same physics-informed model in plain torch, from the plant's own equations. The tests hold ours to it."""

from collections.abc import Callable

import torch
from torch import Tensor

from rl_control.models.pinn.structure import Structure
from rl_control.models.pinn.weights import Weights


def field_of(structure: Structure, weights: Weights, vector: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
    trace, matrices = weights.trace, weights.field(vector)
    centres, spreads, scales = (torch.tensor(part)[:, None] for part in (trace.centres, trace.spreads, trace.scales))
    constants = trace.values(vector, torch)

    def field(state: Tensor, inputs: Tensor) -> Tensor:
        x, u, one = list(state), list(inputs), torch.ones_like(state[0])
        raw = torch.stack([value for net in structure.networks(x, u, torch).values() for value in (*net.inputs, one)])
        outputs = scales * (matrices.outer @ matrices.basis((raw - centres) / spreads))
        terms = constants | {name: list(outputs[block.outputs]) for name, block in trace.blocks.items()}
        return torch.stack(list(structure.field(x, u, terms, torch)))

    return field
